"""Estimates as text and as curves."""

import math
from string import ascii_uppercase

from qtui.engine.experiments.estimates import Curve, Estimate
from qtui.tui import palette
from qtui.tui.drawing.plot import Series
from qtui.tui.numbers import decimals_for, number
from qtui.tui.text import Line, Part, Span, line, spelled, width_of, wrapped


def interval(estimate: Estimate, *, signed: bool = False) -> str:
    """The mean ± its margin, to the digits that the margin makes worth reading."""
    mean, margin = estimate.mean, estimate.margin
    sign = "+" * (signed and mean > 0)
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


def mark_of(index: int) -> Span:
    """The letter and colour that stand for a curve: A to Z, then AA."""
    first, last = divmod(index, len(ascii_uppercase))
    letters = ascii_uppercase[first - 1] * (first > 0) + ascii_uppercase[last]
    return Span(letters, palette.SERIES[index % len(palette.SERIES)])


def series_of(index: int, name: str, curve: Curve) -> Series:
    (letters, style), means, margins = mark_of(index), curve.means, curve.margins
    band = (means - margins, means + margins) if curve.seeds > 1 else None
    return Series(curve.x, means, style, name, letters if len(letters) == 1 else "", band)


def key(names: list[str], width: int, ascii_only: bool) -> list[Line]:
    """Each curve's letter and name, on as many lines as they need."""
    lines: list[Line] = []
    for index, name in enumerate(names):
        letters, style = mark_of(index)
        entry = spelled(line(Span(f"─{letters}─ ", style), name), ascii_only)
        if lines and width_of(lines[-1]) + 3 + width_of(entry) <= width:
            lines[-1] += line("   ", entry)
        else:
            lines += wrapped(entry, width, 4)
    return lines


def paragraph(width: int, ascii_only: bool, *parts: Part, indent: int = 0) -> list[Line]:
    return wrapped(spelled(line(*parts), ascii_only), width, indent)
