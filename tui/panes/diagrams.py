"""Choosing the picture of a world that has no grid."""

from qtui.engine.worlds.definition import NumberLine, Tables
from qtui.tui.drawing.branches import BranchPicture
from qtui.tui.drawing.chain import ChainPicture, row_of
from qtui.tui.drawing.columns import LEAST_ROWS, ColumnsPicture
from qtui.tui.drawing.contents import Overlay, Picture
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tables import TablesPicture, suits_tables
from qtui.tui.panes.layers import Layer


def draw_diagram(sheet: Sheet, layer: Layer, overlay: Overlay) -> Picture:
    """The kind that suits the world and fits. Branches suit any."""
    view, world, hint = layer.view, layer.world, layer.world.picture
    if (
        isinstance(hint, Tables)
        and suits_tables(hint, sheet.width, sheet.height)
        and not layer.by_action
    ):
        return TablesPicture(sheet, world, hint, layer, overlay)
    if isinstance(hint, NumberLine) and sheet.height >= LEAST_ROWS and not layer.by_action:
        return ColumnsPicture(sheet, world, hint, layer, overlay)
    known = None if view.snapshot.knows_world else view.snapshot.visits > 0
    states = row_of(world, sheet.width) if known is None else None
    if states and (chain := ChainPicture(sheet, world, states, layer, overlay)).fits:
        return chain
    follows_update = overlay.updated and view.options.picked is None
    centre = overlay.updated[0] if overlay.updated and follows_update else view.centre
    return BranchPicture(sheet, world, centre, layer, overlay, known)
