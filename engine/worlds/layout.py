"""Where a world's states lie on a grid. Only drawing and naming need this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError

MOST_CELLS = 1024 * 1024

FLOOR, WALL, START, GOAL, HOLE, CLIFF = SYMBOLS = ".#SGHC"
KINDS = {"floor": FLOOR, "wall": WALL, "start": START, "goal": GOAL, "hole": HOLE, "cliff": CLIFF}
KIND_OF = {symbol: kind for kind, symbol in KINDS.items()}

# Clockwise, so that a direction's neighbours in this order are its sides.
DIRECTIONS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


@dataclass(frozen=True)
class Layout:
    """A grid of `SYMBOLS`. State numbers run row by row, walls included.

    Where several states share a cell (Taxi), the grid has that many planes, and the plane
    varies fastest: state = (row × columns + column) × planes + plane.
    """

    rows: tuple[str, ...]
    wind: tuple[int, ...] = ()  # cells upward, per column
    fences: tuple[tuple[int, int], ...] = ()  # cells with a thin wall on their right
    # Per plane: what it stands for, and the letters to draw as (row, column, letter).
    plane_names: tuple[str, ...] = ("",)
    marks: tuple[tuple[tuple[int, int, str], ...], ...] = ((),)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @cached_property
    def states(self) -> Ints:
        """The state at each [row, column, plane]."""
        shape = (*self.shape, len(self.plane_names))
        return np.arange(np.prod(shape)).reshape(shape)

    def place(self, state: int) -> tuple[int, int, int]:
        """A state's row, column and plane."""
        cell, plane = divmod(state, len(self.plane_names))
        return *divmod(cell, self.shape[1]), plane

    def neighbour(self, state: int, down: int, right: int) -> int:
        """The cell so far from a state's, stopping at the edges."""
        (rows, columns), (row, column, plane) = self.shape, self.place(state)
        row, column = min(max(row + down, 0), rows - 1), min(max(column + right, 0), columns - 1)
        return int(self.states[row, column, plane])

    def symbol(self, state: int) -> str:
        row, column, _ = self.place(state)
        return self.rows[row][column]


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        size = f"{rows:,} rows × {columns:,} columns"
        raise InputError(f"{size} is past the limit of {MOST_CELLS:,} cells. Use a smaller map")
