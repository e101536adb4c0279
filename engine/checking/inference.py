"""Work out what a logged loop did, or say that its numbers do not tell.

An explanation counts only if it fits every update. The textbook's is tried first, then each
mistake, and last those that leave the next value some choice. If none fits, the loop is accused
only where no right loop could have written the log.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking import excuses
from qtui.engine.checking.diagnosis.finding import Finding
from qtui.engine.checking.fitting import ANY_SIZE, GAMMAS, LOWEST_GAMMA, Fit, Fitter, Part, sizes_at
from qtui.engine.checking.hypothesis import Hypothesis
from qtui.engine.checking.judge import EVALUATION, RIGHT, UNCHECKED, WRONG, Loop
from qtui.engine.checking.mistakes import BY_NAME, MISTAKES, WRONG_CELL, Cause, Mistake
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import RULES, Bootstrap, Reach
from qtui.engine.checking.step_sizes import Clocks, constant
from qtui.engine.checking.terms import TEXTBOOK, Formula, Terms
from qtui.engine.checking.verdict import Verdict
from qtui.engine.checking.working import working_of
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import Log
from qtui.engine.worlds.world import World

EARLIEST, STRETCHES, STRETCH = 120, 20, 6  # the sample: the first updates, and some of the rest
USUAL_EPSILONS = 0.1, 0.05, 0.2, 0.01, 0.3
FAMILIAR = 50  # visits, after which a state's untaken actions are not on offer
MANY = 20  # values that start alike, after which the rest surely do
EVIDENCE = 3  # updates that a mistake must fit, where its α and γ were free to fit them
PLENTY = 10  # with fewer, a right loop that is harder to fit gets the benefit of the doubt
# Of the wrong updates, the share that must show it. A recording watches only some other cells.
SEEN = {"own": 0.9, "row": 0.9, "other": 0.5}
# A mistake is allowed more rounding, and so must fit where the textbook, allowed as much, does not.
ROUGHLY = replace(TEXTBOOK)


def infer(log: Log, world: World | None, given: Given) -> Verdict:
    searches: list[Search] = []
    for init in _starts(log, world, given):
        searches.append(search := Search(log, world, given, init))
        # With unknown starting values, little can be checked. They must not hide a mistake.
        is_strained = np.isnan(init).any() and any(each.shows_its_start for each in searches[:-1])
        if (fit := search.textbook()) and not (is_strained and fit.is_patchy):
            return search.passed(fit)
        if found := search.mistakes():
            scant = np.count_nonzero(search.telling & (found[0][1].status == RIGHT)) < PLENTY
            fit = search.loosely() if scant and not given.has_numbers else None
            return search.passed(fit) if fit else search.accused(found)
        if is_strained:
            searches.pop()
    for search in searches:
        if fit := search.loosely():
            return search.passed(fit)
    return min(searches, key=lambda search: search.nearest.wrong).unexplained()


def _starts(log: Log, world: World | None, given: Given) -> list[Floats | float]:
    """What the values that the log has not shown may be, the likeliest first."""
    if (init := given.starting_values(log, world)) is not None:
        return [init]
    shown = log.history.initial[:, log.acted_in]
    if len(shown := shown[np.isfinite(shown)]):
        return [float(shown[0]), np.nan] if np.ptp(shown) == 0 else [np.nan]
    first = float(log.updates.after[0])  # one update takes a value only a little way
    ended = log.terminated[0] or abs(first) <= abs(log.reward[0]) or not np.isfinite(first)
    near = [] if ended else [float(f"{first:.1g}"), float(np.ceil(first))]
    return [*dict.fromkeys([0.0, *near]), np.nan]


class Search:
    """The explanations of a log whose values start at `init`."""

    def __init__(self, log: Log, world: World | None, given: Given, init: Floats | float) -> None:
        self.log, self.world, self.given, self.init = log, world, given, init
        changed, self._idle = log.changed(init), _idle(log, init)
        self._fitter = Fitter(given, self._idle, Clocks(log, self._idle))
        self.telling = changed | (log.reward[log.updates.row] != 0) | (log.updates.after > 0)
        self._sample = _sample(self.telling, self._idle)

    def textbook(self) -> Fit | None:
        """A rule that fits every update, perhaps over the legal actions alone."""
        for hypothesis in self._hypotheses():
            fit = self._fitter.fit(Part(hypothesis, self._sample), TEXTBOOK)
            if not fit.wrong:
                if not (whole := self._fitter.confirmed(fit)).wrong:
                    return whole
                self._sample = np.union1d(self._sample, np.flatnonzero(whole.status == WRONG)[:50])
                again = self._fitter.fit(Part(hypothesis, self._sample), TEXTBOOK)
                if not again.wrong and not (whole := self._fitter.confirmed(again)).wrong:
                    return whole
        return None

    def mistakes(self) -> list[tuple[Mistake, Fit]]:
        """Each mistake that fits every update, where enough of them bear on it."""
        found: dict[Mistake, Fit] = {}
        if not excuses.shows_every_write(self.log, self._idle):
            return []
        for hypothesis in self._plain[:2]:
            part = Part(hypothesis, self._sample)
            near = self._fitter.fit(part, ROUGHLY)
            if not near.wrong and not self._fitter.confirmed(near).wrong:
                return []
            for mistake in _possible(self.log, hypothesis.rule.name):
                for formula in mistake.formulas if mistake not in found else ():
                    fit = self._fitter.fit(part, formula)
                    if fit.wrong or (fit.gamma < LOWEST_GAMMA and self.given.gamma is None):
                        continue
                    if self._explains(fit := self._fitter.confirmed(fit)):
                        found[mistake] = fit
                        break
        return sorted(found.items(), key=lambda each: each[0].rare)

    def _explains(self, fit: Fit) -> bool:
        """Whether a mistake is seen in the wrong updates, and not just allowed by them."""
        if fit.wrong or not (wrong := self._blamed(fit).status == WRONG).any():
            return False
        is_seen = fit.status == RIGHT
        free = not self.given.has_numbers and self.log.changed(0.0).any()
        enough = np.count_nonzero(self.telling & is_seen) >= (EVIDENCE if free else 1)
        return bool(
            enough and is_seen[wrong].sum() >= max(1, SEEN[fit.formula.lands] * wrong.sum() - 1)
        )

    def loosely(self) -> Fit | None:
        """SARSA that draws its a′ again, or Expected SARSA under a policy that is not logged."""
        gammas = (
            GAMMAS[GAMMAS >= LOWEST_GAMMA]
            if self.given.gamma is None
            else np.array([self.given.gamma])
        )
        for name in ("sarsa", "expected-sarsa") if self._is_simple else ():
            if self.given.algo not in (None, name) or (name != "sarsa" and self.given.epsilon):
                continue
            hypothesis = Hypothesis(self.log, self._offered, RULES[name], self.init, loose=True)
            part = Part(hypothesis, self._sample)
            low, high, _ = part.needed(TEXTBOOK, gammas[:, None])
            for gamma in gammas[~((high < 0) | (low > 1)).any(axis=1)].tolist():
                for fit in self._fitter.fits(part, TEXTBOOK, gamma):
                    credible = not fit.wrong and excuses.follows_a_policy(part, fit)
                    if credible and not (fit := self._fitter.confirmed(fit)).wrong:
                        return fit
        return None

    @cached_property
    def nearest(self) -> Fit:
        """The textbook's update that fits best, though it does not fit."""
        fits = [self._fitter.fit(Part(each, self._sample), TEXTBOOK) for each in self._plain[:5]]
        return self._fitter.confirmed(min(fits, key=lambda fit: fit.badness))

    @cached_property
    def shows_its_start(self) -> bool:
        """Whether many values are seen to start at `init`, or their first updates confirm it."""
        history = self.log.history
        first = np.unique(history.own, return_index=True)[1]
        first = first[self.telling[first]]
        confirmed = np.count_nonzero(self.nearest.status[first] == RIGHT)
        shown = np.count_nonzero(np.isfinite(history.initial))
        return bool(shown >= MANY or confirmed >= max(MANY, len(first) / 2))

    def passed(self, fit: Fit) -> Verdict:
        verdict, known = self._verdict(fit), []
        if fit.hypothesis.loose and fit.hypothesis.rule.bootstrap is Bootstrap.TAKEN:
            strict = replace(fit, hypothesis=replace(fit.hypothesis, loose=False))
            known = [
                Finding.drawn_twice(self.log, int((self._blamed(strict).status == WRONG).argmax()))
            ]
        doubt = excuses.for_a_pass(verdict, fit, self.telling)
        return replace(
            verdict, cannot_tell=doubt, known=tuple(known), remarks=_remarks(verdict, fit)
        )

    def accused(self, found: list[tuple[Mistake, Fit]]) -> Verdict:
        blamed = self._blamed(found[0][1])
        causes = [Cause(m, fit.formula.text, blamed.wrong, blamed.wrong) for m, fit in found]
        return replace(self._verdict(blamed, found[0][1]), causes=tuple(causes))

    def unexplained(self) -> Verdict:
        fit, given = self.nearest, self.given
        if given.alpha or given.alpha_decay or given.gamma is not None:
            free = replace(given, alpha=None, alpha_decay=None, gamma=None)
            if (other := infer(self.log, self.world, free)).ok and other.count(RIGHT) > 2:
                alpha, gamma = other.loop.alpha, other.loop.gamma
                used = f"α {alpha}" + ("" if gamma is None else f", γ {gamma:g}")
                cause = Cause(BY_NAME["other-alpha-or-gamma"], used, fit.wrong, fit.wrong)
                return replace(self._verdict(fit), causes=(cause,))
        part = Part(fit.hypothesis, np.flatnonzero(fit.status == WRONG)[:2000])
        doubt = excuses.for_a_miss(self.log, given, fit, part, self.telling, self._idle)
        if shift := self._other_reward(fit):
            if not given.has_numbers:
                doubt = "the updates use other rewards than those logged, perhaps on purpose"
            else:
                cause = Cause(BY_NAME["other-reward"], shift.text, fit.wrong, fit.wrong)
                return replace(self._verdict(fit), causes=(cause,))
        if not doubt:
            return self._verdict(fit)
        verdict = self._verdict(
            replace(fit, status=np.where(fit.status == WRONG, UNCHECKED, fit.status))
        )
        loop = replace(verdict.loop, alpha=given.alpha, gamma=given.gamma)
        return replace(verdict, loop=loop, cannot_tell=doubt)

    def _hypotheses(self) -> Iterator[Hypothesis]:
        yield from self._plain
        log, like = self.log, self._plain[0]
        for plain in self._plain:
            if plain.rule.bootstrap in (Bootstrap.BEST, Bootstrap.OTHER_TABLE):
                yield replace(plain, loose=True)
        if not self._is_simple or log.setup:
            return
        if self.given.algo is None:
            yield replace(like, rule=RULES["monte-carlo"])
        if self.given.algo in (None, "n-step-sarsa"):
            yield from (replace(like, rule=RULES["n-step-sarsa"], steps=n) for n in range(2, 6))

    @cached_property
    def _plain(self) -> list[Hypothesis]:
        """The rules that the log's columns allow, the likeliest first."""
        log, made, given = self.log, self.log.updates, self.given
        names = ["sarsa", "q"] if (log.next_action != NONE).any() else ["q", "sarsa"]
        if log.state_values or log.tables > 1 or given.algo:
            names = [given.algo or ("td" if log.state_values else "double-q")]
        elif not np.isnan(made.next_value).all():
            names = ["expected-sarsa"]
        elif not log.updates_once_a_step:
            names = [name for name, rule in RULES.items() if rule.reach is not Reach.STEP]
        else:
            names.append("expected-sarsa")
        lag = int((made.row - np.arange(len(made))).max()) + 1
        epsilons: tuple[float | None, ...] = (given.epsilon,)
        if (
            given.epsilon is None
            and np.isnan(log.epsilon).all()
            and np.isnan(made.next_value).all()
        ):
            epsilons = USUAL_EPSILONS
        return [
            Hypothesis(log, self._offered, RULES[name], self.init, max(lag, 1), epsilon)
            for name in names
            for epsilon in (epsilons if name == "expected-sarsa" else (None,))
        ]

    @property
    def _is_simple(self) -> bool:
        """Whether the log has one table of Q values, and one update a step."""
        return self.log.updates_once_a_step and self.log.tables == 1 and not self.log.state_values

    @cached_property
    def _offered(self) -> Bools:
        """Numbered actions are the columns of a table, which has them all in every state."""
        log, world = self.log, self.world
        if world and not log.state_values:  # a loop's table has rows for the world's ends too
            return world.available | ~world.acting[:, None]
        if all(map(str.isdigit, log.actions)):
            return np.ones(log.shape, bool)
        return np.asarray((log.visits > 0) | (log.visits.sum(axis=1, keepdims=True) < FAMILIAR))

    def _blamed(self, fit: Fit) -> Fit:
        """The textbook's update, with the numbers that another formula has shown."""
        sizes = constant(0.1)._replace(summary=None) if fit.sizes is ANY_SIZE else fit.sizes
        parts = self._fitter.parts(fit.hypothesis, sizes)
        status = np.concatenate([p.compared(TEXTBOOK, fit.gamma, own)[0] for p, own in parts])
        status = np.where(fit.status == EVALUATION, EVALUATION, status)
        return Fit(fit.hypothesis, TEXTBOOK, fit.gamma, sizes, status)

    def _other_reward(self, fit: Fit) -> Formula | None:
        """A target that is off by one amount for each of a few kinds of step."""
        terms = Part(fit.hypothesis, self._sample).at(fit.gamma)
        if np.ndim(fit.sizes.low) or fit.wrong < 3 or np.isnan(terms.next_value).any():
            return None
        shifts = terms.q + (terms.found - terms.q) / fit.sizes.low - terms.target
        kinds, kind_of = np.unique(terms.reward + 1j * terms.terminated, return_inverse=True)
        if len(kinds) > 8:
            return None
        usual = np.array([np.nanmedian(shifts[kind_of == k]) for k in range(len(kinds))])

        def target(t: Terms) -> Floats:
            index = kinds.searchsorted(t.reward + 1j * t.terminated).clip(max=len(kinds) - 1)
            return np.asarray(t.target + usual[index])

        shifted = replace(fit, formula=Formula("target = another r + γ × next", target))
        return None if self._fitter.confirmed(shifted).wrong else shifted.formula

    def _verdict(self, fit: Fit, shown_by: Fit | None = None) -> Verdict:
        """A γ that no update depends on is unknown."""
        hypothesis, gamma, shown_by = fit.hypothesis, fit.gamma, shown_by or fit
        part, sizes = Part(hypothesis, self._sample), sizes_at(shown_by.sizes, self._sample)
        other, _ = part.compared(shown_by.formula, (gamma + 0.5) % 1, sizes)
        matters = ((other != RIGHT) & (shown_by.status[self._sample] == RIGHT)).any()
        known = gamma if matters or self.given.gamma is not None else None
        loop = Loop(hypothesis.rule, fit.sizes.summary, known, hypothesis.epsilon, self.init)
        if hypothesis.rule.reach is Reach.STEPS:
            loop = replace(loop, steps=hypothesis.steps)
        if hypothesis.rule.reach is Reach.TRACE and gamma:
            loop = replace(loop, lambda_=round(hypothesis.fading / gamma, 6))
        working = working_of(fit, self._fitter.parts(hypothesis, fit.sizes))
        named_apart = not self.world and not self._offered.all()
        log = replace(self.log, legal=self._offered) if named_apart else self.log
        return Verdict(log, loop, working, given=self.given, world=self.world)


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
    ruled_out[WRONG_CELL.name] = not log.changed(0.0).any()
    return [m for m in MISTAKES if rule in m.rules and not ruled_out.get(m.name)]


def _remarks(verdict: Verdict, fit: Fit) -> tuple[str, ...]:
    """What a pass rests on that the user may not have meant."""
    loose = fit.hypothesis.rule.bootstrap if fit.hypothesis.loose else None
    remarks = {
        "γ = 1 was inferred. A discount that is dropped (gamma-dropped) looks just the same. "
        "Give --gamma to tell.": verdict.loop.gamma == 1 and verdict.given.gamma is None,
        "The max leaves out actions that are never taken, so those are read as not legal.": loose
        is Bootstrap.BEST,
        "The targets average over a policy that explores less and less. To check each exactly, "
        "log ε in an epsilon column.": loose is Bootstrap.MEAN,
        "Low values are the good ones here, so the numbers are read as costs.": verdict.log.costs
        and not verdict.world,
    }
    return tuple(remark for remark, applies in remarks.items() if applies)
