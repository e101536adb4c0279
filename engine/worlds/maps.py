"""Read a map: text, CSV or MovingAI."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from qtui.engine.errors import InputError, located
from qtui.engine.separated import error_at
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.layout import FLOOR, check_size
from qtui.engine.worlds.legend import BORROWED, MOVING_AI, advice, meanings, named, parse_legend
from qtui.engine.worlds.map_cells import Line, moving_ai_lines, plain_lines
from qtui.engine.worlds.options import UnusedOption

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
    lines = plain_lines(text, source, legend) if benchmark is None else benchmark
    _check_shape(lines, source)
    counts = Counter(chain.from_iterable(line.cells for line in lines))
    if legend and not named(counts, legend):
        raise UnusedOption("legend", f"{source} has none of its symbols")
    if benchmark:
        kinds = named(counts, MOVING_AI) | named(counts, legend)
    else:
        kinds = meanings(counts, legend)
    if any(kinds.get(symbol) == FLOOR for symbol in counts if symbol):
        kinds.pop("", None)
    if unclear := counts.keys() - kinds.keys():
        # Of two rivals the rarer is the odd one out, and a wholly unknown symbol comes first.
        symbol = min(
            (s for s in counts if s in unclear), key=lambda s: (s.lower() in BORROWED) * counts[s]
        )
        line = next(line for line in lines if symbol in line.cells)
        column = line.first_column + line.cells.index(symbol)
        raise error_at(source, line.number, advice(symbol), column)
    rows = tuple("".join(map(kinds.__getitem__, line.cells)) for line in lines)
    grid = Grid(rows, hole_reward="auto")
    return Map(Definition(grid=grid, settings=dict(SETTINGS)), lines)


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
