"""Read a map: text, CSV or MovingAI."""

from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path

from qtui.engine.errors import InputError, located
from qtui.engine.separated import error_at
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
    meanings,
    named,
    parse_legend,
    with_exits,
)
from qtui.engine.worlds.map_cells import MOST_SYMBOLS, Line, map_lines, moving_ai_lines
from qtui.engine.worlds.map_doubts import check_one_reading, other_kind
from qtui.engine.worlds.options import UnusedOption, WorldOptions
from qtui.engine.worlds.validate import StateError
from qtui.engine.worlds.world import World

SETTINGS = {"alpha": 0.5, "epsilon": 0.1}  # as Sutton and Barto's grid worlds have them


def map_world(text: str, source: str, options: WorldOptions, is_exact: bool = False) -> World:
    """`is_exact` says that the text was a list of rows, and so is one map with no padding."""
    legend = parse_legend(options.legend)
    benchmark = moving_ai_lines(text, source)
    lines = map_lines(text, source, legend) if benchmark is None else benchmark
    counts = Counter(chain.from_iterable(line.cells for line in lines))
    if len(counts) > MOST_SYMBOLS:
        raise InputError(f"{source}: more than {MOST_SYMBOLS:,} different cells. Is it a map?")
    if benchmark:
        kinds = named(counts, MOVING_AI) | named(counts, legend)
    else:
        kinds = meanings(counts, legend, numbers=any(isinstance(n.cells, list) for n in lines))
    if not legend and (other := other_kind(lines, counts, kinds)):
        raise InputError(f"{source}: {other}")
    if not (benchmark or is_exact):
        check_one_reading(lines, kinds, legend, source)
    _check_shape(lines, source)
    if legend and not named([*counts, *" " * ("" in counts)], legend):
        raise UnusedOption("legend", f"{source} has none of its symbols")
    if any(kinds.get(symbol) == FLOOR for symbol in counts if symbol):
        kinds.pop("", None)
    _check_symbols(lines, counts, kinds, source)
    try:
        with located(source):
            definition = changed(_definition(lines, kinds), replace(options, legend=()))
            assert definition.grid
            _require_start_and_goal(definition.grid)
            return build_world(Path(source).name, definition)
    except StateError as error:
        row, column = divmod(error.state, len(lines[0].cells))
        problem = str(error).removeprefix(f"{source}: ")
        raise error_at(
            source, lines[row].number, problem, lines[row].first_column + column
        ) from None


def _check_symbols(lines: list[Line], counts: Counter[str], kinds: Legend, source: str) -> None:
    if unclear := [symbol for symbol in counts if symbol not in kinds]:
        # Of two rivals the rarer is the odd one out, and a wholly unknown symbol comes first.
        symbol = min(unclear, key=lambda s: (s.lower() in BORROWED) * counts[s])
        line = next(line for line in lines if symbol in line.cells)
        column = line.first_column + line.cells.index(symbol)
        raise error_at(source, line.number, advice(symbol, counts[symbol], kinds.values()), column)


def _definition(lines: list[Line], kinds: Legend) -> Definition:
    symbols = {cell: cell if kind == NUMBERED_EXIT else kind for cell, kind in kinds.items()}
    cells = [list(map(symbols.__getitem__, line.cells)) for line in lines]
    if NUMBERED_EXIT not in kinds.values():
        grid = Grid(tuple(map("".join, cells)))
        return Definition(grid=grid, settings=dict(SETTINGS))
    rows, exits = with_exits(cells)
    grid = Grid(rows, step_reward=0.0, cell_rewards=exits, exits=True)
    return Definition(grid=grid, settings=SETTINGS | {"gamma": 0.9})  # as CS188 has it


def _check_shape(lines: list[Line], source: str) -> None:
    widths = Counter(len(line.cells) for line in lines)
    if not any(widths):
        raise InputError(f"{source}: there is no map in it")
    width = widths.most_common(1)[0][0]
    with located(source):
        check_size(len(lines), width)
    for line in lines:
        if len(line.cells) != width:
            usual = next(other.number for other in lines if len(other.cells) == width)
            problem = f"{len(line.cells)} cells, but line {usual} has {width}. Make the rows equal"
            column = line.first_column + min(len(line.cells), width)
            raise error_at(source, line.number, problem, column)


def _require_start_and_goal(grid: Grid) -> None:
    """A map has no rewards of its own, so without a goal there is nothing to learn."""
    cells, columns = "".join(grid.rows), len(grid.rows[0])
    lacking = {} if START in cells or grid.random_start else {"start": cells.find(FLOOR)}
    lacking |= {} if GOAL in cells else {"goal": cells.rfind(FLOOR)}
    if lacking:
        flags = ("--{} {},{}".format(k, *divmod(max(at, 0), columns)) for k, at in lacking.items())
        advice = f"Give ROW,COL, such as {' '.join(flags)}, or use S and G in a plain map"
        raise InputError(f"there is no {' and no '.join(lacking)}. {advice}")
