"""Read a map: text, CSV or MovingAI."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, groupby

from qtui.engine.errors import InputError, located
from qtui.engine.separated import error_at
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.exits import with_exits
from qtui.engine.worlds.layout import FLOOR, GOAL, START, check_size
from qtui.engine.worlds.legend import (
    BORROWED,
    MOVING_AI,
    NUMBERED_EXIT,
    advice,
    meanings,
    named,
    parse_legend,
)
from qtui.engine.worlds.map_cells import Line, map_lines, moving_ai_lines
from qtui.engine.worlds.options import UnusedOption

MOST_SYMBOLS = 10_000
SETTINGS = {"alpha": 0.5, "epsilon": 0.1}  # as Sutton and Barto's grid worlds have them


@dataclass(frozen=True)
class Map:
    definition: Definition
    lines: list[Line]

    def place(self, state: int) -> tuple[int, int]:
        """The line and column of a cell in the file."""
        row, column = divmod(state, len(self.lines[0].cells))
        return self.lines[row].number, self.lines[row].first_column + column


def read_map(text: str, source: str, legend_entries: Iterable[str] = ()) -> Map:
    legend = parse_legend(legend_entries)
    benchmark = moving_ai_lines(text, source)
    lines = map_lines(text, source, legend) if benchmark is None else benchmark
    counts = Counter(chain.from_iterable(line.cells for line in lines))
    if len(counts) > MOST_SYMBOLS:
        raise InputError(f"{source}: more than {MOST_SYMBOLS:,} different cells. Is it a map?")
    if benchmark:
        kinds = named(counts, MOVING_AI) | named(counts, legend)
    else:
        kinds = meanings(counts, legend, numbers=any(isinstance(n.cells, list) for n in lines))
        _check_single(lines, kinds, source)
    _check_shape(lines, source)
    if legend and not named(counts, legend):
        raise UnusedOption("legend", f"{source} has none of its symbols")
    if any(kinds.get(symbol) == FLOOR for symbol in counts if symbol):
        kinds.pop("", None)
    if unclear := counts.keys() - kinds.keys():
        # Of two rivals the rarer is the odd one out, and a wholly unknown symbol comes first.
        symbol = min(
            (s for s in counts if s in unclear), key=lambda s: (s.lower() in BORROWED) * counts[s]
        )
        line = next(line for line in lines if symbol in line.cells)
        column = line.first_column + line.cells.index(symbol)
        raise error_at(source, line.number, advice(symbol, NUMBERED_EXIT in kinds.values()), column)
    return Map(_definition(lines, kinds), lines)


def _definition(lines: list[Line], kinds: Mapping[str, str]) -> Definition:
    symbols = {cell: cell if kind == NUMBERED_EXIT else kind for cell, kind in kinds.items()}
    cells = [list(map(symbols.__getitem__, line.cells)) for line in lines]
    if NUMBERED_EXIT not in kinds.values():
        grid = Grid(tuple(map("".join, cells)), hole_reward="auto")
        return Definition(grid=grid, settings=dict(SETTINGS))
    rows, exits = with_exits(cells)
    grid = Grid(rows, step_reward=0.0, cell_rewards=exits, exits=True)
    return Definition(grid=grid, settings=SETTINGS | {"gamma": 0.9})  # as CS188 has it


def _check_single(lines: list[Line], kinds: Mapping[str, str], source: str) -> None:
    """Refuse a second map below an empty line. A stray empty line within one map does no harm."""
    runs = groupby(enumerate(lines), lambda pair: pair[1].number - pair[0])
    blocks = [[line for _, line in run] for _, run in runs]
    marks = [{kinds.get(cell) for line in block for cell in set(line.cells)} for block in blocks]
    any_start = any(START in marked for marked in marks)
    alike = len(set(map(len, blocks))) == 1
    whole = [
        block
        for block, marked in zip(blocks, marks, strict=True)
        if {START, GOAL} <= marked
        or (len(block) > 1 and (START in marked or not any_start or (alike and GOAL in marked)))
    ]
    if len(whole) > 1:
        problem = "a second map starts here. Give each its own file, or delete the empty line above"
        raise error_at(source, whole[1][0].number, problem)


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
