"""A grid too large for tiles, whole: a pixel or a few to a cell, or several cells to a pixel."""

from functools import lru_cache

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.worlds.layout import GOAL, WALL, Layout
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Scene
from qtui.tui.drawing.sheet import Box
from qtui.tui.drawing.terrain import grounds_of, symbols_of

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
