"""Fitting α and γ to a sample of rows, supposing that one formula made them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.checking.evidence import Method, Rows
from qtui.engine.checking.mistakes import INTEGER_TABLE
from qtui.engine.checking.schedules import (
    Clocks,
    Implied,
    Schedule,
    agreed,
    constant,
    falling,
    never_rising,
)
from qtui.engine.checking.terms import (
    CORRECT,
    RIGHT,
    UNCHECKED,
    WRONG,
    Doubt,
    Formula,
    Terms,
    best,
    judge,
    worst,
)

USUAL_ALPHAS = 0.1, 0.5, 0.2, 0.8, 0.9, 0.7, 0.3, 0.4, 0.6, 0.25, 0.05, 0.01
USUAL_GAMMAS = 0.9, 0.99, 0.95, 1.0
GAMMAS = np.array([*np.arange(101) / 100, 0.975, 0.995, 0.999, 0.9999])
NEAR = 3  # times what rounding explains
ENOUGH = 3  # rows that a freer reading must gain, so that it cannot excuse a slip


@dataclass(frozen=True, eq=False)
class Reading:
    """What a loop meant to do, and the formula that it seems to have used."""

    method: Method
    schedule: Schedule
    gamma: float | None  # None where the log does not tell
    formula: Formula = CORRECT

    def filled(self, terms: Terms, doubt: Doubt) -> tuple[Terms, Doubt]:
        terms = replace(terms, gamma=1.0 if self.gamma is None else self.gamma)
        if self.gamma is None:  # any share of the next value is possible
            nothing = np.where(doubt.options == 0, 0.0, np.nan)
            low, high = np.minimum(doubt.low, 0), np.maximum(doubt.high, 0)
            doubt = doubt._replace(options=nothing, low=low, high=high)
        if (alpha := self.schedule.constant) is not None:
            return replace(terms, alpha=alpha), doubt
        needed = allowed(terms, doubt) if self.formula is CORRECT else implied(terms, self.formula)
        sizes, slack = self.schedule.sizes(needed)
        return replace(terms, alpha=sizes, slack=slack), doubt


@dataclass(frozen=True, eq=False)
class Fit:
    reading: Reading
    status: Ints
    score: float

    @cached_property
    def right(self) -> int:
        return int((self.status == RIGHT).sum())

    @cached_property
    def wrong(self) -> int:
        return int((self.status == WRONG).sum())


def implied(terms: Terms, formula: Formula) -> Implied:
    """A formula's result is a straight line in α, so two points of it give α."""
    target = np.where(np.isnan(terms.found_target), formula.target(terms), terms.found_target)
    still, moved = (formula.update(replace(terms, alpha=alpha), target) for alpha in (0.0, 1.0))
    reach = moved - still
    return Implied(terms.rows, (formula.found(terms) - still) / reach, terms.error / np.abs(reach))


def allowed(terms: Terms, doubt: Doubt) -> Implied:
    """The α of a right update, over every target that the log leaves open. NaN if unbounded."""
    options = np.where(np.isinf(doubt.options), np.nan, doubt.options)
    values = np.stack([np.fmin(doubt.low, worst(options)), np.fmax(doubt.high, best(options))])
    either_end = np.stack([np.minimum(values[0], 0), np.maximum(values[1], 0)])
    onward = np.where(doubt.unsure_end, either_end, np.where(terms.terminated, 0.0, values))
    targets = terms.reward + terms.gamma * onward
    reach = np.where(np.isnan(terms.found_target), targets, terms.found_target) - terms.q
    moved = terms.found - terms.q
    alphas = np.concatenate([(moved - terms.error) / reach, (moved + terms.error) / reach])
    bounded = (np.sign(reach).prod(axis=0) > 0) & ~doubt.guessed
    low, high = np.where(bounded, [alphas.min(axis=0), alphas.max(axis=0)], np.nan)
    return Implied(terms.rows, (high + low) / 2, (high - low) / 2)


class Sample:
    """Earlier rows count for more, so that a loop that goes wrong later is read by its start."""

    def __init__(
        self, rows: Rows, clocks: Clocks, schedule: Schedule | None, gamma: float | None
    ) -> None:
        self.rows, self._clocks, self._schedule, self._gamma = rows, clocks, schedule, gamma
        self._weights = 1 / (20 + np.arange(len(rows.rows)))
        self._terms: dict[Method, tuple[Terms, Doubt]] = {}

    @property
    def may_miscount(self) -> bool:
        """Whether α is to be inferred, from counts that evaluation may have stopped."""
        return not self._schedule and self._clocks.may_pause

    def terms(self, method: Method) -> tuple[Terms, Doubt]:
        if method not in self._terms:
            self._terms[method] = self.rows.terms(method)
        return self._terms[method]

    def rate(self, reading: Reading) -> Fit:
        terms, doubt = reading.filled(*self.terms(reading.method))
        if reading.formula is CORRECT:
            status, _ = judge(terms, doubt)
        else:
            unknown = doubt.is_open | doubt.unsure_end | np.isnan(reading.formula.found(terms))
            missed = np.where(unknown, UNCHECKED, WRONG)
            fitting = np.where(terms.is_vague, UNCHECKED, RIGHT)
            status = np.where(reading.formula.fits(terms), fitting, missed)
        score = (self._weights * ((status == RIGHT) - 2.0 * (status == WRONG))).sum()
        return Fit(reading, status, round(float(score), 9))

    def steady(self, method: Method, formula: Formula) -> Fit:
        """The best fit with the given α, or else a constant one. The likelier wins a tie."""
        fit = max(map(self.rate, self._steady(method, formula)), key=lambda fit: fit.score)
        if fit.wrong and self._gamma is None and formula is CORRECT:
            for gamma in self._finer(fit.reading):
                other = self.rate(self._constant(method, formula, gamma)[0])
                if other.right >= fit.right + ENOUGH or other.wrong == 0 < fit.wrong:
                    fit = other
        return fit

    def _finer(self, reading: Reading) -> Iterator[float]:
        """Values of γ between those of the grid: one that is exact, then one for rounded rows."""
        yield (gamma := self.smoothest(reading.method, CORRECT, zoom=True)[0])
        (closer,) = self._constant(reading.method, CORRECT, gamma)
        t, _ = closer.filled(*self.terms(reading.method))
        near = np.abs(t.towards(t.target) - t.found) < 5 * t.error
        if near.sum() > ENOUGH and closer.schedule.constant:
            terms = np.column_stack([t.reward - t.q, t.onward, t.found - t.q])[near]
            terms /= t.error[near, None]
            alpha, alpha_gamma = np.linalg.lstsq(terms[:, :2], terms[:, 2])[0]
            if 0 <= (gamma := float(alpha_gamma / alpha)) <= 1:
                yield from (round(gamma, digits) for digits in (3, 4, 6))

    def decaying(self, fit: Fit) -> Fit:
        """The same fit, or a better one with an α that falls."""
        if self._schedule:
            return fit
        steady, reading = fit, fit.reading
        method, formula = reading.method, reading.formula
        found = (self.smoothest(method, formula, zoom)[0] for zoom in (False, True))
        for gamma in [self._gamma] if self._gamma is not None else {*found, reading.gamma}:
            for schedule in falling(self._implied(method, formula, gamma), self._clocks):
                other = self.rate(Reading(method, schedule, gamma, formula))
                # The rows that it excuses must mostly come out right, and not just unchecked.
                least = max(ENOUGH, 0.6 * (steady.wrong - other.wrong))
                gained = other.right - steady.right >= least or not schedule.free
                if gained and (other.score > fit.score or other.wrong == 0 < fit.wrong):
                    fit = other
                if not fit.wrong and fit is not steady:
                    return fit
        return fit

    def barely_misses(self, fit: Fit) -> bool:
        terms, doubt = fit.reading.filled(*self.terms(fit.reading.method))
        return WRONG not in judge(replace(terms, error=NEAR * terms.error), doubt)[0]

    def possible(self, method: Method, *, steady: bool) -> Fit | None:
        """A reading under which no row is wrong, where the rows pin neither α nor γ down.

        It keeps only a γ that was given, since others may do as well as the one that it found.
        """
        terms, doubt = self.terms(method)
        gammas = dict.fromkeys([*USUAL_GAMMAS, *GAMMAS[::-1].tolist()])
        for gamma in gammas if self._gamma is None else [self._gamma]:
            schedule = self._schedule or never_rising(self._clocks)
            if steady and not self._schedule:
                alpha = agreed(allowed(replace(terms, gamma=gamma), doubt), self._weights)
                schedule = constant(alpha or USUAL_ALPHAS[0])
            if not self.rate(Reading(method, schedule, gamma)).wrong:
                return self.rate(Reading(method, schedule, self._gamma))
        return None

    def smoothest(
        self, method: Method, formula: Formula, zoom: bool = False
    ) -> tuple[float, float]:
        """The γ under which rows that should share an α come closest to it, and how close."""
        gammas = GAMMAS if self._gamma is None else np.array([self._gamma])
        for digits in (3, 4, 5, 6, 7) if zoom and self._gamma is None else (3,):
            roughness = self._roughness(method, formula, gammas)
            gamma = float(gammas[roughness.argmin()])
            gammas = (gamma + np.arange(-9, 10) * 10.0**-digits).round(digits).clip(0, 1)
            gammas = np.append(gamma, gammas)
        return gamma, float(roughness.min())

    def _steady(self, method: Method, formula: Formula) -> Iterator[Reading]:
        gammas = [self._gamma]
        if self._gamma is None:
            gammas = list(dict.fromkeys([*USUAL_GAMMAS, self.smoothest(method, formula)[0]]))
        for gamma in gammas:
            yield from self._constant(method, formula, gamma)

    def _constant(self, method: Method, formula: Formula, gamma: float | None) -> list[Reading]:
        if self._schedule:
            return [Reading(method, self._schedule, gamma, formula)]
        alphas = [agreed(self._implied(method, formula, gamma), self._weights) or USUAL_ALPHAS[0]]
        if formula in INTEGER_TABLE.formulas:  # no straight line
            alphas = [*USUAL_ALPHAS, *alphas]
        return [Reading(method, constant(alpha), gamma, formula) for alpha in alphas]

    def _implied(self, method: Method, formula: Formula, gamma: Floats | float | None) -> Implied:
        return implied(replace(self.terms(method)[0], gamma=1 if gamma is None else gamma), formula)

    @cached_property
    def _neighbours(self) -> list[tuple[Ints, Ints]]:
        """For each clock, pairs of rows at the same tick."""
        places, pairs = np.arange(len(self.rows.rows)), []
        for clock in (self._clocks.visits, self._clocks.state_visits):
            ticks = clock[self.rows.rows]
            order = ticks.argsort(kind="stable")
            alike = np.diff(ticks[order]) == 0
            if alike.mean() > 0.25:
                pairs.append((order[1:][alike], order[:-1][alike]))
        return [(places[1:], places[:-1]), *pairs]

    def _roughness(self, method: Method, formula: Formula, gammas: Floats) -> Floats:
        terms = replace(self.terms(method)[0], gamma=gammas[:, None])

        def mean(misses: Floats, rows: Ints | slice) -> Floats:
            weights = self._weights[rows]
            costs = np.log1p(np.fmin(np.fmax(np.abs(misses), 0), 1e9))  # NaN costs nothing
            return np.broadcast_to(
                (costs * weights).sum(axis=-1) / (weights.sum() or 1), len(gammas)
            )

        if not np.isnan(terms.found_target).all():
            misses = (formula.target(terms) - terms.found_target) / terms.target_error
            return mean(misses, slice(None))
        _, alpha, error = implied(terms, formula)
        if self._schedule:
            sizes, _ = self._schedule.sizes(Implied(terms.rows, alpha, error))
            return mean((alpha - sizes) / error, slice(None))
        by_clock = [
            mean((alpha[..., a] - alpha[..., b]) / (error[..., a] + error[..., b]), a)
            for a, b in self._neighbours
        ]
        return np.asarray(np.min(by_clock, axis=0))
