"""Fitting a grid into a pane: how large its tiles are, which of them show, and where."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from qtui.engine.arrays import Ints
from qtui.engine.worlds.layout import Cell, Layout
from qtui.tui.drawing.faces import Contents
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.viewport import following

CLOSE_UPS = (5, 1), (6, 2), (8, 3), (10, 4)  # tile sizes; the last is taken of which FEWEST fit
FEWEST = 5


class Box(NamedTuple):
    """A tile's place on the sheet, less its gaps."""

    x: int
    row: int  # the first that it has whole
    width: int
    rows: int

    @property
    def middle(self) -> int:
        return self.x + (self.width - 1) // 2

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def arrow_row(self) -> int:
        return self.row + (self.rows - 1) // 2

    @property
    def value_row(self) -> int:
        return self.row + self.rows - 1 - (self.rows > 7)


@dataclass(frozen=True)
class Tiling:
    layout: Layout
    plane: int
    rows: range  # of the grid
    columns: range
    width: int  # from one tile to the next, in characters
    height: int
    gap: bool  # whether a tile's first column and upper half-row are left empty
    x: int  # of the first tile
    row: int

    @property
    def is_whole(self) -> bool:
        return (len(self.rows), len(self.columns)) == self.layout.shape

    @property
    def right(self) -> int:
        return self.x + len(self.columns) * self.width + self.gap

    @property
    def bottom(self) -> int:
        return self.row + len(self.rows) * self.height

    @property
    def area(self) -> tuple[slice, slice]:
        return slice(self.rows.start, self.rows.stop), slice(self.columns.start, self.columns.stop)

    @cached_property
    def states(self) -> Ints:
        return self.layout.states[*self.area, self.plane]

    def shows(self, cell: Cell) -> bool:
        return cell[0] in self.rows and cell[1] in self.columns

    def box(self, cell: Cell) -> Box:
        x = self.x + (cell[1] - self.columns.start) * self.width
        row = self.row + (cell[0] - self.rows.start) * self.height
        return Box(x + self.gap, row + self.gap, self.width - self.gap, self.height - self.gap)

    def state_at(self, x: int, row: int) -> int | None:
        down, right = (row - self.row) // self.height, (x - self.x) // self.width
        inside = 0 <= down < len(self.rows) and 0 <= right < len(self.columns)
        return int(self.states[down, right]) if inside else None


def margin_of(layout: Layout) -> int:
    """The width that row numbers take."""
    return len(str(layout.shape[0] - 1)) + 1


def tile_size(layout: Layout, width: int, height: int) -> tuple[int, int]:
    """The largest tiles, not far from square, with which the whole grid fits. Either may be 0."""
    rows, columns = layout.shape
    across, down = width // columns, (height - bool(layout.wind)) // rows
    if min(across, down) >= 3:
        across = (width - 1) // columns  # a last gap closes the frame of a marked tile
    down = min(down, (across * 2 + 1) // 3 if across < 6 else across * 3 // 5)
    across = min(across, 3 * down + 5)
    return across - (down >= 3 and across > 7 and across % 2), down  # a tile gets a middle column


def fits(layout: Layout, width: int, height: int, least: tuple[int, int]) -> bool:
    across, down = tile_size(layout, width, height)
    return across >= least[0] and down >= least[1]


def tiling_of(
    layout: Layout,
    state: int,
    room: Box,
    contents: Contents,
    display: Display,
    previous: Tiling | None = None,
    *,
    magnified: bool = False,
) -> Tiling:
    """The whole grid, centred in its room; if it cannot be read so, the part around `state`."""
    (rows, columns), (row, column, plane) = layout.shape, layout.place(state)
    width, height = tile_size(layout, room.width, room.rows)
    across, down = room.width, room.rows - bool(layout.wind)
    if not fits(layout, room.width, room.rows, contents.least_tile):
        across, down = across - margin_of(layout) - 1, down - (down > 5)  # numbers say where it is
        width = max(contents.close_tile[0], min(across // columns, 8))
        height = max(contents.close_tile[1], min(down // rows, width // 3))
        for wide, tall in CLOSE_UPS if magnified else ():
            if across // wide >= min(columns, FEWEST) and down // tall >= min(rows, FEWEST):
                width, height = max(width, wide), max(height, tall)
    shown_rows = max(1, min(rows, down // height))
    shown_columns = max(1, min(columns, across // width))
    top = following(previous.rows.start if previous else 0, shown_rows, rows, row)
    left = following(previous.columns.start if previous else 0, shown_columns, columns, column)
    needs_rows = contents.by_action and width >= 9  # three, for a label on each side
    gap = height >= (3 if display.has_half_blocks and not needs_rows else 4)
    spare_x = room.width - shown_columns * width - gap
    spare_rows = room.rows - bool(layout.wind) - shown_rows * height
    margin = margin_of(layout) if spare_x >= margin_of(layout) else 0
    ruler = spare_rows > gap
    return Tiling(
        layout,
        plane,
        range(top, top + shown_rows),
        range(left, left + shown_columns),
        width,
        height,
        gap,
        room.x + max(margin, spare_x // 2),
        room.row + max(ruler, spare_rows // 2),
    )
