"""Where a world's states lie on a grid. Only drawing and naming need this."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError

MOST_CELLS = 1024 * 1024
MOST_ROWS = 100_000

FLOOR, WALL, START, GOAL, HOLE, CLIFF = SYMBOLS = ".#SGHC"
KINDS = {"floor": FLOOR, "wall": WALL, "start": START, "goal": GOAL, "hole": HOLE, "cliff": CLIFF}
KIND_OF = {symbol: kind for kind, symbol in KINDS.items()}

STOPS = "RGYB"  # Taxi's four stops, in its order

Cell = tuple[int, int]


class Trip(NamedTuple):
    """What one of Taxi's planes stands for."""

    passenger: Cell | None  # None if aboard
    destination: Cell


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
    gusts: tuple[int, ...] = ()  # how far the wind may vary either way, per column
    # What cells pay, in users' units; None if it is not known or not one number. See `pays`.
    goal_reward: float | None = None
    hole_reward: float | None = None
    cliff_reward: float | None = None
    cell_rewards: tuple[tuple[int, int, float], ...] = ()  # row, column, reward
    exits: bool = False  # whether goals and holes pay on the action "exit", not on entry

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

    def pays(self, state: int) -> float | None:
        """What a goal, hole, cliff or special cell pays. None for ordinary floor."""
        by_kind = {GOAL: self.goal_reward, HOLE: self.hole_reward, CLIFF: self.cliff_reward}
        return self._special_rewards.get(self.place(state)[:2], by_kind.get(self.symbol(state)))

    @cached_property
    def _special_rewards(self) -> dict[Cell, float]:
        return {(row, column): reward for row, column, reward in self.cell_rewards}

    @property
    def stops(self) -> dict[str, Cell]:
        """Taxi's stops by letter. Other grids have none."""
        return {name: mark[:2] for name, mark in zip(STOPS, self.marks[0], strict=False)}

    def trip(self, plane: int) -> Trip | None:
        if not (stops := list(self.stops.values())):
            return None
        passenger, destination = divmod(plane, len(stops))
        return Trip(stops[passenger] if passenger < len(stops) else None, stops[destination])


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        size = f"{rows:,} rows × {columns:,} columns"
        raise InputError(f"{size} is past the limit of {MOST_CELLS:,} cells. Use a smaller map")
