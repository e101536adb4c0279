"""The user's table at any moment, as far as the log shows it."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from qtui.engine.logs.log import Log

BEFORE, AFTER = 0, 1  # the two moments of an update


class Strays(NamedTuple):
    """The changes that no update accounts for, in the order in which they were noticed."""

    update: Ints
    cell: Ints
    value: Floats
    is_reset: Bools  # whether the value went back to what it started at


class History:
    """Every change of a value, sorted by cell and then by time, to be found by bisection.

    A value that is first shown before an update has stood since the start. Others are NaN.
    """

    def __init__(self, log: "Log") -> None:
        updates = self._updates = log.updates
        self._shape, self._span = log.shape, 2 * len(updates) + 2
        self.own = self.cells(updates.table, updates.state, updates.action)  # by update
        times = 2 * np.arange(len(updates))
        sightings = [(self.own, times, updates.before), (self.own, times + AFTER, updates.after)]
        for notes, moment in ((log.seen, BEFORE), (log.written, AFTER)):
            cells = self.cells(0, notes["state"], notes["action"])
            sightings.append((cells, 2 * notes["update"] + moment, notes["value"]))
        # A key below all others spares each look-up a test for the edge.
        keys = np.concatenate(
            [[-1], *((c * self._span + t)[~np.isnan(v)] for c, t, v in sightings)]
        )
        values = np.concatenate([[np.nan], *(v[~np.isnan(v)] for *_, v in sightings)])
        order = keys.argsort(kind="stable")
        keys, values = keys[order], values[order]
        del order, sightings

        first = np.diff(keys // self._span, prepend=-2) != 0
        news = first | (values != np.roll(values, 1))
        self._keys, self._values, first = keys, values, _ = keys[news], values[news], first[news]
        cells, times = np.divmod(keys, self._span)
        early = times % 2 == BEFORE
        self.initial = np.full((log.tables, *log.shape), np.nan)
        self.initial.flat[cells[first & early]] = values[first & early]

        beside = cells != np.append(self.own, -1)[times // 2]
        at = np.flatnonzero(~first & (early | beside))
        with np.errstate(invalid="ignore"):
            at = at[np.abs(values[at] - values[at - 1]) > 2 * log.precision.error(values[at])]
        at = at[times[at].argsort(kind="stable")]
        is_reset = values[at] == self.initial.flat[cells[at]]
        self.strays = Strays(times[at] // 2, cells[at], values[at], is_reset)

    def cells(self, table: Ints | int, state: Ints, action: Ints) -> Ints:
        states, actions = self._shape
        return np.asarray((np.asarray(table, np.int64) * states + state) * actions + action)

    def values(self, updates: Ints | int, cells: Ints) -> Floats:
        """What the cells held just before these updates."""
        bottom = cells * self._span
        found = self._keys.searchsorted(bottom + 2 * updates + BEFORE, "right") - 1
        return np.where(self._keys[found] >= bottom, self._values[found], self.initial.take(cells))

    def rows(self, updates: Ints, table: Ints, states: Ints) -> Floats:
        """[update, action]: what the states' rows held just before these updates."""
        cells = self.cells(table[:, None], states[:, None], np.arange(self._shape[1]))
        return self.values(updates[:, None], cells)

    def tables(self, update: int) -> Floats:
        """[table, state, action] just before an update."""
        return self.values(update, np.arange(self.initial.size)).reshape(self.initial.shape)

    @cached_property
    def before(self) -> Floats:
        """Each update's old value."""
        before = np.array(self._updates.before, float)
        missing = np.flatnonzero(np.isnan(before))
        before[missing] = self.values(missing, self.own[missing])
        return before
