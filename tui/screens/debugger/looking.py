"""Changing what is shown, which never touches the run."""

from typing import TYPE_CHECKING

from qtui.engine.errors import InputError, unknown
from qtui.tui.panes.layers import LAYERS, layer_of
from qtui.tui.session.setups import typed_entry

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

PANES = ("grid", "table", "update", "stats")


def next_layer(debugger: "Debugger", by: int) -> None:
    names = [name for name, layer in LAYERS.items() if any(map(layer.suits, debugger.views))]
    present = (
        debugger.options.layer if debugger.options.layer in names else layer_of(debugger.view).name
    )
    show_layer(debugger, names[(names.index(present or "") + by) % len(names)])


def show_layer(debugger: "Debugger", name: str) -> None:
    if name not in LAYERS:
        raise unknown("layer", name, LAYERS)
    if not any(map(LAYERS[name].suits, debugger.views)):
        needs = "the world's table" if LAYERS[name].needs_exact else "a run that starts by probing"
        raise InputError(f"the layer {name} needs {needs}")
    debugger.options.layer = name
    if LAYERS[name].needs_exact:
        debugger.options.wants_exact = True
        for view in debugger.views:
            view.show(view.shown)


def next_pane(debugger: "Debugger", by: int) -> None:
    names = [name for name in PANES if name != "table" or len(debugger.views) == 1]
    debugger.options.focus = names[(names.index(debugger.options.focus) + by) % len(names)]


def toggle_zoom(debugger: "Debugger") -> None:
    debugger.options.zoomed = not debugger.options.zoomed


def move(debugger: "Debugger", down: int, right: int) -> None:
    """Arrows pick in the table if it has the focus, and else in the grid."""
    if debugger.options.focus not in ("grid", "table") and not debugger.options.zoomed:
        debugger.options.focus = "grid"
    debugger.focused_pane.move(down, right)


def pick(debugger: "Debugger", text: str) -> None:
    debugger.options.pick(*typed_entry(debugger.view.world, text))


def reset(debugger: "Debugger") -> None:
    """Follow the agent again; failing that, show every pane."""
    options = debugger.options
    options.zoomed = options.zoomed and options.picked is not None
    options.pick(None)
