"""The options of the commands that run many seeds, and the figure that --plot asks for."""

from importlib.util import find_spec
from pathlib import Path

from qtui.engine.errors import InputError, not_installed
from qtui.tui.cli.destinations import check_output
from qtui.tui.cli.parser import Parser, count
from qtui.tui.reports.charts import Chart

FIGURES = (".png", ".pdf", ".svg")


def add_bulk_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("--plot", type=Path, metavar="FILE", help=f"write a figure: {', '.join(FIGURES)}")
    add("--json", action="store_true", help="print the result as JSON")
    add("--threads", type=count, metavar="N", help="how many cores to use (all)")


def check_plot(path: Path | None, *inputs: object) -> None:
    """Refuse a figure that cannot be made, before the work starts."""
    check_output(path, *inputs)
    if path and path.suffix.lower() not in FIGURES:
        raise InputError(f"--plot {path}: end the name with .png, .pdf or .svg")
    if path and not find_spec("matplotlib"):
        raise not_installed("--plot", "matplotlib")


def write_plot(path: Path | None, charts: list[Chart]) -> None:
    if path:
        from qtui.tui.reports.figures import save_figure

        save_figure(path, charts)
