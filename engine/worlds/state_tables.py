"""Find a table with one entry for each state: its value, or its action."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal, TextIO

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.formats import is_list
from qtui.engine.headings import find_columns, name_of
from qtui.engine.separated import Separated
from qtui.engine.worlds.q_labels import Q_COLUMNS, actions_in, label_of, states_in
from qtui.engine.worlds.world import World

Entries = dict[int, str]  # by state
_COLUMNS = {"state": Q_COLUMNS["state"], "v": "value vs", "action": "a policy pi"}
_VALUE_WORDS = {"v", "value", "values"}


def entries_in_text(file: TextIO, source: str, world: World) -> tuple[str, Entries]:
    """The heading, if there is one, and the entries with any decimal comma made a point."""
    table = Separated(file, source, comments=False)
    if table.line_count * table.width > 10 * world.shape[0] + 100:
        return "", {}
    rows = [[_pointed(table.number, field) for field in fields] for _, fields in table]
    if rows and len(known := find_columns(rows[0], _COLUMNS)) > 1 and "state" in known:
        wanted = [rows[0].index(title) for title in list(known.values())[:2]]
        rows = [[row[n] for n in wanted if n < len(row)] for row in rows]
    for top in range(min(2, len(rows))):
        below = rows[top:]
        labelled = {row[0]: row[1] for row in below if len(row) == 2}
        packed = [list(row[0]) for row in below if len(row) == 1 and "." not in row[0]]
        for data in (below, labelled, packed):
            if len(data) == len(below) and (entries := entries_in(data, world)):
                return rows[0][-1] * top, entries
    return "", {}


def entries_in(data: Any, world: World) -> Entries:
    """Empty unless there is one entry for each state that has actions."""
    count, grid = world.shape[0], world.layout.shape if world.layout else None
    if isinstance(data, Mapping) and 0 < len(data) <= count:
        try:
            states, cells = states_in(list(map(label_of, data)), world).tolist(), [*data.values()]
        except InputError:
            return {}
    elif is_list(data) and 0 < len(data) <= count:
        rows = [row if is_list(row) else [row] for row in data]
        shape = len(rows), *set(map(len, rows))
        if shape not in ((count, 1), (1, count), grid) or math.prod(shape) != count:
            return {}
        states, cells = list(range(count)), [cell for row in rows for cell in row]
    else:
        return {}
    if any(is_list(cell) or isinstance(cell, Mapping) for cell in cells):
        return {}
    entries = {s: _entry(cell) for s, cell in zip(states, cells, strict=True) if world.acting[s]}
    return entries if entries.keys() >= set(np.flatnonzero(world.live).tolist()) else {}


def values_or_policy(
    entries: Entries, title: str, world: World
) -> tuple[Literal["v", "policy"], Floats, bool]:
    """Which of the two it is, its array, and whether it is a policy that numbers its actions.

    Numbers that could all be actions are taken for actions, unless the title says otherwise.
    """
    states, labels = list(entries), list(entries.values())
    words = set(re.findall("[a-z]+", title.lower()))
    numbers = {*map(str, range(world.shape[1])), *world.action_names}
    says_values = words & _VALUE_WORDS and "policy" not in words
    are_words = 2 * sum(map(_is_number, labels)) <= len(labels)
    if are_words or (set(labels) <= numbers and not says_values):
        if "S" in labels and not {"N", "E", "W"} & set(labels):
            raise InputError("S may mean south, or mark the start. Write the start's action")
        actions, is_named = actions_in(labels, world)
        for state, action in zip(states, actions.tolist(), strict=True):
            world.require_offered(state, action)
        policy = world.available / np.maximum(1, world.available.sum(axis=1, keepdims=True))
        policy[states] = np.eye(world.shape[1])[actions]
        return "policy", policy, not is_named
    for state in (state for state, label in entries.items() if not _is_number(label)):
        raise InputError(f"the value of state {world.state_name(state)!r} is no finite number")
    values = np.zeros(world.shape[0])
    values[states] = list(map(float, labels))
    return "v", values, False


def _entry(cell: Any) -> str:
    """3.0 may be action 3, but an accountant's (3) is no 3."""
    return cell if isinstance(cell, str) and not _is_number(cell) else name_of(cell)


def _is_number(label: str) -> bool:
    try:
        return math.isfinite(float(label))
    except ValueError:
        return False


def _pointed(number: Callable[[str], float], field: str) -> str:
    with suppress(ValueError):
        return field if field.isdecimal() else str(number(field))
    return field
