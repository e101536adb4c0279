"""A grid too large for tiles, whole: a pixel or a few to a cell, or several cells to a pixel."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.worlds.layout import GOAL, WALL, Layout
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import Contents, Overlay
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.terrain import grounds_of, symbols_of


@dataclass(frozen=True)
class Minimap:
    layout: Layout
    plane: int
    cells: tuple[int, int]  # the rows and columns that one block stands for
    pixels: tuple[int, int]  # the height and width of a block

    @classmethod
    def within(
        cls, layout: Layout, plane: int, width: int, height: int, display: Display
    ) -> "Minimap":
        rows, columns = layout.shape
        if display.has_half_blocks:
            size = max(1, min(width // columns, 2 * height // rows))
            cells = max(-(-columns // width), -(-rows // (2 * height)))
            return cls(layout, plane, (cells, cells), (size, size))
        return cls(layout, plane, (-(-rows // height), -(-columns // width)), (2, 1))

    @property
    def width(self) -> int:
        return int(self._states.shape[1]) * self.pixels[1]

    @property
    def height(self) -> int:
        return (int(self._states.shape[0]) * self.pixels[0] + 1) // 2

    def state_at(self, x: int, row: int) -> int | None:
        inside = 0 <= x < self.width and 0 <= 2 * row < len(self._states) * self.pixels[0]
        return int(self._states[2 * row // self.pixels[0], x // self.pixels[1]]) if inside else None

    def draw(self, sheet: Sheet, x: int, row: int, contents: Contents, overlay: Overlay) -> None:
        states, planes = self._states, len(self.layout.plane_names)
        symbols = symbols_of(self.layout).ravel()[states // planes]
        blocks = grounds_of(symbols, states, contents)
        for state in overlay.route[:-1]:
            blocks[self._block(state)] = paints.ROUTE
        for state, mark in overlay.marks.items():
            blocks[self._block(state)] = mark.paint
        pixels = blocks.repeat(self.pixels[0], axis=0).repeat(self.pixels[1], axis=1)
        if overlay.agent is not None:  # with a ring, since one pixel is easy to miss
            (top, left), (tall, wide) = self._block(overlay.agent), self.pixels
            ring = np.pad(pixels, 2)
            near = ring[top * tall : (top + 1) * tall + 4, left * wide : (left + 1) * wide + 4]
            if sheet.display.has_half_blocks and tall == 1 and pixels.size > 1000:
                near[[0, -1], 1:-1] = near[1:-1, [0, -1]] = paints.AGENT
            near[2:-2, 2:-2] = paints.AGENT
            pixels = ring[2:-2, 2:-2]
        sheet.paste(x, 2 * row, pixels)

    @cached_property
    def _states(self) -> Ints:
        return _samples(self.layout, self.cells) * len(self.layout.plane_names) + self.plane

    def _block(self, state: int) -> tuple[int, int]:
        row, column, _ = self.layout.place(state)
        return row // self.cells[0], column // self.cells[1]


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
