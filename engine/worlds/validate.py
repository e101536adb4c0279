"""What a grid must satisfy beyond its types, and what a world's goals must."""

import numpy as np

from qtui.engine.arrays import Bools
from qtui.engine.errors import InputError, located
from qtui.engine.worlds.definition import Grid
from qtui.engine.worlds.graph import UNREACHED, distances
from qtui.engine.worlds.layout import FLOOR, START, SYMBOLS, Layout, check_size
from qtui.engine.worlds.world import World, ends_entered, leads_to


class StateError(InputError):
    """A fault at one state, which a map's reader or editor can point to."""

    def __init__(self, state: int, message: str) -> None:
        super().__init__(message)
        self.state = state


@located("grid.rows")
def check_rows(rows: tuple[str, ...]) -> None:
    if not rows or not rows[0]:
        raise InputError("the grid has no cells")
    check_size(len(rows), len(rows[0]))
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            problem = f"row {number} has {len(row)} cells, but row 0 has {len(rows[0])}"
            raise InputError(f"{problem}. Make them equal")
        if rest := row.lstrip(SYMBOLS):
            problem = f"unknown cell {rest[0]!r} at ({number},{len(row) - len(rest)})"
            raise InputError(f"{problem}. Use {' '.join(SYMBOLS)}")


def check_grid(grid: Grid) -> None:
    check_rows(grid.rows)
    rows, columns = grid.shape
    if not grid.count(START) and not (grid.random_start and grid.count(FLOOR)):
        raise InputError("there is no start. Mark a cell S, or give --start ROW,COL or random")
    if not grid.actions or len(set(grid.actions)) < len(grid.actions):
        raise InputError("grid.actions: list at least one direction, and each only once")
    for key, each in (("wind", grid.wind), ("gusts", grid.column_gusts)):
        if each and len(each) != columns:
            problem = f"{len(each)} numbers for {columns} columns. Give one each"
            raise InputError(f"grid.{key}: {problem}")
    if isinstance(grid.gusts, int) and grid.gusts and not any(grid.wind):
        raise InputError("grid.gusts: no column is windy. Give wind too, or a gust for each column")
    seen = set()
    for special in grid.cell_rewards:
        (row, column), where = special.cell, "grid.cell_rewards: ({},{})".format(*special.cell)
        if not (0 <= row < rows and 0 <= column < columns):
            raise InputError(f"{where} is outside the grid of {rows} rows and {columns} columns")
        if special.cell in seen:
            raise InputError(f"{where} is listed twice")
        seen.add(special.cell)


def check_goals(world: World) -> None:
    """Refuse a goal that no episode can reach, and a start in a grid that leads to none."""
    reached = world.live | ends_entered(world.outcomes, world.live)
    missed = world.goals & ~reached
    if world.layout and missed.any():
        missed &= ~_goal_areas(world.goals, world.goals & reached, world.layout)
    if missed.any():
        goal = int(missed.argmax())
        name = world.state_name(goal) if world.layout else repr(world.state_name(goal))
        problem = f"the goal {name} cannot be reached from the start"
        raise StateError(goal, f"{problem}. Open a way to it")
    if world.layout and world.goals.any() and "".join(world.layout.rows).count(START) > 1:
        stuck = (world.starts > 0) & ~leads_to(world.outcomes, world.goals)
        for start in np.flatnonzero(stuck).tolist():
            problem = f"no goal can be reached from the start {world.state_name(start)}"
            raise StateError(start, f"{problem}. Open a way from it")


def _goal_areas(goals: Bools, entered: Bools, layout: Layout) -> Bools:
    """The goals joined to an entered one. The far cells of an area are never entered."""
    cells = layout.states
    one = np.concatenate([cells[1:].ravel(), cells[:, 1:].ravel()])
    other = np.concatenate([cells[:-1].ravel(), cells[:, :-1].ravel()])
    joined = goals[one] & goals[other]
    one, other = one[joined], other[joined]
    return np.asarray(distances(entered, np.r_[one, other], np.r_[other, one]) != UNREACHED)
