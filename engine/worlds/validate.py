"""What a definition must satisfy, beyond its types, to make a world."""

import math
from collections.abc import Collection

import msgspec
import numpy as np

from qtui.engine.arrays import Bools
from qtui.engine.errors import InputError, located, unknown
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.graph import UNREACHED, distances
from qtui.engine.worlds.layout import FLOOR, START, SYMBOLS, Layout, check_size
from qtui.engine.worlds.schema import key_path, typed_definition
from qtui.engine.worlds.world import World, check_chances, ends_entered, leads_to


class StateError(InputError):
    """A fault at one state, which a map's reader or editor can point to."""

    def __init__(self, state: int, message: str) -> None:
        super().__init__(message)
        self.state = state


def validated(definition: Definition) -> Definition:
    """Check everything that can be seen without building the table."""
    definition = typed_definition(msgspec.to_builtins(definition))  # Python may have made it
    if (definition.grid is None) == (not definition.states):
        found = "both" if definition.states else "neither"
        raise InputError(f"a world needs either [grid] or [states], and this has {found}")
    if definition.grid:
        for key in ("start", "goals", "values"):
            if getattr(definition, key) not in (None, {}):
                raise InputError(f"{key}: only for [states]. A grid marks its cells with S and G")
        check_rows(definition.grid.rows)
        _check_grid(definition.grid)
    else:
        _check_states(definition)
        _check_start(definition)
    for name, value in definition.settings.items():
        if not (
            isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
        ):
            raise InputError(f"{key_path('settings', name)}: expected a finite number or a name")
    return definition


def check_rows(rows: tuple[str, ...]) -> None:
    if not rows or not rows[0]:
        raise InputError("grid.rows: the grid has no cells")
    with located("grid.rows"):
        check_size(len(rows), len(rows[0]))
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            problem = f"row {number} has {len(row)} cells, but row 0 has {len(rows[0])}"
            raise InputError(f"grid.rows: {problem}. Make them equal")
        if rest := row.lstrip(SYMBOLS):
            problem = f"unknown cell {rest[0]!r} at ({number},{len(row) - len(rest)})"
            raise InputError(f"grid.rows: {problem}. Use {' '.join(SYMBOLS)}")


def check_goals(world: World) -> None:
    """Refuse a goal that no episode can reach, and a start in a grid that leads to none."""
    reached = world.live | ends_entered(world.outcomes, world.live)
    missed = world.goals & ~reached
    if world.layout and missed.any():
        missed &= ~_goal_areas(world.goals, world.goals & reached, world.layout)
    if missed.any():
        goal = int(missed.argmax())
        name = world.state_name(goal) if world.layout else repr(world.state_name(goal))
        raise StateError(
            goal, f"the goal {name} cannot be reached from the start. Open a way to it"
        )
    if (
        world.layout
        and world.goals.any()
        and sum(row.count(START) for row in world.layout.rows) > 1
    ):
        stuck = (world.starts > 0) & ~leads_to(world.outcomes, world.goals)
        if stuck.any():
            start = int(stuck.argmax())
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


def _check_grid(grid: Grid) -> None:
    rows, columns = len(grid.rows), len(grid.rows[0])
    if not grid.count(START) and not (grid.random_start and grid.count(FLOOR)):
        raise InputError("there is no start. Mark a cell S, or give --start ROW,COL or random")
    if not grid.actions or len(set(grid.actions)) < len(grid.actions):
        raise InputError("grid.actions: list at least one direction, and each only once")
    if grid.wind and len(grid.wind) != columns:
        raise InputError(
            f"grid.wind: {len(grid.wind)} numbers for {columns} columns. Give one each"
        )
    seen = set()
    for special in grid.cell_rewards:
        (row, column), where = special.cell, "grid.cell_rewards: ({},{})".format(*special.cell)
        if not (0 <= row < rows and 0 <= column < columns):
            raise InputError(f"{where} is outside the grid of {rows} rows and {columns} columns")
        if special.cell in seen:
            raise InputError(f"{where} is listed twice")
        seen.add(special.cell)


def _check_states(definition: Definition) -> None:
    states = definition.states
    for state, action, results in definition.results():
        with located(key_path("states", state, action)):
            check_chances(result.probability for result in results)
            for result in results:
                if result.to not in states:
                    end = f"[{key_path('states', result.to)}]"
                    raise InputError(
                        f"{unknown('state', result.to, states)} (or add an end: {end})"
                    )
    with located("goals"):
        _check_known("state", definition.goals or (), states)
    with located("values"):
        _check_known("state", definition.values, states)
    for state, values in definition.values.items():
        with located(key_path("values", state)):
            _check_known("action", values, states[state])


def _check_start(definition: Definition) -> None:
    with located("start"):
        chances = definition.start_chances
        _check_known("state", chances, definition.states)
        check_chances(chances.values())
        for state, chance in chances.items():
            if chance > 0 and not definition.states[state]:
                raise InputError(f"{state!r} has no actions, so it is an end. Start elsewhere")


def _check_known(what: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(what, name, known)
