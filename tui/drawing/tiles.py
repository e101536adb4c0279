"""A grid world as tiles that fill their room, with a small map of it if they cannot all show."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

from qtui.engine.worlds.layout import Layout
from qtui.engine.worlds.moves import DIRECTIONS, MOVES
from qtui.tui.drawing import paints, terrain
from qtui.tui.drawing.contents import Scene, Way
from qtui.tui.drawing.minimap import draw_minimap
from qtui.tui.drawing.sheet import Box
from qtui.tui.drawing.tile_text import ARROWS, TileWriter
from qtui.tui.drawing.tiling import Tiling, tiling_of

NARROWEST_CLOSE_UP, NARROWEST_PAIR = 21, 36  # columns
SMALL = 60  # cells; so small a grid needs no map of itself


def draw_grid(
    scene: Scene, layout: Layout, centre: int, before: Tiling | None = None
) -> TileWriter:
    """If only a part fits, it is the one near `centre`, and it moves little from `before`."""
    room = Box(0, 0, scene.sheet.width, scene.sheet.height)
    tiling = tiling_of(layout, centre, room, scene.contents, before)
    shows_little = max(2 * tiling.states.size, SMALL) < layout.shape[0] * layout.shape[1]
    if room.width >= NARROWEST_PAIR and shows_little:
        most = min(room.width - NARROWEST_CLOSE_UP, max(room.width // 2, layout.shape[1]))
        left = draw_minimap(scene, layout, tiling.plane, most) + 2
        room = room._replace(x=left, width=room.width - left)
        tiling = tiling_of(layout, centre, room, scene.contents, before, magnified=True)
    terrain.number_edges(scene.sheet, tiling, room)
    return draw_tiles(scene, tiling)


def draw_tiles(scene: Scene, tiling: Tiling) -> TileWriter:
    sheet, contents, overlay = scene
    symbols = terrain.symbols_of(tiling.layout)[tiling.area]
    grounds = terrain.grounds_of(symbols, tiling.states, contents)
    terrain.paint_tiles(sheet, tiling, grounds, taller=contents.counts_moves)
    terrain.label_walls(sheet, tiling)
    terrain.show_wind(sheet, tiling)
    terrain.label_cliffs(sheet, tiling, contents.costs, overlay.move and overlay.move.fell_at)
    links = _links(tiling.layout, overlay.route) if tiling.has_gaps else {}
    if links and tiling.tile.rows > 2:  # the arrows on the edges meet the links, which is enough
        scene = scene._replace(overlay=replace(overlay, route=()))
    writer, cells = TileWriter(scene, tiling), product(tiling.rows, tiling.columns)
    for cell, state, ground in zip(cells, tiling.states.flat, grounds.flat, strict=True):
        writer.write(int(state), tiling.box(cell), int(ground))
    if tiling.has_gaps:
        _draw_gaps(scene, tiling, links)
    return writer


def _links(layout: Layout, route: Sequence[int]) -> dict[int, Way]:
    """The way on from each state of a route. Empty if it ever jumps, as in the wind."""
    ways = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(map(layout.place, route))]
    return dict(zip(route, ways, strict=False)) if {*ways} <= {*DIRECTIONS.values()} else {}


def _draw_gaps(scene: Scene, tiling: Tiling, links: dict[int, Way]) -> None:
    """Frames, then the route, then the move just made."""
    sheet, contents, overlay = scene
    for state, mark in overlay.frames.items():
        if box := tiling.box_of(state):
            sheet.outline(Box(box.x - 1, box.row - 1, box.width + 2, box.rows + 2), mark.paint)
    for state, way in links.items():
        if box := tiling.box_of(state):
            sheet.stroke(*_gap(box, way), "┃" if way[0] else "━", paints.ROUTE)
    if (move := overlay.move) and (box := tiling.box_of(move.state)):
        chosen = MOVES.get(contents.action_names[move.action])
        for went, paint in (chosen, move.paint), (move.slip, paints.MISHAP):
            if went and any(went):
                text = f" {ARROWS[went]} " if went[0] else ARROWS[went]
                sheet.centre(*_gap(box, went), text, on=paint)


def _gap(box: Box, way: Way) -> tuple[int, int]:
    """The column and row of the gap that lies that way from a tile."""
    across, down = (box.x - 1, box.middle, box.right), (box.row - 1, box.middle_row, box.bottom)
    return across[way[1] + 1], down[way[0] + 1]
