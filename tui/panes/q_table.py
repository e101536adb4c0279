"""The Q-table pane. It follows the agent, and draws only the rows in sight."""

from qtui.engine.speedup.boundaries import STRANDED, UNNUMBERED
from qtui.tui import palette
from qtui.tui.drawing.tiling import following
from qtui.tui.numbers import compact
from qtui.tui.panes.pane import Pane
from qtui.tui.panes.table_cells import TableCells, shows_model
from qtui.tui.panes.table_rows import BOUNDARY_WIDTH, EXACT, ROLE_WIDTH, TABLE_NAMES, Row, TableRows
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, fitted, line

WIDEST_VALUE = 10


class QTablePane(Pane):
    NAME, TITLE = "table", "Q-table"
    SIDE_BY_SIDE = "hidden"

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self.table = TableRows(view.world, len(view.snapshot.tables))
        self._numbered = False  # whether there are boundaries, and room for their column
        self._first = 0  # the entry at the top
        self._scrolled_from: object = None  # what was being followed when the user scrolled away
        self._rows: list[Row] = []
        self._column = 1

    @property
    def least_width(self) -> int:
        return self.table.least_width(self._numbered)

    def details(self) -> list[Part]:
        if shows_model(self.view):
            return ["no values yet: Next(s,a)"]
        notes = "costs" * self.view.world.costs, "* greedy", "k boundary" * self._numbered
        return [Span(note, palette.FAINT) for note in notes if note]

    def body(self, width: int, height: int) -> list[Line]:
        has_boundaries = bool((prelude := self.view.snapshot.prelude) and prelude.has_boundaries)
        self._numbered = has_boundaries and width >= self.table.least_width(numbered=True)
        self._rows = rows = self._visible_rows(height - 1)
        if not rows:
            return []
        room = (width - self.table.margin(self._numbered)) // len(rows[0].cells)
        self._column = max(4, min(WIDEST_VALUE, room))
        cells = TableCells(self.view, [row.state for row in rows], self._column, self.table.listed)
        lines = [self._heading(rows[0])]
        for above, row in zip([None, *rows], rows, strict=False):
            margin = self._margin(row, repeats=above is not None and above.state == row.state)
            lines.append(line(margin, *(cells.cell(row.state, *cell) for cell in row.cells)))
        return lines

    def click(self, x: int, y: int) -> None:
        if 0 <= y - 1 < len(self._rows):
            row = self._rows[y - 1]
            index = (
                0 if self.table.listed else (x - self.table.margin(self._numbered)) // self._column
            )
            action = row.cells[index][1] if 0 <= index < len(row.cells) else None
            offered = action is not None and self.view.world.available[row.state, action]
            self.options.pick(row.state, action if offered else None)

    def move(self, down: int, right: int) -> None:
        """The first arrow picks the entry that is being followed."""
        table, (state, action) = self.table, self._followed()
        if self.options.picked_action is None:
            down = right = 0
        onward = down + right if table.listed else down
        state, listed_action = table.pair(table.index(state, action) + onward)
        offered = self.view.world.offered(state)
        across = offered.index(action) + right if action in offered else 0
        self.options.pick(state, listed_action if table.listed else offered[across % len(offered)])

    def scroll(self, lines: int) -> None:
        self._first += lines
        self._scrolled_from = self.view.snapshot.position, self._followed()

    def _followed(self) -> tuple[int, int]:
        if self.options.picked is not None:
            return self.options.picked, self.options.picked_action or 0
        return self.view.shown.updated or (self.view.centre, 0)

    def _visible_rows(self, height: int) -> list[Row]:
        """A window that follows the update. What it bootstraps from is pinned at an edge."""
        view, table, picked = self.view, self.table, self.options.picked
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
        with_exact = (
            view.is_judged and (table.listed or table.pair(i)[0] == picked) for i in indices
        )
        return [row for rows in map(table.rows, indices, with_exact) for row in rows][:height]

    def _heading(self, row: Row) -> Line:
        world, listed, room = self.view.world, self.table.listed, self._column - 1
        names = (TABLE_NAMES[table] if listed else world.action_names[a] for table, a in row.cells)
        headings = "".join(fitted(name.rjust(room), room) + " " for name in names)
        labels = self._labels("state", "k", "action" if listed else "")
        return [Span(" " * ROLE_WIDTH + labels + headings, palette.FAINT)]

    def _margin(self, row: Row, repeats: bool) -> Line:
        if repeats:
            name, style = ("Q*", palette.GOOD) if row.cells[0][0] == EXACT else ("", "")
            return line(" " * ROLE_WIDTH, Span(self._labels(name, "", row.label), style))
        boundaries = self.view.snapshot.boundaries
        k = UNNUMBERED if boundaries is None else int(boundaries[row.state])
        number = "!" if k == STRANDED else compact(k, BOUNDARY_WIDTH) if k >= 0 else ""
        labels = self._labels(self.view.world.state_name(row.state), number, row.label)
        return [
            self._role(row.state),
            Span(labels, palette.PICKED if row.state == self.options.picked else ""),
        ]

    def _labels(self, name: str, boundary: str, label: str) -> str:
        numbered = boundary.rjust(BOUNDARY_WIDTH) if self._numbered else ""
        return (
            fitted(name, self.table.name_width)
            + numbered
            + fitted(f" {label}", self.table.label_width)
        )

    def _role(self, state: int) -> Span:
        shown = self.view.shown
        if state in (shown.updated_state, shown.updated[0] if shown.updated else shown.agent):
            return Span("s".ljust(ROLE_WIDTH), palette.UPDATED)
        is_next = state in shown.read_states if shown.read_states else state == shown.agent
        return Span(("s′" * is_next).ljust(ROLE_WIDTH), palette.BOOTSTRAP)
