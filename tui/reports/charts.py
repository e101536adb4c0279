"""A chart says what to draw. `chart_lines` draws it in a terminal, and `figures` in a file."""

import math
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.estimates import Curve
from qtui.tui import palette
from qtui.tui.drawing.plot import Series, plot, tidy_range
from qtui.tui.numbers import number
from qtui.tui.text import Line, Span, line, paragraph, spelled, width_of, wrapped

MOST_BANDS = 4  # in a terminal, more would only blot each other out
REACH = 4  # the y axis spans this many times the yardstick's size, or the final gap from it


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    curves: list[tuple[str, Curve]]
    level: tuple[str, float] | None = None  # a yardstick, and what it is
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    log: bool = False  # on both axes; it needs a `y_range`

    @property
    def limits(self) -> tuple[float, float]:
        """Of the y axis. The wild first episodes are let run off it."""
        if self.y_range:
            return self.y_range
        means = np.concatenate([curve.means for _, curve in self.curves])
        if not np.isfinite(means).any():
            means = np.zeros(1)
        if not self.level:
            return tidy_range(means)
        # Nor may a long wild stretch flatten what happens near the yardstick.
        level = self.level[1]
        gaps = np.abs([curve.means[-1] - level for _, curve in self.curves])
        reach = REACH * gaps.max(initial=abs(level), where=np.isfinite(gaps)) or np.inf
        return tidy_range(means.clip(level - reach, level + reach), level)

    def heights(self, curve: Curve) -> tuple[Floats, Floats, Floats]:
        """The mean, and the two edges of its band. On a log axis, none is below the floor."""
        means, margins, floor = curve.means, curve.margins, self.limits[0] if self.log else -np.inf
        with np.errstate(all="ignore"):
            mean, low, high = np.maximum([means, means - margins, means + margins], floor)
        return mean, low, high


def chart_lines(chart: Chart, width: int, height: int, ascii_only: bool) -> list[Line]:
    """What the y axis shows, and the curves under it, in `height` lines."""
    about = ", with 95 % bands" if _shows_bands(chart) else ""
    if chart.level:
        about += f"; the dotted line is {chart.level[0]}, {number(chart.level[1])}"
    head = paragraph(width, ascii_only, Span(chart.y_label, palette.STRONG), about)
    return [*head, *plot_lines(chart, width, height - len(head))]


def plot_lines(chart: Chart, width: int, height: int) -> list[Line]:
    scaled = np.log10 if chart.log else np.asarray
    series, banded = [], _shows_bands(chart)
    for index, (name, curve) in enumerate(chart.curves):
        (letters, style), (mean, low, high) = mark_of(index), map(scaled, chart.heights(curve))
        mark, band = letters if len(letters) == 1 else "", (low, high) if banded else None
        series.append(Series(scaled(curve.x), mean, style, name, mark, band))
    return plot(
        series,
        width,
        height,
        level=chart.level[1] if chart.level else None,
        x_range=chart.x_range or (series[0].x[0], series[0].x[-1]),
        y_range=tuple(scaled(chart.limits).tolist()),
        x_label=chart.x_label,
        shown=(lambda power: math.pow(10, power)) if chart.log else float,
    )


def _shows_bands(chart: Chart) -> bool:
    few = len(chart.curves) <= MOST_BANDS
    return few and any((curve.margins > 0).any() for _, curve in chart.curves)


def mark_of(index: int) -> Span:
    """The letter and colour that stand for a curve: A to Z, then AA."""
    first, last = divmod(index, len(ascii_uppercase))
    letters = (ascii_uppercase[first - 1] if first else "") + ascii_uppercase[last]
    return Span(letters, palette.SERIES[index % len(palette.SERIES)])


def key_lines(chart: Chart, width: int, ascii_only: bool) -> list[Line]:
    """Each curve's letter and name, on as many lines as they need."""
    lines: list[Line] = []
    for index, (name, _) in enumerate(chart.curves):
        letters, style = mark_of(index)
        entry = spelled(line(Span(f"─{letters}─ ", style), name), ascii_only)
        if lines and width_of(lines[-1]) + 3 + width_of(entry) <= width:
            lines[-1] += line("   ", entry)
        else:
            lines += wrapped(entry, width, 4)
    return lines
