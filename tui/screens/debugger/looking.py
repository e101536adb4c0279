"""Changing what is shown, which never touches the run."""

from typing import TYPE_CHECKING

from qtui.engine.errors import InputError, unknown
from qtui.tui.panes.layers import LAYERS, layer_of
from qtui.tui.session.setups import typed_entry

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

PANES = ("grid", "table", "update", "stats")


def next_layer(debugger: "Debugger", by: int) -> None:
    names = [name for name, layer in LAYERS.items() if any(map(layer.suits, debugger.scenes))]
    present = debugger.look.layer if debugger.look.layer in names else layer_of(debugger.scene).name
    show_layer(debugger, names[(names.index(present or "") + by) % len(names)])


def show_layer(debugger: "Debugger", name: str) -> None:
    if name not in LAYERS:
        raise unknown("layer", name, LAYERS)
    if not any(map(LAYERS[name].suits, debugger.scenes)):
        needs = "the world's table" if LAYERS[name].needs_exact else "a run that starts by probing"
        raise InputError(f"the layer {name} needs {needs}")
    debugger.look.layer = name
    if LAYERS[name].needs_exact:
        debugger.look.wants_exact = True
        for scene in debugger.scenes:
            scene.show(scene.moment)


def next_pane(debugger: "Debugger", by: int) -> None:
    names = [name for name in PANES if name != "table" or len(debugger.scenes) == 1]
    debugger.look.focus = names[(names.index(debugger.look.focus) + by) % len(names)]


def toggle_zoom(debugger: "Debugger") -> None:
    debugger.look.zoomed = not debugger.look.zoomed


def move(debugger: "Debugger", down: int, right: int) -> None:
    """Arrows pick in the table if it has the focus, and else in the grid."""
    if debugger.look.focus not in ("grid", "table") and not debugger.look.zoomed:
        debugger.look.focus = "grid"
    debugger.focused_pane.move(down, right)


def pick(debugger: "Debugger", text: str) -> None:
    debugger.look.pick(*typed_entry(debugger.scene.world, text))


def reset(debugger: "Debugger") -> None:
    """Follow the agent again; failing that, show every pane."""
    look = debugger.look
    look.zoomed = look.zoomed and look.picked is not None
    look.pick(None)
