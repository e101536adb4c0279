"""Notice a text that is no map, or that can be read as a map in two ways."""

from collections import Counter
from itertools import groupby

from qtui.engine.separated import error_at
from qtui.engine.worlds.layout import FLOOR, GOAL, START
from qtui.engine.worlds.legend import Legend, is_number, value_of
from qtui.engine.worlds.map_cells import Line


def other_kind(lines: list[Line], counts: Counter[str], kinds: Legend) -> str | None:
    """What the text looks like, if advice about its cells would mislead."""
    if counts and all(map(is_number, filter(None, counts))):
        values = Counter({value_of(cell): count for cell, count in counts.items() if cell})
        is_square = {len(line.cells) for line in lines} == {len(lines)}
        if is_square and 0 in values and values.most_common(1)[0][0] == -1:
            kind = "a reward matrix, with a row for each room and −1 for no link"
            return f"this looks like {kind}. List the links as state,action,next_state,reward"
        if 2 * sum(not value.is_integer() for value in values) > max(len(values), 2 * len(lines)):
            return "this looks like a table of values, not a world. Give it to --init or --evaluate"
    strange = [symbol for symbol in counts if symbol not in kinds and not is_number(symbol)]
    if len(strange) > 8:
        return "this text is no map, list of transitions or TOML. If it is a map, give --legend"
    return None


def check_one_reading(lines: list[Line], kinds: Legend, legend: Legend, source: str) -> None:
    """A `legend` that names the start, or the space, settles the doubt about it."""
    marks = [Counter(map(kinds.get, line.cells)) for line in lines]
    if line := _below_a_gap(lines, marks):
        problem = "a second map starts here. Give each its own file, or delete the empty line above"
        raise error_at(source, line.number, problem)
    if START not in legend.values() and (line := _second_start(lines, marks)):
        start = next(cell for cell in line.cells if kinds.get(cell) == START)
        problem = "a second start, with a goal of its own. If this is a second map, give it its own"
        advice = f"file. If it is one map with several starts, give --legend {start}=start"
        raise error_at(source, line.number, f"{problem} {advice}")
    blanks = {cell for cell in ("", " ") if kinds.get(cell) == FLOOR and " " not in legend}
    advice = 'Delete the blanks, or keep them as floor with --legend " =floor"'
    if blanks and {line.cells[-1] for line in lines if line.cells} <= blanks:
        problem = "every row ends in a blank, which may be a column of floor or only padding"
        raise error_at(source, lines[0].number, f"{problem}. {advice}", len(lines[0].cells))
    for line in (line for line in lines[:1] + lines[-1:] if blanks and set(line.cells) <= blanks):
        problem = "a row of blanks at the edge, which may be floor or only padding"
        raise error_at(source, line.number, f"{problem}. {advice}")


def _below_a_gap(lines: list[Line], marks: list[Counter[str | None]]) -> Line | None:
    """The top of a second map below an empty line. A stray empty line in one map does no harm."""
    blocks = [list(run) for _, run in groupby(range(len(lines)), lambda n: lines[n].number - n)]
    any_start = any(START in marked for marked in marks)
    alike = len(set(map(len, blocks))) == 1
    whole = []
    for block in blocks:
        start, goal = (any(kind in marks[n] for n in block) for kind in (START, GOAL))
        if (start and goal) or (len(block) > 1 and (start or not any_start or (alike and goal))):
            whole.append(lines[block[0]])
    return whole[1] if len(whole) > 1 else None


def _second_start(lines: list[Line], marks: list[Counter[str | None]]) -> Line | None:
    """If a cut between two rows leaves a whole map above it and another below, the lower start."""
    starts = [n for n, marked in enumerate(marks) if START in marked]
    goals = [n for n, marked in enumerate(marks) if GOAL in marked]
    if len(starts) < 2 or not goals:
        return None
    cut = max(starts[0], goals[0], 1) + 1  # the highest one possible
    return lines[starts[1]] if cut <= min(starts[1], goals[-1], len(lines) - 2) else None
