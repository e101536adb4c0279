"""Fit α and γ to a log's updates: on a sample first, which is quick, and then on all of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.checking.inference import step_sizes
from qtui.engine.checking.inference.batch import Batch, batches
from qtui.engine.checking.inference.hypothesis import Hypothesis, candidates
from qtui.engine.checking.inference.step_sizes import POSSIBLE, VISITS, StepSizes, constant
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import Bootstrap
from qtui.engine.checking.run import EVALUATION, RIGHT, UNCHECKED, WRONG
from qtui.engine.checking.terms import TEXTBOOK, Formula, mean, picked
from qtui.engine.logs.log import Log
from qtui.engine.logs.precision import precision_of
from qtui.engine.worlds.world import World

USUAL_ALPHAS = 0.1, 0.5, 0.2, 0.8, 0.9, 0.7, 0.3, 0.4, 0.6, 0.25, 0.05
USUAL_GAMMAS = 0.9, 0.99, 0.95, 1.0
GAMMAS = np.array([*USUAL_GAMMAS, 0.975, 0.995, 0.999, 0.9999, *np.arange(100, 4, -1) / 100])
LOWEST_GAMMA = 0.05  # that is believed, unless it is given
ANY_SIZE = StepSizes(np.array(0.01), np.array(1.0))
EARLIEST, STRETCHES, STRETCH = 120, 20, 6  # the sample: the first updates, and some of the rest
FEW = 20  # updates: so few may agree by chance
PATCHY = 0.2  # a share of unchecked updates, above which a fit shows little
BEYOND_CHANCE = 3.5  # standard deviations
TEMPERATURES = np.geomspace(1e-8, 1e4, 400)  # of a softmax


class Trial(NamedTuple):
    """How the sample fares under a γ and step sizes."""

    wrong: int
    right: int
    gamma: float
    sizes: StepSizes


@dataclass(frozen=True, eq=False)
class Fit:
    """How the whole log fares under a formula, a γ and step sizes."""

    hypothesis: Hypothesis
    formula: Formula
    gamma: float
    sizes: StepSizes
    idle: Bools  # by update: an idle episode that does not fit is taken for evaluation

    @cached_property
    def status(self) -> Ints:
        log = self.hypothesis.log
        parts = [
            batch.status(self.formula, self.gamma, self.sizes.only(batch.updates))
            for batch in batches(self.hypothesis)
        ]
        status, episode = np.concatenate(parts).astype(np.int8), log.episode[log.updates.row]
        status[(np.bincount(episode, self.idle & (status == WRONG)) > 0)[episode]] = EVALUATION
        return status

    @cached_property
    def wrong(self) -> int:
        return int(np.count_nonzero(self.status == WRONG))

    @property
    def is_patchy(self) -> bool:
        return bool((self.status == UNCHECKED).mean() > PATCHY)

    def against(self, textbook: Formula = TEXTBOOK) -> "Fit":
        """The textbook's update, with the numbers that this formula has shown."""
        sizes = constant(0.1)._replace(summary=None) if self.sizes is ANY_SIZE else self.sizes
        return replace(self, formula=textbook, sizes=sizes, idle=self.status == EVALUATION)


class Fitter:
    """Supposes that the values which the log does not show start at `init`."""

    def __init__(self, log: Log, world: World | None, given: Given, init: Floats | float) -> None:
        self.log, self.world, self.given, self.init = log, world, given, init
        self.candidates, self._idle = candidates(log, world, given, init), _idle(log, init)
        # While all values and rewards are 0, any formula is right.
        paid = log.reward[log.updates.row] != 0
        self.telling = log.changed(init) | paid | (log.updates.after > 0)
        self.sample = _sample(self.telling, self._idle)
        self._clocks = step_sizes.clocks_of(log, self._idle)
        # A recording may leave out its last value.
        self.has_blanks = bool((np.isnan(log.updates.after) & ~self._idle)[:-1].any())

    def explanation(
        self, hypothesis: Hypothesis, formula: Formula = TEXTBOOK, gammas: Floats | None = None
    ) -> Fit | None:
        """A fit with no wrong update. The likelier γ, and a constant α, win a tie."""
        for _ in range(2):  # updates that the sample lacked may call for another γ
            batch = Batch(hypothesis, self.sample)
            trials = self._trials(batch, formula, gammas, must_fit=True)
            flawless = [each for each in trials if not each.wrong and _has_a_policy(batch, each)]
            if not flawless:
                return None
            size = len(self.sample)
            best = min(flawless, key=lambda t: (t.right < size, isinstance(t.sizes.summary, str)))
            if not (fit := self._throughout(hypothesis, formula, best)).wrong:
                return fit
            self.sample = np.union1d(self.sample, np.flatnonzero(fit.status == WRONG)[:50])
        return None

    @cached_property
    def nearest(self) -> Fit:
        """The textbook's update that fits best, though it does not fit."""
        found = [
            (min(self._trials(Batch(each, self.sample), TEXTBOOK), key=lambda t: t.wrong), each)
            for each in (*self.candidates.usual[:5], *self.candidates.masked[:1])
        ]
        trial, hypothesis = min(found, key=lambda each: (each[0].wrong, -each[0].right))
        return self._throughout(hypothesis, TEXTBOOK, trial)

    def evidence(self, fit: Fit) -> int:
        """How many telling updates confirm it."""
        return int(np.count_nonzero(self.telling & (fit.status == RIGHT)))

    def _trials(
        self, batch: Batch, formula: Formula, gammas: Floats | None = None, must_fit: bool = False
    ) -> Iterator[Trial]:
        """Until all updates are right. `must_fit` skips trials that are sure to fail."""
        if self.given.gamma is not None:
            gammas = np.array([self.given.gamma])
        for gamma in self._likely_gammas(batch, formula) if gammas is None else gammas.tolist():
            needed = batch.needed(formula, gamma)
            for sizes in self._sizes(needed, batch.updates, formula):
                if not must_fit or formula.rounds or sizes.meet(needed):
                    counts = np.bincount(batch.status(formula, gamma, sizes), minlength=WRONG + 1)
                    yield Trial(counts[WRONG], counts[RIGHT], gamma, sizes)
                    if counts[RIGHT] == len(batch.updates):
                        return

    def _throughout(self, hypothesis: Hypothesis, formula: Formula, trial: Trial) -> Fit:
        """The same γ over all updates. Step sizes that fit only the sample are fitted again."""
        fit = Fit(hypothesis, formula, trial.gamma, trial.sizes, self._idle)
        fits = [fit] if np.ndim(trial.sizes.low) == 0 else []
        if not fits or (fit.wrong and not trial.wrong):
            ranges = [batch.needed(formula, trial.gamma)[:2] for batch in batches(hypothesis)]
            needed = StepSizes(*np.where(self._idle, np.nan, np.concatenate(ranges, axis=1)))
            for sizes in self._sizes(needed, np.arange(len(self._idle)), formula):
                fits.append(replace(fit, sizes=sizes))
                if not fits[-1].wrong:
                    break
        return min(fits, key=lambda fit: fit.wrong)

    def known_sizes(self, updates: Ints) -> list[StepSizes]:
        """Those that the user gave or logged, if any."""
        given, logged = self.given, self.log.updates.alpha[updates]
        if given.alpha:
            return [constant(given.alpha)]
        if given.alpha_decay:
            visits = (clock for clock in self._clocks if clock.name == VISITS)
            return [step_sizes.by_visits(given.alpha_decay, clock, updates) for clock in visits]
        if np.isnan(logged).all():
            return []
        error = precision_of(self.log.updates.alpha, computed=False).error(logged)
        return [StepSizes(logged - error, logged + error, "as logged")]

    def _sizes(self, needed: StepSizes, updates: Ints, formula: Formula) -> Iterator[StepSizes]:
        """The simplest first."""
        if known := self.known_sizes(updates):
            yield from known
            return
        alpha = step_sizes.agreed(needed)
        if formula.rounds:  # its result is no straight line in α
            yield from map(constant, filter(None, (alpha, *USUAL_ALPHAS)))
            return
        yield constant(alpha) if alpha else ANY_SIZE
        if POSSIBLE.meet(needed):
            yield from step_sizes.falling(needed, self._clocks, updates)

    def _likely_gammas(self, batch: Batch, formula: Formula) -> list[float]:
        """The usual ones, and the one that fits best to each number of digits."""
        found = [GAMMAS[self._misfit(batch, formula, GAMMAS).argmin()]]
        is_plain = batch.hypothesis.epsilon is None and (batch.span == 1).all()
        finest = 6 if formula is TEXTBOOK and is_plain else 3
        for digits in range(3, finest + 1) if len(batch.updates) >= FEW else ():
            near = (found[-1] + np.r_[0, -9:10] * 10.0**-digits).round(digits).clip(0, 1)
            found.append(near[self._misfit(batch, formula, near).argmin()])
        return [*dict.fromkeys([*USUAL_GAMMAS, *map(float, found)] + [0.0] * (formula is TEXTBOOK))]

    def _misfit(self, batch: Batch, formula: Formula, gammas: Floats) -> Floats:
        """For each γ, how far the updates that should share an α are from doing so."""
        terms, misses = batch.at(gammas[:, None]), []
        alpha, leeway = batch.alphas(formula, terms)
        if not np.isnan(batch.made.target).all():
            misses = [(formula.target(terms) - batch.made.target) / batch.target_error]
        elif known := self.known_sizes(batch.updates):
            misses = [(alpha - known[0].high) / (2 * leeway)]
        else:
            for clock in self._clocks[:-1]:
                a = clock.latest[batch.updates].argsort(kind="stable")
                b = np.roll(a, 1)
                apart = alpha[..., a] - alpha[..., b]
                misses.append(apart / (2 * (leeway[..., a] + leeway[..., b])))
        costs = np.log1p(np.where(np.isfinite(misses), np.abs(misses), 1))
        return np.broadcast_to(costs.mean(axis=-1).min(axis=0), len(gammas))


def _idle(log: Log, init: Floats | float) -> Bools:
    """The updates of whole episodes in which nothing changed, in a log where something did.

    The first sight of a value counts as a change only in an episode that shows nothing else.
    """
    episode, changed = log.episode[log.updates.row], log.changed(init)
    known = ~np.isnan(log.history.before) | ~np.isnan(init).any()
    writes, sure, shown = (np.bincount(episode, of) for of in (changed, changed & known, known))
    return np.asarray((np.where(shown > 0, sure, writes) == 0)[episode] & changed.any())


def _sample(telling: Bools, idle: Bools) -> Ints:
    updates = np.flatnonzero((telling | np.roll(telling, -1)) & ~idle)  # and each row before
    if len(updates) <= EARLIEST + STRETCHES * STRETCH:
        return updates if len(updates) else np.zeros(1, int)
    # Spaced more closely at the start, where a falling α changes most.
    starts = EARLIEST + np.linspace(0, 1, STRETCHES) ** 2 * (len(updates) - EARLIEST - STRETCH)
    return updates[np.union1d(range(EARLIEST), starts.astype(int)[:, None] + np.arange(STRETCH))]


def _has_a_policy(batch: Batch, trial: Trial) -> bool:
    """Whether next values that were left to a policy are those that some policy would give."""
    hypothesis, terms = batch.hypothesis, batch.at(trial.gamma)
    if not hypothesis.loose or hypothesis.rule.bootstrap not in (Bootstrap.TAKEN, Bootstrap.MEAN):
        return True
    least, most = batch.next_values(trial.gamma, trial.sizes)
    best, average = best_values(terms.next_row), mean(terms.next_row)
    tells = ~terms.terminated & ~hypothesis.log.unsure_end[batch.last] & (best > average)
    tells &= np.isfinite(least + most)
    if hypothesis.rule.bootstrap is Bootstrap.TAKEN:
        # An a′ that is drawn again is greedy, or is any one action, as often as the one taken.
        tells &= terms.next_action >= 0
        values = np.column_stack([best, terms.next_row])[tells]
        drawn = (least[tells, None] <= values) & (values <= most[tells, None])
        taken = picked(terms.next_row, terms.next_action)[tells, None] == values
        gap, noise = np.abs(drawn.sum(axis=0) - taken.sum(axis=0)), (drawn != taken).sum(axis=0)
        is_fixed = len(drawn) >= FEW and drawn[:, 1:].all(axis=0).any()
        return bool((gap <= BEYOND_CHANCE * np.sqrt(noise)).all() and not is_fixed)

    # A mean is ε-greedy's or softmax's, at a level of exploration that never rises.
    gaps, ticks = terms.next_row[tells] - best[tells, None], batch.updates[tells]
    least, most, uniform = ((each - best)[tells] for each in (least, most, average))
    weights = np.exp(gaps / TEMPERATURES[:, None, None])
    softmax = np.nansum(weights * gaps, axis=2) / weights.sum(axis=2)
    epsilons = (most / uniform).clip(0, 1), (least / uniform).clip(0, 1)
    temperatures = (softmax > most).sum(axis=0), (softmax > least).sum(axis=0)
    ranges = (step_sizes.never_rising(a, b, ticks, ticks) for a, b in (epsilons, temperatures))
    return any((low <= high).all() for low, high in ranges)
