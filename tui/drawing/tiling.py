"""Fitting a grid into a pane: how large its tiles are, which of them show, and what they are."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Ints
from qtui.engine.worlds.layout import GOAL, Cell, Layout
from qtui.tui.drawing.contents import Contents
from qtui.tui.drawing.sheet import Box
from qtui.tui.numbers import table_number

Size = tuple[int, int]  # columns and rows

GAPS_FROM = 6, 3  # the size of a tile with its gaps
CLOSE_UPS = (5, 1), (6, 2), (8, 3), (10, 4)  # the largest is taken of which FEWEST fit each way
FEWEST = 5


@dataclass(frozen=True)
class Tiling:
    layout: Layout
    plane: int
    rows: range  # of the grid
    columns: range
    width: int  # from one tile to the next, in characters
    height: int
    x: int = 0  # of the first tile
    row: int = 0

    @property
    def has_gaps(self) -> bool:
        """Whether a column and a row are left empty all round each tile."""
        return self.width >= GAPS_FROM[0] and self.height >= GAPS_FROM[1]

    @property
    def is_whole(self) -> bool:
        return (len(self.rows), len(self.columns)) == self.layout.shape

    @property
    def bottom(self) -> int:
        return self.row + len(self.rows) * self.height + self.has_gaps

    @cached_property
    def symbols(self) -> NDArray[np.str_]:
        return symbols_of(self.layout)[np.ix_(self.rows, self.columns)]

    @cached_property
    def states(self) -> Ints:
        return self.layout.states[..., self.plane][np.ix_(self.rows, self.columns)]

    @cached_property
    def tile(self) -> Box:
        """The first."""
        gap = self.has_gaps
        return Box(self.x + gap, self.row + gap, self.width - gap, self.height - gap)

    def box(self, cell: Cell) -> Box:
        x, row, width, rows = self.tile
        down, right = cell[0] - self.rows.start, cell[1] - self.columns.start
        return Box(x + right * self.width, row + down * self.height, width, rows)

    def box_of(self, state: int) -> Box | None:
        """None if the state is out of sight."""
        row, column, _ = self.layout.place(state)
        return self.box((row, column)) if row in self.rows and column in self.columns else None


def following(first: int, shown: int, total: int, wanted: int) -> int:
    """The first of `shown` places, moved only when `wanted` nears an edge, and then to centre it.

    Scrolling a line at a time would resend the whole pane at every step.
    """
    edge = min(1, (shown - 1) // 4)
    if not first + edge <= wanted < first + shown - edge:
        first = wanted - shown // 2
    return max(0, min(first, total - shown))


def margin_of(layout: Layout) -> int:
    """The width that row numbers take."""
    return len(str(layout.shape[0] - 1)) + 1


def tile_size(layout: Layout, width: int, height: int, least_width: int = 0) -> Size:
    """The largest tiles, not far from square, with which the whole grid fits. Either may be 0.

    Room is kept for the numbers of rows and columns, unless the tiles are very short of it.
    """
    (rows, columns), height = layout.shape, height - bool(layout.wind)
    across = max((width - margin_of(layout) - 1) // columns, min(width // columns, 5))
    down = max((height - 1) // rows, min(height // rows, 2))
    down = min(down, across * 2 // 3, across // 2 + 1 if across > 7 else 3)
    down -= down % 2 * (down > 4)  # less its gap, a large tile has a middle row
    across = min(across, max(3 * down + 4, least_width))
    return across - across % 2 * (down > 2 and across > 8), down  # and a middle column


def fits(layout: Layout, width: int, height: int, least: Size) -> bool:
    across, down = tile_size(layout, width, height, least[0])
    return across >= least[0] and down >= least[1]


def tiling_of(
    layout: Layout,
    state: int,
    room: Box,
    contents: Contents,
    previous: Tiling | None = None,
    *,
    magnified: bool = False,
) -> Tiling:
    """The whole grid, centred in its room; if it cannot be read so, the part around `state`."""
    (rows, columns), (row, column, plane) = layout.shape, layout.place(state)
    width, height = tile_size(layout, room.width, room.rows, contents.least_tile[0])
    across, down = room.width, room.rows - bool(layout.wind)
    if not fits(layout, room.width, room.rows, contents.least_tile):
        across, down = across - margin_of(layout) - 1, down - (down > 5)  # numbers say where it is
        width = max(contents.close_tile[0], min(across // columns, 8))
        height = max(contents.close_tile[1], min(down // rows, width // 3))
        for wide, tall in CLOSE_UPS if magnified else ():
            if across // wide >= min(columns, FEWEST) and down // tall >= min(rows, FEWEST):
                width, height = max(width, wide), max(height, tall)
    tall, wide = max(1, min(rows, down // height)), max(1, min(columns, across // width))
    top = following(previous.rows.start if previous else 0, tall, rows, row)
    left = following(previous.columns.start if previous else 0, wide, columns, column)
    shown = layout, plane, range(top, top + tall), range(left, left + wide), width, height
    spare_x = room.width - wide * width - Tiling(*shown).has_gaps
    spare_rows = room.rows - bool(layout.wind) - Tiling(*shown).bottom
    margin = min(spare_x, margin_of(layout)) if spare_x >= margin_of(layout) - 1 else 0
    x, above = max(margin, spare_x // 2), max(spare_rows > 0, (spare_rows + 1) // 2)
    return Tiling(*shown, room.x + x, room.row + above)


@lru_cache(maxsize=4)
def symbols_of(layout: Layout) -> NDArray[np.str_]:
    return np.array(["".join(layout.rows)]).view("U1").reshape(layout.shape)


def payment(layout: Layout, state: int, costs: bool) -> str:
    """What a special cell pays. A goal that costs as a step does would seem to have a value."""
    paid = layout.pays(state)
    is_gain = paid is not None and (paid < 0 if costs else paid > 0)
    if not paid or (layout.symbol(state) == GOAL and not (is_gain or layout.exits)):
        return ""
    return "+" * (is_gain and not costs) + table_number(paid, 6)
