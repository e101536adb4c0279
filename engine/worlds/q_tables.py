"""Find a Q-table in a text or in data. Any form but a bare array gets its labels first."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import Any, TextIO

import numpy as np

from qtui.engine import formats
from qtui.engine.errors import InputError, error_at
from qtui.engine.headings import LabelledTable, counts_up, find_columns
from qtui.engine.separated import Separated, number_or_word
from qtui.engine.worlds import q_labels
from qtui.engine.worlds.games import blackjack_state
from qtui.engine.worlds.moves import move_named
from qtui.engine.worlds.q_labels import COLUMNS, Found, WrongShape
from qtui.engine.worlds.world import World

# The keys that a table goes under, the likeliest first.
_TITLES = {
    "q": "qtable qvalues qtab qmatrix qs qsa qfunction actionvalues table data",
    "v": "values value statevalues valuefunction vtable",
    "policy": "pi greedypolicy",
}
_AXES = {"actions": "actionnames columns", "states": "statenames keys index"}  # listed beside it
_PAIR = re.compile(r"^[(\[]?'?(.{1,200}?)'?[,|_:;] ?'?([^],|:;'()]{1,200})'?[)\]]?$")
_SPARE_FIELDS = 400_000  # beyond these, a wrong table is not read just to count it


def table_in(held: Any, world: World) -> Found:
    """The table in what `contents` gives, in the world's order of states and actions."""
    if formats.is_text(held):
        return q_labels.placed(_table_of_text(held, world), world, is_whole=True)
    title, data = _under_key(held, world)
    if formats.are_records(data) and "state" in find_columns(list(data[0]), COLUMNS):
        table = LabelledTable.of_records(data)
    elif formats.are_records(data) or (isinstance(data, Mapping) and data):
        table = _table_of_entries(data, world)
    else:
        return Found(_array(data, world), title=title)
    by_cell = world.layout and "," in str(table.rows[0][1][0])
    note = "The table's cells were read as (row,column)." if by_cell else ""
    return q_labels.placed(table, world, is_whole=False)._replace(title=title, note=note)


def _check_size(rows: int, columns: int, world: World) -> None:
    if rows * columns > 10 * math.prod(world.shape) + _SPARE_FIELDS:
        raise WrongShape((rows, columns), world)


def _table_of_text(file: TextIO, world: World) -> LabelledTable:
    """All of its rows get the header's width. A missing header is a row of empty headings."""
    text = Separated(file, bare_rows=True)
    _check_size(text.line_count, text.width, world)
    rows, header = list(text), list[str]()
    if rows and [*filter(None, rows[0][1])] == [*map(str, world.shape)]:
        del rows[0]  # a line that gives the size
    for line, fields in rows:
        is_short = len(fields) < text.width - (line == rows[0][0]) and any(fields)
        if is_short or any(fields[text.width :]):
            raise error_at(line, f"{len(fields)} fields, but most rows have {text.width}")
    below = list(dropwhile(lambda row: not any(row[1]), rows))
    if below and _is_header(text, [fields for _, fields in below], world):
        (_, header), *rows = below
        if len(header) < text.width and any(fields[-1] for _, fields in rows):
            header = ["", *header]  # R and pandas' to_string give the index no title
    width = text.width if rows else 0
    while width and not any(header[width - 1 :]) and not any(any(r[width - 1 :]) for _, r in rows):
        width -= 1  # a separator at the end of each line
    header = header or _header_in_comment(text.preamble, width, world)
    # pandas numbers the rows even where they are values, and not states.
    is_untitled = len(rows) > world.shape[0] and not any(header[:1])
    first = int(is_untitled and counts_up([fields[0] for _, fields in rows]))
    for fields in (header, *(fields for _, fields in rows)):
        fields[:] = (fields + [""] * (width - len(fields)))[first:width]
    return LabelledTable(header, rows, text.number)


def _is_header(text: Separated, rows: list[list[str]], world: World) -> bool:
    """Whether the first row is mostly words, or the numbers that pandas gives to columns."""

    def is_wordy(fields: list[str]) -> bool:
        rest = list(filter(None, fields[1:] or fields))  # a first field may name a state
        words = [field for field in rest if any(map(str.isalpha, field)) or move_named(field)]
        return 2 * sum(isinstance(number_or_word(w, text.number), str) for w in words) > len(rest)

    first = rows[0][:1000]
    titles = find_columns([field for field in first if field != "S"], COLUMNS)
    if is_wordy(first):  # but so are all the rows of a policy
        return bool(titles) or not any(map(is_wordy, rows[1:2]))
    headings = list(dropwhile(lambda field: field in ("", titles.get("state")), first))
    if len(headings) > 2 and not headings[-1]:  # a separator at the end of the line
        headings.pop()
    from_one = "0" not in headings and not first[0].isdigit() and len(headings) > 2
    if not headings or set(headings) != {str(from_one + n) for n in range(len(headings))}:
        return False
    # 0,1,2,3 above whole numbers may be data: only the table's length can tell.
    are_whole = all(not field.strip("-0123456789") for fields in rows[:100] for field in fields)
    is_needed = sum(map(any, rows)) in (world.shape[0], math.prod(world.shape))
    return not (are_whole and first[0].isdigit() and is_needed)


def _header_in_comment(comments: Iterable[str], width: int, world: World) -> list[str]:
    """NumPy writes a header as a comment, with any separator. It must name every action."""
    count = world.shape[1]
    for comment in comments:
        words = re.findall(r"[\w←-↙-]+", comment)[:1000]
        names = [word for word in words if q_labels.action_named(word, world) is not None]
        if len({q_labels.action_named(name, world) for name in names}) == count:
            return words if len(words) == width else [""] * (width - count) + names[-count:]
    return []


def _under_key(data: Any, world: World) -> tuple[str, Any]:
    """A table that is saved with other things, and its key."""
    if not isinstance(data, Mapping):
        return "", data
    keys = sorted(key for key in data.keys() - set(world.state_names) if key[:1].isalpha())
    tables = [key for key in keys if formats.is_nested(data[key])]
    is_alone = len(tables) == 1 and len(keys) == len(data)
    if not (titles := tables if is_alone else list(find_columns(tables, _TITLES).values())):
        return "", data
    table, beside = data[titles[0]], find_columns([t for t in tables if t != titles[0]], _AXES)
    actions, states = (data[beside[axis]] if axis in beside else () for axis in _AXES)
    if formats.is_list(table) and all(
        formats.is_list(row) and len(row) == len(actions) for row in table
    ):
        table = [dict(zip(map(str, actions), row, strict=True)) for row in table]
    if formats.is_list(table) and len(table) == len(states):
        table = dict(zip(map(q_labels.label_of, states), table, strict=True))
    return titles[0], table


def _table_of_entries(data: Any, world: World) -> LabelledTable:
    """A dict by state, of rows or of dicts by action. Or else a dict by state and action."""
    count = world.shape[1]
    _check_size(len(data), count, world)
    keyed = [(q_labels.label_of(key), row) for key, row in formats.entries(data)]
    if world.definition and world.definition.blackjack:
        keyed = [(ours, row) for label, row in keyed if (ours := blackjack_state(label))]
    rows: list[Sequence[Any]] = []
    header = ["state", "action", "value"]
    if all(isinstance(row, Mapping) for _, row in keyed):
        rows = [(state, *entry) for state, row in keyed for entry in row.items()]
        if len(keyed) == count < len(keyed[0][1]):  # pandas has a dict for each column
            header = ["action", "state", "value"]
    elif count > 1 and _are_pairs(keyed, world):
        rows = [(*_PAIR.findall(key)[0], value) for key, value in keyed]
    else:
        header = ["state", *[""] * count]
        for state, row in keyed:
            if len(values := row if formats.is_list(row) else [row]) != count:
                raise WrongShape((len(keyed), len(values)), world)
            rows.append((state, *values))
    if not rows:
        raise WrongShape((len(keyed), 0), world)
    return LabelledTable(header, [("", fields) for fields in rows])


def _are_pairs(keyed: list[tuple[str, Any]], world: World) -> bool:
    """Whether each key is a state and an action. (2,3) is a cell if all the keys can be."""
    with suppress(InputError):
        q_labels.states_in([key for key, _ in keyed], world)
        return False
    return all(_PAIR.match(key) and not formats.is_nested(value) for key, value in keyed)


def _array(data: Any, world: World) -> Any:
    if not formats.is_list(data):
        raise InputError(f"this is {formats.described(data)}, not a table")
    first = data
    while formats.is_list(first) and len(first):
        first = first[0]
    is_words = isinstance(number_or_word(first), str)  # a policy may name its actions
    array = np.array(data, object) if is_words else formats.numbers(data)
    shape = (*array.shape, 1) if world.shape[1] == 1 else array.shape
    is_grid = world.layout and shape[:2] == world.layout.shape and shape[-1] == world.shape[1]
    if not (shape[:2] == world.shape or is_grid) or array.size != math.prod(world.shape):
        raise WrongShape(array.shape, world)
    return (np.vectorize(number_or_word, "O")(array) if is_words else array).reshape(world.shape)
