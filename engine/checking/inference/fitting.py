"""Fitting α and γ to a log's updates, supposing that one formula made them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.inference.hypothesis import Hypothesis
from qtui.engine.checking.inference.parts import Part, parts, statuses
from qtui.engine.checking.inference.step_sizes import (
    Clocks,
    StepSizes,
    agreed,
    by_visits,
    constant,
    falling,
)
from qtui.engine.checking.options import Given
from qtui.engine.checking.run import EVALUATION, RIGHT, UNCHECKED, WRONG
from qtui.engine.checking.terms import TEXTBOOK, Formula
from qtui.engine.logs.log import Log
from qtui.engine.logs.precision import precision_of

USUAL_GAMMAS = 0.9, 0.99, 0.95, 1.0
GAMMAS = np.array([*USUAL_GAMMAS, 0.975, 0.995, 0.999, 0.9999, *np.arange(100, 4, -1) / 100])
LOWEST_GAMMA = 0.05  # that is believed, unless it is given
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


def _tried(part: Part, formula: Formula, gamma: float, sizes: StepSizes) -> Fit:
    return Fit(part.hypothesis, formula, gamma, sizes, part.compared(formula, gamma, sizes)[0])


class Fitter:
    """Fits on a sample, which is quick, and confirms on the whole log."""

    def __init__(self, log: Log, given: Given, idle: Bools) -> None:
        self._given, self._idle, self._clocks = given, idle, Clocks(log, idle)

    def fit(self, part: Part) -> Fit:
        """The textbook's best fit. The likelier γ, and the simpler step size, win a tie."""
        found = []
        for gamma in self._gammas(part, TEXTBOOK).tolist():
            needed = part.needed(TEXTBOOK, gamma)
            for sizes in self._sizes(part.hypothesis, needed, part.updates, TEXTBOOK):
                found.append(fit := _tried(part, TEXTBOOK, gamma, sizes))
                if (fit.status == RIGHT).all():
                    return fit
                if not fit.wrong:
                    break
        return min(found, key=lambda fit: (fit.wrong, isinstance(fit.sizes.summary, str)))

    def flawless(self, part: Part, formula: Formula, gammas: Floats | None = None) -> Iterator[Fit]:
        """The fits with no wrong update."""
        gammas = self._gammas(part, formula) if gammas is None else gammas
        shape = len(gammas), len(part.updates)
        lows, highs = (np.broadcast_to(a, shape) for a in part.needed(formula, gammas[:, None])[:2])
        for gamma, needed in zip(gammas.tolist(), map(StepSizes, lows, highs), strict=True):
            if formula.rounds or needed.are_possible:
                for sizes in self._sizes(part.hypothesis, needed, part.updates, formula):
                    may_do = formula.rounds or sizes.meet(needed)
                    if may_do and not (fit := _tried(part, formula, gamma, sizes)).wrong:
                        yield fit

    def confirmed(self, fit: Fit) -> Fit:
        """The same formula and γ over all updates. An idle episode that it fails is evaluation."""
        hypothesis, formula, gamma = fit.hypothesis, fit.formula, fit.gamma
        every = np.arange(len(self._idle))

        def under(sizes: StepSizes) -> Fit:
            status = statuses(hypothesis, formula, gamma, sizes)
            episode = hypothesis.log.episode[hypothesis.log.updates.row]
            failed = np.bincount(episode, self._idle & (status == WRONG)) > 0
            status[failed[episode]] = EVALUATION
            return Fit(hypothesis, formula, gamma, sizes, status.astype(np.int8))

        fits = [under(fit.sizes)] if np.ndim(fit.sizes.low) == 0 else []
        if not fits or (fits[0].wrong and not fit.wrong):
            ranges = [part.needed(formula, gamma)[:2] for part in parts(hypothesis)]
            needed = StepSizes(*np.where(self._idle, np.nan, np.concatenate(ranges, axis=1)))
            for sizes in self._sizes(hypothesis, needed, every, formula):
                fits.append(under(sizes))
                if not fits[-1].wrong:
                    break
        return min(fits, key=lambda fit: fit.wrong)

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
            elif needed.are_possible:
                yield from falling(needed, self._clocks, updates)

    def _gammas(self, part: Part, formula: Formula) -> Floats:
        if self._given.gamma is not None:
            return np.array([self._given.gamma])
        found = [self._smoothest(part, formula, GAMMAS)]
        is_usual = part.hypothesis.epsilon is None and (part.span == 1).all()
        finest = 6 if formula is TEXTBOOK and is_usual else 3
        for digits in range(3, finest + 1) if len(part.updates) >= 20 else ():  # any γ fits a few
            steps = np.append(0, np.arange(-9, 10)) * 10.0**-digits
            found.append(
                self._smoothest(part, formula, (found[-1] + steps).round(digits).clip(0, 1))
            )
        return np.array([*dict.fromkeys([*USUAL_GAMMAS, *found] + [0.0] * (formula is TEXTBOOK))])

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
