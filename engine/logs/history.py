"""The user's table at any moment, as far as the log shows it."""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.logs.precision import Precision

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

    def __init__(
        self,
        shape: tuple[int, int, int],
        updated: tuple[Ints, Ints, Ints],
        values_of_updates: tuple[Floats, Floats],
        beside_updates: tuple[Records, Records],
        precision: Precision,
    ) -> None:
        """Cells are [table, state, action]. Each pair is what was shown before, and after."""
        self._shape, self.own = shape, np.ravel_multi_index(updated, shape)  # by update
        self._span, times = 2 * len(self.own) + 2, 2 * np.arange(len(self.own))
        sightings = []
        for moment in (BEFORE, AFTER):
            sightings.append((self.own, times + moment, values_of_updates[moment]))
            notes = beside_updates[moment]
            cells = self.cells(0, notes["state"], notes["action"])
            sightings.append((cells, 2 * notes["update"] + moment, notes["value"]))
        # A key below all others spares each look-up a test for the edge.
        known = ((c * self._span + t)[~np.isnan(v)] for c, t, v in sightings)
        keys = np.concatenate([[-1], *known])
        values = np.concatenate([[np.nan], *(v[~np.isnan(v)] for *_, v in sightings)])
        order = keys.argsort(kind="stable")
        keys, values = keys[order], values[order]
        del order, sightings

        first = np.diff(keys // self._span, prepend=-2) != 0
        news = first | (values != np.roll(values, 1))
        self._keys, self._values, first = keys, values, _ = keys[news], values[news], first[news]
        cells, times = np.divmod(keys, self._span)
        early = times % 2 == BEFORE
        self.initial = np.full(shape, np.nan)
        self.initial.flat[cells[first & early]] = values[first & early]

        beside = cells != np.append(self.own, -1)[times // 2]
        at = np.flatnonzero(~first & (early | beside))
        with np.errstate(invalid="ignore"):
            at = at[np.abs(values[at] - values[at - 1]) > 2 * precision.error(values[at])]
        at = at[times[at].argsort(kind="stable")]
        is_reset = values[at] == self.initial.flat[cells[at]]
        self.strays = Strays(times[at] // 2, cells[at], values[at], is_reset)

        self.before = np.array(values_of_updates[BEFORE], float)  # each update's old value
        missing = np.flatnonzero(np.isnan(self.before))
        self.before[missing] = self.values(missing, self.own[missing])

    def cells(self, table: Ints | int, state: Ints, action: Ints) -> Ints:
        _, states, actions = self._shape
        return np.asarray((np.asarray(table, np.int64) * states + state) * actions + action)

    def values(self, updates: Ints | int, cells: Ints) -> Floats:
        """What the cells held just before these updates."""
        bottom = cells * self._span
        found = self._keys.searchsorted(bottom + 2 * updates + BEFORE, "right") - 1
        return np.where(self._keys[found] >= bottom, self._values[found], self.initial.take(cells))

    def rows(self, updates: Ints, table: Ints, states: Ints) -> Floats:
        """[update, action]: what the states' rows held just before these updates."""
        cells = self.cells(table[:, None], states[:, None], np.arange(self._shape[2]))
        return self.values(updates[:, None], cells)

    def tables(self, update: int) -> Floats:
        """[table, state, action] just before an update."""
        return self.values(update, np.arange(self.initial.size)).reshape(self.initial.shape)
