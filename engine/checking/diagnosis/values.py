"""What becomes of the values: over the whole run, and between one update and the next."""

import numpy as np

from qtui.engine.checking.evidence import Check, Difference, Finding, Role, figure
from qtui.engine.checking.rules import latest_equal
from qtui.engine.checking.run import JudgedRun
from qtui.engine.checking.terms import picked
from qtui.engine.convergence.reasons import ENOUGH_TRIES, MUCH, Reason
from qtui.engine.convergence.target import CLOSE
from qtui.engine.logs.log import Log

FEWEST = 200  # updates, from which to tell a trend
FEW = 0.01  # a share of the updates
LONG_RUN = 1000  # updates a cell: whoever trains for so long is waiting for the values to settle
STRAYS = 0.1  # of the changes: if no update accounts for so many, the table may be spoilt
SAMPLE = 2000  # of those


def without_bound(run: JudgedRun) -> Finding | None:
    """With no discount, values that still grow, and either outgrow every return or have no end."""
    log, after = run.log, run.log.updates.after
    if (run.loop.gamma or 0) < 1 or len(after) < FEWEST:
        return None
    sign = np.sign(after[np.nan_to_num(np.abs(after)).argmax()])
    peaks = [np.nanmax(sign * quarter) for quarter in np.array_split(after, 4)]
    still_grows = peaks[3] - peaks[2] > (peaks[1] - peaks[0]) / 2 > 0
    has_no_end = log.episode[-1] == 0 and not log.terminated.any()
    earned = np.abs(np.bincount(log.episode, log.reward)).max() + np.fmax(0, run.working.before[0])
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


def cannot_settle(run: JudgedRun, updates: int) -> Finding | None:
    """Late TD errors that are luck alone: large, but about 0 on average, in a well-tried cell."""
    log, alpha, late = run.log, run.loop.alpha, slice(-len(run.log.updates) // 4, None)
    cells, errors = log.history.own[late], np.nan_to_num(run.working.td_error[late])
    is_long = updates >= LONG_RUN * np.count_nonzero(log.visits)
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


def table_fault(run: JudgedRun) -> Difference | None:
    """What spoils a logged table between its updates, and so makes all else look wrong."""
    strays = run.log.history.strays
    if len(strays.update) < max(3, STRAYS * run.changes) or not (name := _spoilt_by(run.log)):
        return None
    first = min(int(strays.update[0]), len(run.log.updates) - 1)
    return Difference(Check.STORAGE, first, len(strays.update), name=name)


def _spoilt_by(log: Log) -> str | None:
    history, made = log.history, log.updates
    update, cell, value, is_reset = (column[:SAMPLE] for column in history.strays)
    table, state, action = np.unravel_index(cell.astype(int), history.initial.shape)
    if is_reset.mean() >= 0.8:
        return "values-forgotten"
    if len(update) < 10:  # so few could match by chance
        return None
    # Where all rows are one, each value is the one that this update or an earlier one last wrote.
    latest = latest_equal(made.action, action, update - np.array([[0], [1]]))
    if ((made.after[latest] == value) & (made.state[latest] != state)).any(axis=0).mean() >= 0.9:
        return "rows-are-one-object"
    # In a shuffle, each value was in its row before, and the one that it displaced still is.
    earlier, now, later = (history.rows((update + n).clip(0), table, state) for n in (-1, 0, 1))
    was = np.where(picked(now, action) == value, earlier.T, now.T).T
    came = (was == value[:, None]).any(axis=1)
    went = (np.hstack([now, later]) == picked(was, action)[:, None]).any(axis=1)
    return "row-shuffled" if (came & went).mean() >= 0.6 else None
