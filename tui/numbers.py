"""Numbers as people read them."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import lru_cache
from itertools import chain

AVERAGED_EPISODES = 100  # in every mean of the latest episodes

Products = Sequence[Sequence[float]]  # a sum, as the factors of each of its terms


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
def table_number(value: float, width: int, decimals: int | None = None) -> str:
    """At most `width` characters, and only 0 reads as 0. Given `decimals`, a column lines up."""
    if not math.isfinite(value):
        return number(value).replace("∞", "inf")[:width]
    fitting = (text for text in _wordings(float(value), width, decimals) if len(text) <= width)
    honest = (text.replace("-", "−") for text in fitting if text.strip("−-.0") or not value)
    return next(honest, "#" * width)


def _wordings(value: float, width: int, decimals: int | None) -> Iterator[str]:
    """From the most exact to the shortest."""
    most = min(width, decimals_for([value]) if decimals is None else decimals)
    first_digit = [-_magnitude(value)] * (1e-4 <= abs(value) < 1)
    for places in (*range(most, -1, -1), *first_digit):
        yield (text := number(value, places) if decimals is None else f"{value:z.{places}f}")
        yield re.sub(r"\b0\.", ".", text)
    for size, letter in (1e3, "k"), (1e6, "M"), (1e9, "G"):
        yield number(value / size, 0) + letter if abs(value) >= size else ""
    yield re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.0e}")
    yield "≈0" * (abs(value) < 0.5)


def percent(share: float) -> str:
    tenths = 0 < share < 0.095 or 0.995 <= share < 1
    return f"{number(min(100 * share, 99.9 if share < 1 else 100), 1 if tenths else 0)} %"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def result_decimals(products: Products, total: float, decimals: int, over: int = 1) -> int | None:
    """The precision, `decimals` or one less, at which a printed sum gives its total, if any.

    The sum, divided by `over`, is worked out exactly from the factors as they are printed. It is
    rounded as people round, with halves away from zero.
    """
    if not all(map(math.isfinite, chain(*products, [total]))):
        return decimals
    with localcontext(prec=1000, rounding=ROUND_HALF_UP):
        terms = (math.prod(_printed(factor, decimals) for factor in each) for each in products)
        by_hand = Decimal(sum(terms)) / over
        for places in (decimals, decimals - 1):
            rounded = by_hand.quantize(Decimal(1).scaleb(-_last_place(total, places)))
            is_enough = places >= min(decimals, decimals_for([total]))
            if is_enough and rounded == _printed(total, places):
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
