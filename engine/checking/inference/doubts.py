"""Why a log's numbers may not tell: what else could have passed as right, or failed as wrong."""

from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Bools, best_values
from qtui.engine.checking.diagnosis.choices import Choices
from qtui.engine.checking.inference.fitting import LOWEST_GAMMA, Fit
from qtui.engine.checking.inference.parts import Part
from qtui.engine.checking.inference.search import Search
from qtui.engine.checking.inference.step_sizes import agreed
from qtui.engine.checking.run import EVALUATION, RIGHT, WRONG, JudgedRun
from qtui.engine.checking.terms import TEXTBOOK, worst
from qtui.engine.logs.log import Log

SLIPS = 2  # wrong updates that may be no more than slips of the pen
NEAR = 3  # times what rounding explains
REBOUND = "If the loop makes its table again, record `lambda: Q`"


def for_a_pass(run: JudgedRun, fit: Fit, evidence: int) -> str:
    """Why updates that all fit may still not be right, or else nothing."""
    log, given = run.log, run.given
    if run.learned_nothing:
        return ""
    if _strays_often(log, log.changed(fit.hypothesis.init)):
        return log.gap or _changes_elsewhere(log)
    if run.loop.gamma is not None and fit.gamma < LOWEST_GAMMA and given.gamma is None:
        return (
            "the updates fit only if γ is about 0, which is seldom meant. A max that starts at 0 "
            "(max-starts-at-zero), or a bootstrap from the wrong value, looks just the same"
        )
    if not evidence:
        return "none of the updates that matter shows all the values that went into it"
    # The loop may have gone on to learn in another table.
    learning = np.flatnonzero(fit.status != EVALUATION)
    tail = np.arange(learning[-1] + 1, len(fit.status))
    if log.setup and len(np.unique(log.episode[tail])) >= 5:
        late, after = (
            Choices(log, run.loop.init, rows) for rows in (learning[-1000:], tail[:1000])
        )
        if after.randomness() > late.randomness() + 0.4:
            idle = f"from row {log.first_row + tail[0]:,} on nothing is written"
            return f"{idle}, and the actions do not follow the table. {REBOUND}"
    return ""


def for_a_miss(search: Search) -> str:
    """How a right loop could have made the updates that no explanation fits, or else nothing."""
    log, fit = search.log, search.nearest
    if log.gap or search.has_blanks:
        return log.gap or "some of its rows have no value"
    if _strays_often(log, search.telling) or log.history.strays.is_reset.sum() > SLIPS:
        return _changes_elsewhere(log)
    missed = Part(fit.hypothesis, np.flatnonzero(fit.status == WRONG)[:2000])
    return _whatever_was_meant(log, fit, missed) or _if_another_was_meant(search, missed)


def _whatever_was_meant(log: Log, fit: Fit, missed: Part) -> str:
    t = replace(missed.at(fit.gamma), alpha=fit.sizes.only(missed.updates).high)
    miss = np.abs(t.towards(t.target) - t.found)
    far = (miss > NEAR * t.error) | (np.abs(t.target - t.found_target) > NEAR * t.target_error)
    if not (far | np.isnan(t.target) | t.whole_row | t.astray).any():
        return "some values miss by their last digit, which may be no more than rounding"
    if fit.wrong <= SLIPS:
        return ""
    from_start = np.abs(np.stack([t.found, t.q]) - np.max(fit.hypothesis.init))
    is_fresh = from_start[0] < np.minimum(miss, from_start[1])
    if is_fresh[:5].mean() > 0.5:
        return "its table seems to be made again. If it holds several runs, add a run column"
    untaken = ~log.seems_legal[log.next_state[log.updates.row[missed.updates]]]
    if (_is_a_choice(fit, missed) & untaken.any(axis=1)).all():
        return "the targets that miss may leave out actions that are not legal"
    return ""


def _if_another_was_meant(search: Search, missed: Part) -> str:
    """Another rule, α or γ than the nearest, where the user did not say."""
    log, given, fit, made = search.log, search.given, search.nearest, search.log.updates
    knows_alpha = given.alpha or given.alpha_decay or fit.sizes.summary == "as logged"
    rule_is_sure = given.algo or fit.wrong <= SLIPS
    if knows_alpha and given.gamma is not None and rule_is_sure:
        return ""
    moves = np.abs(made.after - np.nan_to_num(log.history.before))
    clear = search.telling & (moves > 2 * NEAR * log.precision.error(made.after))
    right = np.count_nonzero(clear & (fit.status == RIGHT))
    is_shaky = not knows_alpha and (fit.is_patchy or not isinstance(fit.sizes.summary, float))
    if is_shaky or right < max(5, fit.wrong * (0.5 if given.algo else 4)):
        return "none of the usual rules fits the numbers, and no known mistake does"
    first = f"row {log.first_row + made.row[missed.updates[0]]:,}"
    needed = missed.needed(TEXTBOOK, fit.gamma)
    are_rare, alpha = fit.wrong <= max(SLIPS, 0.03 * right), agreed(needed) or 0
    are_round = needed.low.max() <= needed.high.min() and round(alpha, 2) == alpha
    if not knows_alpha and needed.is_telling.all() and (are_round or not are_rare):
        return f"at {first} the step size changes in an unusual way. Log it in an alpha column"
    if not rule_is_sure and _is_a_choice(fit, missed).all():
        return f"the target of {first} is not {fit.hypothesis.rule.label}'s, but may be another's"
    if not rule_is_sure and not are_rare and np.isnan(made.before).all():
        return f"{first} does not fit, but with no q_before, values may have changed unseen"
    return ""


def _is_a_choice(fit: Fit, missed: Part) -> Bools:
    """Where some policy in the next state would give the value written."""
    t = missed.at(fit.gamma)
    least, most = missed.next_values(fit.gamma, fit.sizes.only(missed.updates))
    return (most >= worst(t.next_row)) & (least <= best_values(t.next_row)) & ~t.terminated


def _strays_often(log: Log, changed: Bools) -> bool:
    return len(log.history.strays.update) > max(SLIPS, 0.05 * changed.sum())


def _changes_elsewhere(log: Log) -> str:
    row = log.first_row + log.updates.row[log.history.strays.update[0]]
    return (
        f"values change outside their own rows (see row {row:,}), as they do with n-step "
        "returns, traces, planning, or a table that is shared or made again"
    )
