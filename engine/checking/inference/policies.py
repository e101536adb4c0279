"""Whether next values that were left some choice are those that a policy would give."""

from collections.abc import Callable

import numpy as np

from qtui.engine.arrays import Floats, best_values
from qtui.engine.checking.inference.parts import Part
from qtui.engine.checking.inference.step_sizes import StepSizes, never_rising
from qtui.engine.checking.terms import mean, picked


def follows_a_policy(part: Part, gamma: float, sizes: StepSizes) -> bool:
    """A mean must be ε-greedy's or softmax's, with exploration that never rises."""
    terms, (least, most) = part.at(gamma), part.next_values(gamma, sizes)
    top, middle = best_values(terms.next_row), mean(terms.next_row)
    open_ = ~terms.terminated & ~terms.unsure_end & (top > middle) & np.isfinite(least + most)
    if not terms.between:  # a′ drawn again is greedy, or is any one action, as often as a′ taken
        open_ &= terms.next_action >= 0
        values = np.column_stack([top, terms.next_row])[open_]
        drawn = (least[open_, None] <= values) & (values <= most[open_, None])
        taken = picked(terms.next_row, terms.next_action)[open_, None] == values
        gap = np.abs(drawn.sum(axis=0) - taken.sum(axis=0))
        is_fixed = len(drawn) >= 20 and drawn[:, 1:].all(axis=0).any()
        return bool((gap <= 3.5 * np.sqrt((drawn != taken).sum(axis=0))).all() and not is_fixed)
    next_row, ticks = terms.next_row[open_] - top[open_, None], part.updates[open_]

    def softmax(level: Floats) -> Floats:
        weights = np.exp(next_row / 10 ** (12 * level[:, None] - 8))
        return np.asarray(np.nansum(weights * next_row, axis=1) / weights.sum(axis=1))

    for gap in (lambda epsilon: epsilon * (middle - top)[open_], softmax):
        low, high = _solved(gap, (most - top)[open_])[0], _solved(gap, (least - top)[open_])[1]
        low, high = never_rising(low, high, ticks, ticks)
        if (low <= high).all():
            return True
    return False


def _solved(falling: Callable[[Floats], Floats], wanted: Floats) -> tuple[Floats, Floats]:
    """Bounds on the level from 0 to 1 at which a falling function has each value, by bisection."""
    low, high = np.zeros(len(wanted)), np.ones(len(wanted))
    for _ in range(30):
        middle = (low + high) / 2
        is_above = falling(middle) > wanted
        low, high = np.where(is_above, middle, low), np.where(is_above, high, middle)
    return low, high
