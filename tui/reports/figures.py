"""Charts as a figure for a paper. Importing this module imports matplotlib."""

import math
import warnings
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from qtui.engine.files import writing
from qtui.tui.reports.charts import Chart
from qtui.tui.text import printable

# Okabe and Ito's colours stay apart for colour-blind eyes, and the dashes do in grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#000000")
DASHES = ("-", "--", "-.", ":")
PANEL_INCHES = 4.2, 2.9
FEW_POINTS = 12  # so few are marked


def save_figure(path: Path, charts: list[Chart]) -> None:
    """The file's suffix picks the format. All the charts show the same variants."""
    style = {
        "text.parse_math": False,  # users' names stay text
        "text.usetex": False,
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "pdf.fonttype": 42,  # publishers refuse the default, Type 3
        "svg.fonttype": "none",
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _figure(charts)
        with writing(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=300, bbox_inches="tight")


def _figure(charts: list[Chart]) -> Figure:
    columns = len(charts) if len(charts) < 4 else 2
    rows, (width, height) = math.ceil(len(charts) / columns), PANEL_INCHES
    figure = Figure((width * columns, height * rows), layout="constrained")
    for index, chart in enumerate(charts):
        _draw(figure.add_subplot(rows, columns, index + 1), chart)
    names = [printable(name) for name, _ in charts[0].curves]
    across = max(1, int(14 * width * columns) // (max(map(len, names)) + 8))
    banded = any((curve.margins > 0).any() for _, curve in charts[0].curves)
    figure.legend(
        figure.axes[0].lines[: len(names)],
        names,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=across,
        frameon=False,
        title="means, with 95 % bands" if banded else None,
    )
    return figure


def _draw(axes: Axes, chart: Chart) -> None:
    for index, (_, curve) in enumerate(chart.curves):
        colour, dashes = COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]
        mean, low, high = chart.heights(curve)
        marker = "o" if len(curve.x) <= FEW_POINTS else ""
        axes.plot(curve.x, mean, color=colour, ls=dashes, lw=1.1, marker=marker, markersize=3)
        axes.fill_between(curve.x, low, high, color=colour, alpha=0.2, linewidth=0)
    if chart.level:
        name, value = chart.level
        axes.axhline(value, color="0.45", linestyle=(0, (1, 2)), linewidth=0.9)
        place = axes.get_yaxis_transform()
        axes.text(0.01, value, name, transform=place, color="0.35", va="bottom", fontsize=8)
    bottom, top = chart.limits
    if chart.log:
        axes.set(xscale="log", yscale="log", ylim=(bottom / 1.3, top * 1.3))
        for axis in (axes.xaxis, axes.yaxis):  # the usual labels are mathtext, which is off
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
            axis.set_minor_formatter(NullFormatter())
        axes.set_xticks(chart.curves[0][1].x)
    else:
        air = top / 25 - bottom / 25
        axes.set_ylim(bottom - air, top + air)
    axes.set(title=printable(chart.title), xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid(color="0.92", linewidth=0.6)
    axes.set_axisbelow(True)
