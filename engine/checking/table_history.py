"""The user's table at any row, as far as the log shows it."""

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.log import Log
from qtui.engine.checking.precision import Precision

BEFORE, AFTER = 0, 1  # the two moments of a row


class TableHistory:
    """Every change of a value, sorted by cell and then by time, to be found by bisection.

    A value that is first shown before an update has stood since the start. Others are NaN.
    """

    def __init__(self, log: Log, precision: Precision) -> None:
        self._log, self._span = log, 2 * len(log) + 2
        rows = np.arange(len(log))
        own = self.cells(log.table, log.state, log.action)
        sightings = [(own, rows, BEFORE, log.q_before), (own, rows, AFTER, log.q_after)]
        for notes, moment in ((log.seen, BEFORE), (log.written, AFTER)):
            cells = self.cells(0, notes["state"], notes["action"])
            sightings.append((cells, notes["row"], moment, notes["value"]))
        # A key below all others spares each look-up a test for the edge.
        keys = np.concatenate(
            [[-1], *((c * self._span + 2 * r + m)[~np.isnan(v)] for c, r, m, v in sightings)]
        )
        values = np.concatenate([[np.nan], *(v[~np.isnan(v)] for *_, v in sightings)])
        order = keys.argsort(kind="stable")
        keys, values = keys[order], values[order]
        del order, sightings

        first = np.diff(keys // self._span, prepend=-2) != 0
        news = first | (values != np.roll(values, 1))
        keys, values, first = keys[news], values[news], first[news]
        early, previous = keys % 2 == BEFORE, np.roll(values, 1)
        self.initial = np.full((log.tables, *log.shape), np.nan)
        self.initial.flat[keys[first & early] // self._span] = values[first & early]

        drifts = np.flatnonzero(early & ~first)
        moved = np.abs(values[drifts] - previous[drifts]) > 2 * precision.error(values[drifts])
        drifts = drifts[moved][(keys[drifts[moved]] % self._span).argsort()]
        # The rows that show a value to have changed where no row said so, and whether each
        # went back to its starting value.
        self.drift_rows: Ints = keys[drifts] % self._span // 2
        self.drift_resets: Bools = values[drifts] == self.initial.flat[keys[drifts] // self._span]
        self._keys, self._values = keys, values

    def cells(self, table: Ints | int, state: Ints, action: Ints) -> Ints:
        states, actions = self._log.shape
        return np.asarray((np.asarray(table, np.int64) * states + state) * actions + action)

    def values(self, rows: Ints | int, cells: Ints) -> Floats:
        """What the cells held just before the rows' updates."""
        bottom = cells * self._span
        found = self._keys.searchsorted(bottom + 2 * rows + BEFORE, "right") - 1
        return np.where(self._keys[found] >= bottom, self._values[found], self.initial.take(cells))

    def tables(self, row: int) -> Floats:
        """[table, state, action] just before a row's update."""
        return self.values(row, np.arange(self.initial.size)).reshape(self.initial.shape)
