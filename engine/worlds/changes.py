"""Apply a user's options to a definition, or to a world that has none."""

import dataclasses
from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import replace

from qtui.engine.errors import InputError, located, require_known
from qtui.engine.options import parse_options
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.games import spelled_out
from qtui.engine.worlds.grid import check_rows
from qtui.engine.worlds.layout import CLIFF, FLOOR, GOAL, HOLE, KIND_OF, START, Cell
from qtui.engine.worlds.moves import moves_named
from qtui.engine.worlds.options import GRID_OPTIONS, UnusedOption, WorldOptions
from qtui.engine.worlds.world import World, check_goals

_NO_GRID = "this world has no grid, so it takes a state's name or random"


def apply_options(definition: Definition, /, **options: object) -> Definition:
    """The definition as changed by `WorldOptions`, ready for `build_world`."""
    return changed(definition, WorldOptions(**parse_options(WorldOptions, options)))


def changed(definition: Definition, options: WorldOptions) -> Definition:
    _refuse_reading_options(options)
    if definition.grid:
        changes = tuple(
            replace(change, rows=_moved(change.rows, options)) if change.rows else change
            for change in definition.changes
        )
        return replace(definition, grid=_changed_grid(definition.grid, options), changes=changes)
    options.refuse("this world has no grid", *GRID_OPTIONS)
    if options.actions:
        with located("--actions"):
            require_known("action", options.actions, spelled_out(definition).action_names)
        definition = replace(definition, actions=options.actions)
    if options.start is None:
        return definition
    states = spelled_out(definition).states
    if options.start == "random":
        acting = [state for state, actions in states.items() if actions]
        return replace(definition, start={state: 1 / len(acting) for state in acting})
    return replace(definition, start=_state_named(options.start, states))


def with_options(world: World, options: WorldOptions) -> World:
    """A world that is only a table can take a start, and nothing else."""
    _refuse_reading_options(options)
    options.refuse("a Gymnasium world is changed with --env-arg", "actions", *GRID_OPTIONS)
    if (start := options.start) is None:
        return world
    if start == "random":
        return dataclasses.replace(world, starts=world.live / world.live.sum())
    layout, starts = world.layout, np.zeros(world.shape[0])
    rows = cleared(layout.rows, START) if layout else ()
    if isinstance(start, str):
        with located("--start"):
            starts[world.find_state(start)] = 1
    elif layout:
        rows, cell = _marked(rows, START, start), layout.states[start]
        starts[cell] = world.starts.reshape(-1, len(cell)).sum(axis=0)  # each plane keeps its share
    else:
        raise UnusedOption("start", _NO_GRID)
    for state in np.flatnonzero(starts * ~world.acting).tolist():
        raise InputError(f"--start: {world.state_name(state)} offers no action. Start elsewhere")
    layout = layout and dataclasses.replace(layout, rows=rows)
    world = dataclasses.replace(world, starts=starts, layout=layout)
    if isinstance(start, tuple):
        check_goals(world)
    return world


def cleared(rows: Sequence[str], symbol: str) -> tuple[str, ...]:
    return tuple(row.replace(symbol, FLOOR) for row in rows)


def painted(rows: Sequence[str], symbol: str, cell: Cell) -> tuple[str, ...]:
    row, column = cell
    return *rows[:row], rows[row][:column] + symbol + rows[row][column + 1 :], *rows[row + 1 :]


def _refuse_reading_options(options: WorldOptions) -> None:
    """The reader that takes one of these clears it."""
    options.refuse("only a map file has symbols to name", "legend")
    options.refuse("only a Gymnasium id takes arguments", "env_arg")


def _state_named(start: Cell | str, states: Collection[str]) -> str:
    """A state may be named like a cell, in any spelling."""
    from qtui.engine.headings import name_of  # it loads the readers of tables

    if isinstance(start, str):
        with located("--start"):
            require_known("state", [start], states)
        return start
    for state in states:
        if name_of(f"({state.strip('()[]')})") == name_of(start):
            return state
    raise UnusedOption("start", _NO_GRID)


def _changed_grid(grid: Grid, options: WorldOptions) -> Grid:
    values = {name: getattr(options, name) for name in GRID_OPTIONS if name != "goal"}
    with located("--actions"):
        values["actions"] = options.actions and moves_named(options.actions)
    grid = replace(
        grid,
        rows=_moved(grid.rows, options),
        random_start=options.start == "random" if options.start else grid.random_start,
        **{name: value for name, value in values.items() if value is not None},
    )
    if not any(grid.wind):
        options.refuse("this world has no wind", "gusts")
    special = [_symbol(grid.rows, cell) for cell in {each.cell for each in grid.cell_rewards}]
    for name, symbol in (("goal", GOAL), ("hole", HOLE), ("cliff", CLIFF)):
        if not grid.count(symbol):
            options.refuse(f"this world has no {name}", f"{name}_reward")
        elif grid.count(symbol) == special.count(symbol):
            options.refuse(f"each {name} here has a reward of its own", f"{name}_reward")
    if grid.exits:
        options.refuse("this world's goals are its exits. Edit its numbers", "goal")
    if grid.unreliable:
        dealt = len(grid.unreliable.success) * grid.unreliable.actions_each
        if dealt >= grid.count(FLOOR, START) * len(grid.actions):
            options.refuse("every action here has a success rate of its own", "slip")
    elif not grid.slip:
        options.refuse("nothing slips here. Give --slip too", "slip_to")
    return grid


def _moved(rows: tuple[str, ...], options: WorldOptions) -> tuple[str, ...]:
    """Both old cells are cleared first, so that start and goal can change places."""
    check_rows(rows)
    start, goal = options.start, options.goal
    if goal:
        rows = cleared(rows, GOAL)
    if isinstance(start, tuple):
        rows = _marked(cleared(rows, START), START, start)
    elif start not in (None, "random"):
        raise InputError(f"--start: must be ROW,COL|random, counted from 0, not {start!r}")
    elif start and goal and _symbol(rows, goal) == START:
        rows = cleared(rows, START)
    return _marked(rows, GOAL, goal) if goal else rows


def _marked(rows: Sequence[str], symbol: str, cell: Cell) -> tuple[str, ...]:
    """The rows with a start or a goal put on a cell, which must be floor."""
    option = "--{} {},{}".format(KIND_OF[symbol], *cell)
    if not (there := _symbol(rows, cell)):
        size = f"{len(rows)} rows and {len(rows[0])} columns, counted from 0"
        raise InputError(f"{option} is outside the grid of {size}")
    if there != FLOOR:
        raise InputError(f"{option} is a {KIND_OF[there]}. Choose a floor cell")
    return painted(rows, symbol, cell)


def _symbol(rows: Sequence[str], cell: Cell) -> str:
    """Empty if the cell is outside the grid."""
    row, column = cell
    return rows[row][column : column + 1] if 0 <= row < len(rows) else ""
