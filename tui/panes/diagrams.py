"""Choosing the picture of a world that has no grid."""

from qtui.engine.worlds.definition import NumberLine, Tables
from qtui.tui.drawing.branches import BranchPicture
from qtui.tui.drawing.chain import ChainPicture, row_of
from qtui.tui.drawing.columns import LEAST_ROWS, ColumnsPicture
from qtui.tui.drawing.contents import Overlay, Picture
from qtui.tui.drawing.tables import TablesPicture, suits_tables
from qtui.tui.panes.layers import Layer


def diagram_of(layer: Layer, overlay: Overlay, size: tuple[int, int]) -> Picture:
    """The kind that suits the world and fits. Branches suit any."""
    view, world, hint = layer.view, layer.world, layer.world.picture
    drawn = layer, overlay, size, layer.display
    if isinstance(hint, Tables) and suits_tables(hint, *size):
        return TablesPicture(world, hint, *drawn)
    if isinstance(hint, NumberLine) and size[1] >= LEAST_ROWS and not layer.by_action:
        return ColumnsPicture(world, hint, *drawn)
    known = None if view.snapshot.knows_world else view.snapshot.visits > 0
    states = row_of(world, size[0]) if known is None else None
    if states and (chain := ChainPicture(world, states, *drawn)).fits:
        return chain
    follows_update = overlay.updated and view.options.picked is None
    centre = overlay.updated[0] if overlay.updated and follows_update else view.centre
    return BranchPicture(world, centre, *drawn, known)
