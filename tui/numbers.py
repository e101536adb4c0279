"""Numbers as people read them."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import lru_cache
from typing import Any

AVERAGED_EPISODES = 100  # in every mean of the latest episodes


def number(value: float, decimals: int | None = None) -> str:
    """With no trailing zeros, and by default about four significant digits."""
    if not math.isfinite(value):
        return "?" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if decimals is None:
        decimals = decimals_for([value])
    decimals = _last_place(value, decimals)
    if abs(value) >= 1e9 or (decimals > 9 and abs(value) < 1e-4):
        text = f"{value:.{max(1, decimals + _magnitude(value))}e}"
        mantissa, exponent = text.split("e")
        text = f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}" if value else "0"
    else:
        text = f"{value:z.{decimals}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
    return text.replace("-", "−")


def decimals_for(values: Sequence[float]) -> int:
    """Enough for the largest of the values to show three or four digits."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0.0)
    return max(1 if largest >= 100 else 2, 2 - _magnitude(largest))


def operand(value: float, decimals: int | None = None) -> str:
    """A number that follows an operator."""
    text = number(value, decimals)
    return f"({text})" if text.startswith("−") else text


def signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value)


@lru_cache(maxsize=8192)  # most of a frame's numbers were in the last one
def compact(value: float, width: int, decimals: int | None = None) -> str:
    """At most `width` characters. Given `decimals`, a column of these lines up."""
    if not math.isfinite(value):
        return number(value).replace("∞", "inf")[:width]
    for places in range(
        min(width, decimals_for([value]) if decimals is None else decimals), -1, -1
    ):
        text = (
            number(value, places) if decimals is None else f"{value:z.{places}f}".replace("-", "−")
        )
        if len(text) > width and abs(value) < 1:
            text = text.replace("0.", ".", 1)
        if len(text) <= width:
            return text
    for size, letter in ((1e3, "k"), (1e6, "M"), (1e9, "G")):
        if abs(value) >= size and len(text := number(value / size, 0) + letter) <= width:
            return text
    text = f"{value:.0e}".replace("e+", "e").replace("-", "−")
    return text if len(text) <= width else "#" * width


@lru_cache(maxsize=8192)
def table_number(value: float, width: int, decimals: int | None = None) -> str:
    """As `compact`, but only 0 reads as 0. A small value keeps a digit, or else reads "≈0"."""
    text = compact(value, width, decimals)
    if not value or text.strip("−.0"):
        return text
    point = f"{value:.{-_magnitude(value)}f}"
    power = re.sub(r"e-0", "e-", f"{value:.0e}")
    texts = [point, point.replace("0.", ".", 1)] * (abs(value) >= 1e-4) + [power, "≈0"]
    return next((each.replace("-", "−") for each in texts if len(each) <= width), "#" * width)


def percent(share: float) -> str:
    tenths = 0 < share < 0.095 or 0.995 <= share < 1
    return f"{number(min(100 * share, 99.9 if share < 1 else 100), 1 if tenths else 0)} %"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def result_decimals(
    formula: Callable[..., Any], operands: Sequence[float], result: float, decimals: int
) -> int | None:
    """The precision, `decimals` or one less, at which the printed equation adds up, if any.

    `formula` gets the operands as they are printed, as exact decimals. Its answer is rounded
    as people round, with halves away from zero.
    """
    if not all(map(math.isfinite, [*operands, result])):
        return decimals
    with localcontext(prec=1000, rounding=ROUND_HALF_UP):
        by_hand = Decimal(formula(*(_printed(value, decimals) for value in operands)))
        for places in (decimals, decimals - 1):
            shown = _printed(result, places)
            unit = Decimal(1).scaleb(-_last_place(result, places))
            if by_hand.quantize(unit) == shown and places >= min(decimals, decimals_for([result])):
                return places
    return None


def _printed(value: float, decimals: int) -> Decimal:
    return Decimal(number(value, decimals).replace("−", "-"))


def _last_place(value: float, decimals: int) -> int:
    """The decimals really shown: huge values count them in the mantissa, and floats run out."""
    if abs(value) >= 1e9:
        decimals = max(3, decimals + 2) - _magnitude(value)
    return min(decimals, 14 - _magnitude(value))


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0
