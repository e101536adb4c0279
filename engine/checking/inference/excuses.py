"""Why a log's numbers may not tell: what else could have passed as right, or failed as wrong."""

from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Bools
from qtui.engine.checking.diagnosis.choices import Choices
from qtui.engine.checking.inference.fitting import LOWEST_GAMMA, Fit
from qtui.engine.checking.inference.parts import Part
from qtui.engine.checking.inference.search import Search
from qtui.engine.checking.inference.step_sizes import agreed
from qtui.engine.checking.judge import EVALUATION, RIGHT, WRONG
from qtui.engine.checking.terms import TEXTBOOK, best, worst
from qtui.engine.checking.verdict import Verdict
from qtui.engine.logs.log import Log

SLIPS = 2  # wrong updates that may be no more than slips of the pen
NEAR = 3  # times what rounding explains
REBOUND = "If the loop makes its table again, record `lambda: Q`"


def for_a_pass(verdict: Verdict, fit: Fit, evidence: int) -> str:
    """Why updates that all fit may still not be right, or else nothing."""
    log, given = verdict.log, verdict.given
    if verdict.learned_nothing:
        return ""
    if _strays_often(log, log.changed(fit.hypothesis.init)):
        return log.gap or _changes_elsewhere(log)
    if verdict.loop.gamma is not None and fit.gamma < LOWEST_GAMMA and given.gamma is None:
        return (
            "the updates fit only if γ is about 0, which is seldom meant. A max that starts at 0 "
            "(max-starts-at-zero), or a bootstrap from the wrong value, looks just the same"
        )
    if not evidence:
        return "none of the updates that matter shows all the values that went into it"
    # The loop may have gone on to learn in another table.
    learning = np.flatnonzero(fit.status != EVALUATION)
    tail = np.arange(learning[-1] + 1, len(fit.status))
    if log.setup and len(tail) and len(learning):
        late, after = (
            Choices(log, verdict.loop.init, rows) for rows in (learning[-500:], tail[:500])
        )
        if after.randomness() > np.nan_to_num(late.randomness()) + 0.3:
            idle = f"from row {log.first_row + tail[0]:,} on nothing is written"
            return f"{idle}, and the actions do not follow the table. {REBOUND}"
    return ""


def for_a_miss(search: Search) -> str:
    """How a right loop could have made the updates that no explanation fits, or else nothing."""
    log, given, fit, telling = search.log, search.given, search.nearest, search.telling
    missed = Part(fit.hypothesis, np.flatnonzero(fit.status == WRONG)[:2000])
    sizes = fit.sizes.only(missed.updates)
    if log.gap or search.has_blanks:
        return log.gap or "some of its rows have no value"
    if _strays_often(log, telling) or log.history.strays.is_reset.sum() > SLIPS:
        return _changes_elsewhere(log)
    terms = replace(missed.at(fit.gamma), alpha=sizes.high)
    far = np.abs(terms.towards(terms.target) - terms.found) > NEAR * terms.error
    far |= np.abs(terms.target - terms.found_target) > NEAR * terms.target_error
    if not (far | np.isnan(terms.target) | terms.whole_row | terms.astray).any():
        return "some values miss by their last digit, which may be no more than rounding"
    knows_alpha = given.alpha or given.alpha_decay or fit.sizes.summary == "as logged"
    if knows_alpha and given.gamma is not None and (given.algo or fit.wrong <= SLIPS):
        return ""
    first = f"row {log.first_row + log.updates.row[missed.updates[0]]:,}"
    moves = np.abs(log.updates.after - np.nan_to_num(log.history.before))
    clear = moves > 2 * NEAR * log.precision.error(log.updates.after)
    right = np.count_nonzero(clear & telling & (fit.status == RIGHT))
    if right < 5 or right < fit.wrong * (0.5 if given.algo else 4):
        return "no rule that it knows fits the numbers, with any usual α and γ, and no mistake does"
    needed = missed.needed(TEXTBOOK, fit.gamma)
    are_rare, alpha = fit.wrong <= max(SLIPS, 0.03 * right), agreed(needed) or 0
    are_round = needed.low.max() <= needed.high.min() and round(alpha, 2) == alpha
    if not knows_alpha and needed.is_telling.all() and (are_round or not are_rare):
        return f"at {first} the step size changes, in a way that it cannot fit. Log α too"
    if given.algo or fit.wrong <= SLIPS:
        return ""
    least, most = missed.next_values(fit.gamma, sizes)
    if ((most >= worst(terms.ahead)) & (least <= best(terms.ahead)) & ~terms.terminated).all():
        return (
            f"the target of {first} is not {fit.hypothesis.rule.label}'s, but may be another rule's"
        )
    if np.isnan(log.updates.before).all() and not are_rare:
        return f"{first} does not fit, but with no q_before, values may have changed unseen"
    return ""


def _strays_often(log: Log, changed: Bools) -> bool:
    return len(log.history.strays.update) > max(SLIPS, 0.05 * changed.sum())


def _changes_elsewhere(log: Log) -> str:
    row = log.first_row + log.updates.row[log.history.strays.update[0]]
    return (
        f"values change outside their own rows (see row {row:,}), as they do with n-step "
        "returns, traces, planning, or a table that is shared or made again"
    )
