"""What becomes of the values, where each update is right."""

import numpy as np

from qtui.engine.checking.diagnosis.figures import figure
from qtui.engine.checking.evidence import Finding, Role, Script
from qtui.engine.checking.run import JudgedRun
from qtui.engine.convergence.reasons import ENOUGH_TRIES, MUCH, Reason
from qtui.engine.convergence.target import CLOSE

FEWEST = 200  # updates, from which to tell a trend
FEW = 0.01  # a share of the updates
LONG_RUN = 1000  # updates a cell: whoever trains for so long is waiting for the values to settle


def without_bound(run: JudgedRun) -> Finding | None:
    """With no discount, values that still grow, and either outgrow every return or have no end."""
    log, after = run.log, run.log.updates.after
    if (run.loop.gamma or 0) < 1 or len(after) < FEWEST:
        return None
    sign = np.sign(after[np.nan_to_num(np.abs(after)).argmax()])
    peaks = [np.nanmax(sign * quarter) for quarter in np.array_split(after, 4)]
    still_grows = peaks[3] - peaks[2] > (peaks[1] - peaks[0]) / 2 > 0
    has_no_end = log.episode[-1] == 0 and not log.terminated.any()
    earned = np.abs(np.bincount(log.episode, log.reward)).max() + np.nanmax(
        [0, *run.working.before[:1]]
    )
    if not still_grows or not (has_no_end or sign * peaks[3] > 2 * earned):
        return None
    midway, last = (figure(run.shown_world.convert(sign * peak)) for peak in peaks[1::2])
    return Finding(
        "values-grow-without-bound",
        f"The values grow without bound: {midway} half way through the run, and {last} at its "
        "end. With γ 1, rewards that never stop add up to infinity. Use a γ below 1.",
        failure="the values grow without bound",
    )


def next_states_never_learn(run: JudgedRun) -> Finding | None:
    made, working = run.log.updates, run.working
    ahead = np.flatnonzero((working.next_state >= 0) & (working.discount != 0))
    if len(ahead) < FEWEST or np.ptp(working.next_value[ahead]) != 0:
        return None
    if np.isin(working.next_state[ahead], made.state).mean() > FEW:
        return None
    return Finding(
        "next-states-never-learn",
        f"No value can spread: {len(ahead):,} updates read their next value in a state that is "
        "never updated. Is it written in another form than the state, or is it the opponent's "
        "turn there? Bootstrap from the state in which this agent acts next.",
        run.log.first_row + int(made.row[ahead[0]]),
        failure="no value can spread, as the next states are never updated",
        role=Role.CALL,
    )


def cannot_settle(run: JudgedRun, script: Script | None) -> Finding | None:
    """Late TD errors that are luck alone: large, but about 0 on average, in a well-tried cell."""
    log, alpha, late = run.log, run.loop.alpha, slice(-len(run.log.updates) // 4, None)
    made = max(len(log.updates), script.all_updates if script else 0)
    cells, errors = log.history.own[late], np.nan_to_num(run.working.td_error[late])
    is_long = made >= LONG_RUN * np.count_nonzero(log.visits)
    moves = np.unique(log.pairs * len(log.states) + log.next_state)
    has_chance = len(moves) > np.count_nonzero(log.visits)
    if not (isinstance(alpha, float) and is_long and has_chance):
        return None
    count = np.bincount(cells)
    mean, square = (np.bincount(cells, each) / count for each in (errors, errors**2))
    is_luck = (count * alpha >= ENOUGH_TRIES) & (mean**2 <= MUCH**2 * square)
    noise = np.sqrt(square[is_luck].max(initial=0) * alpha / (2 - alpha))
    if noise <= CLOSE * np.nanmax(np.abs(log.updates.after[late])):
        return None
    evidence = f"Outcomes vary, so at α {alpha:g} some values keep moving by about {figure(noise)}."
    return Finding("alpha-cannot-settle", f"{evidence} {Reason.CONSTANT_ALPHA.message}")
