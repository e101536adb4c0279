"""The Q-table pane. It follows the agent, and draws only the rows in sight."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.runs.events import best_of
from qtui.engine.speedup.boundaries import STRANDED
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.viewport import following
from qtui.tui.numbers import compact, decimals_for
from qtui.tui.panes.titled import TitledPane
from qtui.tui.session.breakpoints import entry_condition
from qtui.tui.text import Line, Part, Span, fitted, line, width_of

EXACT = -1  # in place of a table's number: Q*
NAMES = {0: "Q", 1: "Q₁", 2: "Q₂", EXACT: "Q*"}
NARROWEST, WIDEST = 7, 10  # a value's column, with the signs on either side


class Row(NamedTuple):
    """A state's actions in one table, or one action in each table."""

    state: int
    cells: list[tuple[int, int]]  # (table, action)
    label: str


def is_listed(world: World) -> bool:
    """Whether the table takes a row for each action, since few would fill a column."""
    return world.shape[1] > 6 or bool(world.available[world.acting_states[:1000]].mean() < 0.7)


def least_width(world: World, tables: int, numbered: bool) -> int:
    name = min(12, max(5, *(len(world.state_name(int(s))) for s in world.acting_states[[0, -1]])))
    if is_listed(world):
        return 4 + name + 3 * numbered + 7 + NARROWEST * (tables + 1)
    return 3 + name + 3 * numbered + 3 * (tables > 1) + NARROWEST * world.shape[1]


class QTablePane(TitledPane):
    name, title = "table", "Q-table"
    _first = 0  # the entry at the top
    _scrolled_from: object = None  # what was followed when the user scrolled away
    _rows: tuple[Row, ...] = ()
    _geometry = 0, 1  # where the values start, and how wide each is

    @cached_property
    def _listed(self) -> bool:
        return is_listed(self.scene.world)

    @cached_property
    def _entries(self) -> Ints:
        """What the table runs through: state × actions + action, for each pair or each state."""
        world = self.scene.world
        return (
            np.flatnonzero(world.available)
            if self._listed
            else world.acting_states * world.shape[1]
        )

    def details(self) -> list[Part]:
        costs = "costs, so the lowest is best" * self.scene.world.costs
        return [Span("* greedy", palette.FAINT), Span(costs, palette.FAINT) if costs else ""]

    def body(self, width: int, height: int) -> list[Line]:
        self._rows = rows = tuple(self._visible_rows(height - 1))
        if not rows:
            return []
        world, boundaries = self.scene.world, self.scene.snapshot.boundaries
        ends = [world.state_name(int(s)) for s in world.acting_states[[0, -1]]]
        name_width = min(
            12,
            max(
                5, *(width_of(line(n)) for n in (*ends, *(world.state_name(r.state) for r in rows)))
            ),
        )
        label_width = min(8, max(len(row.label) for row in rows))
        label_width = max(6, label_width) + 1 if self._listed else label_width + bool(label_width)
        k_width = 0 if boundaries is None else 3
        left = 3 + name_width + k_width + label_width
        self._geometry = left, max(4, min(WIDEST, (width - left) // len(rows[0].cells)))
        cell, column = self._cell_drawer(), self._geometry[1]

        def margin(role: Span, name: str, k: str, label: str, style: str) -> Line:
            text = fitted(name, name_width) + k.rjust(k_width) * bool(k_width)
            return [role, Span(text + fitted(f" {label}", label_width), style)]

        headings = [NAMES[t] if self._listed else world.action_names[a] for t, a in rows[0].cells]
        heading = "".join(
            fitted(h, min(len(h), column - 1)).rjust(column - 1) + " " for h in headings
        )
        lines = [
            line(
                margin(Span("   "), "state", "k", "action" * self._listed, palette.FAINT),
                Span(heading, palette.FAINT),
            )
        ]
        for before, row in zip((None, *rows), rows, strict=False):
            if before and before.state == row.state:
                start = margin(
                    Span("   "),
                    "Q*" * (row.cells[0][0] == EXACT),
                    "",
                    row.label,
                    palette.GOOD * (row.cells[0][0] == EXACT),
                )
            else:
                k = "" if boundaries is None else _boundary(int(boundaries[row.state]))
                style = palette.PICKED * (row.state == self.look.picked)
                start = margin(
                    self._role(row.state), world.state_name(row.state), k, row.label, style
                )
            lines.append(line(start, *(cell(row.state, *each) for each in row.cells)))
        return lines

    def click(self, x: int, y: int) -> None:
        if 0 <= y - 2 < len(self._rows):
            row, (left, column) = self._rows[y - 2], self._geometry
            index = 0 if self._listed else (x - left) // column
            action = row.cells[index][1] if 0 <= index < len(row.cells) else None
            offered = action is not None and self.scene.world.available[row.state, action]
            self.look.pick(row.state, action if offered else None)

    def move(self, down: int, right: int) -> None:
        """The first arrow picks the entry that is being followed."""
        (state, action), actions = self._followed(), self.scene.world.shape[1]
        if self.look.picked_action is not None:
            index = self._index(state, action) + down + right * self._listed
            state, listed_action = divmod(
                int(self._entries[min(max(index, 0), len(self._entries) - 1)]), actions
            )
            action = listed_action if self._listed else (action + right) % actions
        offered = self.scene.world.available[state].nonzero()[0].tolist()
        if not offered:
            state, offered = divmod(int(self._entries[self._index(state, 0)]), actions)[0], [0]
            offered = self.scene.world.available[state].nonzero()[0].tolist()
        self.look.pick(state, action if action in offered else offered[0])

    def scroll(self, lines: int) -> None:
        self._first, self._scrolled_from = self._first + lines, self._following()

    def _followed(self) -> tuple[int, int]:
        if self.look.picked is not None:
            return self.look.picked, self.look.picked_action or 0
        return self.scene.moment.updated or (self.scene.centre, 0)

    def _following(self) -> object:
        return self.scene.snapshot.position, self._followed()

    def _index(self, state: int, action: int) -> int:
        key = state * self.scene.world.shape[1] + action * self._listed
        return min(bisect_left(self._entries, key), len(self._entries) - 1)

    def _visible_rows(self, height: int) -> list[Row]:
        """A window that follows the update. What it bootstraps from is pinned at an edge."""
        tables, total = self._tables(), len(self._entries)
        exact = self.look.picked is not None and self.scene.exact.solution and not self._listed
        shown = max(1, (height - bool(exact)) // (1 if self._listed else len(tables)))
        own = self._index(*self._followed())
        if self._scrolled_from == self._following():
            self._first, wanted = max(0, min(self._first, total - shown)), []
        else:
            self._first = following(self._first, shown, total, own)
            wanted = [self._index(*pair) for pair in self.scene.moment.bootstrapped[:1]]
        indices = list(range(self._first, min(total, self._first + shown)))
        if wanted and wanted[0] not in indices and shown > 1:
            spare = 0 if wanted[0] < own else -1
            del indices[spare if indices[spare] != own else -1 - spare]
            indices = sorted([*indices, wanted[0]])
        return [row for index in indices for row in self._rows_of(index, tables, bool(exact))][
            :height
        ]

    def _tables(self) -> list[int]:
        return [1, 2] if len(self.scene.snapshot.tables) > 1 else [0]

    def _rows_of(self, index: int, tables: list[int], exact: bool) -> list[Row]:
        world = self.scene.world
        state, action = divmod(int(self._entries[index]), world.shape[1])
        if self._listed:
            columns = (
                sorted({*tables, 0}, key=lambda t: t or 3) + [EXACT] * self.scene.can_be_solved
            )
            return [Row(state, [(table, action) for table in columns], world.action_names[action])]
        tables = tables + [EXACT] * (exact and state == self.look.picked)
        return [
            Row(state, [(t, a) for a in range(world.shape[1])], NAMES[t] * (t > 0)) for t in tables
        ]

    def _role(self, state: int) -> Span:
        moment = self.scene.moment
        if moment.updated and moment.updated[0] == state:
            return Span("s  ", palette.UPDATED)
        onward = moment.bootstrapped[0][0] if moment.bootstrapped else moment.agent
        return Span(
            ("s′ " if moment.updated else "s  ") if state == onward else "   ", palette.BOOTSTRAP
        )

    def _cell_drawer(self) -> Callable[[int, int, int], Line]:
        scene, moment, width = self.scene, self.scene.moment, self._geometry[1]
        world, tables, solution = scene.world, scene.snapshot.tables, scene.exact.solution
        sample = tables[0, [row.state for row in self._rows]]
        sample = np.abs(sample[np.isfinite(sample)])
        largest = float(sample.max(initial=0.0))
        whole_digits = len(f"{largest:.0f}") + 1  # with room for a sign
        decimals = max(0, min(decimals_for([largest]), width - 3 - whole_digits + (largest < 1)))
        written = moment.update.table if moment.update else 0
        read = 3 - written if written else 0

        def cell(state: int, table: int, action: int) -> Line:
            pair = state, action
            if not world.available[pair] or (table == EXACT and not solution):
                return [Span(" " * width)]
            if table == EXACT and solution:
                value, best, style = solution.q[pair], solution.optimal[pair], palette.GREEN
            else:
                greedy = best_of(tables[0, state])
                best = action in greedy and (
                    len(greedy) == 1 or len(greedy) < world.available[state].sum()
                )
                value, best, style = (
                    tables[table, state, action],
                    best and not (self._listed and table),
                    "",
                )
                if pair in moment.further_pairs:
                    style = f"underline {palette.BLUE}"
                if table == read and pair in moment.bootstrapped:
                    style = f"underline {palette.BOOTSTRAP}"
                if table == written and pair == moment.updated:
                    style = f"reverse {palette.UPDATED}"
                if pair == (self.look.picked, self.look.picked_action):
                    style = f"reverse {palette.STRONG}"
            text = compact(world.convert(float(value)), width - 2, decimals)
            stop = moment.breakpoints and moment.breakpoints.get(entry_condition(world, *pair))
            sign = Span("◆", palette.ALERT) if stop else Span(" ")
            return line(
                " " * (width - 2 - len(text)), sign, Span(text, style), "*" if best else " "
            )

        return cell


def _boundary(number: int) -> str:
    return "!" if number == STRANDED else compact(number, 3) if number >= 0 else ""
