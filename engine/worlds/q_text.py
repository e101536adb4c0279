"""Read a Q-table from separated text: a row for each state, or a row for each value."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import TextIO

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError, error_at
from qtui.engine.headings import counts_up
from qtui.engine.separated import Row, Separated
from qtui.engine.worlds.moves import move_named
from qtui.engine.worlds.q_labels import (
    Found,
    WrongShape,
    action_columns,
    actions_in,
    columns_in,
    header_in_comment,
    numbers_in,
    states_in,
)
from qtui.engine.worlds.world import World

_SPARE_FIELDS = 400_000  # beyond these, a wrong table is not read just to count it


def table_in_text(file: TextIO, world: World) -> Found:
    table = Separated(file, bare_rows=True)
    if table.line_count * table.width > 10 * math.prod(world.shape) + _SPARE_FIELDS:
        raise WrongShape((table.line_count, table.width), world)
    header, rows = _header_and_rows(table, world)
    rows, states, actions, is_named = _laid_out(header, rows, world)
    cells, lines = np.full(world.shape, math.nan, object), np.zeros(world.shape, int)
    numbers = np.array([line for line, _ in rows], int)
    for column, action in actions.items():
        cells[states, action] = np.array(_numbers(table, [r[column] for _, r in rows]), object)
        lines[states, action] = numbers
        for first in np.flatnonzero(lines[states, action] != numbers)[:1]:
            state = world.state_name(states[first])
            problem = f"a second row for state {state!r}, after line {numbers[first]}"
            raise error_at(lines[states, action][first], problem)
    return Found(cells, is_named, "".join(header[c] for c in actions if header), lines)


def _laid_out(
    header: list[str], rows: list[Row], world: World
) -> tuple[list[Row], Ints, Mapping[int, Ints | int], bool]:
    """The rows with values, their states, the actions in each column, and if those are named."""
    filled, width = [row for row in rows if any(row[1])], len(rows[0][1]) if rows else 0
    (columns, is_named), known = action_columns(header, world), columns_in(header)
    action, value, size = known.get("action"), known.get("value"), math.prod(world.shape)
    if width == 3 and len(filled) > world.shape[0] >= len({row[0] for _, row in filled}):
        action, value = 1 if action is None else action, value or 2
    if action is not None and value is not None and not (is_named and len(columns) > 1):
        actions, is_named = actions_in([fields[action] for _, fields in filled], world)
        return filled, _states(filled, known, world), {value: actions}, is_named
    is_grid = world.layout and world.layout.shape == (len(filled), width)
    is_flat = 1 in (width, len(filled)) and not (columns and len(filled) == world.shape[0])
    if width * len(filled) == size and (is_grid or is_flat):
        filled = [(line, [field]) for line, fields in filled for field in fields]
        flat_states, flat_actions = np.divmod(np.arange(size), world.shape[1])
        return filled, flat_states, {0: flat_actions}, False

    known = columns_in(["" if n in columns else title for n, title in enumerate(header)])
    if world.shape[1] == 1 and (own := known.get("value", known.get("action"))):
        columns = {own: 0}
    untitled = 0 not in columns if columns else _has_index(filled, world)
    indexed = untitled or "state" in known or header[:1] == [""]
    others = [n for n in range(width) if not (indexed and n == known.get("state", 0))]
    columns = columns or {column: action for action, column in enumerate(others)}
    if not indexed and len(filled) < world.shape[0] <= len(rows):  # pandas' states with no actions
        filled = [row for n, row in enumerate(rows) if n < world.shape[0] or any(row[1])]
    enough = len(filled) >= len(world.acting_states) if indexed else len(filled) == world.shape[0]
    if not (enough and (is_named or len(columns) == world.shape[1])):
        raise WrongShape((len(filled), len(columns)), world)
    states = _states(filled, known, world) if indexed else np.arange(len(filled))
    return filled, states, columns, is_named


def _header_and_rows(table: Separated, world: World) -> tuple[list[str], list[Row]]:
    """The header, which may be empty, and rows that all have the same width."""
    rows: list[Row] = []
    for line, fields in table:
        if not rows and list(filter(None, fields)) == list(map(str, world.shape)):
            continue  # a line that gives the size
        short = len(fields) < table.width - (not rows) and any(fields)
        if short or any(fields[table.width :]):
            raise error_at(line, f"{len(fields)} fields, but most rows have {table.width}")
        rows.append((line, fields))
    top = next((n for n, (_, fields) in enumerate(rows) if any(fields)), 0)
    header: list[str] = []
    if rows and _is_header(table, rows[top:], world):
        header, rows = rows[top][1], rows[top + 1 :]
        if len(header) < table.width and any(fields[-1] for _, fields in rows):
            header = ["", *header]  # R and pandas' to_string give the index no title
    width = max((n + 1 for n, title in enumerate(header) if title), default=0)
    for _, fields in rows:
        if any(fields[width:]):
            width = max(n + 1 for n, field in enumerate(fields) if field)
    for comment in table.preamble:
        header = header or header_in_comment(comment, width, world)
    # pandas numbers the rows even where they are values, and not states.
    is_untitled = len(rows) > world.shape[0] and header[:1] in ([], [""])
    counted = is_untitled and counts_up([fields[0] for _, fields in rows])
    for _, fields in rows:
        fields[:] = (fields + [""] * (width - len(fields)))[counted:width]
    return header[counted:], rows


def _is_header(table: Separated, rows: list[Row], world: World) -> bool:
    """Whether the first row is mostly words, or the numbers that pandas gives to columns."""
    first = rows[0][1][:1000]
    is_titled = bool(columns_in([field for field in first if field != "S"]))
    if _is_wordy(table, first):  # but so are all the rows of a policy
        return is_titled or not any(_is_wordy(table, row) for _, row in rows[1:2])
    numbers = list(dropwhile(lambda field: not field or "state" in columns_in([field]), first))
    if len(numbers) > 2 and not numbers[-1]:  # a separator at the end of the line
        numbers.pop()
    low = int("0" not in numbers and not first[0].isdigit() and len(numbers) > 2)
    if not numbers or set(numbers) != {str(low + n) for n in range(len(numbers))}:
        return False
    # 0,1,2,3 above whole numbers may be data: only the table's length can tell.
    whole = all(not f.strip("-0123456789") for _, fields in rows[:100] for f in fields)
    count = sum(any(fields) for _, fields in rows)
    return not (whole and first[0].isdigit() and count in (world.shape[0], math.prod(world.shape)))


def _is_wordy(table: Separated, fields: list[str]) -> bool:
    rest = list(filter(None, fields[1:] or fields))  # a first field may name a state
    words = [field for field in rest if any(map(str.isalpha, field)) or move_named(field)]
    return 2 * sum(isinstance(_number(table, word), str) for word in words) > len(rest)


def _has_index(rows: list[Row], world: World) -> bool:
    """Whether an untitled first column lists states, and is not the first action's values."""
    labels = [fields[0] for _, fields in rows]
    if counts_up(labels):
        return True
    if not rows or len(rows[0][1]) != world.shape[1] + 1 or len(set(labels)) < len(labels):
        return False
    return bool(numbers_in(labels, "state")) or not re.fullmatch(r"[-+.\deE]+", labels[0])


def _states(rows: list[Row], known: dict[str, int], world: World) -> Ints:
    by_cell = "row" in known and "column" in known
    index = [known["row"], known["column"]] if by_cell else [known.get("state", 0)]
    return states_in([",".join(fields[n] for n in index) for _, fields in rows], world)


def _numbers(table: Separated, fields: list[str]) -> Sequence[float | str]:
    if not table.decimal_comma:
        with suppress(ValueError):
            return [float(field or "nan") for field in fields]
    return [_number(table, field) for field in fields]


def _number(table: Separated, field: str) -> float | str:
    """A word stays as it is."""
    try:
        return table.number(field)
    except InputError:
        raise
    except ValueError:
        return field
