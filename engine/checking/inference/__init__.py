"""Work out what a logged loop did, or say that its numbers do not tell.

An explanation counts only if it fits every update. The textbook's is tried first, then each
mistake, and last those that leave the next value to a policy. If none fits, the loop is accused
only where no `doubts` remain.
"""

from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.diagnosis.choices import FAMILIAR, Choices
from qtui.engine.checking.diagnosis.steps import drawn_twice
from qtui.engine.checking.evidence import Check, Difference
from qtui.engine.checking.inference import doubts
from qtui.engine.checking.inference.batch import Batch, batches
from qtui.engine.checking.inference.fitting import FEW, GAMMAS, LOWEST_GAMMA, Fit, Fitter
from qtui.engine.checking.inference.hypothesis import starting_values
from qtui.engine.checking.mistakes import BY_NAME, MISTAKES, Mistake
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import Bootstrap, Reach
from qtui.engine.checking.run import EVALUATION, RIGHT, UNCHECKED, WRONG, JudgedRun, Loop, Working
from qtui.engine.checking.terms import TEXTBOOK, Formula, Terms
from qtui.engine.checking.verdict import Verdict
from qtui.engine.logs.log import Log
from qtui.engine.worlds.world import World

EVIDENCE = 3  # updates that a mistake must fit, where its α and γ were free to fit them
PLENTY = 10  # with fewer, a right loop that is harder to fit has the benefit of the doubt
MOST_REWARDS = 8  # kinds of step, each of which may be paid another reward than the logged one
# Of the wrong updates, the share that must show a mistake. A recording sees only some other cells.
SEEN = {"own": 0.9, "row": 0.9, "other": 0.5}
# A mistake is allowed more rounding, and so must fit where the textbook, allowed as much, does not.
ROUGHLY = replace(TEXTBOOK)

_CHOICES = {
    Bootstrap.BEST: "The max leaves out actions that were not taken, as if they were not legal.",
    Bootstrap.MEAN: "The targets average over a policy that explores less and less. To check each "
    "exactly, log ε in an epsilon column.",
}
_NO_DISCOUNT = (
    "γ = 1 was inferred. A discount that is dropped (gamma-dropped) looks just the same. "
    "Give --gamma to tell."
)


def infer(log: Log, world: World | None, given: Given) -> Verdict:
    fitters: list[Fitter] = []
    for init in starting_values(log, world, given):
        fitter = Fitter(log, world, given, init)
        usual, masked, returns, _ = fitter.candidates
        # With unknown starting values, little can be checked. They must not hide a mistake.
        is_strained = np.isnan(init).any() and any(map(_shows_its_start, fitters))
        fit = next(filter(None, map(fitter.explanation, usual + masked + returns)), None)
        if fit and not (is_strained and fit.is_patchy):
            return _passed(fitter, fit)
        if found := _mistakes(fitter):
            is_scant = fitter.evidence(found[0][1]) < PLENTY and not given.has_numbers
            fit = _loose_fit(fitter) if is_scant else None
            return _passed(fitter, fit) if fit else _accused(fitter, found, found[0][1].against())
        if not is_strained:
            fitters.append(fitter)
    for fitter in fitters:
        if fit := _loose_fit(fitter):
            return _passed(fitter, fit)
    return _unexplained(min(fitters, key=lambda fitter: fitter.nearest.wrong))


def _loose_fit(fitter: Fitter) -> Fit | None:
    """With any γ, and then with rules that leave the next value to a policy."""
    gammas = np.append(GAMMAS, max(fitter.nearest.gamma, LOWEST_GAMMA))
    hypotheses = fitter.candidates.usual[:2] + fitter.candidates.loose
    return next(filter(None, (fitter.explanation(h, TEXTBOOK, gammas) for h in hypotheses)), None)


def _shows_its_start(fitter: Fitter) -> bool:
    """Whether many values are seen to start as supposed, or their first updates confirm it."""
    first = np.unique(fitter.log.history.own, return_index=True)[1]
    confirm = fitter.nearest.status[first[fitter.telling[first]]] == RIGHT
    shown = np.count_nonzero(np.isfinite(fitter.log.history.initial))
    return bool(shown >= FEW or confirm.sum() >= max(FEW, len(confirm) / 2))


def _mistakes(fitter: Fitter) -> list[tuple[Mistake, Fit]]:
    """All that fit, the usual ones first."""
    log, found = fitter.log, dict[Mistake, Fit]()
    changes, has_floats = log.changed(0.0).any(), log.setup and "float" in log.setup.dtype
    ruled_out = {"integer-table": has_floats and not changes, "wrong-cell": not changes}
    ruled_out["update-not-stored"] = len(log.written) > 0

    def is_seen(fit: Fit) -> bool:
        """Whether a mistake shows in the wrong updates, and is not just allowed by them."""
        shown = fit.status[fit.against(ROUGHLY).status == WRONG] == RIGHT
        is_free = changes and not fitter.given.has_numbers
        fewest = PLENTY if is_free and fit.is_patchy and fit.formula.lands == "own" else 1
        is_enough = shown.sum() >= max(fewest, SEEN[fit.formula.lands] * len(shown) - 1)
        return is_enough and fitter.evidence(fit) >= (EVIDENCE if is_free else 1)

    for hypothesis in () if fitter.has_blanks or log.gap else fitter.candidates.usual[:2]:
        if fitter.explanation(hypothesis, ROUGHLY):
            return []
        for mistake in MISTAKES:
            is_possible = hypothesis.rule.name in mistake.rules and not ruled_out.get(mistake.name)
            for formula in mistake.formulas if is_possible else ():
                fit = None if mistake in found else fitter.explanation(hypothesis, formula)
                if fit and is_seen(fit):
                    found[mistake] = fit
    return sorted(found.items(), key=lambda each: each[0].rare)


def _over_illegal_actions(fit: Fit) -> Fit | None:
    """The right update, if a greedy agent never takes an action that wins the max."""
    log, strict = fit.hypothesis.log, fit.hypothesis
    legal = log.seems_legal | (log.visits.sum(axis=1, keepdims=True) < FAMILIAR)
    if strict.loose or strict.rule.name != "q" or not (strict.offered & ~legal).any():
        return None
    choices = Choices(log, strict.init)
    if choices.preference <= 0 or choices.offered.all():
        return None
    masked = replace(fit, hypothesis=replace(strict, offered=strict.offered & legal))
    return masked if masked.wrong >= PLENTY else None


def _fits_other_rewards(fitter: Fitter) -> bool:
    """Whether the nearest fit is off by one amount for each of a few kinds of step."""
    fit = fitter.nearest
    batch = Batch(fit.hypothesis, fitter.sample)
    terms = batch.at(fit.gamma)
    kinds, kind_of = np.unique(terms.reward + 1j * terms.terminated, return_inverse=True)
    is_unclear = np.ndim(fit.sizes.low) or np.isnan(terms.next_value).any()
    if is_unclear or fit.wrong < EVIDENCE or len(kinds) > MOST_REWARDS:
        return False
    shifts = terms.q + (batch.made.after - terms.q) / fit.sizes.low - terms.target
    usual = np.array([np.nanmedian(shifts[kind_of == kind]) for kind in range(len(kinds))])

    def target(t: Terms) -> Floats:
        kind = kinds.searchsorted(t.reward + 1j * t.terminated)
        return np.asarray(t.target + usual.take(kind, mode="clip"))

    return not replace(fit, formula=Formula("", target)).wrong


def _passed(fitter: Fitter, fit: Fit) -> Verdict:
    """With remarks on what the pass rests on, which the user may not have meant."""
    if masked := _over_illegal_actions(fit):
        wrong = replace(fit, formula=Formula("max over every action"))
        return _accused(fitter, [(BY_NAME["max-over-illegal-actions"], wrong)], masked)
    run, hypothesis = _judged(fitter, fit, fit), fit.hypothesis
    choice = hypothesis.rule.bootstrap if hypothesis.loose else None
    remarks, known = [_CHOICES[choice]] if choice in _CHOICES else [], []
    if choice is Bootstrap.TAKEN:
        strict = replace(fit, hypothesis=replace(hypothesis, loose=False))
        known.append(drawn_twice(run.log, int((strict.status == WRONG).argmax())))
    if run.loop.gamma == 1 and run.given.gamma is None:
        remarks.append(_NO_DISCOUNT)
    doubt = doubts.of_a_pass(run, fitter.evidence(fit))
    outcomes = {} if doubt else doubts.outcomes(run, fit)
    return Verdict(run, outcomes, cannot_tell=doubt, remarks=remarks, known=known)


def _accused(fitter: Fitter, found: list[tuple[Mistake, Fit]], textbook: Fit) -> Verdict:
    """A mistake that fits every update confirms the checks that it leaves alone."""
    (likeliest, fit), *others = found
    run = _judged(fitter, textbook, fit)
    first, *rest = (_difference(run, m.check, m.name, its.formula.text) for m, its in found)
    is_ambiguous = any(other.rare == likeliest.rare for other, _ in others)
    doubted = {other.check for other, _ in others}
    outcomes = {c: each for c, each in doubts.outcomes(run, fit).items() if c not in doubted}
    difference = replace(first, alternatives=tuple(rest), is_ambiguous=is_ambiguous)
    return Verdict(run, outcomes, [difference])


def _unexplained(fitter: Fitter) -> Verdict:
    fit, given = fitter.nearest, fitter.given
    run = _judged(fitter, fit, fit)
    if given != (free := replace(given, alpha=None, alpha_decay=None, gamma=None)):
        other = infer(fitter.log, fitter.world, free)
        if other.run and other.fits and other.run.count(RIGHT) >= EVIDENCE:
            gamma = "" if other.run.loop.gamma is None else f", γ {other.run.loop.gamma:g}"
            numbers = f"α {other.run.loop.alpha}{gamma}"
            difference = _difference(run, Check.SUM, "other-alpha-or-gamma", numbers)
            return Verdict(run, other.outcomes, [difference])
    if _fits_other_rewards(fitter):
        doubt = "the updates use other rewards than those logged, perhaps on purpose"
        if given.has_numbers:
            formula = "target = another r + γ × next"
            return Verdict(run, {}, [_difference(run, Check.REWARD, "other-reward", formula)])
    elif not (doubt := doubts.of_a_miss(fitter)):
        ends = run.log.terminated[run.log.updates.row[run.status == WRONG]]
        check = Check.ENDS if len(ends) > 1 and ends.all() else Check.SUM
        return Verdict(run, {}, [_difference(run, check)])
    status = np.where(fit.status == WRONG, UNCHECKED, fit.status)
    loop = replace(run.loop, alpha=given.alpha, gamma=given.gamma)
    return Verdict(replace(run, loop=loop, status=status), cannot_tell=doubt)


def _difference(run: JudgedRun, check: Check, name: str = "", formula: str = "") -> Difference:
    first = int((run.status == WRONG).argmax())
    return Difference(check, first, run.count(WRONG), name=name or None, formula=formula)


def _judged(fitter: Fitter, textbook: Fit, shown: Fit) -> JudgedRun:
    """`shown` is the fit that gave α and γ, which may be a mistake's."""
    hypothesis, log, gamma, sizes = textbook.hypothesis, fitter.log, textbook.gamma, textbook.sizes
    sample, reach = fitter.sample, hypothesis.rule.reach
    other = Batch(hypothesis, sample).status(shown.formula, (gamma + 0.5) % 1, sizes.only(sample))
    gamma_matters = ((other != RIGHT) & (shown.status[sample] == RIGHT)).any()
    loop = Loop(
        hypothesis.rule,
        sizes.summary,
        gamma if gamma_matters else fitter.given.gamma,
        hypothesis.epsilon,
        hypothesis.init,
        hypothesis.steps if reach is Reach.STEPS else None,
        round(hypothesis.fading / gamma, 6) if reach is Reach.TRACE and gamma else None,
    )
    working = Working.joined([b.working(gamma, sizes.only(b.updates)) for b in batches(hypothesis)])
    working.alpha[textbook.status == EVALUATION] = 0.0
    if not fitter.world and not hypothesis.offered.all():
        log = replace(log, legal=hypothesis.offered)
    return JudgedRun(log, loop, working, textbook.status, fitter.given, fitter.world)
