"""The options of the commands that run many seeds, and the figure that --plot asks for."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from qtui.engine.errors import not_installed
from qtui.engine.files import writing
from qtui.engine.outputs import Output
from qtui.tui.cli.parser import Parser, count
from qtui.tui.reports.charts import Chart
from qtui.tui.reports.heat_maps import HeatMap

FIGURE = Output("figure", (".png", ".pdf", ".svg"))


def add_shared_arguments(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--threads", type=count, metavar="N", help="how many cores to use (all)")
    parser.add_output("--plot", FIGURE, "write a figure")


def check_plot(path: Path | None) -> None:
    """Refuse a figure that cannot be made, before the work starts."""
    if path and not find_spec("matplotlib"):
        raise not_installed("--plot", "matplotlib")


def write_plot(path: Path | None, pictures: Callable[[], Sequence[Chart | HeatMap]]) -> None:
    if path:
        from qtui.tui.reports.figures import figure_of, file_of

        content = file_of(figure_of(pictures()), path.suffix[1:].lower())
        with writing(path, FIGURE) as file:
            file.write(content)
