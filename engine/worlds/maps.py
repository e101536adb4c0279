"""Make a world from a map, or else say what is wrong with the map or doubtful in it."""

from collections import Counter
from dataclasses import replace
from itertools import groupby

from qtui.engine.errors import InputError, error_at
from qtui.engine.worlds.build import build_world
from qtui.engine.worlds.changes import changed
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.layout import FLOOR, GOAL, START, check_size
from qtui.engine.worlds.legend import (
    BORROWED,
    MOVING_AI,
    NUMBERED_EXIT,
    Legend,
    advice,
    is_number,
    meanings,
    named,
    parse_legend,
    value_of,
    with_exits,
)
from qtui.engine.worlds.map_cells import MOVING_AI_HEADER, Cells, Line, cells_in, map_lines
from qtui.engine.worlds.options import UnusedOption, WorldOptions
from qtui.engine.worlds.world import StateError, World

SETTINGS = {"alpha": 0.5, "epsilon": 0.1}  # as Sutton and Barto's grid worlds have them


def map_world(name: str, rows: str | Cells, options: WorldOptions, is_exact: bool = False) -> World:
    """`is_exact` says that it was a list of rows, and so is one map with no padding."""
    legend = given = parse_legend(options.legend)
    if isinstance(rows, str) and MOVING_AI_HEADER.match(rows):
        legend, is_exact = {**MOVING_AI, **given}, True
    counts = cells_in(lines := map_lines(rows, legend))
    kinds = meanings(counts, legend, numbers=any(isinstance(line.cells, list) for line in lines))
    if not legend:
        _refuse_other_tables(lines, counts, kinds)
    if not is_exact:
        _check_one_map(lines, kinds, legend)
        _check_padding(lines, kinds, legend)
    _check_shape(lines)
    if given and not named((symbol or " " for symbol in counts), given):
        raise UnusedOption("legend", "the map has none of its symbols")
    if any(kinds.get(symbol) == FLOOR for symbol in counts if symbol):
        kinds.pop("", None)
    _check_symbols(lines, counts, kinds)
    definition = changed(_definition(lines, kinds), replace(options, legend=()))
    assert definition.grid
    _require_start_and_goal(definition.grid)
    try:
        return build_world(name, definition)
    except StateError as error:
        row, column = divmod(error.state, len(lines[0].cells))
        raise error_at(lines[row].number, str(error), lines[row].first_column + column) from None


def _definition(lines: list[Line], kinds: Legend) -> Definition:
    symbols = {cell: cell if kind == NUMBERED_EXIT else kind for cell, kind in kinds.items()}
    cells = [list(map(symbols.__getitem__, line.cells)) for line in lines]
    if NUMBERED_EXIT not in kinds.values():
        return Definition(grid=Grid(tuple(map("".join, cells))), settings=dict(SETTINGS))
    rows, exits = with_exits(cells)
    grid = Grid(rows, step_reward=0.0, cell_rewards=exits, exits=True)
    return Definition(grid=grid, settings=SETTINGS | {"gamma": 0.9})  # as CS188 has it


def _refuse_other_tables(lines: list[Line], counts: Counter[str], kinds: Legend) -> None:
    """Say what the text looks like, if advice about its cells would mislead."""
    if counts and all(map(is_number, filter(None, counts))):
        values = Counter({value_of(cell): count for cell, count in counts.items() if cell})
        is_square = {len(line.cells) for line in lines} == {len(lines)}
        if is_square and 0 in values and values.most_common(1)[0][0] == -1:
            raise InputError(
                "this looks like a reward matrix, with a row for each room and −1 for no link. "
                "List the links as state,action,next_state,reward"
            )
        if 2 * sum(not value.is_integer() for value in values) > max(len(values), 2 * len(lines)):
            raise InputError("this looks like a table of values. Give it to --init or --evaluate")
    if sum(symbol not in kinds and not is_number(symbol) for symbol in counts) > 8:
        problem = "this text is no map, list of transitions or TOML"
        raise InputError(f"{problem}. If it is a map, give --legend")


def _check_one_map(lines: list[Line], kinds: Legend, legend: Legend) -> None:
    """Two maps may stand one above the other, with or without an empty line between them."""
    marks = [set(map(kinds.get, line.cells)) for line in lines]
    starts, goals = ([n for n, row in enumerate(marks) if kind in row] for kind in (START, GOAL))
    # A stray empty line does no harm, so a block between such lines must look like a whole map.
    blocks = [list(run) for _, run in groupby(range(len(lines)), lambda n: lines[n].number - n)]
    same_height, tops = len(set(map(len, blocks))) == 1, []
    for block in blocks:
        start, goal = (any(kind in marks[n] for n in block) for kind in (START, GOAL))
        if (start and goal) or (len(block) > 1 and (start or not starts or (same_height and goal))):
            tops.append(lines[block[0]].number)
    if len(tops) > 1:
        problem = "a second map starts here. Give each its own file, or delete the empty line above"
        raise error_at(tops[1], problem)
    if len(starts) < 2 or not goals or START in legend.values():
        return
    cut = max(starts[0], goals[0], 1) + 1  # the highest that leaves a whole map above it
    if cut <= min(starts[1], goals[-1], len(lines) - 2):
        symbol = next(cell for cell in kinds if kinds[cell] == START)
        raise error_at(
            lines[starts[1]].number,
            "a second start, with a goal of its own. If this is a second map, give it its own "
            f"file. If it is one map with several starts, give --legend {symbol}=start",
        )


def _check_padding(lines: list[Line], kinds: Legend, legend: Legend) -> None:
    blanks = {cell for cell in ("", " ") if kinds.get(cell) == FLOOR}
    if not blanks or " " in legend:
        return
    doubt = 'which may be floor or only padding. Delete them, or keep them with --legend " =floor"'
    if {line.cells[-1] for line in lines if line.cells} <= blanks:
        raise error_at(lines[0].number, f"every row ends in a blank, {doubt}", len(lines[0].cells))
    for line in (lines[0], lines[-1]):
        if set(line.cells) <= blanks:
            raise error_at(line.number, f"a row of blanks at the edge, {doubt}")


def _check_shape(lines: list[Line]) -> None:
    widths = Counter(len(line.cells) for line in lines)
    if not any(widths):
        raise InputError("there is no map in it")
    width = widths.most_common(1)[0][0]
    check_size(len(lines), width)
    for line in lines:
        if len(line.cells) != width:
            usual = next(other.number for other in lines if len(other.cells) == width)
            problem = f"{len(line.cells)} cells, but line {usual} has {width}. Make the rows equal"
            raise error_at(line.number, problem, line.first_column + min(len(line.cells), width))


def _check_symbols(lines: list[Line], counts: Counter[str], kinds: Legend) -> None:
    if unclear := [symbol for symbol in counts if symbol not in kinds]:
        # Of two rivals the rarer is the odd one out, and a wholly unknown symbol comes first.
        symbol = min(unclear, key=lambda s: (s.lower() in BORROWED) * counts[s])
        line = next(line for line in lines if symbol in line.cells)
        column = line.first_column + line.cells.index(symbol)
        raise error_at(line.number, advice(symbol, counts[symbol], kinds.values()), column)


def _require_start_and_goal(grid: Grid) -> None:
    """A map has no rewards of its own, so without a goal there is nothing to learn."""
    cells, columns = "".join(grid.rows), len(grid.rows[0])
    lacking = {} if START in cells or grid.random_start else {"start": cells.find(FLOOR)}
    lacking |= {} if GOAL in cells else {"goal": cells.rfind(FLOOR)}
    if lacking:
        flags = ("--{} {},{}".format(k, *divmod(max(at, 0), columns)) for k, at in lacking.items())
        advice = f"Give ROW,COL, such as {' '.join(flags)}, or use S and G in a plain map"
        raise InputError(f"there is no {' and no '.join(lacking)}. {advice}")
