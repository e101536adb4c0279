"""Work out what a logged loop did, or say that its numbers do not tell.

An explanation counts only if it fits every update. The textbook's is tried first, then each
mistake, and last those that leave the next value some choice. If none fits, the loop is accused
only where no `doubts` remain.
"""

from dataclasses import replace

import numpy as np

from qtui.engine.checking.diagnosis.episodes import drawn_twice
from qtui.engine.checking.evidence import Check, Difference
from qtui.engine.checking.inference import doubts
from qtui.engine.checking.inference.candidates import starting_values
from qtui.engine.checking.inference.fitting import Fit
from qtui.engine.checking.inference.outcomes import outcomes
from qtui.engine.checking.inference.search import PLENTY, Search
from qtui.engine.checking.inference.working import working_of
from qtui.engine.checking.mistakes import BY_NAME, Mistake
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import Bootstrap, Reach
from qtui.engine.checking.run import RIGHT, UNCHECKED, WRONG, JudgedRun, Loop
from qtui.engine.checking.verdict import Verdict
from qtui.engine.logs.log import Log
from qtui.engine.worlds.world import World

_CHOICES = {
    Bootstrap.BEST: "The max leaves out actions that were not taken, as if they were not legal.",
    Bootstrap.MEAN: "The targets average over a policy that explores less and less. To check each "
    "exactly, log ε in an epsilon column.",
}


def infer(log: Log, world: World | None, given: Given) -> Verdict:
    searches: list[Search] = []
    for init in starting_values(log, world, given):
        search = Search(log, world, given, init)
        # With unknown starting values, little can be checked. They must not hide a mistake.
        is_strained = np.isnan(init).any() and any(each.shows_its_start for each in searches)
        if (fit := search.textbook()) and not (is_strained and fit.is_patchy):
            return _passed(search, fit)
        if found := search.mistakes():
            scant = search.evidence(found[0][1]) < PLENTY and not given.has_numbers
            fit = search.loosely() if scant else None
            return _passed(search, fit) if fit else _accused(search, found)
        if not is_strained:
            searches.append(search)
    for search in searches:
        if fit := search.loosely():
            return _passed(search, fit)
    return _unexplained(min(searches, key=lambda search: search.nearest.wrong))


def _passed(search: Search, fit: Fit) -> Verdict:
    """With remarks on what the pass rests on, which the user may not have meant."""
    run, hypothesis = _judged(search, fit), fit.hypothesis
    if illegal := search.over_illegal_actions(fit):
        return _accused(search, [(BY_NAME["max-over-illegal-actions"], illegal)])
    choice = hypothesis.rule.bootstrap if hypothesis.loose else None
    remarks, known = [_CHOICES[choice]] if choice in _CHOICES else [], []
    if choice is Bootstrap.TAKEN:
        strict = search.against_textbook(replace(fit, hypothesis=replace(hypothesis, loose=False)))
        known.append(drawn_twice(search.log, int((strict.status == WRONG).argmax())))
    if run.loop.gamma == 1 and search.given.gamma is None:
        remarks.append(
            "γ = 1 was inferred. A discount that is dropped (gamma-dropped) looks just the same. "
            "Give --gamma to tell."
        )
    if doubt := doubts.for_a_pass(run, fit, search.evidence(fit)):
        return Verdict(run, cannot_tell=doubt, remarks=remarks, known=known)
    return Verdict(run, outcomes(run, fit), remarks=remarks, known=known)


def _accused(search: Search, found: list[tuple[Mistake, Fit]]) -> Verdict:
    """A mistake that fits every update confirms the checks that it leaves alone."""
    (likeliest, fit), *others = found
    run = _judged(search, search.against_textbook(fit), shown_by=fit)
    first, *rest = (_difference(run, m.check, m.name, its.formula.text) for m, its in found)
    is_ambiguous = any(other.rare == likeliest.rare for other, _ in others)
    doubted = {other.check for other, _ in others}
    confirmed = {check: each for check, each in outcomes(run, fit).items() if check not in doubted}
    difference = replace(first, alternatives=tuple(rest), is_ambiguous=is_ambiguous)
    return Verdict(run, confirmed, [difference])


def _unexplained(search: Search) -> Verdict:
    fit, given = search.nearest, search.given
    run = _judged(search, fit)

    def caused_by(name: str, formula: str) -> Verdict:
        return Verdict(run, differences=[_difference(run, BY_NAME[name].check, name, formula)])

    if given != (free := replace(given, alpha=None, alpha_decay=None, gamma=None)):
        other = infer(search.log, search.world, free)
        if other.run and other.fits and other.run.count(RIGHT) > 2:
            gamma = "" if other.run.loop.gamma is None else f", γ {other.run.loop.gamma:g}"
            verdict = caused_by("other-alpha-or-gamma", f"α {other.run.loop.alpha}{gamma}")
            return replace(verdict, outcomes=other.outcomes)
    if search.fits_other_rewards():
        if given.has_numbers:
            return caused_by("other-reward", "target = another r + γ × next")
        doubt = "the updates use other rewards than those logged, perhaps on purpose"
    elif not (doubt := doubts.for_a_miss(search)):
        ends = run.log.terminated[run.log.updates.row[run.status == WRONG]]
        check = Check.ENDS if len(ends) > 1 and ends.all() else Check.SUM
        return Verdict(run, differences=[_difference(run, check)])
    status = np.where(fit.status == WRONG, UNCHECKED, fit.status)
    loop = replace(run.loop, alpha=given.alpha, gamma=given.gamma)
    return Verdict(replace(run, loop=loop, status=status), cannot_tell=doubt)


def _difference(
    run: JudgedRun, check: Check, name: str | None = None, formula: str = ""
) -> Difference:
    first = int((run.status == WRONG).argmax())
    return Difference(check, first, run.count(WRONG), name=name, formula=formula)


def _judged(search: Search, fit: Fit, shown_by: Fit | None = None) -> JudgedRun:
    """`shown_by` is the fit that gave α and γ, if that was a mistake's."""
    hypothesis, log, reach = fit.hypothesis, search.log, fit.hypothesis.rule.reach
    is_known = search.given.gamma is not None or search.depends_on_gamma(shown_by or fit)
    loop = Loop(
        hypothesis.rule,
        fit.sizes.summary,
        fit.gamma if is_known else None,
        hypothesis.epsilon,
        hypothesis.init,
        hypothesis.steps if reach is Reach.STEPS else None,
        round(hypothesis.fading / fit.gamma, 6) if reach is Reach.TRACE and fit.gamma else None,
    )
    if not search.world and not hypothesis.offered.all():
        log = replace(log, legal=hypothesis.offered)
    return JudgedRun(log, loop, working_of(fit), fit.status, search.given, search.world)
