"""What a definition must satisfy, beyond its types, to make a world."""

import math
import re
from collections.abc import Collection

import msgspec
import numpy as np

from qtui.engine.arrays import Bools
from qtui.engine.errors import InputError, located, unknown
from qtui.engine.worlds.definition import Chain, Definition, Grid, NumberLine, Tables
from qtui.engine.worlds.games import spelled_out
from qtui.engine.worlds.graph import UNREACHED, distances
from qtui.engine.worlds.layout import FLOOR, START, SYMBOLS, Layout, check_size
from qtui.engine.worlds.schema import key_path, typed_definition
from qtui.engine.worlds.world import World, check_chances, ends_entered, leads_to

_KINDS = ("grid", "states", "gambler", "blackjack")


class StateError(InputError):
    """A fault at one state, which a map's reader or editor can point to."""

    def __init__(self, state: int, message: str) -> None:
        super().__init__(message)
        self.state = state


def validated(definition: Definition) -> Definition:
    """Check everything that can be seen without building the table."""
    definition = typed_definition(msgspec.to_builtins(definition))  # Python may have made it
    kinds = [f"[{kind}]" for kind in _KINDS if getattr(definition, kind)]
    if len(kinds) != 1:
        found = f"both {' and '.join(kinds[:2])}" if kinds else "neither"
        raise InputError(f"a world needs either [grid] or [states], and this has {found}")
    _check_stage(definition)
    _check_changes(definition)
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


def _check_stage(definition: Definition) -> None:
    if definition.grid:
        for key in ("start", "goals", "values", "actions", "picture"):
            if getattr(definition, key) not in (None, {}, ()):
                advice = (
                    "Put it under [grid]"
                    if key == "actions"
                    else "A grid marks its cells with S and G"
                )
                raise InputError(f"{key}: only for [states]. {advice}")
        _check_grid(definition.grid)
    else:
        definition = spelled_out(definition)
        _check_states(definition)
        _check_start(definition)
        with located("picture"):
            _check_picture(definition)


def _check_changes(definition: Definition) -> None:
    steps, grid = [change.after for change in definition.changes], definition.grid
    if steps != sorted(set(steps)):
        raise InputError("changes: each must come after a later step than the one above it")
    for change, stage in zip(definition.changes, definition.stages().values(), strict=True):
        with located(f"the change after step {change.after}"):
            if not (change.of_grid or change.states):
                raise InputError("it changes nothing. Give new rows, rewards or states")
            if change.states if grid else change.of_grid:
                key, kind = ("states", "states") if grid else (next(iter(change.of_grid)), "grid")
                raise InputError(f"{key}: only for a world of [{kind}]")
            _check_known("state", change.states, definition.states)
            for state, offered in change.states.items():
                _check_known("action", offered, definition.states[state])
            if grid and change.rows is not None:
                _check_same_cells(grid, change.rows)
            _check_stage(stage)


def _check_same_cells(grid: Grid, rows: tuple[str, ...]) -> None:
    """A Q-table must fit the world before and after."""
    check_rows(rows)
    if Layout(rows).shape != Layout(grid.rows).shape:
        size = "{} rows and {} columns".format(*Layout(grid.rows).shape)
        raise InputError(f"rows: the grid must keep its size of {size}")
    ends = "[GH]" if grid.exits else "G"
    before, after = ([m.start() for m in re.finditer(ends, "".join(r))] for r in (grid.rows, rows))
    if (grid.exits or grid.act_in_goal) and before != after:
        raise InputError("rows: exits must stay in their cells. Change what they pay instead")


def _check_picture(definition: Definition) -> None:
    states = definition.states
    match definition.picture:
        case Chain(order):
            _check_known("state", order, states)
            for state in states.keys() - set(order):
                raise InputError(f"order: {state!r} is missing. List every state")
        case NumberLine():
            for name in (*states, *definition.action_names):
                if not re.fullmatch(r"-?\d{1,15}(\.\d+)?", name):
                    raise InputError(f"a number line needs numbers as names, not {name!r}")
        case Tables() as tables if math.prod(tables.shape) > len(states):
            cells = math.prod(tables.shape)
            raise InputError(f"the tables have {cells:,} cells, but there are {len(states)} states")


def _check_grid(grid: Grid) -> None:
    check_rows(grid.rows)
    rows, columns = len(grid.rows), len(grid.rows[0])
    if not grid.count(START) and not (grid.random_start and grid.count(FLOOR)):
        raise InputError("there is no start. Mark a cell S, or give --start ROW,COL or random")
    if not grid.actions or len(set(grid.actions)) < len(grid.actions):
        raise InputError("grid.actions: list at least one direction, and each only once")
    for key, each in (("wind", grid.wind), ("gusts", grid.column_gusts)):
        if each and len(each) != columns:
            raise InputError(
                f"grid.{key}: {len(each)} numbers for {columns} columns. Give one each"
            )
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
    with located("actions"):
        listed = set(definition.action_names)
        if len(listed) < len(definition.actions):
            raise InputError("list each only once")
        for _, action, _ in definition.results():
            if action not in listed:
                raise InputError(f"{action!r} is missing. List every action")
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
