"""What happens to the table between its updates."""

import numpy as np

from qtui.engine.checking.diagnosis.finding import Finding
from qtui.engine.logs.log import Log

FEWEST = 10  # changes that no update accounts for
SAMPLE = 2000


def table_fault(log: Log, changes: int) -> Finding | None:
    history, made = log.history, log.updates
    if len(history.strays.update) < max(3, 0.1 * changes):
        return None
    update, cell, value, is_reset = (column[:SAMPLE] for column in history.strays)
    row = log.first_row + int(made.row[min(update[0], len(made) - 1)])
    table, state, action = np.unravel_index(cell.astype(int), history.initial.shape)
    count = f"{len(history.strays.update):,} times, first at row {row:,}"
    if is_reset.mean() >= 0.8:
        message = (
            f"Values go back to where they started: {count}. Make the table once, outside the "
            "loop over episodes, and store each update in it."
        )
        return Finding("values-forgotten", message, row)
    if len(update) < FEWEST:
        return None
    # Where all rows are one, each value is the one last written for that action.
    times = made.action.astype(np.int64) * len(made) + np.arange(len(made))
    order = times.argsort()
    places = times[order].searchsorted(action * len(made) + update) - np.array([[0], [1]])
    latest = order[places.clip(0, len(made) - 1)]  # this update, and the one before
    if ((made.after[latest] == value) & (made.state[latest] != state)).any(axis=0).mean() >= 0.9:
        message = (
            f"The rows of the table are one object: a value written for one state turns up in "
            f"others, {count}. [[0] * n] * m repeats one list; write [[0] * n for _ in range(m)]."
        )
        return Finding("rows-are-one-object", message, row)
    earlier, now, later = (
        history.rows((update + step).clip(0), table, state) for step in (-1, 0, 1)
    )
    was = np.where(now[range(len(now)), action] == value, earlier.T, now.T).T
    came = (was == value[:, None]).any(axis=1)
    went = (np.hstack([now, later]) == was[range(len(was)), action, None]).any(axis=1)
    if (came & went).mean() >= 0.6:
        message = (
            f"A state's values change places among its actions: {count}. A shuffle or a sort of "
            "Q[state] works in place, and returns None. Choose an action without changing the row."
        )
        return Finding("row-shuffled", message, row)
    return None
