"""Charts and heat maps, and how a terminal shows them. `figures` draws them for a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from string import ascii_uppercase

import numpy as np

from qtui.engine.experiments.estimates import Curve, Estimate
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis, Scale
from qtui.tui.drawing.paints import Display, ground
from qtui.tui.drawing.plot import Series, axis_number, plot
from qtui.tui.numbers import decimals_for, number, table_number
from qtui.tui.text import Line, Span, charset, columns, flowed, padded, paragraph, spelled, width_of

MOST_BANDS = 4  # in a terminal, more would only blot each other out
WIDEST_NUMBER = 7  # in a heat map


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    curves: list[tuple[str, Curve]]
    level: tuple[str, float] | None = None  # a yardstick, and what it is
    x: Axis | None = None  # by default, from the first point to the last
    y: Axis | None = None
    events: Mapping[float, str] = field(default_factory=dict)  # by their place on the x axis
    discrete: bool = False  # whether only the curves' points were measured; each gets a tick
    best: tuple[float, float] | None = None  # a point to ring

    @property
    def y_axis(self) -> Axis:
        """By default, the wild first episodes may run off it."""
        means = np.concatenate([curve.means for _, curve in self.curves])
        ends = [curve.means[-1] for _, curve in self.curves]
        return self.y or Axis.around(means, keep=[*ends, self.level[1] if self.level else None])

    @property
    def has_bands(self) -> bool:
        return any((curve.margins > 0).any() for _, curve in self.curves)


@dataclass(frozen=True)
class HeatMap:
    """A score for each pair of two settings' values."""

    title: str
    x_label: str
    y_label: str
    score: str  # what the cells hold
    x_ticks: list[str]
    y_ticks: list[str]
    cells: list[list[Estimate]]  # by row and column
    scale: Scale
    best: tuple[int, int] | None  # if the best of all is in this map

    def text(self, cell: Estimate) -> str:
        decimals = min(decimals_for(self.scale.axis[:2]), decimals_for([cell.mean]) + 1)
        mean = table_number(cell.mean, WIDEST_NUMBER, decimals)
        return "*" * bool(cell.left_out) + mean if cell.count else "–"


Picture = Chart | HeatMap


def heat_map_lines(heat: HeatMap, width: int) -> list[Line]:
    """The best cell is in brackets. A map that is too wide is turned on its side."""
    rows = [[Span(f"{text} ", palette.FAINT) for text in (heat.x_label, *heat.x_ticks)]]
    rows += [[Span(f"{heat.y_label} {y} ".lstrip(), palette.FAINT)] for y in heat.y_ticks]
    for y, x in np.ndindex(len(heat.y_ticks), len(heat.x_ticks)):
        text, is_best = heat.text(cell := heat.cells[y][x]), (y, x) == heat.best
        paint = int(heat.scale.paints(np.array(cell.mean)))
        style = palette.FAINT if cell.left_out else ground(paint, Display(), strong=False)
        shown = Span(f"[{text}]", f"bold {style}") if is_best else Span(f" {text} ", style)
        rows[1 + y].append(shown)
    upright, turned = _grid(rows), _grid([list(each) for each in zip(*rows, strict=True)])
    grid = min(upright, turned, key=lambda lines: max(width, width_of(lines[0])))
    return [padded(each, width) for each in grid]


def _grid(rows: list[Line]) -> list[Line]:
    """A column of names, and then cells of one size with no gaps between their colours."""
    size = max(len(cell.text) for row in rows for cell in spelled(row[1:]))
    cells = ([Span(text.rjust(size), style) for text, style in spelled(row[1:])] for row in rows)
    return columns(zip((row[0] for row in rows), cells, strict=True), "><")


def chart_lines(chart: Chart, width: int, height: int) -> list[Line]:
    """What the y axis shows, the curves under it, and their key, in `height` lines."""
    about = f", {chart.title}" if chart.title else ""
    if _shows_bands(chart):
        about += ", with 95 % bands"
    if chart.level:
        about += f"; the dotted line is {chart.level[0]}, {number(chart.level[1])}"
    for x, event in chart.events.items():
        about += f"; {event} at {chart.x_label} {axis_number(x)}"
    if not any(curve.counts.any() for _, curve in chart.curves):
        about = ": no seed has a value to draw"
    head = paragraph(width, Span(chart.y_label, palette.STRONG), about)
    key = key_lines(chart, width)[: height // 3] if len(chart.curves) > chart.discrete else []
    return [*head, *plot_lines(chart, width, height - len(head) - len(key)), *key][:height]


def plot_lines(chart: Chart, width: int, height: int) -> list[Line]:
    series, banded = [], _shows_bands(chart)
    for index, (_, curve) in enumerate(chart.curves):
        letters, style = mark_of(index)
        mark = letters if len(letters) == 1 and len(chart.curves) > chart.discrete else ""
        band = curve.intervals() if banded else None
        series.append(Series(curve.x, curve.means, style, mark, band))
    places = series[0].x.tolist()
    return plot(
        series,
        width,
        height,
        x=chart.x,
        y=chart.y_axis,
        level=chart.level[1] if chart.level else None,
        x_label=chart.x_label,
        x_ticks={place: tick_of(place) for place in places} if chart.discrete else None,
        events=list(chart.events),
    )


def tick_of(value: float) -> str:
    """A setting's value, short but exact."""
    text = f"{value / 1000:g}k" if value >= 10_000 and value % 1000 == 0 else f"{value:.6g}"
    return text.replace("-", "−")


def _shows_bands(chart: Chart) -> bool:
    """In ASCII a curve is made of dots too, and would be lost among a band's."""
    return len(chart.curves) <= MOST_BANDS and chart.has_bands and not charset.is_ascii


def mark_of(index: int) -> Span:
    """The letter and colour that stand for a curve: A to Z, then AA."""
    first, last = divmod(index, len(ascii_uppercase))
    letters = (ascii_uppercase[first - 1] if first else "") + ascii_uppercase[last]
    return Span(letters, palette.SERIES[index % len(palette.SERIES)])


def key_lines(chart: Chart, width: int) -> list[Line]:
    """Each curve's letter and name, on as many lines as they need."""
    marked = ((mark_of(index), name) for index, (name, _) in enumerate(chart.curves))
    keys = ([Span(f"─{text}─ ", style), Span(name)] for (text, style), name in marked)
    return [row for each in flowed(keys, width, "   ") for row in paragraph(width, each, indent=4)]
