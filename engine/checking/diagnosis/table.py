"""What happens to the table between its updates."""

import numpy as np

from qtui.engine.checking.evidence import Check, Difference
from qtui.engine.checking.run import JudgedRun

FEWEST = 10  # changes that no update accounts for
SAMPLE = 2000


def table_fault(run: JudgedRun) -> Difference | None:
    history, made = run.log.history, run.log.updates
    if (count := len(history.strays.update)) < max(3, 0.1 * run.changes):
        return None
    update, cell, value, is_reset = (column[:SAMPLE] for column in history.strays)
    first = min(int(update[0]), len(made) - 1)
    table, state, action = np.unravel_index(cell.astype(int), history.initial.shape)
    if is_reset.mean() >= 0.8:
        return Difference(Check.STORAGE, first, count, name="values-forgotten")
    if len(update) < FEWEST:
        return None
    # Where all rows are one, each value is the one last written for that action.
    times = made.action.astype(np.int64) * len(made) + np.arange(len(made))
    order = times.argsort()
    places = times[order].searchsorted(action * len(made) + update) - np.array([[0], [1]])
    latest = order[places.clip(0, len(made) - 1)]  # this update, and the one before
    if ((made.after[latest] == value) & (made.state[latest] != state)).any(axis=0).mean() >= 0.9:
        return Difference(Check.STORAGE, first, count, name="rows-are-one-object")
    earlier, now, later = (
        history.rows((update + step).clip(0), table, state) for step in (-1, 0, 1)
    )
    was = np.where(now[range(len(now)), action] == value, earlier.T, now.T).T
    came = (was == value[:, None]).any(axis=1)
    went = (np.hstack([now, later]) == was[range(len(was)), action, None]).any(axis=1)
    if (came & went).mean() >= 0.6:
        return Difference(Check.STORAGE, first, count, name="row-shuffled")
    return None
