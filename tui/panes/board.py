"""The container that holds the panes, in the rows and columns of an arrangement."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.widget import Widget

from qtui.tui.panes.arrangement import Arrangement, arranged, is_roomy
from qtui.tui.panes.bars import CaptionPane, Header, TimelineBar
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.pane import Pane
from qtui.tui.panes.q_table import QTablePane
from qtui.tui.panes.stats import StatsPane
from qtui.tui.panes.update import UpdatePane
from qtui.tui.session.view import RunView

PANES: list[type[Pane]] = [
    Header,
    GridPane,
    QTablePane,
    UpdatePane,
    StatsPane,
    TimelineBar,
    CaptionPane,
]


SMALLEST = 40, 10  # on a smaller terminal, the foot line covers all


class Board(Widget):
    def __init__(self, kinds: Sequence[type[Pane]], view: RunView) -> None:
        super().__init__()
        self._kinds = kinds
        self._take(view)

    def compose(self) -> ComposeResult:
        self._follow_arrangement()
        yield from sorted(self.panes.values(), key=self._place_of)

    def show(self, view: RunView) -> None:
        """Go on with other runs."""
        self.screen.set_focus(None)  # keys sent to a pane that is being removed would be lost
        self._take(view)
        self.refresh(recompose=True)

    @property
    def stops(self) -> list[str]:
        """The panes that Tab goes through."""
        return list(dict.fromkeys(pane.NAME for pane in self.panes.values() if pane.can_focus))

    def redraw(self) -> None:
        if not all(pane.is_mounted for pane in self.panes.values()):
            return
        has_moved = self._follow_arrangement()
        if has_moved:
            self.sort_children(key=self._place_of)
        focus = self.view.options.focus
        if self.screen.focused not in (self.panes[focus], self.panes.get(f"{focus}-b", self)):
            self.screen.set_focus(self.panes[focus], scroll_visible=False)
        for pane in self.panes.values():
            if has_moved:
                pane.redraw_later()
            if pane.display:
                pane.redraw()

    def _take(self, view: RunView) -> None:
        self.view = view
        self._arrangement: Arrangement | None = None
        sides = {"one each": view.sides, "shared": [view], "hidden": [view][len(view.sides) - 1 :]}
        kinds = list(self._kinds)
        if view.shown.checked:  # no other run waits for the checker to load
            from qtui.tui.panes.verdict import ChecksPane, SourcePane

            after = [kind.NAME for kind in kinds].index("update")
            kinds[after:after] = SourcePane, ChecksPane
            of_steps = ["update", "stats", *["grid"] * (not view.world.layout)]
            kinds = [kind for kind in kinds if not (view.shown.plans and kind.NAME in of_steps)]
        made = (kind(side) for kind in kinds for side in sides[kind.SIDE_BY_SIDE])
        self.panes = {pane.id or "": pane for pane in made}

    def _follow_arrangement(self) -> bool:
        """Returns whether it has changed."""
        options = self.view.options
        if options.focus not in self.stops:
            options.focus = self.stops[0]
        arrangement = self._arranged(*map(max, self.app.size, SMALLEST))
        spans = arrangement.spans()
        options.crowded = "grid" in spans and bool(spans.keys() & {"update", "stats", "source"})
        if arrangement == self._arrangement:
            return False
        self._arrangement = arrangement
        self.set_class(arrangement.has_borders, "-bordered")
        self.styles.grid_size_columns = len(arrangement.columns)
        self.styles.grid_columns = arrangement.columns
        self.styles.grid_rows = [height for height, _ in arrangement.rows]
        last_column = {names[-1] for _, names in arrangement.rows}
        for name, pane in self.panes.items():
            pane.display = name in spans
            pane.styles.column_span, pane.styles.row_span = spans.get(name, (1, 1))
            pane.set_class(name in spans and name not in last_column, "-beside")
        return True

    def _place_of(self, pane: Widget) -> int:
        """The style sheet's grid is filled in the children's order."""
        assert self._arrangement
        return [*self._arrangement.spans(), pane.id].index(pane.id)

    def _arranged(self, width: int, height: int) -> Arrangement:
        height -= 1  # the foot line
        caption = self.panes.get(CaptionPane.NAME)
        lines = len(caption.body(width - 4 * is_roomy(width, height), height)) if caption else 0
        arrangement = arranged(self.view, width, height, lines, self.panes.keys())
        placed, focus = arrangement.spans(), self.view.options.focus
        if focus in placed:
            return arrangement
        # A pane that has no place of its own borrows the last one's while it has the focus.
        lender = [name for name in self.stops if name in placed][-1]
        pair = [focus, f"{focus}-b" if f"{focus}-b" in self.panes else focus]
        lent, rows = (lender, f"{lender}-b"), []
        for tall, names in arrangement.rows:
            rows.append((tall, [pair[x > 0] if n in lent else n for x, n in enumerate(names)]))
        return arrangement._replace(rows=rows)
