"""Compare some of a log's updates with a formula, allowing for rounding.

Where the log leaves the next value or the kind of end open, an update has several *readings*.
They lie along a leading axis, the likeliest first, and an update is right if any of them is.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from qtui.engine.arrays import Floats, Ints, best_values
from qtui.engine.checking.inference.hypothesis import Hypothesis
from qtui.engine.checking.inference.step_sizes import StepSizes
from qtui.engine.checking.rules import Bootstrap, Reach, discounted
from qtui.engine.checking.run import RIGHT, UNCHECKED, WRONG, Working
from qtui.engine.checking.terms import TEXTBOOK, Elsewhere, Formula, Terms, leader, picked
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.update import AVERAGE, BEST

BATCH_VALUES = 2**17  # updates × actions worked on at a time
VAGUE = 0.1  # of α: a range wider than this can show an update to be wrong, but not right


def batches(hypothesis: Hypothesis) -> Iterator["Batch"]:
    """The whole log."""
    count, size = len(hypothesis.log.updates), BATCH_VALUES // len(hypothesis.log.actions)
    for start in range(0, count, size):
        yield Batch(hypothesis, np.arange(start, min(start + size, count)))


class Batch:
    """Some of a log's updates, with the terms that they have under one hypothesis."""

    def __init__(self, hypothesis: Hypothesis, updates: Ints) -> None:
        log, reach = hypothesis.log, hypothesis.rule.reach
        self.hypothesis, self.updates = hypothesis, updates
        self.made = made = log.updates.only(updates)
        self._first, self.last = first, last = [rows[updates] for rows in hypothesis.rewarded]
        self.span = last - first + 1
        # These rules take their target before the first of a step's updates.
        when = log.first_update(made.row) if reach in (Reach.TRACE, Reach.EPISODE) else updates
        q = log.old_values(hypothesis.init, updates)
        next_row = hypothesis.rows(when, made.table, log.next_state[last])
        values = np.array(hypothesis.next_values(updates, last, next_row))
        values = np.where(values == -np.inf, values[0], values)
        terminated, truncated = log.terminated[last], log.truncated[last]
        self._terms = Terms(
            q=q,
            reward=log.reward[last],
            action=made.action,
            next_action=log.next_actions[last],
            terminated=terminated,
            truncated=truncated,
            next_row=next_row,
            next_value=values[0],
            elsewhere=cache(self._elsewhere),
            table=made.table,
        )
        if reach is Reach.TRACE:
            own = picked(hypothesis.rows(when, made.table, log.state[last]), log.action[last])
            self._terms = replace(self._terms, trace=hypothesis.traces[updates], baseline=own)

        unsure = log.unsure_end[last] | ((reach is Reach.EPISODE) & ~terminated)
        flipped = np.repeat([unsure & False, unsure][: 1 + unsure.any()], len(values), axis=0)
        self._values, self._ends = np.resize(values, flipped.shape), terminated ^ flipped
        self._truncated = np.where(flipped, terminated, truncated)
        # A mean under an unknown policy may be anywhere between its readings.
        self._between = hypothesis.loose and hypothesis.rule.bootstrap is Bootstrap.MEAN

        error, reward_error = log.precision.error, log.reward_precision.error(log.reward[last])
        self.error = error(made.after) + np.maximum(error(q), error(values[0])) + reward_error
        self.target_error = log.target_precision.error(made.target) + error(values[0])
        self.target_error += reward_error

        # A recording shows which other cells changed along with an update.
        start, stop = log.written["update"].searchsorted([updates, updates + 1])
        self._other = np.append(log.written, np.zeros(1, log.written.dtype))[start]
        self._stayed = (made.after == q) | np.isnan(made.after)
        self.astray = self._stayed & (stop > start)
        fills_a_row = stop - start == max(1, len(log.actions) - 1)
        is_row = fills_a_row & (self._other["state"] == made.state)
        self.whole_row = is_row & ~self._stayed

    def at(self, gamma: Floats | float) -> Terms:
        """The likeliest reading, for one γ or for a column of them."""
        if (self.span <= 1).all():
            return replace(self._terms, gamma=gamma)
        log, gammas = self.hypothesis.log, np.ravel(gamma).tolist()
        sums = np.array([discounted(log, self._first, self.span, each) for each in gammas])
        reward = sums if np.ndim(gamma) else sums[0]
        return replace(self._terms, reward=reward, gamma=gamma**self.span)

    def alphas(self, formula: Formula, terms: Terms) -> tuple[Floats, Floats]:
        """The α that each update needs, and how far rounding may have moved that.

        A result is a straight line in α, so two points give it.
        """
        found, error = self._found(formula, terms)
        is_logged = ~np.isnan(self.made.target)
        target = np.where(is_logged, self.made.target, formula.target(terms))
        error = error + is_logged * self.target_error
        still, moved = (formula.update(replace(terms, alpha=a), target) for a in (0.0, 1.0))
        reach = np.where(np.abs(moved - still) > error, moved - still, np.nan)
        return (found - still) / reach, error / np.abs(reach)

    def needed(self, formula: Formula, gamma: float) -> StepSizes:
        """The range of α that each update allows, over all its readings."""
        alpha, leeway = np.atleast_2d(*self.alphas(formula, self._readings(gamma)))
        low, high = (alpha - leeway).min(axis=0), (alpha + leeway).max(axis=0)
        is_open = self._between & (low < 0) & (high > 0)  # the target may be the old value itself
        return StepSizes(*np.where(is_open, np.nan, [low, high]))

    def next_values(self, gamma: float, sizes: StepSizes) -> tuple[Floats, Floats]:
        """The range of next values that would give what each update wrote."""
        t = self.at(gamma)
        extremes = product((-self.error, self.error), (sizes.low, sizes.high))
        targets = (t.q + (self.made.after - t.q + error) / alpha for error, alpha in extremes)
        ends = [(target - t.reward) / gamma for target in targets]
        return np.min(ends, axis=0), np.max(ends, axis=0)

    def status(self, formula: Formula, gamma: float, sizes: StepSizes) -> Ints:
        status = self._statuses(formula, self._readings(gamma), sizes).min(axis=0)
        misplaced = self.whole_row | (self.astray & (formula.lands == "own"))
        if formula.lands == "row":
            misplaced = ~self.whole_row & (np.abs(self.made.after - self._terms.q) > 0)
        return np.where(misplaced, WRONG, status)

    def working(self, gamma: float, sizes: StepSizes) -> Working:
        """The textbook's side of each update, in the reading that fits it best."""
        terms, bootstrap = self._readings(gamma), self.hypothesis.rule.bootstrap
        best = self._statuses(TEXTBOOK, terms, sizes).argmin(axis=0), np.arange(len(self.updates))
        value, ended = self._values[best], self._ends[best]
        value = np.where(np.isnan(value), (self.made.target - terms.reward) / terms.gamma, value)
        action = terms.next_action if bootstrap is Bootstrap.TAKEN else self.made.next_action
        unnamed = {Bootstrap.BEST: BEST, Bootstrap.MEAN: AVERAGE}.get(bootstrap)
        pick = unnamed or np.where(action == NONE, leader(terms.next_row), action)
        return Working(
            before=terms.q,
            rewards=terms.reward,
            discount=np.where(ended, 0.0, terms.gamma),
            next_value=np.where(ended, 0.0, value),
            alpha=sizes.middle,
            trace=terms.trace,
            baseline=terms.q if terms.baseline is None else terms.baseline,
            span=self.span,
            next_state=np.where(ended, NONE, self.hypothesis.log.next_state[self.last]),
            next_action=np.where(ended, NONE, pick),
        )

    def _readings(self, gamma: float) -> Terms:
        terms, values = self.at(gamma), self._values
        return replace(terms, next_value=values, terminated=self._ends, truncated=self._truncated)

    def _statuses(self, formula: Formula, terms: Terms, sizes: StepSizes) -> Ints:
        """[reading, update]."""
        (found, error), logged = self._found(formula, terms), self.made.target
        target = np.broadcast_to(formula.target(terms), self._values.shape)
        # A target that needs unknown values is taken on trust, if it is logged.
        trusted = np.isnan(target) & ~np.isnan(logged)
        target, error = np.where(trusted, logged, target), error + trusted * self.target_error
        misses = [formula.update(replace(terms, alpha=a), target) - found for a in sizes[:2]]
        least, most = np.minimum(*misses), np.maximum(*misses)
        fits = (least <= error) & (most >= -error) & ~(np.abs(target - logged) > self.target_error)
        is_vague = (sizes.high - sizes.low > VAGUE * sizes.high) & (most - least > 2 * error)
        is_open = fits | ~np.isfinite(least)
        if self._between:
            is_open = is_open | (least <= error).any(axis=0) & (most >= -error).any(axis=0)
        return np.where(fits & ~is_vague & ~trusted, RIGHT, np.where(is_open, UNCHECKED, WRONG))

    def _found(self, formula: Formula, terms: Terms) -> tuple[Floats, Floats]:
        """What each update wrote, and how far rounding may put that from the exact answer."""
        found = terms.elsewhere().other_after if formula.lands == "other" else self.made.after
        error = self.error
        if (self.span > 1).any():
            error = error + self.span * self.hypothesis.log.precision.error(terms.reward)
        if formula is not TEXTBOOK:  # it may use a rounded value at full weight, in place of α
            error = 2 * error + 1e-6 * np.abs(np.nan_to_num(found))
        return found, error

    def _elsewhere(self) -> Elsewhere:
        log, last, other = self.hypothesis.log, self.last, self._other

        def rows(states: Ints) -> Floats:
            return self.hypothesis.rows(self.updates, self.made.table, states)

        following = np.minimum(last + 1, len(log) - 1)
        starting = rows(log.state[following])
        takes = self.hypothesis.rule.bootstrap is Bootstrap.TAKEN
        restart = picked(starting, log.action[following]) if takes else best_values(starting)
        own_before = np.where(self._stayed, np.nan, self._terms.q)
        other_before = picked(rows(other["state"]), other["action"])
        return Elsewhere(
            here=rows(log.state[last]),
            restart=np.where(following > last, restart, np.nan),
            other_before=np.where(self.astray, other_before, own_before),
            other_after=np.where(self.astray, other["value"], self.made.after),
            stays=log.state[last] == log.next_state[last],
            is_new=log.first_tried[log.next_state[last]].min(axis=1) > last,
        )
