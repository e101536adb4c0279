"""What a log's numbers leave in doubt: what else could have passed as right, or failed as wrong."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Bools, best_values
from qtui.engine.checking.diagnosis.choices import Choices
from qtui.engine.checking.evidence import Check, Outcome, Result
from qtui.engine.checking.inference.batch import Batch
from qtui.engine.checking.inference.fitting import LOWEST_GAMMA, Fit, Fitter
from qtui.engine.checking.inference.step_sizes import agreed
from qtui.engine.checking.rules import Bootstrap, Reach
from qtui.engine.checking.run import EVALUATION, RIGHT, WRONG, JudgedRun
from qtui.engine.checking.terms import TEXTBOOK, worst
from qtui.engine.logs.log import REBOUND, Log

SLIPS = 2  # wrong updates that may be no more than slips of the pen
RARE = 0.03  # of the right updates: so few wrong ones are no other rule or step size
NEAR = 3  # times what rounding explains
STRAY = 0.05  # of the changes: if more are outside their own rows, the rule is not of one step
SAMPLE = 1000  # updates
MORE_RANDOM = 0.4  # a rise in the share of random choices that evaluation does not bring
FEWEST = 5  # episodes, or updates, from which to tell a habit


def outcomes(run: JudgedRun, fit: Fit) -> dict[Check, Outcome]:
    """A fit confirms the checks that some update would have failed, had they been broken."""
    log, working, rule, right = run.log, run.working, run.loop.rule, fit.status == RIGHT
    changed = right & log.changed(run.loop.init)
    values = working.next_value[right & (working.discount != 0) & np.isfinite(working.next_value)]
    values_differ = rule.reach is Reach.EPISODE or (values != values[:1]).any()
    is_open = fit.hypothesis.loose and (rule.bootstrap is not Bootstrap.BEST or log.legal is None)
    ends = right & (log.terminated & ~log.unsure_end)[fit.hypothesis.rewarded[1]]
    is_rewritten = np.bincount(log.history.own[changed], minlength=1).max() > 1
    needs = [
        (Check.SUM, np.nan_to_num(log.updates.after[right]).any(), "every value stayed 0"),
        (Check.CELL, changed.any(), "no value was seen to change"),
        (Check.REWARD, working.rewards[right].any(), "every reward was 0"),
        (Check.NEXT_STATE, values_differ, "the next values never differed"),
        (Check.NEXT_VALUE, values_differ, "the next values never differed"),
        (Check.NEXT_VALUE, not is_open, "the log does not show which actions count"),
        (Check.ENDS, ends.any(), "no episode is known to have reached a terminal state"),
        (Check.STORAGE, not len(log.history.strays.update), "values change outside their own rows"),
        (Check.STORAGE, is_rewritten, "no cell was seen to change twice"),
    ]
    unchecked = {check: Outcome(Result.UNCHECKED, why) for check, met, why in needs if not met}
    return dict.fromkeys(Check, Outcome(Result.CONFIRMED)) | unchecked


def of_a_pass(run: JudgedRun, evidence: int) -> str:
    """Why updates that all fit may still not be right, or else nothing."""
    log, gamma = run.log, run.loop.gamma
    if run.learned_nothing:
        return ""
    if _strays_often(log, log.changed(run.loop.init)):
        return log.gap or _changes_elsewhere(log)
    if gamma is not None and gamma < LOWEST_GAMMA and run.given.gamma is None:
        return (
            "the updates fit only if γ is about 0, which is seldom meant. A max that starts at 0 "
            "(max-starts-at-zero), or a bootstrap from the wrong value, looks just the same"
        )
    if not evidence:
        return "none of the updates that matter shows all the values that went into it"
    # The loop may have gone on to learn in another table.
    learning = np.flatnonzero(run.status != EVALUATION)
    tail = np.arange(learning[-1] + 1, len(run.status))
    if log.setup and len(np.unique(log.episode[tail])) >= FEWEST:
        late, after = (Choices(log, run.loop.init, r) for r in (learning[-SAMPLE:], tail[:SAMPLE]))
        if after.randomness() > late.randomness() + MORE_RANDOM:
            idle = f"from {log.row_name(tail[0])} on nothing is written"
            return f"{idle}, and the actions do not follow the table. {REBOUND}"
    return ""


def of_a_miss(fitter: Fitter) -> str:
    """How a right loop could have made the updates that no explanation fits, or else nothing."""
    log = fitter.log
    if log.gap or fitter.has_blanks:
        return log.gap or "some of its rows have no value"
    if _strays_often(log, fitter.telling) or log.history.strays.is_reset.sum() > SLIPS:
        return _changes_elsewhere(log)
    return next(_other_readings(fitter), "")


def _other_readings(fitter: Fitter) -> Iterator[str]:
    log, given, fit, made = fitter.log, fitter.given, fitter.nearest, fitter.log.updates
    missed = Batch(fit.hypothesis, np.flatnonzero(fit.status == WRONG)[:SAMPLE])
    sizes, found = fit.sizes.only(missed.updates), missed.made.after
    t = replace(missed.at(fit.gamma), alpha=sizes.high)
    miss, target_miss = np.abs(t.towards(t.target) - found), np.abs(t.target - missed.made.target)
    is_far = (miss > NEAR * missed.error) | (target_miss > NEAR * missed.target_error)
    if not (is_far | np.isnan(t.target) | missed.whole_row | missed.astray).any():
        yield "some values miss by their last digit, which may be no more than rounding"
    least, most = missed.next_values(fit.gamma, sizes)
    is_a_policy = (most >= worst(t.next_row)) & (least <= best_values(t.next_row)) & ~t.terminated
    if fit.wrong > SLIPS:
        from_start = np.abs(np.stack([found, t.q]) - np.max(fitter.init))
        if (from_start[0] < np.minimum(miss, from_start[1]))[:FEWEST].mean() > 0.5:
            yield "its table seems to be made again. If it holds several runs, add a run column"
        if (is_a_policy & ~log.seems_legal[log.next_state[missed.last]].all(axis=1)).all():
            yield "the targets that miss may leave out actions that are not legal"

    # Another rule, α or γ than the nearest may have been meant, where the user did not say.
    knows_alpha, knows_rule = fitter.known_sizes(fitter.sample), given.algo or fit.wrong <= SLIPS
    if knows_alpha and knows_rule and given.gamma is not None:
        return
    moves = np.abs(made.after - np.nan_to_num(log.history.before))
    is_clear = fitter.telling & (moves > 2 * NEAR * log.precision.error(made.after))
    right = np.count_nonzero(is_clear & (fit.status == RIGHT))
    is_shaky = not knows_alpha and (fit.is_patchy or not isinstance(fit.sizes.summary, float))
    if is_shaky or right < max(FEWEST, fit.wrong * (0.5 if given.algo else 4)):
        yield "none of the usual rules fits the numbers, and no known mistake does"
    first, needed = log.row_name(missed.made.row[0]), missed.needed(TEXTBOOK, fit.gamma)
    are_rare, alpha = fit.wrong <= max(SLIPS, RARE * right), agreed(needed) or 0
    are_round = needed.low.max() <= needed.high.min() and round(alpha, 2) == alpha
    if not knows_alpha and needed.is_telling.all() and (are_round or not are_rare):
        yield f"at {first} the step size changes in an unusual way. Log it in an alpha column"
    if not knows_rule and is_a_policy.all():
        yield f"the target of {first} is not {fit.hypothesis.rule.label}'s, but may be another's"
    if not knows_rule and not are_rare and np.isnan(made.before).all():
        yield f"{first} does not fit, but with no q_before, values may have changed unseen"


def _strays_often(log: Log, changed: Bools) -> bool:
    return len(log.history.strays.update) > max(SLIPS, STRAY * changed.sum())


def _changes_elsewhere(log: Log) -> str:
    row = log.row_name(log.updates.row[log.history.strays.update[0]])
    return (
        f"values change outside their own rows (see {row}), as they do with n-step returns, "
        "traces, planning, or a table that is shared or made again"
    )
