"""Charts and heat maps as a figure for a paper. Importing this module imports matplotlib."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import FuncFormatter, NullLocator

from qtui.tui import palette
from qtui.tui.reports.charts import Chart, HeatMap, Picture, mark_of, tick_of
from qtui.tui.text import printable

# Okabe and Ito's colours stay apart for colour-blind eyes. In grey print, dashes and marks do.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00", "#000000")
DASHES = ("-", "--", "-.", ":")
SHAPES = "os^DvP*X"
MARKS_ALONG = 6  # a learning curve
HEAT = LinearSegmentedColormap.from_list("", [*palette.TRUE_HEAT.values()]).with_extremes(bad="0.9")
PANEL_INCHES = 4.2, 3.0
MOST_TICKS = 11
MOST_NUMBERED = 10  # rows or columns of a heat map; more leave no room for numbers
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
STYLE = {
    "text.parse_math": False,  # users' names stay text
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "qtui",  # with no date either, the same figure gives the same file
}


class Shown(Figure):
    """A notebook shows it, though it is not pyplot's."""

    def _repr_png_(self) -> bytes:
        return file_of(self, "png", dpi=110)


def figure_of(pictures: Sequence[Picture]) -> Figure:
    columns = len(pictures) if len(pictures) < 4 else 2
    rows, (width, height) = math.ceil(len(pictures) / columns), PANEL_INCHES
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Shown((width * columns, height * rows + 0.5), layout="constrained")
        keys: dict[tuple[str, ...], Axes] = {}  # one for each set of curves
        for index, picture in enumerate(pictures):
            axes = figure.add_subplot(rows, columns, index + 1)
            if isinstance(picture, HeatMap):
                _draw_heat_map(axes, picture)
            else:
                _draw_chart(axes, picture)
                if len(picture.curves) > picture.discrete:
                    keys.setdefault(tuple(printable(name) for name, _ in picture.curves), axes)
        for index, (names, axes) in enumerate(keys.items()):
            if index == 0:
                banded = any(each.has_bands for each in pictures if isinstance(each, Chart))
                _add_key(figure, axes, names, banded)
            else:
                axes.legend(axes.lines[: len(names)], names)
    return figure


def file_of(figure: Figure, kind: str, dpi: int = 300) -> bytes:
    """`kind` is png, pdf or svg."""
    file = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, dpi=dpi, metadata=UNDATED.get(kind), bbox_inches="tight")
    return file.getvalue()


def _add_key(figure: Figure, axes: Axes, names: tuple[str, ...], banded: bool) -> None:
    """Under the panels. The figure grows by as much as it takes."""
    across = max(1, int(14 * figure.get_figwidth()) // (max(map(len, names)) + 8))
    figure.set_figheight(figure.get_figheight() + 0.2 * (math.ceil(len(names) / across) - 1))
    lines, title = axes.lines[: len(names)], "means, with 95 % bands" if banded else None
    figure.legend(lines, names, loc="outside lower center", ncols=across, title=title)


def _draw_chart(axes: Axes, chart: Chart) -> None:
    for index, (_, curve) in enumerate(chart.curves):
        colour, dashes = COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]
        if chart.discrete and len(chart.curves) == 1:  # the colours are those of its settings
            colour = "0.2"
        few_points = chart.discrete or len(curve.x) <= MARKS_ALONG
        gap = 1 if few_points else len(curve.x) // MARKS_ALONG
        first = gap * (2 * index + 1) // (2 * len(chart.curves))  # so that they do not pile up
        marks = _marks(index, len(chart.curves)) if few_points or len(chart.curves) > 1 else {}
        style = {"color": colour, "linestyle": dashes, "linewidth": 1.3, **marks}
        axes.plot(curve.x, curve.means, markevery=(first, gap), **style)
        opacity = 0.45 / (len(chart.curves) + 1)  # many bands overlap, and add up
        axes.fill_between(curve.x, *curve.intervals(), color=colour, alpha=opacity, linewidth=0)
    guide = {"color": "0.45", "linestyle": (0, (1, 2)), "linewidth": 0.9}
    note = {"color": "0.35", "fontsize": 8, "textcoords": "offset points"}
    if chart.level:
        name, value = chart.level
        axes.axhline(value, **guide)  # type: ignore[arg-type]
        rise = 2 if value > sum(chart.y_axis[:2]) / 2 else -9  # on the side away from the curves
        axes.annotate(name, (0, value), (3, rise), axes.get_yaxis_transform(), **note)  # type: ignore[arg-type]
    for x, name in chart.events.items():
        axes.axvline(x, **guide)  # type: ignore[arg-type]
        axes.annotate(name, (x, 1), (3, -10), axes.get_xaxis_transform(), **note)  # type: ignore[arg-type]
    if chart.best:
        axes.plot(*chart.best, "o", markersize=9, color="0.1", fillstyle="none", clip_on=False)
        title = f"best: {chart.x_label} {tick_of(chart.best[0])}"
        axes.set_title(printable(title), loc="right", fontweight="bold")
    _set_axes(axes, chart)


def _marks(index: int, count: int) -> dict[str, Any]:
    """A shape of its own for each curve. Where there are too many, its letter in the tables."""
    if count <= len(SHAPES):
        return {"marker": SHAPES[index], "markersize": 4.5, "markerfacecolor": "white"}
    letters = TextPath((0, 0), mark_of(index).text)
    box = letters.get_extents()
    points = (letters.vertices - box.get_points().mean(0)) / max(box.size) * 1.3
    ringed = Path.make_compound_path(Path.unit_circle(), Path(points, letters.codes))
    return {"marker": ringed, "markersize": 9, "markerfacecolor": "white", "markeredgewidth": 0.6}


def _set_axes(axes: Axes, chart: Chart) -> None:
    bottom, top, is_log = chart.y_axis
    if is_log:
        axes.set(yscale="log", ylim=(bottom / 1.3, top * 1.3))
        # The usual labels are mathtext, which is off.
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        air = top / 25 - bottom / 25
        axes.set_ylim(bottom - air, top + air)
    if chart.x and chart.x.log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    if chart.discrete:
        ticks = chart.curves[0][1].x
        axes.set_xticks(ticks[:: math.ceil(len(ticks) / MOST_TICKS)])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: tick_of(value)))
    axes.set_title(printable(chart.title), loc="left" if chart.best else "center")
    axes.set(xlabel=printable(chart.x_label), ylabel=printable(chart.y_label))
    axes.grid(color="0.92", linewidth=0.6)
    axes.set_axisbelow(True)


def _draw_heat_map(axes: Axes, heat: HeatMap) -> None:
    values = np.array([[np.nan if c.left_out else c.mean for c in row] for row in heat.cells])
    (low, high, _), colours = heat.scale.axis, HEAT.reversed() if heat.scale.inverted else HEAT
    image = axes.imshow(values, colours, vmin=low, vmax=high, aspect="auto", origin="lower")
    grounds = image.to_rgba(values).tolist()
    font = {"ha": "center", "va": "center", "size": min(8, 42 / values.shape[1])}
    for row, column in np.ndindex(values.shape) if max(values.shape) <= MOST_NUMBERED else ():
        ink = "black" if palette.is_light(to_hex(grounds[row][column])) else "white"
        axes.text(column, row, heat.text(heat.cells[row][column]), font, color=ink)

    title = printable(heat.title)
    if heat.best:
        row, column = heat.best
        ring = Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, ec=COLOURS[1], lw=2)
        axes.add_patch(ring).set_clip_on(False)
        x, y = heat.x_ticks[column], heat.y_ticks[row]
        title += "\n" + printable(f"best: {heat.x_label} {x}, {heat.y_label} {y}")
    for axis, ticks in ((axes.xaxis, heat.x_ticks), (axes.yaxis, heat.y_ticks)):
        every = math.ceil(len(ticks) / MOST_TICKS)
        axis.set_ticks(range(len(ticks))[::every], ticks[::every])
    axes.set(title=title, xlabel=printable(heat.x_label), ylabel=printable(heat.y_label))
    axes.spines[:].set_visible(False)
    beyond = ("neither", "min", "max", "both")[(values < low).any() + 2 * (values > high).any()]
    axes.figure.colorbar(image, ax=axes, label=heat.score, extend=beyond)
