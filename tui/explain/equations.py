"""An update's arithmetic, printed so that it adds up at the precision shown."""

from collections.abc import Sequence

from qtui.engine.learning.agent import NONE
from qtui.engine.runs.events import Update
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.numbers import Products, decimals_for, number, operand, result_decimals
from qtui.tui.text import Line, Span, joined, line

EXTRA_DECIMALS = 5  # the most to add in search of a precision that works


class Equations:
    """One update in the units that users see. A number looks the same wherever it recurs."""

    def __init__(self, update: Update, world: World) -> None:
        self.update, convert = update, world.convert
        self.rewards, self.next_value = convert(update.rewards), convert(update.next_value)
        self.target, self.td_error = convert(update.target), convert(update.td_error)
        self.before, self.after = convert(update.q_before), convert(update.q_after)
        # A trace shares out the TD error of another pair, even where it has not faded.
        self.by_trace = update.trace != 1 or abs(self.td_error - (self.target - self.before)) > 0
        alpha, target = update.alpha, ([self.rewards], [update.discount, self.next_value])
        new = [[self.before], [alpha, self.target], [alpha, -self.before]]
        least = decimals_for([self.before, self.after, self.target])
        least = max(least, _decimals_to_state(alpha), _decimals_to_state(update.discount))
        if self.by_trace:
            new[1:] = [[alpha, self.td_error, update.trace]]
            least = max(least, min(6, decimals_for([update.trace]) - 1))  # two digits of it
            least = max(least, decimals_for([self.before, self.after]))  # not of the target's size
        # The first precision at which both equations add up, or else the least.
        for self.decimals in (*range(least, least + EXTRA_DECIMALS + 1), least):
            self._target_places = result_decimals(target, self.target, self.decimals)
            self._after_places = result_decimals(new, self.after, self.decimals)
            if self._target_places == self.decimals and self._after_places:
                break
        self.result = number(self.after, self._after_places or self.decimals)  # as it is printed

    def target_line(self) -> Line:
        """Such as `−1 + 0.9 × (−7) = −7.3`."""
        rewards = Span(number(self.rewards, self.decimals), palette.REWARD)
        if self.update.span == 0:
            return [rewards._replace(style=palette.STRONG)]
        if self.update.next_state == NONE:
            return [rewards]
        discount = number(self.update.discount, self.decimals)
        next_value = Span(operand(self.next_value, self.decimals), palette.BOOTSTRAP)
        equals = " = " if self._target_places == self.decimals else " ≈ "
        target = Span(number(self.target, self.decimals), palette.STRONG)
        return line(rewards, f" + {discount} × ", next_value, equals, target)

    def update_line(self) -> Line:
        """Such as `−6 + 0.5 × (−8 − (−6)) = −7`."""
        decimals, old = self.decimals, Span(operand(self.before, self.decimals), palette.UPDATED)
        change = line(f"({number(self.target, decimals)} − ", old, ")")
        if self.by_trace:
            trace = number(self.update.trace, decimals)
            change = line(f"{operand(self.td_error, decimals)} × {trace}")
        start = Span(number(self.before, decimals), palette.UPDATED)
        alpha, equals = number(self.update.alpha, decimals), " = " if self._after_places else " ≈ "
        return line(start, f" + {alpha} × ", change, equals, Span(self.result, palette.UPDATED))

    @property
    def is_settled(self) -> bool:
        """Whether the TD error is too small to show beside the values."""
        return number(self.td_error, self.decimals) == "0"

    def td_error_text(self) -> str:
        """The printed target less the printed old value, or else marked as not quite that."""
        if self.is_settled:
            return "≈ 0" if self.td_error else "0"
        places = result_decimals([[self.target], [-self.before]], self.td_error, self.decimals)
        text = number(self.td_error, places or self.decimals)
        return text if places else f"≈ {text}"


def precision_for(products: Products, total: float, least: int, over: int = 1) -> tuple[int, Line]:
    """The decimals at which the printed factors give the total, and ` = total` or ` ≈ total`."""
    least = max(least, decimals_for([total]))
    for decimals in range(least, least + EXTRA_DECIMALS + 1):
        if places := result_decimals(products, total, decimals, over):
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
