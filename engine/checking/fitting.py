"""Fitting α and γ to a log's updates, supposing that one formula made them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.hypothesis import Hypothesis
from qtui.engine.checking.judge import EVALUATION, RIGHT, UNCHECKED, WRONG
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import discounted
from qtui.engine.checking.step_sizes import Clocks, StepSizes, agreed, by_visits, constant, falling
from qtui.engine.checking.terms import TEXTBOOK, Formula, Terms
from qtui.engine.logs.precision import precision_of

USUAL_GAMMAS = 0.9, 0.99, 0.95, 1.0
GAMMAS = np.array([*USUAL_GAMMAS, 0.975, 0.995, 0.999, 0.9999, *np.arange(100, -1, -1) / 100])
LOWEST_GAMMA = 0.05  # that is believed, unless it is given
BLOCK_VALUES = 2**17  # updates × actions worked on at a time
VAGUE = 0.1  # of α: a range wider than this can show an update to be wrong, but not right
ANY_SIZE = StepSizes(np.array(0.01), np.array(1.0))


@dataclass(frozen=True, eq=False)
class Fit:
    """How some updates fare under a formula, a γ and step sizes."""

    hypothesis: Hypothesis
    formula: Formula
    gamma: float
    sizes: StepSizes
    status: Ints

    @cached_property
    def wrong(self) -> int:
        return int(np.count_nonzero(self.status == WRONG))

    @property
    def is_patchy(self) -> bool:
        return bool((self.status == UNCHECKED).mean() > 0.2)

    @property
    def badness(self) -> tuple[int, int]:
        return self.wrong, -int(np.count_nonzero(self.status == RIGHT))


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


class Fitter:
    """Fits on a sample, which is quick, and confirms on the whole log."""

    def __init__(self, given: Given, idle: Bools, clocks: Clocks) -> None:
        self._given, self._idle, self._clocks = given, idle, clocks

    def fit(self, part: Part, formula: Formula) -> Fit:
        """The best fit. The likelier γ, and the simpler step size, win a tie."""
        found = []
        for gamma in dict.fromkeys(self._gammas(part, formula)):
            for fit in self.fits(part, formula, gamma):
                if (fit.status == RIGHT).all():
                    return fit
                found.append(fit)
                if not fit.wrong:
                    break
        return min(found, key=lambda fit: (fit.wrong, isinstance(fit.sizes.summary, str)))

    def fits(self, part: Part, formula: Formula, gamma: float) -> Iterator[Fit]:
        """One for each kind of step size that may do."""
        for sizes in self._sizes(
            part.hypothesis, part.needed(formula, gamma), part.updates, formula
        ):
            yield Fit(
                part.hypothesis, formula, gamma, sizes, part.compared(formula, gamma, sizes)[0]
            )

    def confirmed(self, fit: Fit) -> Fit:
        """The same formula and γ over all updates. An idle episode that it fails is evaluation."""
        hypothesis, formula, gamma = fit.hypothesis, fit.formula, fit.gamma
        every = np.arange(len(self._idle))

        def under(sizes: StepSizes) -> Fit:
            parts = self.parts(hypothesis, sizes)
            status = np.concatenate([p.compared(formula, gamma, own)[0] for p, own in parts])
            episode = hypothesis.log.episode[hypothesis.log.updates.row]
            failed = np.bincount(episode, self._idle & (status == WRONG)) > 0
            status[failed[episode]] = EVALUATION
            return Fit(hypothesis, formula, gamma, sizes, status.astype(np.int8))

        fits = [under(fit.sizes)] if np.ndim(fit.sizes.low) == 0 else []
        if not fits or (fits[0].wrong and not fit.wrong):
            ranges = [part.needed(formula, gamma)[:2] for part, _ in self.parts(hypothesis)]
            needed = StepSizes(*np.where(self._idle, np.nan, np.concatenate(ranges, axis=1)))
            for sizes in self._sizes(hypothesis, needed, every, formula):
                fits.append(under(sizes))
                if not fits[-1].wrong:
                    break
        return min(fits, key=lambda fit: fit.wrong)

    def parts(
        self, hypothesis: Hypothesis, sizes: StepSizes = ANY_SIZE
    ) -> Iterator[tuple[Part, StepSizes]]:
        """The whole log, a block at a time, each with its share of `sizes`."""
        count, size = len(self._idle), BLOCK_VALUES // len(hypothesis.log.actions)
        for start in range(0, count, size):
            updates = np.arange(start, min(start + size, count))
            yield Part(hypothesis, updates), sizes_at(sizes, updates)

    def _sizes(
        self, hypothesis: Hypothesis, needed: StepSizes, updates: Ints, formula: Formula
    ) -> Iterator[StepSizes]:
        given, logged = self._given, hypothesis.log.updates.alpha
        if given.alpha:
            yield constant(given.alpha)
        elif given.alpha_decay:
            yield from (by_visits(given.alpha_decay, c, updates) for c in self._clocks.visits)
        elif not np.isnan(logged[updates]).all():
            error = precision_of(logged, computed=False).error(alphas := logged[updates])
            yield StepSizes(alphas - error, alphas + error, "as logged")
        else:
            alpha = agreed(needed)
            yield constant(alpha) if alpha else ANY_SIZE
            if formula.rounds:  # no straight line in α
                yield from map(constant, (0.1, 0.5, 0.2, 0.8, 0.9, 0.7, 0.3, 0.4, 0.6, 0.25, 0.05))
            elif not ((needed.high < 0) | (needed.low > 1)).any():
                yield from falling(needed, self._clocks, updates)

    def _gammas(self, part: Part, formula: Formula) -> list[float]:
        if self._given.gamma is not None:
            return [self._given.gamma]
        found = [self._smoothest(part, formula, GAMMAS)]
        finest = 6 if formula is TEXTBOOK else 3
        for digits in range(3, finest + 1) if len(part.updates) >= 20 else ():  # any γ fits a few
            steps = np.append(0, np.arange(-9, 10)) * 10.0**-digits
            found.append(
                self._smoothest(part, formula, (found[-1] + steps).round(digits).clip(0, 1))
            )
        return [*USUAL_GAMMAS, *found] if formula is TEXTBOOK else found

    def _smoothest(self, part: Part, formula: Formula, gammas: Floats) -> float:
        """The γ under which updates that should share an α come closest to doing so."""

        def cost(misses: Floats) -> Floats:
            costs = np.log1p(np.where(np.isfinite(misses), np.abs(misses), 1))
            return np.broadcast_to(costs.mean(axis=-1), len(gammas))

        terms = part.at(gammas[:, None])
        if not np.isnan(terms.found_target).all():
            misses = (formula.target(terms) - terms.found_target) / terms.target_error
            return float(gammas[cost(misses).argmin()])
        low, high, _ = part.needed(formula, gammas[:, None], likeliest=True)
        alpha, width = (low + high) / 2, high - low
        known = next(self._sizes(part.hypothesis, ANY_SIZE, part.updates, TEXTBOOK))
        if self._given.alpha or self._given.alpha_decay or known.summary == "as logged":
            return float(gammas[cost((alpha - known.high) / width).argmin()])
        costs = []
        for clock in {clock.name: clock for clock in self._clocks.all[-2::-1]}.values():
            a = clock.latest[part.updates].argsort(kind="stable")
            b = np.roll(a, 1)
            costs.append(cost((alpha[..., a] - alpha[..., b]) / (width[..., a] + width[..., b])))
        return float(gammas[np.min(costs, axis=0).argmin()])


def sizes_at(sizes: StepSizes, updates: Ints) -> StepSizes:
    if np.ndim(sizes.low) == 0:
        return sizes
    return StepSizes(sizes.low[updates], sizes.high[updates], sizes.summary)
