"""Choosing the picture of a world that has no grid."""

from qtui.engine.worlds.definition import NumberLine, Tables
from qtui.tui.drawing.contents import Scene
from qtui.tui.drawing.diagrams import LEAST_ROWS, Branches, Chain, draw_columns, row_of
from qtui.tui.drawing.tables import draw_tables, suits_tables
from qtui.tui.session.view import RunView


def draw_diagram(scene: Scene, view: RunView) -> None:
    """The kind that suits the world and fits. Branches suit any."""
    (sheet, contents, overlay), world, snapshot = scene, view.world, view.snapshot
    hint = None if contents.by_action else world.picture
    states = row_of(world, sheet.width) if snapshot.knows_world else None
    if isinstance(hint, Tables) and suits_tables(hint, sheet.width, sheet.height):
        draw_tables(scene, hint)
    elif isinstance(hint, NumberLine) and sheet.height >= LEAST_ROWS:
        draw_columns(scene, world, hint)
    elif not (states and Chain(scene, world).draw(states)):
        centre = overlay.updated[0] if overlay.updated and view.options.picked is None else None
        known = world.available if snapshot.knows_world else snapshot.visits > 0
        Branches(scene, world).draw(view.centre if centre is None else centre, known)
