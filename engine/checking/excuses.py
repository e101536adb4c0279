"""Why a log's numbers may not tell: what else could have passed as right, or failed as wrong."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.checking.diagnosis.choices import Choices
from qtui.engine.checking.fitting import LOWEST_GAMMA, Fit, Part, sizes_at
from qtui.engine.checking.judge import EVALUATION, RIGHT
from qtui.engine.checking.options import Given
from qtui.engine.checking.step_sizes import agreed, never_rising
from qtui.engine.checking.terms import TEXTBOOK, best, mean, picked, worst
from qtui.engine.checking.verdict import Verdict
from qtui.engine.logs.log import Log

SLIPS = 2  # wrong updates that may be no more than slips of the pen
NEAR = 3  # times what rounding explains
REBOUND = "If the loop makes its table again, record `lambda: Q`"


def for_a_pass(verdict: Verdict, fit: Fit, telling: Bools) -> str:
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
    if not (fit.status[telling] == RIGHT).any():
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


def for_a_miss(log: Log, given: Given, fit: Fit, missed: Part, telling: Bools, idle: Bools) -> str:
    """How a right loop could have made the updates that no explanation fits, or else nothing."""
    if log.gap:
        return log.gap
    if not shows_every_write(log, idle):
        return "some of its rows have no value"
    if _strays_often(log, telling) or log.history.strays.is_reset.sum() > SLIPS:
        return _changes_elsewhere(log)
    terms = replace(missed.at(fit.gamma), alpha=sizes_at(fit.sizes, missed.updates).high)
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
    least, most = _next_values(missed, fit)
    if ((most >= worst(terms.ahead)) & (least <= best(terms.ahead)) & ~terms.terminated).all():
        return (
            f"the target of {first} is not {fit.hypothesis.rule.label}'s, but may be another rule's"
        )
    if np.isnan(log.updates.before).all() and not are_rare:
        return f"{first} does not fit, but with no q_before, values may have changed unseen"
    return ""


def shows_every_write(log: Log, idle: Bools) -> bool:
    """A recording may leave out its last value."""
    return not log.gap and not (np.isnan(log.updates.after) & ~idle)[:-1].any()


def follows_a_policy(part: Part, fit: Fit) -> bool:
    """Whether next values that were left some choice are those that a policy would give."""
    terms = part.at(fit.gamma)
    least, most = _next_values(part, fit, whole=False)
    top, middle = best(terms.ahead), mean(terms.ahead)
    open_ = ~terms.terminated & ~terms.unsure_end & (top > middle) & np.isfinite(least + most)
    if not terms.between:  # a′ drawn again is greedy, or is any one action, as often as a′ taken
        open_ &= terms.next_action >= 0
        values = np.column_stack([top, terms.ahead])[open_]
        drawn = (least[open_, None] <= values) & (values <= most[open_, None])
        taken = picked(terms.ahead, terms.next_action)[open_, None] == values
        gap = np.abs(drawn.sum(axis=0) - taken.sum(axis=0))
        return bool((gap <= 3.5 * np.sqrt((drawn != taken).sum(axis=0))).all())
    ahead, ticks = terms.ahead[open_] - top[open_, None], part.updates[open_]

    def softmax(level: Floats) -> Floats:
        weights = np.exp(ahead / 10 ** (12 * level[:, None] - 8))
        return np.asarray(np.nansum(weights * ahead, axis=1) / weights.sum(axis=1))

    for gap in (lambda epsilon: epsilon * (middle - top)[open_], softmax):
        low, high = _solved(gap, (most - top)[open_])[0], _solved(gap, (least - top)[open_])[1]
        low, high = never_rising(low, high, ticks, ticks)
        if (low <= high).all():
            return True
    return False


def _solved(falling: Callable[[Floats], Floats], wanted: Floats) -> tuple[Floats, Floats]:
    """Bounds on the level from 0 to 1 at which a falling function has each value, by bisection."""
    low, high = np.zeros(len(wanted)), np.ones(len(wanted))
    for _ in range(30):
        middle = (low + high) / 2
        is_above = falling(middle) > wanted
        low, high = np.where(is_above, middle, low), np.where(is_above, high, middle)
    return low, high


def _next_values(part: Part, fit: Fit, whole: bool = True) -> tuple[Floats, Floats]:
    """The range of next values that would give what each update wrote."""
    t, sizes = part.at(fit.gamma), sizes_at(fit.sizes, part.updates) if whole else fit.sizes
    ends = [
        (t.q + (t.found - t.q + error) / alpha - t.reward) / fit.gamma
        for error in (-t.error, t.error)
        for alpha in sizes[:2]
    ]
    return np.min(ends, axis=0), np.max(ends, axis=0)


def _strays_often(log: Log, changed: Bools) -> bool:
    return len(log.history.strays.update) > max(SLIPS, 0.05 * changed.sum())


def _changes_elsewhere(log: Log) -> str:
    row = log.first_row + log.updates.row[log.history.strays.update[0]]
    return (
        f"values change outside their own rows (see row {row:,}), as they do with n-step "
        "returns, traces, planning, or a table that is shared or made again"
    )
