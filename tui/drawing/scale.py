"""From numbers to heat."""

import math
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import chip
from qtui.tui.numbers import compact
from qtui.tui.text import Line, line

HUGE = 1e300


class Scale(NamedTuple):
    """Its limits are coarse round numbers, since each change of them repaints the whole grid."""

    low: float
    high: float
    least: float  # of the values, which may lie beyond the limits
    most: float
    inverted: bool = False  # whether less is better, as with costs

    @classmethod
    def over(cls, values: Floats, *, inverted: bool = False) -> "Scale":
        """A few values far from all others, such as falls from a cliff, do not stretch it."""
        known = values[~np.isnan(values)]
        finite = np.sort(np.clip(known[np.isfinite(known)], -HUGE, HUGE))
        if not len(finite):
            return cls(0.0, 1.0, 0.0, 1.0, inverted)
        low, high = float(finite[0]), float(finite[-1])
        usual_low, usual_high = finite[[len(finite) // 8, -1 - len(finite) // 8]].tolist()
        if reach := 2 * (usual_high - usual_low):
            low = usual_low - reach / 8 if low < usual_low - reach else low
            high = usual_high + reach / 8 if high > usual_high + reach and usual_low < 0 else high
        low, high = _rounded_outward(low, high)
        return cls(low, high, float(known.min()), float(known.max()), inverted)

    def paints(self, values: Floats) -> Ints:
        shares = (np.clip(values, self.low, self.high) - self.low) / (self.high - self.low)
        return paints.heat(1 - shares if self.inverted else shares)

    def including(self, values: Floats) -> "Scale":
        """With these among its values, though its limits stay."""
        least, most = (
            np.fmin.reduce(values, initial=self.least),
            np.fmax.reduce(values, initial=self.most),
        )
        return self._replace(least=float(least), most=float(most))

    def legend(self, display: Display, cells: int = 8) -> Line:
        """The ramp between its limits. It says so if any value lies beyond them."""
        low = "≤ " * (self.least < self.low) + compact(self.low, 6)
        high = "≥ " * (self.most > self.high) + compact(self.high, 6)
        if display.colours < 16:
            return line(f"{low} to {high}")
        ramp = self.paints(np.linspace(self.low, self.high, cells)).tolist()
        return line(low, " ", [chip(" ", paint, display) for paint in ramp], " ", high)


def _rounded_outward(low: float, high: float) -> tuple[float, float]:
    if high - low <= abs(high) * 1e-9:
        low, high = (min(low, 0.0), max(high, 0.0)) if high else (0.0, 1.0)
    spread = max(high - low, 1e-300)
    power = 10.0 ** math.floor(math.log10(spread / 2))
    unit = max(step * power for step in (1, 2, 5) if step * power <= spread / 2 or step == 1)
    return math.floor(low / unit + 1e-9) * unit, math.ceil(high / unit - 1e-9) * unit
