"""Looking for a formula, right or wrong, that fits every update of a log."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.diagnosis.choices import FAMILIAR, Choices
from qtui.engine.checking.inference import candidates
from qtui.engine.checking.inference.fitting import ANY_SIZE, GAMMAS, LOWEST_GAMMA, Fit, Fitter
from qtui.engine.checking.inference.hypothesis import Hypothesis
from qtui.engine.checking.inference.parts import Part, statuses
from qtui.engine.checking.inference.policies import follows_a_policy
from qtui.engine.checking.inference.step_sizes import constant
from qtui.engine.checking.mistakes import MISTAKES, Mistake
from qtui.engine.checking.options import Given
from qtui.engine.checking.run import EVALUATION, RIGHT, WRONG
from qtui.engine.checking.terms import TEXTBOOK, Formula, Terms
from qtui.engine.logs.log import Log
from qtui.engine.worlds.world import World

EARLIEST, STRETCHES, STRETCH = 120, 20, 6  # the sample: the first updates, and some of the rest
SAME_START = 20  # values that start alike, after which the rest surely do
EVIDENCE = 3  # updates that a mistake must fit, where its α and γ were free to fit them
PLENTY = 10  # with fewer, a right loop that is harder to fit has the benefit of the doubt
# Of the wrong updates, the share that must show it. A recording watches only some other cells.
SEEN = {"own": 0.9, "row": 0.9, "other": 0.5}
# A mistake is allowed more rounding, and so must fit where the textbook, allowed as much, does not.
ROUGHLY = replace(TEXTBOOK)


class Search:
    """Supposes that the values start at `init`."""

    def __init__(self, log: Log, world: World | None, given: Given, init: Floats | float) -> None:
        self.log, self.world, self.given = log, world, given
        self._plain, idle = candidates.plain(log, world, given, init), _idle(log, init)
        self._masked = candidates.masked(self._plain)
        self._fitter, paid = Fitter(log, given, idle), log.reward[log.updates.row] != 0
        self.telling = log.changed(init) | paid | (log.updates.after > 0)
        self._sample = _sample(self.telling, idle)
        # A recording may leave out its last value.
        self.has_blanks = bool((np.isnan(log.updates.after) & ~idle)[:-1].any())

    def textbook(self) -> Fit | None:
        rarer = *self._masked, *candidates.many_steps(self._plain, self.given)
        for hypothesis in (*self._plain, *rarer):
            for _ in range(2):  # updates that the sample lacked may call for another γ
                if (fit := self._fit(hypothesis)).wrong:
                    break
                if not (fit := self._fitter.confirmed(fit)).wrong:
                    return fit
                self._sample = np.union1d(self._sample, np.flatnonzero(fit.status == WRONG)[:50])
        return None

    def mistakes(self) -> list[tuple[Mistake, Fit]]:
        """All that fit, the usual ones first."""
        found: dict[Mistake, Fit] = {}
        for hypothesis in () if self.has_blanks or self.log.gap else self._plain[:2]:
            part = Part(hypothesis, self._sample)
            if self._throughout(part, ROUGHLY):
                return []
            for mistake in _possible(self.log, hypothesis.rule.name):
                for formula in mistake.formulas:
                    fit = None if mistake in found else self._throughout(part, formula)
                    if fit and self._is_seen(fit):
                        found[mistake] = fit
        return sorted(found.items(), key=lambda each: each[0].rare)

    def over_illegal_actions(self, fit: Fit) -> Fit | None:
        """The same fit as a mistake, if a greedy agent never takes an action that wins the max."""
        log, strict = self.log, fit.hypothesis
        legal = log.seems_legal | (log.visits.sum(axis=1, keepdims=True) < FAMILIAR)
        if strict.loose or strict.rule.name != "q" or not (strict.offered & ~legal).any():
            return None
        masked = replace(strict, offered=strict.offered & legal)
        found = replace(fit, hypothesis=masked, formula=Formula("max over every action"))
        if self.against_textbook(found).wrong < PLENTY:
            return None
        choices = Choices(log, strict.init, np.arange(len(log)))
        return found if choices.preference > 0 and not choices.offered.all() else None

    def loosely(self) -> Fit | None:
        """Any γ, and then rules that leave the next value a choice that a policy would make."""
        given, near = self.given.gamma, max(self.nearest.gamma, LOWEST_GAMMA)
        gammas = np.append(GAMMAS, near) if given is None else np.array([given])
        for hypothesis in (*self._plain[:2], *candidates.loose(self._plain[0], self.given)):
            part = Part(hypothesis, self._sample)
            for fit in self._fitter.flawless(part, TEXTBOOK, gammas):
                credible = not hypothesis.loose or follows_a_policy(part, fit.gamma, fit.sizes)
                if credible and not (fit := self._fitter.confirmed(fit)).wrong:
                    return fit
        return None

    @cached_property
    def nearest(self) -> Fit:
        """The textbook's update that fits best, though it does not fit."""
        fits = map(self._fit, (*self._plain[:5], *self._masked[:1]))
        return self._fitter.confirmed(
            min(fits, key=lambda f: (f.wrong, -(f.status == RIGHT).sum()))
        )

    def fits_other_rewards(self) -> bool:
        """Whether the nearest fit is off by one amount for each of a few kinds of step."""
        fit = self.nearest
        terms = Part(fit.hypothesis, self._sample).at(fit.gamma)
        kinds, kind_of = np.unique(terms.reward + 1j * terms.terminated, return_inverse=True)
        unclear = np.ndim(fit.sizes.low) or np.isnan(terms.next_value).any()
        if unclear or fit.wrong < EVIDENCE or len(kinds) > 8:
            return False
        shifts = terms.q + (terms.found - terms.q) / fit.sizes.low - terms.target
        usual = np.array([np.nanmedian(shifts[kind_of == kind]) for kind in range(len(kinds))])

        def target(t: Terms) -> Floats:
            kind = kinds.searchsorted(t.reward + 1j * t.terminated)
            return np.asarray(t.target + usual.take(kind, mode="clip"))

        return not self._fitter.confirmed(replace(fit, formula=Formula("", target))).wrong

    @cached_property
    def shows_its_start(self) -> bool:
        """Whether many values are seen to start at `init`, or their first updates confirm it."""
        first = np.unique(self.log.history.own, return_index=True)[1]
        confirm = self.nearest.status[first[self.telling[first]]] == RIGHT
        shown = np.count_nonzero(np.isfinite(self.log.history.initial))
        return bool(shown >= SAME_START or confirm.sum() >= max(SAME_START, len(confirm) / 2))

    def evidence(self, fit: Fit) -> int:
        """How many updates confirm it, leaving out those where all is still 0."""
        return int(np.count_nonzero(self.telling & (fit.status == RIGHT)))

    def depends_on_gamma(self, fit: Fit) -> bool:
        part, sizes = Part(fit.hypothesis, self._sample), fit.sizes.only(self._sample)
        other, _ = part.compared(fit.formula, (fit.gamma + 0.5) % 1, sizes)
        return bool(((other != RIGHT) & (fit.status[self._sample] == RIGHT)).any())

    def against_textbook(self, fit: Fit, textbook: Formula = TEXTBOOK) -> Fit:
        """The textbook's update, with the numbers that another formula has shown."""
        sizes = constant(0.1)._replace(summary=None) if fit.sizes is ANY_SIZE else fit.sizes
        status = statuses(fit.hypothesis, textbook, fit.gamma, sizes)
        status = np.where(fit.status == EVALUATION, EVALUATION, status)
        return Fit(fit.hypothesis, TEXTBOOK, fit.gamma, sizes, status)

    def _fit(self, hypothesis: Hypothesis) -> Fit:
        return self._fitter.fit(Part(hypothesis, self._sample))

    def _throughout(self, part: Part, formula: Formula) -> Fit | None:
        fit = next(self._fitter.flawless(part, formula), None)
        return None if not fit or (fit := self._fitter.confirmed(fit)).wrong else fit

    def _is_seen(self, fit: Fit) -> bool:
        """Whether a mistake shows in the wrong updates, and is not just allowed by them."""
        shows = fit.status[self.against_textbook(fit, ROUGHLY).status == WRONG] == RIGHT
        is_free = not self.given.has_numbers and self.log.changed(0.0).any()
        enough = self.evidence(fit) >= (EVIDENCE if is_free else 1)
        fewest = PLENTY if is_free and fit.is_patchy and fit.formula.lands == "own" else 1
        return enough and bool(shows.sum() >= max(fewest, SEEN[fit.formula.lands] * len(shows) - 1))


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


def _possible(log: Log, rule: str) -> list[Mistake]:
    """The mistakes of a rule that the log as a whole does not rule out."""
    floats = log.setup and "float" in log.setup.dtype and not log.changed(0.0).any()
    ruled_out = {"integer-table": floats, "update-not-stored": len(log.written)}
    ruled_out["wrong-cell"] = not log.changed(0.0).any()
    return [m for m in MISTAKES if rule in m.rules and not ruled_out.get(m.name)]
