"""Find a Q-table in arrays, lists and dicts."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.formats import described, is_list, numbers
from qtui.engine.headings import find_columns
from qtui.engine.worlds.games import blackjack_state
from qtui.engine.worlds.q_labels import (
    Q_COLUMNS,
    FoundQ,
    actions_in,
    label_of,
    states_in,
    wrong_shape,
)
from qtui.engine.worlds.world import World

# The keys that a table goes under, the likeliest first.
_TITLES = {
    "q": "qtable qvalues qtab qmatrix qs qsa qfunction actionvalues table",
    "v": "values value statevalues valuefunction vtable",
    "policy": "pi greedypolicy",
}
_AXES = {"actions": "actionnames", "states": "statenames keys"}  # may be listed beside it
_PAIR = re.compile(r"[(\[]?'?(.{1,200}?)'?[,|_:;] ?'?([^],|:;'()]{1,200})'?[)\]]?")


def under_key(data: Any, world: World) -> tuple[str, Any]:
    """A table that is saved with other things, and its key."""
    if not isinstance(data, Mapping):
        return "", data
    names = set(world.state_names)
    keys = [key for key in data if isinstance(key, str) and key.isidentifier() and key not in names]
    tables = [key for key in keys if is_list(data[key]) or isinstance(data[key], Mapping)]
    key = next(iter(find_columns(tables, _TITLES).values()), None)
    if not key and not (len(tables) == 1 and len(keys) == len(data)):
        return "", data
    table = data[key := key or tables[0]]
    beside = find_columns([other for other in tables if other != key], _AXES)
    actions, states = (data[beside[axis]] if axis in beside else () for axis in _AXES)
    if is_list(table) and all(is_list(row) and len(row) == len(actions) for row in table):
        table = [dict(zip(map(str, actions), row, strict=True)) for row in table]
    if is_list(table) and len(table) == len(states):
        table = dict(zip(map(label_of, states), table, strict=True))
    return key, table


def q_in(data: Any, world: World) -> FoundQ:
    if is_list(data) and len(data) and all(isinstance(row, Mapping) for row in data):
        data = _by_state(data)
    if isinstance(data, Mapping) and data:
        return _from_dict(data, world)
    if not is_list(data):
        raise InputError(f"this is {described(data)}, not a table")
    array, by_cell = numbers(data), world.layout.shape if world.layout else ()
    size, actions = math.prod(world.shape), world.shape[1]
    is_grid = array.shape[:2] == by_cell and array.shape[2:][-1:] == (actions,)
    if array.shape != world.shape and not (is_grid and array.size == size):
        raise wrong_shape(array.shape, world)
    return FoundQ(array.reshape(world.shape), is_named=False)


def _by_state(records: list[Any]) -> dict[Any, Any]:
    """Records of a state, an action and a value; or of a state's values; or rows in order."""
    columns = find_columns(list(map(str, records[0])), Q_COLUMNS)
    if "state" not in columns:
        return dict(enumerate(records))
    table: dict[str, dict[Any, Any]] = {}
    for record in map(dict, records):
        row = table.setdefault(label_of(record.pop(columns["state"], None)), {})
        is_long = "action" in columns and "value" in columns
        row |= {record.get(columns["action"]): record.get(columns["value"])} if is_long else record
    return table


def _from_dict(table: Mapping[Any, Any], world: World) -> FoundQ:
    """A dict holds only what was visited. The rest is 0, as in a defaultdict."""
    count, first = world.shape[1], next(iter(table.values()))
    limit = 10 * math.prod(world.shape) + 10_000
    entries = list(islice(_entries(table, world), limit))
    if len(entries) == limit:
        raise wrong_shape((len(table), count), world)
    if len(table) == count and isinstance(first, Mapping) and len(first) > count:
        entries = [(action, state, value) for state, action, value in entries]  # as pandas has it
    if world.definition and world.definition.blackjack:
        entries = [(s, a, value) for key, a, value in entries if (s := blackjack_state(key))]
    if not entries:
        raise InputError(f"this is {described(table)}, with no values for {world.name}")
    labels, action_labels, values = zip(*entries, strict=True)
    states = states_in(labels, world)
    actions, is_named = actions_in(action_labels, world)
    q, given = np.zeros(world.shape), np.zeros(world.shape, bool)
    if (cells := numbers(values)).ndim > 1:
        raise InputError(f"this is {described(table)}, with a list where a value should be")
    q[states, actions], given[states, actions] = cells, True
    notes = (
        ["The table's cells were read as (row,column)."]
        if world.layout and "," in labels[0]
        else []
    )
    if left_out := np.count_nonzero(world.reachable_pairs & ~given):
        total = np.count_nonzero(world.reachable_pairs)
        notes.append(f"The table leaves out {left_out:,} of {total:,} values, taken as 0.")
    return FoundQ(q, is_named and not is_list(first), notes=notes)


def _entries(table: Mapping[Any, Any], world: World) -> Iterator[tuple[str, str, Any]]:
    """Each state, action and value."""
    for key, row in table.items():
        label = label_of(key)
        if isinstance(row, Mapping):
            yield from ((label, label_of(action), value) for action, value in row.items())
        elif is_list(row):
            if len(row) != world.shape[1]:
                raise wrong_shape((len(table), len(row)), world)
            yield from zip([label] * len(row), world.action_names, row, strict=True)
        elif pair := _PAIR.fullmatch(label):
            yield label_of(pair[1]), pair[2], row
        else:
            raise InputError(f"this is {described(table)}, and not a value for each action")
