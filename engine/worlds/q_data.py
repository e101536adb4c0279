"""Find a Q-table in arrays, lists and dicts."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice, repeat
from typing import Any

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.formats import described, is_list, numbers
from qtui.engine.headings import find_columns
from qtui.engine.worlds.games import blackjack_state
from qtui.engine.worlds.q_labels import (
    Q_COLUMNS,
    Found,
    WrongShape,
    actions_in,
    label_of,
    states_in,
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


def table_in_data(data: Any, world: World) -> Found:
    title, data = _under_key(data, world)
    if is_list(data) and len(data) and all(isinstance(row, Mapping) for row in data):
        data = _by_state(data)
    if isinstance(data, Mapping) and data:
        return _from_dict(data, world)._replace(title=title)
    if not is_list(data):
        raise InputError(f"this is {described(data)}, not a table")
    is_column, first = world.shape[1] == 1, data
    while is_list(first) and len(first):
        first = first[0]
    is_words = is_column and isinstance(first, str)
    array = np.array(data, object) if is_words else numbers(data)  # a policy may name actions
    shape = (*array.shape, 1) if is_column else array.shape
    is_grid = world.layout and shape[:2] == world.layout.shape and shape[-1] == world.shape[1]
    if not (shape[:2] == world.shape or is_grid) or array.size != math.prod(world.shape):
        raise WrongShape(array.shape, world)
    return Found(array.reshape(world.shape), False, title)


def _under_key(data: Any, world: World) -> tuple[str, Any]:
    """A table that is saved with other things, and its key."""
    if not isinstance(data, Mapping):
        return "", data
    keys = sorted(filter(str.isidentifier, data.keys() - set(world.state_names)))
    tables = [key for key in keys if is_list(data[key]) or isinstance(data[key], Mapping)]
    is_alone = len(tables) == 1 and len(keys) == len(data)
    if not (
        key := tables[0] if is_alone else next(iter(find_columns(tables, _TITLES).values()), "")
    ):
        return "", data
    table, beside = data[key], find_columns([other for other in tables if other != key], _AXES)
    actions, states = (data[beside[axis]] if axis in beside else () for axis in _AXES)
    if is_list(table) and all(is_list(row) and len(row) == len(actions) for row in table):
        table = [dict(zip(map(str, actions), row, strict=True)) for row in table]
    if is_list(table) and len(table) == len(states):
        table = dict(zip(map(label_of, states), table, strict=True))
    return key, table


def _by_state(records: list[Any]) -> dict[Any, Any]:
    """Records of a state, an action and a value; or else a dict of values for each state."""
    columns = find_columns(list(records[0]), Q_COLUMNS)
    if not {"state", "action", "value"} <= columns.keys():
        return dict(enumerate(records))
    table: dict[str, dict[Any, Any]] = {}
    for record in records:
        state, action, value = (record.get(columns[each]) for each in ("state", "action", "value"))
        table.setdefault(label_of(state), {})[action] = value
    return table


def _from_dict(table: Mapping[Any, Any], world: World) -> Found:
    if world.definition and world.definition.blackjack:
        table = {
            ours: row for key, row in table.items() if (ours := blackjack_state(label_of(key)))
        }
    count, first = world.shape[1], next(iter(table.values()), None)
    limit = 10 * math.prod(world.shape) + 10_000
    if (
        count > 1
        and not (is_list(first) or isinstance(first, Mapping))
        and _are_states(table, world)
    ):
        raise WrongShape((len(table), 1), world)
    entries = list(islice(_entries(table, world), limit))
    if len(entries) == limit:
        raise WrongShape((len(table), count), world)
    if len(table) == count and isinstance(first, Mapping) and len(first) > count:
        entries = [(action, state, value) for state, action, value in entries]  # as pandas has it
    if not entries:
        raise InputError(f"this is {described(table)}, with no values for {world.name}")
    labels, action_labels, values = zip(*entries, strict=True)
    states, (actions, is_named) = states_in(labels, world), actions_in(action_labels, world)
    cells = np.full(world.shape, None)
    for state, action, value in zip(states, actions, values, strict=True):
        cells[state, action] = value if np.isscalar(value) else math.nan
    note = (
        "The table's cells were read as (row,column)." if world.layout and "," in labels[0] else ""
    )
    return Found(cells, is_named and not is_list(first), note=note)


def _are_states(keys: Iterable[Any], world: World) -> bool:
    """(2,3) may be a cell, or a state and an action."""
    with suppress(InputError):
        return len(states_in(list(map(label_of, keys)), world)) > 0
    return False


def _entries(table: Mapping[Any, Any], world: World) -> Iterator[tuple[str, str, Any]]:
    """Each state, action and value."""
    for key, row in table.items():
        label = label_of(key)
        if isinstance(row, Mapping):
            yield from ((label, label_of(action), value) for action, value in row.items())
        elif not is_list(row) and world.shape[1] > 1 and (pair := _PAIR.fullmatch(label)):
            yield label_of(pair[1]), pair[2], row
        else:
            values = row if is_list(row) else [row]
            if len(values) != world.shape[1]:
                raise WrongShape((len(table), len(values)), world)
            yield from zip(repeat(label), world.action_names, values, strict=False)
