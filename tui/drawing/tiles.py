"""A grid world as tiles that fill their room, with a small map of it if they cannot all show."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, product

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.worlds.layout import GOAL, WALL, Layout
from qtui.engine.worlds.moves import DIRECTIONS, MOVES
from qtui.tui.drawing import paints, terrain
from qtui.tui.drawing.contents import Scene, Way
from qtui.tui.drawing.sheet import Box
from qtui.tui.drawing.terrain import grounds_of, symbols_of
from qtui.tui.drawing.tile import ARROWS, TileWriter
from qtui.tui.drawing.tiling import Tiling, tiling_of

NARROWEST_CLOSE_UP, NARROWEST_PAIR = 21, 36  # columns
SMALL = 60  # cells; so small a grid needs no map of itself


def draw_grid(scene: Scene, layout: Layout, centre: int, last: Tiling | None = None) -> TileWriter:
    """If only a part fits, it is the one near `centre`, and it moves little from the `last`."""
    room = Box(0, 0, scene.sheet.width, scene.sheet.height)
    tiling = tiling_of(layout, centre, room, scene.contents, last)
    shows_little = max(2 * tiling.states.size, SMALL) < layout.shape[0] * layout.shape[1]
    if room.width >= NARROWEST_PAIR and shows_little:
        most = min(room.width - NARROWEST_CLOSE_UP, max(room.width // 2, layout.shape[1]))
        left = draw_minimap(scene, layout, tiling.plane, most) + 2
        room = room._replace(x=left, width=room.width - left)
        tiling = tiling_of(layout, centre, room, scene.contents, last, magnified=True)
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
        scene = scene._replace(overlay=overlay._replace(route=()))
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


RING_FROM = 1000  # pixels; among so many, the agent's one is easy to miss


def draw_minimap(scene: Scene, layout: Layout, plane: int, width: int) -> int:
    """At the sheet's left edge, in `width` columns at most. Returns how many it took."""
    sheet, contents, overlay = scene
    (rows, columns), height = layout.shape, max(1, sheet.height)
    # A block stands for `cells` (rows and columns), and is `tall` by `wide` pixels.
    cells, tall, wide = (-(-rows // height), -(-columns // width)), 2, 1
    if sheet.display.has_half_blocks:
        tall = wide = max(1, min(width // columns, 2 * height // rows))
        cells = (each := max(cells[1], -(-rows // (2 * height)))), each
    samples = _samples(layout, cells)
    states = samples * len(layout.plane_names) + plane
    blocks = grounds_of(symbols_of(layout).ravel()[samples], states, contents)

    marked = dict.fromkeys(overlay.route[:-1], paints.WHITE)
    marked |= {state: mark.paint for state, mark in overlay.marks.items()}
    for state, paint in marked.items():
        blocks[*np.floor_divide(layout.place(state)[:2], cells)] = paint
    if overlay.agent is not None:
        top, left = np.floor_divide(layout.place(overlay.agent)[:2], cells)
        blocks[top, left] = paints.AGENT
        if tall == 1 and blocks.size > RING_FROM:
            down, right = np.indices(blocks.shape)
            blocks[np.hypot(down - top, right - left).round() == 2] = paints.AGENT
    pixels, states = (each.repeat(tall, axis=0).repeat(wide, axis=1) for each in (blocks, states))
    row = (height - (len(pixels) + 1) // 2) // 2
    sheet.paste(0, 2 * row, pixels)
    sheet.link(Box(0, row, *states[::2].shape[::-1]), states[::2])
    return int(pixels.shape[1])


@lru_cache(maxsize=4)
def _samples(layout: Layout, block: tuple[int, int]) -> Ints:
    """The cell that stands for each block: a goal, else a wall if walls fill or cross it."""
    rows, columns = layout.shape
    spare = (0, -rows % block[0]), (0, -columns % block[1])
    cells = np.pad(np.arange(rows * columns).reshape(rows, columns), spare, mode="edge")
    split = cells.reshape(len(cells) // block[0], block[0], -1, block[1]).swapaxes(1, 2)
    blocks = split.reshape(*split.shape[:2], -1)
    symbols = symbols_of(layout).ravel()[blocks]
    walls = symbols == WALL
    is_wall = walls.mean(axis=2) > 0.5
    if walls.mean() < 0.3:  # long thin walls would vanish; in a maze they would be all there is
        square = walls.reshape(split.shape)
        is_wall |= square.all(axis=2).any(axis=2) & (block[0] > 1)
        is_wall |= square.all(axis=3).any(axis=2) & (block[1] > 1)
    merit = 2 * (symbols == GOAL) + (walls == is_wall[..., None])
    return np.take_along_axis(blocks, merit.argmax(axis=2)[..., None], axis=2)[..., 0]
