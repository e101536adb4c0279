"""The Q-table pane. It follows the agent, and draws only the rows in sight."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from qtui.engine.speedup.probes import STRANDED
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.tiling import following
from qtui.tui.explain.stage import TABLES
from qtui.tui.numbers import decimals_for, table_number
from qtui.tui.panes.pane import Pane
from qtui.tui.session.typed import entry_condition
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, fitted, line, padded, width_of

EXACT = -1  # in place of a table's number: Q*
TABLE_NAMES = dict(enumerate(TABLES)) | {EXACT: "true Q"}
NARROWEST_VALUE, WIDEST_VALUE = 7, 10  # with the signs on either side
ROLE_WIDTH = BOUNDARY_WIDTH = 3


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
        labels = {t: TABLE_NAMES[t] if t > 0 else "" for t in (*self._tables, *exact)}
        return [Row(state, labels[t], [(t, a) for a in range(self._actions)]) for t in labels]


class QTablePane(Pane):
    NAME, TITLE = "table", "Q-table"
    SIDE_BY_SIDE = "hidden"

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self._table = TableRows(view.world, len(view.snapshot.tables))
        if view.shown.checked and view.shown.checked.run.log.state_values:
            self.TITLE = "V-table"
        self._first = 0  # the entry at the top
        self._scrolled_from: object = None  # what was being followed when the user scrolled away
        self._rows: list[Row] = []
        self._k_width, self._column, self._decimals = 0, 1, 1

    def body(self, width: int, height: int) -> list[Line]:
        snapshot, table, world = self.view.snapshot, self._table, self.view.world
        is_topic = snapshot.before or self.options.layer == "boundaries" or self.options.zoomed
        has_k = snapshot.prelude and snapshot.prelude.has_boundaries and is_topic
        has_k = bool(has_k and width >= table.least_width + BOUNDARY_WIDTH)
        notes = "costs" * world.costs, "* greedy" * (world.shape[1] > 1), "k boundary" * has_k
        self.about = [Span(note, palette.FAINT) for note in notes]
        if self._shows_model:
            self.about = ["no values yet: Next(s,a)"]
        self._rows, self._k_width = self._visible_rows(height - 1), BOUNDARY_WIDTH * has_k
        if not (rows := self._rows):
            return []
        room = (width - table.margin - self._k_width) // len(rows[0].cells)
        self._column = column = max(4, min(WIDEST_VALUE, room))
        values = world.convert(snapshot.q[[row.state for row in rows]])
        largest = float(np.abs(values := values[np.isfinite(values)]).max(initial=0.0))
        before_point = len(f"{largest:.0f}") + bool((values < 0).any())
        self._decimals = max(1, min(decimals_for([largest]), column - 3 - before_point))

        labels = " " * ROLE_WIDTH + self._labels("state", "k", "action" * table.listed)
        lines = [[Span(labels, palette.FAINT)]]
        for own, action in rows[0].cells:
            name = TABLE_NAMES[own] if table.listed else world.action_names[action]
            style = palette.GREEN if own == EXACT else palette.FAINT
            lines[0].append(Span(fitted(name.rjust(column - 1), column - 1) + " ", style))
        for above, row in zip([None, *rows], rows, strict=False):
            margin = self._margin(row, repeats=above is not None and above.state == row.state)
            cells = (self._cell(row.state, *cell) for cell in row.cells)
            spare = ((cell, column - width_of(cell)) for cell in cells)
            aligned = (line(" " * n, cell) if n >= 0 else padded(cell, column) for cell, n in spare)
            lines.append(line(margin, *aligned))
        return lines

    def click(self, x: int, y: int) -> None:
        if 0 <= y - 1 < len(self._rows):
            row, x = self._rows[y - 1], x - self._table.margin - self._k_width
            index = 0 if self._table.listed else x // self._column
            action = row.cells[index][1] if 0 <= index < len(row.cells) else None
            is_offered = action in self.view.world.offered(row.state)
            self.options.pick(row.state, action if is_offered else None)

    def move(self, down: int, right: int) -> None:
        """The first arrow picks the entry that is being followed."""
        table, (state, action) = self._table, self._followed()
        if self.options.picked_action is None:
            down = right = 0
        state, listed_action = table.pair(table.index(state, action) + down + right * table.listed)
        offered = self.view.world.offered(state)
        across = offered.index(action) + right if action in offered else 0
        self.options.pick(state, listed_action if table.listed else offered[across % len(offered)])

    def scroll(self, lines: int) -> None:
        self._first += lines
        self._scrolled_from = self.view.snapshot.position, self._followed()

    @property
    def _shows_model(self) -> bool:
        before = self.view.snapshot.before
        return before is not None and before.phase in ("probes", "boundaries")

    def _followed(self) -> tuple[int, int]:
        if self.options.picked is not None:
            return self.options.picked, self.options.picked_action or 0
        return self.view.shown.updated or (self.view.centre, 0)

    def _visible_rows(self, height: int) -> list[Row]:
        """A window that follows the update. What it bootstraps from is pinned at an edge."""
        view, table, picked = self.view, self._table, self.options.picked
        extra_row = picked is not None and view.is_judged and not table.listed
        shown = max(1, (height - extra_row) // table.lines_each)
        own = table.index(*self._followed())
        if self._scrolled_from == (view.snapshot.position, self._followed()):
            self._first, read = max(0, min(self._first, len(table) - shown)), []
        else:
            self._first = following(self._first, shown, len(table), own)
            read = [table.index(*pair) for pair in view.shown.bootstrapped[:1]]
        indices = list(range(self._first, min(len(table), self._first + shown)))
        if read and read[0] not in indices and shown > 1:
            edge = 0 if read[0] < own else -1
            del indices[edge if indices[edge] != own else -1 - edge]
            indices = sorted(indices + read)
        exact = (view.is_judged and (table.listed or table.pair(i)[0] == picked) for i in indices)
        return [row for rows in map(table.rows, indices, exact) for row in rows][:height]

    def _margin(self, row: Row, repeats: bool) -> Line:
        """A state's role in the update, its name and its boundary, on its first line only."""
        shown, state, boundaries = self.view.shown, row.state, self.view.snapshot.boundaries
        if repeats:
            labels = " " * ROLE_WIDTH + self._labels("", "", row.label)
            is_exact = row.cells[0][0] == EXACT
            return [Span(" true Q".ljust(len(labels)), palette.GOOD) if is_exact else Span(labels)]
        is_next = state in shown.read_states if shown.read_states else state == shown.agent
        role = Span("s′" * is_next, palette.BOOTSTRAP)
        if state in (shown.updated_state, shown.updated[0] if shown.updated else shown.agent):
            role = Span("s", palette.UPDATED)
        k = None if boundaries is None else int(boundaries[state])
        number = "!" if k == STRANDED else table_number(k, BOUNDARY_WIDTH) if k and k > 0 else ""
        labels = self._labels(self.view.world.state_name(state), number, row.label)
        is_picked = state == self.options.picked
        return line(padded([role], ROLE_WIDTH), Span(labels, palette.PICKED * is_picked))

    def _labels(self, name: str, boundary: str, label: str) -> str:
        table, k = self._table, boundary.rjust(self._k_width)[: self._k_width]
        return fitted(name, table.name_width) + k + fitted(f" {label}", table.label_width)

    def _cell(self, state: int, table: int, action: int) -> Line:
        """One entry, with the marks that tie it to the update."""
        view, world, pair = self.view, self.view.world, (state, action)
        solution, style = view.exact.solution, self._style(table, pair)
        if not world.available[pair] or (table == EXACT and not solution):
            return []
        if table == EXACT and solution:
            value, is_best = solution.q[pair], solution.optimal[pair] and world.offered(state)[1:]
        elif self._shows_model:
            if (met := view.snapshot.probed(*pair)) is None:
                return [Span("· ", palette.FAINT)]
            name = world.state_name(int(met["next_state"])).strip("()" * bool(world.layout))
            return [Span(name, style or f"underline {palette.RED}" * bool(met["slip"])), Span(" ")]
        else:  # under Double Q it is the mean that is greedy, and where all tie none is marked
            value, q = view.snapshot.tables[table, *pair], view.snapshot.q[state].tolist()
            is_marked = q.count(q[action]) < len(world.offered(state))
            is_marked &= not (self._table.listed and table)
            is_best = is_marked and q[action] == np.fmax.reduce(q)
        text = table_number(world.convert(float(value)), self._column - 2, self._decimals)
        breakpoints = view.shown.breakpoints if table != EXACT else {}
        stops = breakpoints and breakpoints.get(entry_condition(world, *pair))
        number = Span(text, style or palette.FAINT * (not value))
        return line(Span("◆" * bool(stops), palette.ALERT), number, "*" if is_best else " ")

    def _style(self, table: int, pair: tuple[int, int]) -> str:
        shown, update = self.view.shown, self.view.shown.update
        if table == EXACT:
            return palette.GREEN
        if pair == (self.options.picked, self.options.picked_action):
            return f"reverse {palette.STRONG}"
        if table == (update.table if update else 0) and pair == shown.updated:
            return f"reverse {palette.UPDATED}"
        if table == (update.next_table if update else 0) and pair in shown.bootstrapped:
            return f"reverse underline {palette.BOOTSTRAP}"
        return f"underline {palette.BLUE}" if pair in shown.further_pairs else ""
