"""The terms of many updates at once, and the formulas, right or wrong, that combine them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import NO, ONE, UNKNOWN, ZERO


class Elsewhere(NamedTuple):
    """What only mistakes read. NaN where it is not known."""

    here: Floats = UNKNOWN  # [update, action]: Q(s,·)
    restart: Floats = UNKNOWN  # what the rule would bootstrap from at the next episode's start
    other_before: Floats = UNKNOWN  # another cell that changed in place of Q(s,a)
    other_after: Floats = UNKNOWN
    stays: Bools = NO  # whether s′ is s
    is_new: Bools = NO  # whether the agent has yet to act in s′


@dataclass(frozen=True, eq=False)
class Terms:
    """One entry an update, in rewards, NaN where unknown. Any may add a leading axis."""

    q: Floats
    reward: Floats
    action: Ints
    next_action: Ints
    terminated: Bools
    truncated: Bools
    next_row: Floats  # [update, action]: Q(s′,·)
    next_value: Floats  # what the rule bootstraps from, even where the episode terminated
    elsewhere: Callable[[], Elsewhere]
    alpha: Floats | float = np.nan
    gamma: Floats | float = np.nan  # to the power of the number of rewards
    table: Ints = ZERO
    trace: Floats = ONE
    baseline: Floats | None = None  # what the TD error subtracts, if not `q`

    @property
    def ended(self) -> Bools:
        return self.terminated | self.truncated

    @property
    def onward(self) -> Floats:
        """The next value, which is 0 once the episode has terminated."""
        return np.where(self.terminated, 0.0, self.next_value)

    @property
    def target(self) -> Floats:
        return self.reward + self.gamma * self.onward

    def beyond(self, value: Floats) -> Floats:
        """The target, had it bootstrapped from a value even where the episode terminated."""
        return self.reward + self.gamma * value

    def target_from(self, value: Floats) -> Floats:
        """The target, had it bootstrapped from another value."""
        return self.reward + self.gamma * np.where(self.terminated, 0.0, value)

    def towards(self, target: Floats) -> Floats:
        old = self.q if self.baseline is None else self.baseline
        return self.q + self.alpha * self.trace * (target - old)


@dataclass(frozen=True)
class Formula:
    """An update, right or wrong: how it makes its target, and how it moves towards that."""

    text: str
    target: Callable[[Terms], Floats] = lambda t: t.target
    update: Callable[[Terms, Floats], Floats] = Terms.towards
    lands: Literal["own", "other", "row"] = "own"  # the cell that gets the result
    rounds: bool = False


TEXTBOOK = Formula("Q ← Q + α × (target − Q)")


def worst(values: Floats) -> Floats:
    """The lowest known value among the actions on offer."""
    return -best_values(np.where(values == -np.inf, np.nan, -values))


def mean(values: Floats) -> Floats:
    """Over the actions on offer."""
    offered = values != -np.inf
    return np.asarray(np.where(offered, values, 0.0).sum(axis=1) / offered.sum(axis=1))


def leader(values: Floats) -> Ints:
    """The first of each row's best actions, as `np.argmax` picks it."""
    return np.asarray((values == best_values(values)[:, None]).argmax(axis=1))


def picked(values: Floats | Bools, actions: Ints) -> Floats:
    """Each row's value of an action, or NaN where there is none."""
    return np.where(actions > NONE, values[np.arange(len(values)), actions], np.nan)
