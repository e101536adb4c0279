"""From numbers to heat."""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.axis import HUGE, Axis, round_above
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import chip
from qtui.tui.numbers import table_number
from qtui.tui.text import Line, Span, line

LOG_DECADES = 3, 6, 12  # the lengths that a log scale may have; few, so that it seldom changes
LOG_FROM = 50  # the ratio of the largest value to the lower quartile
LEGEND_CELLS = 8


class Scale(NamedTuple):
    axis: Axis
    inverted: bool = False  # whether less is better, as with costs

    @classmethod
    def over(cls, values: Floats, *, inverted: bool = False) -> "Scale":
        """A few very bad values, such as falls from a cliff, do not stretch it.

        It is logarithmic while a rare reward spreads: no value is negative, and many are tiny.
        """
        finite = values[np.isfinite(values)]
        if not len(finite):
            return cls(Axis.over([]), inverted)
        axis = Axis.around(finite, keep=[finite.min() if inverted else finite.max()])
        gains, is_sparse = np.sort(finite[finite > 1 / HUGE]), finite.min() >= 0 and not inverted
        if is_sparse and len(gains) and gains[len(gains) // 4] < gains[-1] / LOG_FROM:
            high = round_above(axis.high, steps=(1, 10))
            lows = [high / 10**decades for decades in LOG_DECADES]
            low = next((low for low in lows if low <= gains[0]), lows[-1])
            axis = Axis(max(low, float(gains[0] >= 1)), high, log=True)  # counts start at 1
        return cls(axis, inverted)

    def paints(self, values: Floats) -> Ints:
        shares = self.axis.shares(values)
        return paints.heat(1 - shares if self.inverted else shares)

    def legend(self, display: Display, shown: Floats) -> Line:
        """The ramp between its limits. It says so if any of the values `shown` lies beyond."""
        low = "≤ " * bool((shown < self.axis.low).any()) + table_number(self.axis.low, 6)
        high = "≥ " * bool((shown > self.axis.high).any()) + table_number(self.axis.high, 6)
        if not display.colours:
            return line(f"{low} to {high}")
        ramp = paints.heat(np.linspace(self.inverted, not self.inverted, LEGEND_CELLS)).tolist()
        cells = [chip(" ", paint, display) for paint in ramp]
        return line(low, " ", cells, " ", high, Span(" log" * self.axis.log, palette.FAINT))
