"""What becomes of the values, where each update is right."""

import numpy as np

from qtui.engine.checking.diagnosis.figures import figure
from qtui.engine.checking.evidence import Finding, Role
from qtui.engine.checking.run import JudgedRun

FEWEST = 200  # updates, from which to tell a trend
FEW = 0.01  # a share of the updates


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
