"""What a loop means to do, and the textbook's working of each of its updates."""

from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.checking.rules import TextbookRule
from qtui.engine.logs.log import ABSENT, ONE, UNKNOWN, ZERO, Columns

RIGHT, UNCHECKED, EVALUATION, WRONG = range(4)  # an update's status


@dataclass(frozen=True, eq=False)
class Loop:
    """What a loop means to do."""

    rule: TextbookRule
    alpha: float | str | None = None  # a number, or words for how it varies; None if unknown
    gamma: float | None = None
    epsilon: float | None = None  # of Expected SARSA's policy
    init: Floats | float = np.nan  # of the values that the log never shows
    steps: int | None = None  # n
    lambda_: float | None = None


@dataclass(frozen=True, eq=False)
class Working(Columns):
    """The textbook's side of each of a log's updates. NaN, where not known, leaves it unchecked."""

    before: Floats
    rewards: Floats  # the discounted sum of `span` rewards
    discount: Floats = ZERO  # γ^span, or 0 where the episode terminated
    next_value: Floats = ZERO
    alpha: Floats = UNKNOWN
    trace: Floats = ONE
    baseline: Floats = UNKNOWN  # what the TD error subtracts, if that is not `before`
    span: Ints = ONE
    next_state: Ints = ABSENT
    next_action: Ints = ABSENT  # or BEST or AVERAGE

    @property
    def target(self) -> Floats:
        return self.rewards + np.where(self.discount == 0, 0.0, self.discount * self.next_value)

    @property
    def td_error(self) -> Floats:
        return self.target - np.where(np.isnan(self.baseline), self.before, self.baseline)

    @property
    def expected(self) -> Floats:
        return self.before + self.alpha * self.trace * self.td_error
