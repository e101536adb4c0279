"""Name the mistake behind the first wrong row, if the rows after it agree."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.evidence import Evidence, Rows
from qtui.engine.checking.fitting import ENOUGH
from qtui.engine.checking.inference import Given, Judged, infer, possible_mistakes
from qtui.engine.checking.mistakes import NOT_STORED, PAST_TERMINAL, WRONG_CELL, Mistake
from qtui.engine.checking.terms import (
    CORRECT,
    EVALUATION,
    RIGHT,
    UNCHECKED,
    WRONG,
    Doubt,
    Formula,
    Terms,
    close,
)

WINDOW = 20_000  # values read for each kind of row examined
CONSISTENT = 0.8  # of the rows in which a mistake would show, the share in which it must
SHARP = 100  # a match that is this much closer than the miss is no coincidence


class Cause(NamedTuple):
    mistake: Mistake
    formula: Formula
    explained: int  # of the wrong rows examined
    examined: int
    contradicted: int  # rows in which it would have shown, and did not

    @property
    def is_consistent(self) -> bool:
        return self.explained >= CONSISTENT * (self.explained + self.contradicted)


def terms_at(evidence: Evidence, judged: Judged, rows: Ints | range) -> tuple[Terms, Doubt]:
    chosen = Rows(evidence, rows)
    terms, doubt = judged.reading.filled(*chosen.terms(judged.reading.method))
    return replace(terms, alpha=judged.alpha[chosen.rows], slack=judged.slack[chosen.rows]), doubt


def find_causes(evidence: Evidence, given: Given, judged: Judged) -> list[Cause]:
    """Every cause that fits about as well as the best, which comes first."""
    wrong = np.flatnonzero(judged.status == WRONG)
    later = wrong[0] + np.flatnonzero(judged.status[wrong[0] :] == RIGHT)
    most = WINDOW // len(evidence.log.actions)
    terms, _ = terms_at(evidence, judged, np.union1d(wrong[:most], later[:most]))
    is_wrong = judged.status[terms.rows] == WRONG

    listed = possible_mistakes(evidence, judged.reading.method.algo)
    if astray := _astray(evidence, judged):
        listed = [astray, *(mistake for mistake in listed if mistake is not NOT_STORED)]
    causes = [cause for mistake in listed if (cause := _supported(mistake, terms, is_wrong))]
    if not causes:
        fitted = (_supported(m, terms, is_wrong) for m in _fitted(evidence, given, terms, is_wrong))
        return list(islice(filter(None, fitted), 1))
    causes.sort(key=lambda cause: cause.contradicted - cause.explained)
    top = causes[0]
    rivals = (c for c in causes if c.contradicted <= top.contradicted)
    return [cause for cause in rivals if cause.explained >= 0.95 * top.explained]


def in_hindsight(evidence: Evidence, judged: Judged, cause: Cause) -> Bools:
    """The rows that had the benefit of the doubt, and that the same mistake explains.

    An episode with no writes was no evaluation, if the mistake accounts for all of it.
    """
    idle = (judged.status == EVALUATION) & (cause.mistake is not NOT_STORED)
    doubted = idle | (judged.status == UNCHECKED)
    explained, unaccounted = np.zeros((2, len(idle)), bool)
    for block in evidence.blocks():
        rows = block.start + np.flatnonzero(doubted[block.start : block.stop])
        terms, _ = terms_at(evidence, judged, rows)
        fits, right = cause.formula.fits(terms), CORRECT.fits(terms)
        explained[rows], unaccounted[rows] = fits & ~right, ~fits & ~right
    unaccounted[-1] = False  # a recording may leave its last value out
    episode = evidence.log.episode
    return np.asarray(explained & ~(idle & (np.bincount(episode, unaccounted) > 0)[episode]))


def _supported(mistake: Mistake, terms: Terms, is_wrong: Bools) -> Cause | None:
    right, found = terms.towards(terms.target), []
    for formula in mistake.formulas:
        if not (fits := formula.fits(terms))[0]:
            continue
        result = formula.update(terms, formula.target(terms))
        shows = ~close(result, right, terms.error) & ~np.isnan(result)
        if formula.lands != "own":
            shows = ~close(right, terms.q, terms.error) & ~np.isnan(formula.found(terms))
        counts = (fits & is_wrong).sum(), is_wrong.sum(), (shows & ~fits).sum()
        cause = Cause(mistake, formula, *map(int, counts))
        sharp = abs(terms.found[0] - right[0]) > SHARP * terms.error[0]
        if mistake is NOT_STORED and cause.explained > 1 and cause.contradicted:
            continue  # it fits any value that stays put, so the rows that move decide
        if cause.is_consistent or (sharp and 2 * cause.explained > cause.examined):
            found.append(cause)
    return max(found, key=lambda cause: cause.explained - cause.contradicted, default=None)


def _astray(evidence: Evidence, judged: Judged) -> Mistake | None:
    """Only a recording names the cell that was written. Other logs show Q(s,a) moving just
    where it is that cell too: when the state, or the action, comes again."""
    log, moved = evidence.log, evidence.changed(judged.reading.method.init)
    for what, again in (
        ("s′ is s", log.state == log.next_state),
        ("a′ is a", log.action == np.roll(log.action, -1)),
    ):
        if not log.setup and moved.sum() >= ENOUGH and again[moved].mean() > 0.9:
            return replace(WRONG_CELL, formulas=(_only_where(again, what),))
    return None


def _only_where(chosen: Bools, what: str) -> Formula:
    return Formula(
        f"Q(s,a) changes only where {what}",
        update=lambda t, y: np.where(chosen[t.rows], t.towards(y), t.q),
    )


def _fitted(evidence: Evidence, given: Given, terms: Terms, is_wrong: Bools) -> Iterator[Mistake]:
    """Mistakes with numbers of their own, which the rows must agree on."""
    log = evidence.log
    if given.alpha or given.alpha_decay or given.gamma is not None:
        free = infer(evidence, replace(given, alpha=None, alpha_decay=None, gamma=None))
        if not (free.status == WRONG).any() and (free.status == RIGHT).sum() >= ENOUGH:
            yield _other_settings(free)

    def end_of(t: Terms) -> Floats:
        return np.where(t.terminated & np.isnan(t.next_value), log.next_state[t.rows], np.nan)

    if target := _shifted(terms, is_wrong, end_of):
        yield replace(PAST_TERMINAL, formulas=(replace(PAST_TERMINAL.formulas[0], target=target),))
    # One complex number stands for both the reward and whether the episode terminated.
    if target := _shifted(terms, is_wrong, lambda t: t.reward + 1j * t.terminated):
        yield Mistake(
            "other-reward",
            "the update uses another reward than the one logged",
            "If you shape rewards on purpose, do it in a wrapper inside qtui.record.",
            (Formula("target = another r + γ × next", target),),
        )


def _other_settings(free: Judged) -> Mistake:
    gamma = 1.0 if free.reading.gamma is None else free.reading.gamma
    used = f"α {free.reading.schedule.text}, γ {gamma:g}"
    return Mistake(
        "other-alpha-or-gamma",
        f"the loop uses other numbers than those given: {used}",
        "Check which values reach the update, and in which order they are passed.",
        (
            Formula(
                f"the right update, with {used}",
                lambda t: replace(t, gamma=gamma).target,
                lambda t, y: replace(t, alpha=free.alpha[t.rows]).towards(y),
            ),
        ),
    )


def _shifted(
    terms: Terms, is_wrong: Bools, kind_of: Callable[[Terms], Floats]
) -> Callable[[Terms], Floats] | None:
    """A target that is off by one amount for each of a few kinds of row."""
    kinds, shifts = kind_of(terms), terms.implied_target - terms.target
    known = is_wrong & ~np.isnan(kinds)
    few = np.unique(kinds[known])
    if not len(few) or known.sum() < ENOUGH * len(few):
        return None
    medians = [np.median(shifts[known & (kinds == kind)]) for kind in few]
    return lambda t: t.target + np.select([kind_of(t) == kind for kind in few], medians)
