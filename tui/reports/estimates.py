"""Estimates, and the measures that they are of, as text."""

import math
from collections.abc import Mapping

from qtui.engine.experiments.estimates import Curve, Estimate
from qtui.engine.experiments.plan import Plan
from qtui.tui import palette
from qtui.tui.numbers import decimals_for, number
from qtui.tui.reports.charts import mark_of
from qtui.tui.text import Line, Part, Span, columns, line

LOPSIDED = 1.5  # one side of an interval against the other
OWN_SCALES = "each γ has its own scale for this measure"
WHY_LEFT_OUT = {
    "return": "no episode ended",
    "steps": "no episode ended",
    "greedy": "the greedy policy can loop for ever",
    "error": "the values overflowed, or the world has no exact ones",
    "cumulative": "the sum overflowed",
}


def title(plan: Plan, measure: str) -> str:
    costs = plan.variants[0].world.costs
    earned = "cost" if costs else "return"
    return {
        "return": f"{earned} per episode",
        "steps": "steps per episode",
        "greedy": f"exact greedy {earned}",
        "error": "RMS error",
        "cumulative": f"{'cost' if costs else 'reward'} so far",
    }[measure]


def interval(estimate: Estimate, *, signed: bool = False) -> str:
    """The mean ± its margin, or with each side where they differ: 2.3 +1.6/−0.7."""
    mean, margin = estimate.mean, estimate.margin
    sign = "+" if signed and mean > 0 else ""
    if not estimate.count:
        return "–"
    if math.isnan(margin):
        return sign + number(mean)
    if margin <= 1e-12 * abs(mean):  # no spread to go by, so no interval is claimed
        return f"all {sign}{number(mean)}"
    above, below = estimate.high - mean, mean - estimate.low
    hides_its_sign = margin >= abs(mean) and (estimate.low > 0 or estimate.high < 0)
    is_even = margin <= LOPSIDED * min(above, below) and not hides_its_sign

    def shown(value: float) -> str:
        if not 1e-7 < margin < 1e9 or abs(mean) >= 1e9:
            return number(value)
        finest = min(margin, max(10 * min(above, below), margin / 10))
        decimals = max(0, 1 - math.floor(math.log10(finest)))
        decimals = min(decimals, max(decimals - 1, decimals_for([mean])))
        return f"{value:z.{decimals}f}".replace("-", "−")

    spread = f"± {shown(margin)}" if is_even else f"+{shown(above)}/−{shown(below)}"
    return f"{sign}{shown(mean)} {spread}"


def curve_table(
    corner: str, curves: list[tuple[str, Curve]], points: Mapping[str, int]
) -> list[Line]:
    """A column for each curve, and a row for each of some named points."""
    names = [line(mark_of(index), " ", name) for index, (name, _) in enumerate(curves)]
    rows: list[list[Part]] = [[Span(corner, palette.STRONG), *names]]
    rows += [
        [Span(name, palette.FAINT), *(interval(curve.at(point)) for _, curve in curves)]
        for name, point in points.items()
    ]
    return columns(rows, ">" * len(rows[0]))
