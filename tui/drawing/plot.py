"""Line plots in braille dots, with confidence bands."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.numbers import number, table_number
from qtui.tui.text import Line, Span, spelled_text

LABEL_WIDTH = 6
ARROW_SPACING = 6  # columns between the arrows of a curve that stays off the plot
_DOTS = (0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80)  # of braille, by row and column


class Series(NamedTuple):
    x: Floats  # ascending
    y: Floats  # points that are not finite are left out
    style: str = palette.SERIES[0]
    mark: str = ""  # a letter or digit set into the curve, to tell curves apart without colour
    band: tuple[Floats, Floats] | None = None


def plot(
    curves: Sequence[Series],
    width: int,
    height: int,
    *,
    x: Axis | None = None,
    y: Axis | None = None,
    level: float | None = None,
    events: Sequence[float] = (),
    x_label: str | None = None,
    x_ticks: Mapping[float, str] | None = None,
) -> list[Line]:
    """Curves over a y axis. Where one is beyond that axis, arrows at the edge point to it.

    `level` is a dotted line across, and each of `events` is one upright. With `x_label`, the last
    line is an x axis. `x_ticks` maps places to labels, which take a line of their own. With them,
    each point of a curve is marked.
    """
    columns, rows = width - LABEL_WIDTH - 1, height - (x_label is not None) - bool(x_ticks)
    curves = [curve for curve in curves if np.isfinite(curve.y).any()]
    if not curves or columns < 2 or rows < 1:
        return [[] for _ in range(height)]
    x = x or Axis(min(c.x[0] for c in curves), max(c.x[-1] for c in curves))
    y = y or Axis.over(np.concatenate([curve.y for curve in curves]), keep=[level])
    canvas = _Canvas(x, y, columns, rows)
    for curve in curves:
        if curve.band:
            canvas.band(curve.x, curve.band, curve.style)
    canvas.guides(level, events)
    for index, curve in enumerate(curves, 1):
        canvas.curve(curve, index / (len(curves) + 1), marks_points=bool(x_ticks))

    ticks = y.ticks(max(2, 1 + rows // 3)) if rows > 1 else []
    labels = {canvas.row(tick): table_number(tick, LABEL_WIDTH) + "┤" for tick in ticks}
    lines = [
        [Span(labels.get(row, "│").rjust(LABEL_WIDTH + 1), palette.FAINT), *cells]
        for row, cells in enumerate(canvas.cells)
    ]
    under = []
    if x_ticks:
        under.append(_spaced({canvas.column(at): text for at, text in x_ticks.items()}, columns))
    if x_label is not None:
        first, last = ("", "") if x_ticks else map(axis_number, x[:2])
        under.append(first + spelled_text(x_label).center(columns - len(first) - len(last)) + last)
    return lines + [[Span(" " * (LABEL_WIDTH + 1) + text, palette.FAINT)] for text in under]


def axis_number(x: float) -> str:
    return f"{x:,.0f}" if 1000 <= abs(x) < 1e15 else number(x)


class _Canvas:
    """Each cell has four rows of two dots. Rows count from the top."""

    def __init__(self, x: Axis, y: Axis, columns: int, rows: int) -> None:
        self._x, self._y, self._columns, self._last_dot = x, y, columns, 4 * rows - 1
        self.cells = [[Span(" ")] * columns for _ in range(rows)]
        self._dots: dict[tuple[int, int], int] = {}  # a cell where curves meet is grey

    def column(self, x: float) -> int:
        return min(max(int(self._x.shares(x) * self._columns), 0), self._columns - 1)

    def row(self, y: float) -> int:
        return int(self._dot_rows(self._y.shares(y).clip(0, 1))) // 4

    def band(self, x: Floats, band: tuple[Floats, Floats], style: str) -> None:
        """Dots in the curve's colour, in the cells whose middle lies in the band."""
        edges = [self._heights(x, edge)[::2] for edge in band]
        tops, bottoms = np.sort(edges, axis=0).clip(0, self._last_dot)
        for column in np.flatnonzero(bottoms - tops >= 2).tolist():
            for row in range(int(tops[column] + 2) // 4, int(bottoms[column] + 2) // 4):
                if (row + column) % 2:
                    self.cells[row][column] = Span("·", f"dim {style}")

    def guides(self, level: float | None, events: Sequence[float]) -> None:
        for x in events:
            for cells in self.cells if self._x.low <= x <= self._x.high else ():
                cells[self.column(x)] = Span("⠅", palette.FAINT)
        if level is not None and self._y.low <= level <= self._y.high:
            row, within = divmod(int(self._dot_rows(self._y.shares(level))), 4)
            self.cells[row] = [Span(chr(0x2800 + _DOTS[within][0]), palette.FAINT)] * self._columns

    def curve(self, curve: Series, mark_at: float, *, marks_points: bool) -> None:
        heights, bold = self._heights(curve.x, curve.y), f"bold {curve.style}"
        drawn = np.flatnonzero(np.isfinite(heights)).tolist()
        inside, last_arrow = [], -ARROW_SPACING
        for before, x in zip(drawn[:1] + drawn, drawn, strict=False):
            here, there = int(heights[x]), int(heights[before])
            top, bottom = min(here, there + 1), max(here, there - 1)
            for y in range(max(0, top), min(self._last_dot, bottom) + 1):
                self._dot(x, y, curve.style)
            if 0 <= here <= self._last_dot:
                inside.append(x)
            elif x // 2 >= last_arrow + ARROW_SPACING and not marks_points:
                last_arrow = x // 2
                self.cells[-(here > 0)][x // 2] = Span("↓" if here > 0 else "↑", bold)
        if marks_points:
            for x, y in np.c_[curve.x, curve.y][np.isfinite(curve.y)].tolist():
                mark = "↓" if y < self._y.low else "↑" if y > self._y.high else curve.mark or "•"
                self.cells[self.row(y)][self.column(x)] = Span(mark, bold)
        elif curve.mark and inside:
            x = inside[int(mark_at * (len(inside) - 1))]
            self.cells[int(heights[x]) // 4][x // 2] = Span(curve.mark, bold)

    def _dot(self, x: int, y: int, style: str) -> None:
        row, column = y // 4, x // 2
        (shown, before), dots = self.cells[row][column], self._dots.get((row, column), 0)
        self._dots[row, column] = now = dots | _DOTS[y % 4][x % 2]
        if not (shown.isalnum() or shown in "↑↓"):  # marks stay
            style = palette.FAINT if dots and before != style else style
            self.cells[row][column] = Span(chr(0x2800 + now), style)

    def _dot_rows(self, shares: Floats) -> Floats:
        """The limits lie level with their ticks, in the middle of the first and the last row."""
        return np.asarray(np.round(1 + (1 - shares) * (self._last_dot - 2)))

    def _heights(self, x: Floats, y: Floats) -> Floats:
        """For each column of dots, the mean of its points, or else the line between two points.

        It is NaN before the first point and after the last, and may lie beyond the canvas.
        """
        across, up = self._x.shares(x[np.isfinite(y)]), self._y.shares(y[np.isfinite(y)])
        count = 2 * self._columns
        if not len(up):
            return np.full(count, np.nan)
        points, sums = (np.histogram(across, count, (0, 1), weights=w)[0] for w in (None, up))
        between = np.interp((np.arange(count) + 0.5) / count, across, up, left=np.nan, right=np.nan)
        return self._dot_rows(np.where(points > 0, sums / np.maximum(points, 1), between))


def _spaced(labels: Mapping[int, str], columns: int) -> str:
    """Each label centred on its column. One that would touch the one before is left out."""
    text = ""
    for column, label in sorted(labels.items()):
        first = max(0, min(column - (len(label) - 1) // 2, columns - len(label)))
        if first > len(text) or not text:
            text = text.ljust(first) + label
    return text[:columns]
