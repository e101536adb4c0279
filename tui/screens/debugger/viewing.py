"""Changing what is shown, which never touches the runs."""

from functools import partial

from qtui.engine.errors import InputError, unknown
from qtui.engine.runs.search import Write
from qtui.tui.panes.layers import LAYERS, layer_of
from qtui.tui.screens.debugger.base import RunsScreen
from qtui.tui.session.bootstrap_trail import show_write
from qtui.tui.session.typed import typed_entry


class Viewing(RunsScreen):
    """Other screens are imported when they first open, so that none delays the first frame."""

    @property
    def layer_names(self) -> list[str]:
        return [name for name, layer in LAYERS.items() if any(map(layer.suits, self.view.sides))]

    def action_next_layer(self, by: int = 1) -> None:
        names, chosen = self.layer_names, self.options.layer
        present = chosen if chosen and chosen in names else layer_of(self.view).name
        self.action_layer(names[(names.index(present) + by) % len(names)])

    def action_layer(self, name: str) -> None:
        if name not in LAYERS:
            raise unknown("layer", name, LAYERS)
        if name not in self.layer_names:
            needs = (
                "the world's table" if LAYERS[name].needs_exact else "a run that starts by probing"
            )
            raise InputError(f"the layer {name} needs {needs}")
        self.options.layer = name
        if LAYERS[name].needs_exact:
            self.options.wants_exact = True
            self.workspace.show()

    def action_next_pane(self, by: int = 1) -> None:
        names = self.board.stops
        self.options.focus = names[(names.index(self.options.focus) + by) % len(names)]

    def action_zoom(self) -> None:
        self.options.zoomed = not self.options.zoomed

    def action_move(self, down: int, right: int) -> None:
        """Arrows pick in the table if it has the focus, and else in the grid."""
        if self.options.focus not in ("grid", "table") and not self.options.zoomed:
            self.options.focus = "grid"
        self.board.panes[self.options.focus].move(down, right)

    def action_pick(self, entry: str) -> None:
        self.options.pick(*typed_entry(self.view.world, entry))

    def action_follow_agent(self) -> None:
        """Or, if it is being followed, show every pane."""
        self.options.zoomed &= self.options.picked is not None
        self.options.pick(None)

    def action_why(self, entry: str = "") -> None:
        from qtui.tui.screens.history import History

        def go_to(write: Write) -> None:
            self.options.pick(None)
            advice = "f follows its bootstrap further back; End goes to the furthest step"
            self.act(partial(show_write, write=write), then=partial(self.say, advice))

        if entry:
            self.action_pick(entry)
        self.open(History(self.view, self.workspace.alone().timeline), go_to)

    def action_plan(self) -> None:
        from qtui.tui.screens.planning import Planning

        self.open(Planning(self.view))
