"""What the Grid pane can show of each state and action."""

from qtui.engine.worlds.definition import Tables
from qtui.tui.panes.layers.layer import Layer as Layer
from qtui.tui.panes.layers.progress import Error, Mistakes, Visits
from qtui.tui.panes.layers.speedup import Boundaries, NaiveModel
from qtui.tui.panes.layers.values import ActionValues, Overview, Policy, StateValues
from qtui.tui.session.view import RunView

LAYERS: dict[str, type[Layer]] = {
    layer.name: layer
    for layer in (
        Overview,
        Boundaries,
        NaiveModel,
        Policy,
        StateValues,
        ActionValues,
        Visits,
        Error,
        Mistakes,
    )
}
_BY_PHASE = {"probes": NaiveModel, "boundaries": Boundaries}


def layer_of(view: RunView) -> type[Layer]:
    """The one that the user chose, or else the one that suits the phase and the world."""
    chosen, snapshot = LAYERS.get(view.options.layer or ""), view.snapshot
    if chosen and chosen.suits(view):
        return chosen
    if snapshot.before:
        return _BY_PHASE.get(snapshot.before.phase, Overview)
    return Policy if isinstance(view.world.picture, Tables) else Overview
