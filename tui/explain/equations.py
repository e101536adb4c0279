"""An update's arithmetic, printed so that it adds up at the precision shown."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import chain, islice
from math import prod

from qtui.engine.learning.agent import NONE
from qtui.engine.runs.events import Update
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.numbers import decimals_for, number, operand, result_decimals
from qtui.tui.text import Line, Span, joined, line

EXTRA_DECIMALS = 5  # the most to add in search of a precision that works

Products = Sequence[Sequence[float]]  # a sum, as the factors of each of its terms


class Equations:
    """One update in the units that users see. A number looks the same wherever it recurs."""

    def __init__(self, update: Update, world: World) -> None:
        self.update, convert = update, world.convert
        self.rewards, self.next_value = convert(update.rewards), convert(update.next_value)
        self.target, self.td_error = convert(update.target), convert(update.td_error)
        self.before, self.after = convert(update.q_before), convert(update.q_after)
        # A trace shares out the TD error of another pair, even where it has not faded.
        self.by_trace = update.trace != 1 or abs(self.td_error - (self.target - self.before)) > 0
        least = max(
            decimals_for([self.before, self.after, self.target]),
            *(_decimals_to_state(factor) for factor in (update.alpha, update.discount)),
        )
        if update.trace != 1:
            least = max(least, min(6, decimals_for([update.trace]) - 1))  # two digits of it
        # The first precision at which both equations add up, or else the least.
        for self.decimals in (*range(least, least + EXTRA_DECIMALS + 1), least):
            self._target_is_exact = self._target_decimals() == self.decimals
            self._after_places = self._after_decimals()
            if self._target_is_exact and self._after_places is not None:
                break

    def target_line(self) -> Line:
        """Such as `−1 + 0.9 × (−7) = −7.3`."""
        rewards = Span(number(self.rewards, self.decimals), palette.REWARD)
        if self.update.span == 0:
            return [rewards._replace(style=palette.STRONG)]
        if self.update.next_state == NONE:
            return [rewards]
        discount = number(self.update.discount, self.decimals)
        next_value = Span(operand(self.next_value, self.decimals), palette.BOOTSTRAP)
        equals = " = " if self._target_is_exact else " ≈ "
        target = Span(number(self.target, self.decimals), palette.STRONG)
        return line(rewards, f" + {discount} × ", next_value, equals, target)

    def update_line(self) -> Line:
        """Such as `−6 + 0.5 × (−8 − (−6)) = −7`."""
        decimals, old = self.decimals, Span(operand(self.before, self.decimals), palette.UPDATED)
        if self.by_trace:
            trace = number(self.update.trace, decimals)
            change = line(f"{operand(self.td_error, decimals)} × {trace}")
        else:
            change = line(f"({number(self.target, decimals)} − ", old, ")")
        return line(
            Span(number(self.before, decimals), palette.UPDATED),
            f" + {number(self.update.alpha, decimals)} × ",
            change,
            " ≈ " if self._after_places is None else " = ",
            Span(number(self.after, self._after_places or decimals), palette.UPDATED),
        )

    @property
    def is_settled(self) -> bool:
        """Whether the TD error is too small to show beside the values."""
        return number(self.td_error, self.decimals) == "0"

    def td_error_text(self) -> str:
        """The printed target less the printed old value, or else marked as not quite that."""
        if self.is_settled:
            return "≈ 0" if self.td_error else "0"
        places = _adds_up([[self.target], [-self.before]], self.td_error, self.decimals)
        text = number(self.td_error, places or self.decimals)
        return text if places else f"≈ {text}"

    def _target_decimals(self) -> int | None:
        products = [self.rewards], [self.update.discount, self.next_value]
        return _adds_up(products, self.target, self.decimals)

    def _after_decimals(self) -> int | None:
        alpha = self.update.alpha
        change = [[alpha, self.target], [alpha, -self.before]]
        if self.by_trace:
            change = [[alpha, self.td_error, self.update.trace]]
        return _adds_up([[self.before], *change], self.after, self.decimals)


def _adds_up(products: Products, total: float, decimals: int, over: int = 1) -> int | None:
    """The decimals at which the total is what the printed factors give, if any."""

    def by_hand(*printed: Decimal) -> Decimal:
        factors = iter(printed)
        return Decimal(sum(prod(islice(factors, len(each))) for each in products)) / over

    return result_decimals(by_hand, list(chain(*products)), total, decimals)


def precision_for(products: Products, total: float, least: int, over: int = 1) -> tuple[int, Line]:
    """The decimals at which the printed factors give the total, and ` = total` or ` ≈ total`."""
    least = max(least, decimals_for([total]))
    for decimals in range(least, least + EXTRA_DECIMALS + 1):
        if places := _adds_up(products, total, decimals, over):
            return decimals, line(" = ", Span(number(total, places), palette.STRONG))
    return least, line(" ≈ ", Span(number(total, least), palette.STRONG))


def weighted_sum(weights: Sequence[float], values: Sequence[float], total: float) -> Line:
    """Such as `0.9 × 4 + 0.1 × (−1) = 3.5`."""
    products = list(zip(weights, values, strict=True))
    decimals, result = precision_for(products, total, max(3, decimals_for([*values, total])))
    terms = (f"{number(w, decimals)} × {operand(value, decimals)}" for w, value in products)
    return line(joined(" + ", terms), result)


def mean_of(weights: Sequence[float], values: Sequence[float], total: float) -> Line:
    """Such as `(4 + (−1)) / 2 = 1.5`, if the weights are equal."""
    if len(set(weights)) > 1:
        return weighted_sum(weights, values, total)
    decimals, result = precision_for([[value] for value in values], total, 0, over=len(values))
    terms = number(values[0], decimals), *(operand(value, decimals) for value in values[1:])
    return line(f"({' + '.join(terms)}) / {len(values)}", result)


def _decimals_to_state(factor: float) -> int:
    """Enough to state α or γ as it was typed, or else to three digits."""
    return next((d for d in range(7) if round(factor, d) == factor), decimals_for([factor]))
