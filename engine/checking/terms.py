"""The terms of many updates at once, and whether a formula gives what the log found."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.precision import FLOAT32

RIGHT, UNCHECKED, EVALUATION, WRONG = range(4)  # a row's status
VAGUE = 0.05  # as a share of α


class Around(NamedTuple):
    """What only mistakes read."""

    here: Floats  # [row, action]: Q(s,·)
    restart: Floats  # what the rule would bootstrap from at the next episode's start
    other_before: Floats  # another cell that changed in place of Q(s,a)
    other_after: Floats


@dataclass(frozen=True, eq=False)
class Terms:
    """One entry a row, in rewards, NaN where unknown. α and γ may add a leading axis."""

    rows: Ints
    q: Floats
    reward: Floats
    action: Ints
    next_action: Ints
    terminated: Bools
    truncated: Bools
    ahead: Floats  # [row, action]: Q(s′,·)
    next_value: Floats  # what the rule bootstraps from, even where the episode terminated
    look_around: Callable[[], Around]
    found: Floats  # Q(s,a) afterwards
    found_target: Floats
    error: Floats  # how far rounding may put `found` from the exact answer
    target_error: Floats
    alpha: Floats | float
    gamma: Floats | float
    slack: Floats | float = 0.0  # how far α may be off
    whole_row: Bools | bool = False  # whether all of Q(s,·) changed
    astray: Bools | bool = False  # whether Q(s,a) stayed, while another value changed

    @property
    def around(self) -> Around:
        return self.look_around()

    @cached_property
    def onward(self) -> Floats:
        """The next value, which is 0 once the episode has terminated."""
        return np.where(self.terminated, 0.0, self.next_value)

    @property
    def target(self) -> Floats:
        return self.reward + self.gamma * self.onward

    def target_from(self, value: Floats) -> Floats:
        """The target, had it bootstrapped from another value."""
        return self.reward + self.gamma * np.where(self.terminated, 0.0, value)

    def towards(self, target: Floats) -> Floats:
        return self.q + self.alpha * (target - self.q)

    @property
    def is_vague(self) -> Bools:
        """Where α matters, and is known too loosely to check anything."""
        return (self.slack > VAGUE * self.alpha) & ~close(self.target, self.q, self.error)

    @property
    def implied_target(self) -> Floats:
        """The target that would have led to the value found."""
        implied = self.q + (self.found - self.q) / self.alpha
        return np.where(np.isnan(self.found_target), implied, self.found_target)


@dataclass(frozen=True)
class Formula:
    """An update, right or wrong: how it makes its target, and how it moves towards that."""

    text: str
    target: Callable[[Terms], Floats] = lambda t: t.target
    update: Callable[[Terms, Floats], Floats] = Terms.towards
    lands: Literal["own", "other", "row"] = "own"  # the cell that gets the result

    def found(self, terms: Terms) -> Floats:
        return terms.around.other_after if self.lands == "other" else terms.found

    def fits(self, terms: Terms) -> Bools:
        target, found = self.target(terms), self.found(terms)
        # A wrong formula may use a rounded value at full weight, where the right one has α.
        error = terms.error * (1 if self is CORRECT else 1.5) + FLOAT32 * np.abs(found)
        fits = close(
            self.update(terms, target), found, error + terms.slack * np.abs(target - terms.q)
        )
        fits &= terms.whole_row == (self.lands == "row")
        if self.lands == "own" and self is not CORRECT:
            fits &= np.logical_not(terms.astray)
        return fits & (
            np.isnan(terms.found_target) | close(target, terms.found_target, terms.target_error)
        )


CORRECT = Formula("Q ← Q + α × (target − Q)")


class Doubt(NamedTuple):
    """What else the next value may rightly be, where the log leaves room."""

    options: Floats  # [row, option]: any of these is right
    low: Floats  # a value from `low` to `high` cannot be called wrong
    high: Floats
    unsure_end: Bools  # the target may bootstrap or not
    guessed: Bools  # Q(s,a) itself is not known

    @property
    def is_open(self) -> Bools:
        return np.asarray((self.low < self.high) | self.guessed)


def judge(terms: Terms, doubt: Doubt) -> tuple[Ints, Terms]:
    """Each row's status, and the terms under which it has that status."""
    right = CORRECT.fits(terms)
    possible = right
    if not right.all():
        implied = np.nan_to_num((terms.implied_target - terms.reward) / terms.gamma)
        misses = np.nan_to_num(np.abs(doubt.options - implied[:, None]), nan=np.inf)
        nearest = picked(doubt.options, misses.argmin(axis=1))
        pinned = implied.clip(doubt.low, doubt.high)
        given, other_end = terms, terms.terminated ^ doubt.unsure_end
        for value, terminated, exact in (
            (nearest, given.terminated, True),
            (nearest, other_end, True),
            (pinned, given.terminated & ~doubt.unsure_end, False),
        ):
            new = ~possible & CORRECT.fits(replace(given, next_value=value, terminated=terminated))
            terms = replace(
                terms,
                next_value=np.where(new, value, terms.next_value),
                terminated=np.where(new, terminated, terms.terminated),
            )
            right, possible = right | (new & exact), possible | new
    unknown = doubt.guessed | np.isnan(terms.q + terms.found + terms.alpha)
    unknown |= np.isinf(terms.q) | np.isinf(terms.onward)  # overflow leaves nothing to compare
    status = np.where(possible | unknown, UNCHECKED, WRONG)
    return np.where(right & ~terms.is_vague, RIGHT, status), terms


def close(a: Floats, b: Floats, error: Floats | float) -> Bools:
    return np.asarray((a == b) | ((np.abs(a - b) <= error) & np.isfinite(error)))


def best(values: Floats) -> Floats:
    """The highest known value of each row, or NaN."""
    highest = values[:, 0]
    for column in values.T[1:]:  # rows are short, which makes a reduction along them slow
        highest = np.fmax(highest, column)
    return highest


def worst(values: Floats) -> Floats:
    """The lowest known value among the actions on offer."""
    return -best(np.where(values == -np.inf, np.nan, -values))


def picked(values: Floats, actions: Ints) -> Floats:
    """Each row's value of an action, or NaN where there is none."""
    return np.where(actions >= 0, values[np.arange(len(values)), actions], np.nan)
