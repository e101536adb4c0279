"""Find a Q-table in arrays, lists and dicts."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice, repeat
from typing import Any

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.formats import described, is_list, is_nested, numbers
from qtui.engine.headings import find_columns
from qtui.engine.worlds.games import blackjack_state
from qtui.engine.worlds.q_labels import (
    Found,
    WrongShape,
    actions_in,
    columns_in,
    label_of,
    pair_name,
    states_in,
)
from qtui.engine.worlds.world import World

# The keys that a table goes under, the likeliest first.
_TITLES = {
    "q": "qtable qvalues qtab qmatrix qs qsa qfunction actionvalues table data",
    "v": "values value statevalues valuefunction vtable",
    "policy": "pi greedypolicy",
}
_AXES = {"actions": "actionnames columns", "states": "statenames keys index"}  # listed beside it
_PAIR = re.compile(r"[(\[]?'?(.{1,200}?)'?[,|_:;] ?'?([^],|:;'()]{1,200})'?[)\]]?")

Keyed = list[tuple[str, Any]]  # a state with its row, or a state and an action with their value


def table_in_data(data: Any, world: World) -> Found:
    title, data = _under_key(data, world)
    if isinstance(data, Mapping) and data:
        keyed = [(label_of(key), row) for key, row in data.items()]
    elif not is_list(data):
        raise InputError(f"this is {described(data)}, not a table")
    elif len(data) and all(isinstance(row, Mapping) for row in data):
        keyed = _keyed_records(data)
    else:
        return Found(_array(data, world), False, title)
    return _from_keyed(keyed, world)._replace(title=title)


def _under_key(data: Any, world: World) -> tuple[str, Any]:
    """A table that is saved with other things, and its key."""
    if not isinstance(data, Mapping):
        return "", data
    keys = sorted(key for key in data.keys() - set(world.state_names) if key[:1].isalpha())
    tables = [key for key in keys if is_nested(data[key])]
    is_alone = len(tables) == 1 and len(keys) == len(data)
    if not (titles := tables if is_alone else list(find_columns(tables, _TITLES).values())):
        return "", data
    table, beside = data[titles[0]], find_columns([t for t in tables if t != titles[0]], _AXES)
    actions, states = (data[beside[axis]] if axis in beside else () for axis in _AXES)
    if is_list(table) and all(is_list(row) and len(row) == len(actions) for row in table):
        table = [dict(zip(map(str, actions), row, strict=True)) for row in table]
    if is_list(table) and len(table) == len(states):
        table = dict(zip(map(label_of, states), table, strict=True))
    return titles[0], table


def _array(data: Any, world: World) -> Any:
    is_column, first = world.shape[1] == 1, data
    while is_list(first) and len(first):
        first = first[0]
    is_words = is_column and isinstance(first, str)  # a policy may name actions
    array = np.array(data, object) if is_words else numbers(data)
    shape = (*array.shape, 1) if is_column else array.shape
    is_grid = world.layout and shape[:2] == world.layout.shape and shape[-1] == world.shape[1]
    if not (shape[:2] == world.shape or is_grid) or array.size != math.prod(world.shape):
        raise WrongShape(array.shape, world)
    return array.reshape(world.shape)


def _keyed_records(records: list[Any]) -> Keyed:
    """Records of a state, an action and a value; or else a record of values for each state."""
    header = list(records[0])
    columns = {name: header[at] for name, at in columns_in(header).items()}
    if "state" in columns and "action" not in columns:
        rows = [dict(record) for record in records]
        return [(label_of(row.pop(columns["state"], None)), row) for row in rows]
    if not {"state", "action", "value"} <= columns.keys():
        return [(str(state), record) for state, record in enumerate(records)]
    state, action, value = columns["state"], columns["action"], columns["value"]
    return [(label_of(each.get(state)), {each.get(action): each.get(value)}) for each in records]


def _from_keyed(keyed: Keyed, world: World) -> Found:
    count, first = world.shape[1], keyed[0][1]
    if world.definition and world.definition.blackjack:
        keyed = [(ours, row) for label, row in keyed if (ours := blackjack_state(label))]
    if count > 1 and not is_nested(first) and _are_states(keyed, world):
        raise WrongShape((len(keyed), 1), world)
    limit = 10 * math.prod(world.shape) + 10_000
    if len(triples := list(islice(_triples(keyed, world), limit))) in (0, limit):
        raise WrongShape((len(keyed), count if triples else 0), world)
    labels, action_labels, values = zip(*triples, strict=True)
    if len(keyed) == count and isinstance(first, Mapping) and len(first) > count:
        labels, action_labels = action_labels, labels  # as pandas has it
    states, (actions, is_named) = states_in(labels, world), actions_in(action_labels, world)
    cells = np.full(world.shape, None)
    for state, action, value in zip(states, actions, values, strict=True):
        if cells[state, action] is not None:
            raise InputError(f"two values for {pair_name(state, action, world)}. Keep one")
        cells[state, action] = value if np.isscalar(value) else math.nan
    by_cell = world.layout and "," in labels[0]
    note = "The table's cells were read as (row,column)." if by_cell else ""
    return Found(cells, is_named and not is_list(first), note=note)


def _are_states(keyed: Keyed, world: World) -> bool:
    """(2,3) may be a cell, or a state and an action."""
    with suppress(InputError):
        return len(states_in([label for label, _ in keyed], world)) > 0
    return False


def _triples(keyed: Keyed, world: World) -> Iterator[tuple[str, str, Any]]:
    """Each state, action and value."""
    for label, row in keyed:
        if isinstance(row, Mapping):
            yield from ((label, label_of(action), value) for action, value in row.items())
        elif not is_list(row) and world.shape[1] > 1 and (pair := _PAIR.fullmatch(label)):
            yield label_of(pair[1]), pair[2], row
        elif len(values := row if is_list(row) else [row]) == world.shape[1]:
            yield from zip(repeat(label), world.action_names, values, strict=False)
        else:
            raise WrongShape((len(keyed), len(values)), world)
