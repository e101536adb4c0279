"""Which rows a world's Q-table has, without ever listing them all."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from qtui.engine.worlds.world import World
from qtui.tui.explain.stage import TABLES

EXACT = -1  # in place of a table's number: Q*
TABLE_NAMES = dict(enumerate(TABLES)) | {EXACT: "true Q"}
NARROWEST_VALUE = 7  # with the signs on either side
ROLE_WIDTH = 3


class Row(NamedTuple):
    state: int
    label: str
    cells: list[tuple[int, int]]  # (table, action)


class TableRows:
    """A state to an entry, with a column for each action.

    Where states offer different actions, or many, the table is `listed` instead: an entry for
    each action, with a column for each table.
    """

    def __init__(self, world: World, tables: int) -> None:
        self._world, self._actions = world, world.shape[1]
        self._tables = [1, 2] if tables > 1 else [0]
        acting = world.acting_states
        names = (world.state_name(int(state)) for state in (*acting[:50], *acting[-50:]))
        self.name_width = min(17, max(5, *map(cell_len, names)))
        is_wide = self._actions > (4 if self.name_width > 12 else 6)
        self.listed = is_wide or bool(world.available[acting[:1000]].mean() < 0.7)
        self._pairs = np.flatnonzero(world.available) if self.listed else acting * self._actions
        longest_action = min(10, max(6, *map(cell_len, world.action_names)))
        table_label = 3 if tables > 1 else 0
        self.label_width = 1 + longest_action if self.listed else table_label
        self.lines_each = 1 if self.listed else len(self._tables)
        self.margin = ROLE_WIDTH + self.name_width + self.label_width  # before the first value
        self.least_width = self.margin + NARROWEST_VALUE * len(self.rows(0, self.listed)[0].cells)

    def __len__(self) -> int:
        return len(self._pairs)

    def index(self, state: int, action: int) -> int:
        """A pair's entry, or the nearest after it."""
        key = state * self._actions + (action if self.listed else 0)
        return min(bisect_left(self._pairs, key), len(self) - 1)

    def pair(self, index: int) -> tuple[int, int]:
        return divmod(int(self._pairs[min(max(index, 0), len(self) - 1)]), self._actions)

    def rows(self, index: int, with_exact: bool) -> list[Row]:
        state, action = self.pair(index)
        exact = [EXACT] if with_exact else []
        if self.listed:
            tables = [*dict.fromkeys([*self._tables, 0]), *exact]
            return [Row(state, self._world.action_names[action], [(t, action) for t in tables])]
        return [
            Row(state, TABLE_NAMES[t] if t > 0 else "", [(t, a) for a in range(self._actions)])
            for t in [*self._tables, *exact]
        ]
