"""Comparing some of a log's updates with a formula, within rounding and what is left open."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.inference.hypothesis import Hypothesis
from qtui.engine.checking.inference.step_sizes import StepSizes
from qtui.engine.checking.rules import discounted
from qtui.engine.checking.run import RIGHT, UNCHECKED, WRONG
from qtui.engine.checking.terms import TEXTBOOK, Formula, Terms

BLOCK_VALUES = 2**17  # updates × actions worked on at a time
VAGUE = 0.1  # of α: a range wider than this can show an update to be wrong, but not right


def parts(hypothesis: Hypothesis) -> Iterator["Part"]:
    """The whole log, a block at a time."""
    count, size = len(hypothesis.log.updates), BLOCK_VALUES // len(hypothesis.log.actions)
    for start in range(0, count, size):
        yield Part(hypothesis, np.arange(start, min(start + size, count)))


def statuses(hypothesis: Hypothesis, formula: Formula, gamma: float, sizes: StepSizes) -> Ints:
    each = (part.compared(formula, gamma, sizes.only(part.updates)) for part in parts(hypothesis))
    return np.concatenate([status for status, _ in each])


class Part:
    """Some of a log's updates, under one hypothesis."""

    def __init__(self, hypothesis: Hypothesis, updates: Ints) -> None:
        self.hypothesis, self.updates = hypothesis, updates
        self._terms = hypothesis.terms(updates)
        self.first, last = (rows[updates] for rows in hypothesis.rewarded)
        self.span = last - self.first + 1

    def at(self, gamma: Floats | float) -> Terms:
        """The terms for a γ, or for a column of them."""
        if (self.span <= 1).all():
            return replace(self._terms, gamma=gamma)
        log, gammas = self.hypothesis.log, np.ravel(gamma).tolist()
        sums = np.array([discounted(log, self.first, self.span, each) for each in gammas])
        error = self._terms.error + self.span * log.precision.error(np.abs(sums).max(axis=0))
        reward = sums if np.ndim(gamma) else sums[0]
        return replace(self._terms, reward=reward, gamma=gamma**self.span, error=error)

    def needed(self, formula: Formula, gamma: Floats | float, likeliest: bool = False) -> StepSizes:
        """The α that each update needs. A result is a straight line in α, so two points give it."""
        terms, ends = self.at(gamma), []
        found, error = formula.found(terms), _error(terms, formula)
        error = error + np.where(np.isnan(terms.found_target), 0.0, terms.target_error)
        for t in [terms] if likeliest else terms.alternatives():
            target = np.where(np.isnan(t.found_target), formula.target(t), t.found_target)
            still, moved = (formula.update(replace(t, alpha=a), target) for a in (0.0, 1.0))
            reach = np.where(np.abs(moved - still) > error, moved - still, np.nan)
            ends += [(found - still - error) / reach, (found - still + error) / reach]
        low, high = np.minimum.reduce(ends), np.maximum.reduce(ends)
        if terms.between:  # a target between the two sides of the old value allows any α
            low, high = np.where((low < 0) & (high > 0), np.nan, [low, high])
        return StepSizes(low, high)

    def next_values(self, gamma: float, sizes: StepSizes) -> tuple[Floats, Floats]:
        """The range of next values that would give what each update wrote."""
        t = self.at(gamma)
        ends = [
            (t.q + (t.found - t.q + error) / alpha - t.reward) / gamma
            for error in (-t.error, t.error)
            for alpha in (sizes.low, sizes.high)
        ]
        return np.min(ends, axis=0), np.max(ends, axis=0)

    def compared(self, formula: Formula, gamma: float, sizes: StepSizes) -> tuple[Ints, Terms]:
        """Each update's status, and the reading of its terms that comes nearest."""
        terms = replace(self.at(gamma), alpha=(sizes.low + sizes.high) / 2)
        found, error = formula.found(terms), _error(terms, formula)
        nearest, misses = terms, []
        right, unknown = np.zeros((2, len(found)), bool)
        for t in terms.alternatives():
            # A target that needs unknown values is taken on trust, if it is logged.
            trusted = np.isnan(target := formula.target(t)) & ~np.isnan(t.found_target)
            target = np.where(trusted, t.found_target, target)
            result = formula.update(t, target)
            slack = 0.0 if sizes.low is sizes.high else _slack(formula, t, target, sizes, result)
            miss = result - found
            fits = (np.abs(miss) <= error + slack + trusted * t.target_error) & ~right
            fits &= ~(np.abs(target - t.found_target) > t.target_error)
            if t is not terms or trusted.any():
                value = np.where(trusted, (target - t.reward) / t.gamma, t.next_value)
                taken = fits | (trusted & ~right)
                value = np.where(taken, value, nearest.next_value)
                ends = np.where(taken, t.terminated, nearest.terminated)
                nearest = replace(nearest, next_value=value, terminated=ends)
            vague = trusted | ((sizes.high - sizes.low > VAGUE * sizes.high) & (slack > error))
            right |= fits & ~vague
            unknown |= (fits & vague) | ~np.isfinite(miss)
            misses += [miss - slack, miss + slack]
        if terms.between:
            unknown |= (np.min(misses, axis=0) <= error) & (np.max(misses, axis=0) >= -error)
        status = np.where(right, RIGHT, np.where(unknown, UNCHECKED, WRONG))
        status[_misplaced(terms, formula)] = WRONG
        return status, nearest


def _error(terms: Terms, formula: Formula) -> Floats:
    """A wrong formula may use a rounded value at full weight, where the right one has α."""
    if formula is TEXTBOOK:
        return terms.error
    return 2 * terms.error + 1e-6 * np.abs(np.nan_to_num(formula.found(terms)))


def _slack(formula: Formula, t: Terms, target: Floats, sizes: StepSizes, result: Floats) -> Floats:
    """How far the range of α lets the result move."""
    return np.abs(formula.update(replace(t, alpha=sizes.high), target) - result)


def _misplaced(terms: Terms, formula: Formula) -> Bools:
    if formula.lands == "row":
        return np.asarray(~terms.whole_row & (np.abs(terms.found - terms.q) > 0))
    return terms.whole_row | (terms.astray & (formula.lands == "own"))
