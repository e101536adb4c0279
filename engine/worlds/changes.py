"""Apply a user's options to a definition."""

import re
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from qtui.engine.errors import InputError, located, unknown
from qtui.engine.options import parse_options
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.games import spelled_out
from qtui.engine.worlds.layout import CLIFF, FLOOR, GOAL, HOLE, KIND_OF, START
from qtui.engine.worlds.moves import moves_named
from qtui.engine.worlds.options import (
    GRID_OPTIONS,
    NO_CELL_TO_START_IN,
    NOT_A_MAP,
    UnusedOption,
    WorldOptions,
    not_a_cell,
)
from qtui.engine.worlds.validate import check_rows


def apply_options(definition: Definition, **options: object) -> Definition:
    """The definition as changed by `WorldOptions`, ready for `build_world`."""
    return changed(definition, WorldOptions(**parse_options(WorldOptions, options)))


def changed(definition: Definition, options: WorldOptions) -> Definition:
    options.refuse(NOT_A_MAP, "legend")
    options.refuse("only a Gymnasium id takes arguments", "env_arg")
    if definition.grid:
        changes = tuple(
            replace(change, rows=_moved(change.rows, options)) if change.rows else change
            for change in definition.changes
        )
        return replace(definition, grid=_changed_grid(definition.grid, options), changes=changes)
    options.refuse("this world has no grid", *GRID_OPTIONS)
    if options.actions:
        known = spelled_out(definition).action_names
        for action in set(options.actions) - set(known):
            raise InputError(f"--actions: {unknown('action', action, known)}")
        definition = replace(definition, actions=options.actions)
    if options.start == "random":
        acting = [state for state, actions in spelled_out(definition).states.items() if actions]
        return replace(definition, start={state: 1 / len(acting) for state in acting})
    if options.start is None:
        return definition
    return replace(definition, start=_state_named(options.start, spelled_out(definition).states))


def _state_named(start: tuple[int, int] | str, states: Collection[str]) -> str:
    """A state may be named like a cell, in any spelling."""
    if isinstance(start, str):
        if start not in states:
            raise InputError(f"--start: {unknown('state', start, states)}")
        return start
    for state in states:
        if re.fullmatch(r"[(\[]?{}[, ]+{}[)\]]?".format(*start), state):
            return state
    raise UnusedOption("start", NO_CELL_TO_START_IN)


def marked(rows: Sequence[str], symbol: str, cell: tuple[int, int], flag: str) -> tuple[str, ...]:
    """The rows with a symbol put on a cell, which must be floor."""
    row, column = cell
    if row >= len(rows) or column >= len(rows[0]):
        size = f"{len(rows)} rows and {len(rows[0])} columns, counted from 0"
        raise InputError(f"{flag} {row},{column} is outside the grid of {size}")
    if rows[row][column] != FLOOR:
        kind = KIND_OF[rows[row][column]]
        raise InputError(f"{flag} {row},{column} is a {kind}. Choose a floor cell")
    return *rows[:row], rows[row][:column] + symbol + rows[row][column + 1 :], *rows[row + 1 :]


def cleared(rows: Sequence[str], symbol: str) -> tuple[str, ...]:
    return tuple(row.replace(symbol, FLOOR) for row in rows)


def _changed_grid(grid: Grid, options: WorldOptions) -> Grid:
    values = {name: getattr(options, name) for name in GRID_OPTIONS if name != "goal"}
    with located("--actions"):
        values["actions"] = options.actions and moves_named(options.actions)
    if not any(grid.wind):
        options.refuse("this world has no wind", "gusts")
    grid = replace(
        grid,
        rows=_moved(grid.rows, options),
        random_start=options.start == "random" if options.start else grid.random_start,
        **{name: value for name, value in values.items() if value is not None},
    )
    own = {special.cell for special in grid.cell_rewards}
    special = ["".join(grid.rows[row : row + 1])[column : column + 1] for row, column in own]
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
    if isinstance(options.start, str) and options.start != "random":
        raise not_a_cell(options.start)
    if options.goal:
        rows = cleared(rows, GOAL)
    if isinstance(options.start, tuple):
        rows = marked(cleared(rows, START), START, options.start, "--start")
    if options.goal:
        row, column = options.goal
        if options.start == "random" and "".join(rows[row : row + 1])[column : column + 1] == START:
            rows = cleared(rows, START)
        rows = marked(rows, GOAL, options.goal, "--goal")
    return rows
