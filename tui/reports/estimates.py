"""Estimates as text."""

import math
from collections.abc import Mapping

from qtui.engine.experiments.estimates import Curve, Estimate
from qtui.tui import palette
from qtui.tui.numbers import decimals_for, number
from qtui.tui.reports.charts import mark_of
from qtui.tui.text import Line, Part, Span, columns, line


def interval(estimate: Estimate, *, signed: bool = False) -> str:
    """The mean ± its margin, to the digits that the margin makes worth reading."""
    mean, margin = estimate.mean, estimate.margin
    sign = "+" if signed and mean > 0 else ""
    if not estimate.count:
        return "–"
    if math.isnan(margin):
        return sign + number(mean)
    if margin <= 1e-12 * abs(mean):
        return f"{sign}{number(mean)} ± 0"
    if not 1e-7 < margin < 1e9 or abs(mean) >= 1e9:
        return f"{sign}{number(mean)} ± {number(margin)}"
    decimals = max(0, 1 - math.floor(math.log10(margin)))
    decimals = min(decimals, max(decimals - 1, decimals_for([mean])))
    return f"{sign}{mean:z.{decimals}f} ± {margin:.{decimals}f}".replace("-", "−")


def curve_table(
    corner: str, curves: list[tuple[str, Curve]], points: Mapping[str, int], ascii_only: bool
) -> list[Line]:
    """A column for each curve, and a row for each of some named points."""
    names = [line(mark_of(index), " ", name) for index, (name, _) in enumerate(curves)]
    rows: list[list[Part]] = [[Span(corner, palette.STRONG), *names]]
    rows += [
        [Span(name, palette.FAINT), *(interval(curve.at(point)) for _, curve in curves)]
        for name, point in points.items()
    ]
    return columns(rows, ">" * len(rows[0]), ascii_only)
