"""Line plots in braille dots, with confidence bands."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Floats
from qtui.tui import palette
from qtui.tui.numbers import compact, number
from qtui.tui.text import Line, Span, joined, line

LABEL_WIDTH = 6
HUGE = 1e300  # larger values are drawn as this, so that sums of them stay finite
_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])


@dataclass(frozen=True, eq=False)
class Series:
    x: Floats  # ascending
    y: Floats  # points that are not finite are left out
    style: str = palette.SERIES[0]
    name: str = ""
    mark: str = ""  # a letter set into the curve, to tell curves apart without colour
    band: tuple[Floats, Floats] | None = None
    points: bool = False  # whether each point is marked, in place of one place on the curve


def plot(
    curves: Sequence[Series],
    width: int,
    height: int,
    *,
    level: float | None = None,
    x_range: tuple[float, float] | None = None,
    y_range: tuple[float, float] | None = None,
    x_label: str | None = None,
    x_ticks: Mapping[float, str] | None = None,
    y_ticks: Mapping[float, str] | None = None,
    events: Sequence[float] = (),
) -> list[Line]:
    """Curves over a y axis; with `x_label`, the last line is an x axis.

    `level` is a dotted line across, and each of `events` is one upright. Points beyond `y_range`
    lie along its edge. Ticks map places to labels; with `x_ticks`, `x_label` has its own line.
    """
    columns, rows = width - LABEL_WIDTH - 1, height - (x_label is not None) - bool(x_ticks)
    curves = [curve for curve in curves if np.isfinite(curve.y).any()]
    if not curves or columns < 2 or rows < 1:
        return [[] for _ in range(height)]
    left, right = x_range or (min(c.x[0] for c in curves), max(c.x[-1] for c in curves))
    limits = [limit for curve in curves for limit in tidy_range(curve.y, level)]
    low, high = y_range or (min(limits), max(limits))
    edges = np.linspace(left, right if right > left else left + 1, 2 * columns + 1)

    def dot_rows(x: Floats, y: Floats) -> Floats:
        """The height of each column of dots, from the top, or NaN where there is none."""
        share = np.clip((high / 2 - _resampled(x, y, edges) / 2) / (high / 2 - low / 2), 0, 1)
        return np.round(share * (4 * rows - 1))

    def dot_row(y: float) -> int:
        return round(min(max((high / 2 - y / 2) / (high / 2 - low / 2), 0), 1) * (4 * rows - 1))

    def column(x: float) -> int:
        return min(max(int(edges.searchsorted(x, "right")) - 1, 0) // 2, columns - 1)

    cells = [[Span(" ")] * columns for _ in range(rows)]
    for curve in curves:
        if curve.band:
            lower, upper = (dot_rows(curve.x, edge)[::2] for edge in curve.band)
            _stipple(cells, lower, upper)
    for x in events:
        for cells_across in cells if left <= x <= right else ():
            cells_across[column(x)] = Span("⠅", palette.FAINT)
    if level is not None and low <= level <= high:
        row, within = divmod(dot_row(level), 4)
        cells[row] = [Span(chr(0x2800 + _DOTS[within, 0]), palette.FAINT)] * columns
    dots: dict[tuple[int, int], int] = {}  # curves that meet in a cell share it
    for index, curve in enumerate(curves):
        _stroke(cells, dots, dot_rows(curve.x, curve.y), curve, (index + 1) / (len(curves) + 1))
    for curve in (each for each in curves if each.points):
        for x, y in zip(curve.x.tolist(), curve.y.tolist(), strict=True):
            if math.isfinite(y):
                mark = "↓" if y < low else "↑" if y > high else curve.mark or "•"
                cells[dot_row(y) // 4][column(x)] = Span(mark, f"bold {curve.style}")

    y_ticks = y_ticks or {y: compact(y, LABEL_WIDTH) for y in _round_ticks(low, high, rows)}
    labels = {dot_row(y) // 4: f"{label}┤" for y, label in y_ticks.items()}
    lines = [
        [Span(labels.get(row, "│").rjust(LABEL_WIDTH + 1), palette.FAINT), *cells[row]]
        for row in range(rows)
    ]
    axis = [_spaced({column(x): label for x, label in x_ticks.items()}, columns)] if x_ticks else []
    if x_label is not None:
        first, last = ("", "") if x_ticks else map(axis_number, (left, right))
        axis.append(first + x_label.center(columns - len(first) - len(last)) + last)
    return lines + [[Span(" " * (LABEL_WIDTH + 1) + text, palette.FAINT)] for text in axis]


def axis_number(x: float) -> str:
    return f"{x:,.0f}" if 1000 <= abs(x) < 1e15 else number(x)


def legend(curves: Sequence[Series]) -> Line:
    return joined("   ", (line(Span(f"─{c.mark or '─'}─ ", c.style), c.name) for c in curves))


def tidy_range(values: Floats, level: float | None = None) -> tuple[float, float]:
    """Round limits, which seldom move, and which a few wild early values do not stretch."""
    finite = np.clip(values[np.isfinite(values)], -HUGE, HUGE)
    low, high = float(finite.min()), float(finite.max())
    if len(finite) >= 20:
        usual_low, usual_high = np.quantile(finite, [0.05, 0.95]).tolist()
        if reach := (usual_high - usual_low) / 2:
            low, high = max(low, usual_low - reach), min(high, usual_high + reach)
    if level is not None and math.isfinite(level):
        low, high = min(low, max(level, -HUGE)), max(high, min(level, HUGE))
    spread = max(high - low, abs(high) * 1e-3, 1e-12) if high > low else abs(high) or 1.0
    power = 10.0 ** math.floor(math.log10(spread))
    unit = power / 2 if spread < 3 * power else power
    low, high = math.floor(low / unit) * unit, math.ceil(high / unit) * unit
    return (low, high) if high > low else (low - unit, high + unit)


def _resampled(x: Floats, y: Floats, edges: Floats) -> Floats:
    """The mean of the points between each two edges; where there are none, the line between."""
    x, y = x[np.isfinite(y)], np.clip(y[np.isfinite(y)], -HUGE, HUGE)
    if not len(x):
        return np.full(len(edges) - 1, np.nan)
    # Given a count of bins, NumPy sums each by itself, so one wild point spoils no other.
    bins = len(edges) - 1, (edges[0], edges[-1])
    counts, sums = np.histogram(x, *bins)[0], np.histogram(x, *bins, weights=y)[0]
    between = np.interp((edges[:-1] + edges[1:]) / 2, x, y, left=np.nan, right=np.nan)
    return np.where(counts > 0, sums / np.maximum(counts, 1), between)


def _round_ticks(low: float, high: float, rows: int) -> list[float]:
    if rows < 7:
        return [high, low] if rows > 1 else []
    unit = 10.0 ** math.floor(math.log10(high / 4 - low / 4))
    return [round((high / 2 + low / 2) / unit) * unit, high, low]


def _spaced(labels: Mapping[int, str], columns: int) -> str:
    """Each label centred on its column. One that would touch the one before is left out."""
    text = ""
    for column, label in sorted(labels.items()):
        first = max(0, min(column - (len(label) - 1) // 2, columns - len(label)))
        if first > len(text) or not text:
            text = text.ljust(first) + label
    return text[:columns]


def _stipple(cells: list[Line], one_edge: Floats, other_edge: Floats) -> None:
    """A band is a few grey dots, so that only the curves have colour.

    It takes the cells whose middle lies in it: a narrow one hides behind its curve.
    """
    tops, bottoms = np.minimum(one_edge, other_edge), np.maximum(one_edge, other_edge)
    for column in np.flatnonzero(bottoms - tops >= 2).tolist():
        for row in range(int(tops[column] + 2) // 4, int(bottoms[column] + 2) // 4):
            if (row + column) % 2:
                cells[row][column] = Span("·", palette.FAINT)


def _stroke(
    cells: list[Line],
    dots: dict[tuple[int, int], int],
    heights: Floats,
    curve: Series,
    mark_at: float,
) -> None:
    drawn = np.flatnonzero(np.isfinite(heights)).tolist()
    for before, x in zip(drawn[:1] + drawn, drawn, strict=False):
        here, there = int(heights[x]), int(heights[before])
        for y in range(min(here, there + 1), max(here, there - 1) + 1):
            dots[y // 4, x // 2] = dots.get((y // 4, x // 2), 0) | int(_DOTS[y % 4, x % 2])
            if not cells[y // 4][x // 2].text.isalpha():  # another curve's mark stays
                cells[y // 4][x // 2] = Span(chr(0x2800 + dots[y // 4, x // 2]), curve.style)
    if curve.mark and drawn and not curve.points:
        x = drawn[int(mark_at * (len(drawn) - 1))]
        cells[int(heights[x]) // 4][x // 2] = Span(curve.mark, f"bold {curve.style}")
