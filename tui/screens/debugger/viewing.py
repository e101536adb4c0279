"""Changing what is shown. None of it changes the runs."""

from qtui.engine.errors import InputError, require_known
from qtui.tui import themes
from qtui.tui.panes.layers import LAYERS, layer_of
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.typed import typed_entry


def layer_names(debugger: Debugger) -> list[str]:
    return [name for name, layer in LAYERS.items() if any(map(layer.suits, debugger.view.sides))]


def next_layer(debugger: Debugger, by: int = 1) -> None:
    names, chosen = layer_names(debugger), debugger.options.layer
    present = chosen if chosen and chosen in names else layer_of(debugger.view).name
    show_layer(debugger, names[(names.index(present) + by) % len(names)])


def show_layer(debugger: Debugger, name: str) -> None:
    require_known("layer", [name], LAYERS)
    if name not in layer_names(debugger):
        needs = "the world's table" if LAYERS[name].needs_exact else "a run that starts by probing"
        needs = "an agent, and planning has none" if debugger.view.shown.plans else needs
        raise InputError(f"the layer {name} needs {needs}")
    debugger.options.layer = name
    debugger.options.wants_exact |= LAYERS[name].needs_exact


def next_pane(debugger: Debugger, by: int = 1) -> None:
    names, options = debugger.board.stops, debugger.options
    options.focus = names[(names.index(options.focus) + by) % len(names)]


def zoom(debugger: Debugger) -> None:
    debugger.options.zoomed = not debugger.options.zoomed


def move_pick(debugger: Debugger, down: int, right: int) -> None:
    """Arrows pick in the table if it has the focus, and else in the grid."""
    options = debugger.options
    if options.focus not in ("grid", "table") and not options.zoomed:
        options.focus = "grid"
    debugger.board.panes[options.focus].move(down, right)


def pick(debugger: Debugger, entry: str) -> None:
    debugger.options.pick(*typed_entry(debugger.view.world, entry))


def follow_agent(debugger: Debugger) -> None:
    """Or, if it is being followed, show every pane."""
    debugger.options.zoomed &= debugger.options.picked is not None
    debugger.options.pick(None)


def choose_theme(debugger: Debugger, name: str) -> None:
    debugger.app.theme = themes.choose(name, debugger.options.colours)
