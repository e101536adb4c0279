"""The range of numbers that a plot or a heat map shows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qtui.engine.arrays import Floats, Ints
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import chip
from qtui.tui.numbers import table_number
from qtui.tui.text import Line, Span, line

HUGE = 1e300  # larger values count as this, so that their differences stay finite
FAR = 1e6  # lengths of an axis; a value that is further off counts as this far
FENCE = 1.5  # Tukey's factor for outliers


class Axis(NamedTuple):
    """Its limits are coarse round numbers, since each change of them redraws a whole picture."""

    low: float
    high: float
    log: bool = False

    @classmethod
    def over(cls, values: ArrayLike, keep: Sequence[float | None] = ()) -> "Axis":
        """It covers all the finite values, and those in `keep`."""
        finite = np.append(_finite(values), _finite(keep))
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
        if high - low <= max(abs(high) * 1e-9, 1 / HUGE):
            low, high = (min(low, 0.0), max(high, 0.0)) if abs(high) > 1 / HUGE else (0.0, 1.0)
        unit = _round_below((high - low) / 2)
        return cls(math.floor(low / unit + 1e-9) * unit, math.ceil(high / unit - 1e-9) * unit)

    @classmethod
    def around(cls, values: ArrayLike, keep: Sequence[float | None] = ()) -> "Axis":
        """It covers `keep`, and the values but for outliers, which would flatten all the rest.

        Take the middle half of the values, with `keep`. An outlier is further from those than
        FENCE times their spread, and than FENCE times the size of the median.
        """
        ordered = np.sort(_finite(values))
        if count := len(ordered):
            usual = np.append(ordered[[count // 4, -1 - count // 4]], _finite(keep))
            reach = FENCE * max(np.ptp(usual), abs(ordered[count // 2])) or math.inf
            ordered = ordered[(ordered >= usual.min() - reach) & (ordered <= usual.max() + reach)]
        return cls.over(ordered, keep)

    def shares(self, values: ArrayLike) -> Floats:
        """How far along it each value lies: 0 at `low`, 1 at `high`, and beyond. NaN stays."""
        places = np.clip(values, -HUGE, HUGE, dtype=float)
        with np.errstate(all="ignore"):
            if self.log:
                shares = np.log(places.clip(0) / self.low) / math.log(self.high / self.low)
            else:
                shares = (places - self.low) / ((self.high - self.low) or 1.0)
        return np.asarray(shares.clip(-FAR, FAR).round(12))

    def ticks(self, most: int) -> list[float]:
        """Both limits, and round values between them: `most` in all, or fewer."""
        low, high = np.log10(self[:2]) if self.log else self[:2]
        spacing = (high - low) / max(1, most - 1)
        unit = math.ceil(spacing) if self.log else round_above(spacing, steps=(1, 2, 5, 10))
        inner = np.arange(math.ceil(low / unit + 0.6), math.floor(high / unit - 0.6) + 1) * unit
        return [self.low, *(10.0**inner if self.log else inner).tolist(), self.high]


def round_above(value: float, steps: Sequence[float] = (1, 1.5, 2, 3, 5, 7, 10)) -> float:
    """The next round number. By default, the end of an axis that moves as a run grows by half."""
    power = 10.0 ** math.floor(math.log10(value or 1))
    return next(power * step for step in steps if power * step >= value * (1 - 1e-9))


def _round_below(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return max(step * power for step in (1, 2, 5) if step * power <= value or step == 1)


def _finite(values: ArrayLike | Sequence[float | None]) -> Floats:
    numbers = np.asarray(values, float).ravel()
    return np.asarray(numbers[np.isfinite(numbers)].clip(-HUGE, HUGE))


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
