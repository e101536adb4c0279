"""The container that holds the panes, each in the place that the arrangement gives it."""

from textual.app import ComposeResult
from textual.widget import Widget

from qtui.tui.drawing.sheet import Box
from qtui.tui.panes.arrangement import arranged, is_roomy
from qtui.tui.panes.bars import CaptionPane, Header, TimelineBar
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.q_table import QTablePane
from qtui.tui.panes.stats import StatsPane
from qtui.tui.panes.update import UpdatePane
from qtui.tui.session.view import RunView

# Tab goes through them in this order.
PANES = [Header, GridPane, QTablePane, UpdatePane, StatsPane, TimelineBar, CaptionPane]
SMALLEST = 40, 10  # on a smaller terminal, the foot line covers all


class Board(Widget):
    def __init__(self, view: RunView) -> None:
        super().__init__()
        self._take(view)

    def compose(self) -> ComposeResult:
        self._follow_arrangement()
        yield from self.panes.values()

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
        self._places: dict[str, Box] = {}
        sides = {"one each": view.sides, "shared": [view], "hidden": [view][len(view.sides) - 1 :]}
        kinds = list(PANES)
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
        options, (width, height) = self.view.options, map(max, self.app.size, SMALLEST)
        if options.focus not in self.stops:
            options.focus = self.stops[0]
        roomy = is_roomy(width, height := height - 1)  # less the foot line
        caption = self.panes[CaptionPane.NAME].body(width - 4 * roomy, height)
        places = arranged(self.view, width, height, len(caption), self.panes.keys())
        options.crowded = "grid" in places and bool(places.keys() & {"update", "stats", "source"})
        if places == self._places:
            return False
        self._places = places
        self.set_class(roomy, "-bordered")
        for name, pane in self.panes.items():
            x, top, pane.styles.width, pane.styles.height = places.get(name, (0, 0, 0, 0))
            pane.display, pane.styles.offset = name in places, (x, top)
        return True
