"""Find a world in lists, dicts and arrays: a map's rows, records, a `P` dict, or P and R."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from qtui.engine.errors import InputError, located
from qtui.engine.formats import described, entries, is_list, numbers
from qtui.engine.headings import bare, find_columns, name_of
from qtui.engine.worlds.definition import Definition
from qtui.engine.worlds.layout import check_size
from qtui.engine.worlds.transitions import COLUMNS, MOST_ROWS, Facts, Row, definition_of

_KEYS = {
    "P": "transitions t transition transitionprobabilities transitionmatrix",
    "R": "rewards reward",
    "discount": "gamma discountfactor γ",
    "start": "startstate initialstate initial",
    "ends": "end terminal terminals terminalstates endstates",
    "states": "statenames",
    "actions": "actionnames",
    "first_axis": "",
}
_FORMS = "a name, a file, an environment, a map's rows, transitions, a P dict, or arrays P and R"


def map_in(data: Any) -> str:
    """A list of rows, perhaps under one key, as the text of a map. Empty for anything else."""
    if isinstance(data, Mapping) and len(data) == 1 and isinstance(key := next(iter(data)), str):
        data = None if find_columns([key], _KEYS) else data[key]
    if not (is_list(data) and len(data)):
        return ""
    check_size(len(data), 1)
    if all(isinstance(row, str | bytes) for row in data):
        return "\n".join(map(_text, data))
    if not all(map(is_list, data)):
        return ""
    check_size(len(data), max(map(len, data)))
    if any(is_list(cell) or isinstance(cell, Mapping) for row in data for cell in row):
        return ""
    return "\n".join(",".join(map(_text, row)) for row in data)


def transitions_in(data: Any, source: str) -> Definition:
    with located(source):
        parts = _parts(data)
        table, facts = parts["P"], _facts(parts)
        if "R" in parts:
            rows = _rows_of_arrays(parts, facts)
        elif is_list(table) and len(table) and all(isinstance(row, Mapping) for row in table):
            rows = _rows_of_records(table)
        else:
            rows = _rows_of_p(table)
        return definition_of(rows, source, facts)


def _parts(data: Any) -> dict[str, Any]:
    """The table as "P", and whatever else is said of the world."""
    found = find_columns([*map(str, data)][:100], _KEYS) if isinstance(data, Mapping) else {}
    if "P" not in found:
        return {"P": data}
    for key, value in data.items():  # a title or a count may be passed over, but no table
        if key not in found.values() and (is_list(value) or isinstance(value, Mapping)):
            raise InputError(f"unknown key {str(key)[:30]!r}. Use {', '.join(_KEYS)}")
    return {part: data[key] for part, key in found.items() if data[key] is not None}


def _facts(parts: dict[str, Any]) -> Facts:
    def names(key: str) -> list[str]:
        return list(map(_text, parts[key])) if is_list(parts.get(key)) else []

    start, discount, end = (_text(parts.get(key)) for key in ("start", "discount", "ends"))
    ends = names("ends") if is_list(parts.get("ends")) else [end]
    return Facts(start, frozenset(ends), discount, names("states"), names("actions"))


def _rows_of_records(records: list[Any]) -> Iterator[Row]:
    header = list(dict.fromkeys(key for record in records for key in record))[:100]
    yield "its keys", list(map(str, header))
    for number, record in enumerate(records, 1):
        yield f"item {number}", [_text(record.get(key)) for key in header]


def _rows_of_p(table: Any) -> Iterator[Row]:
    """As Gymnasium has it: P[state][action] lists (probability, next state, reward, ends)."""
    yield "P", (*COLUMNS, "done")
    try:
        for state, offered in entries(table):
            for action, listed in entries(offered):
                for chance, to, reward, *ends in listed:
                    fields = state, action, to, chance, reward, ends[0] if ends else False
                    yield f"P[{state}][{action}]", list(map(_text, fields))
    except (TypeError, ValueError):
        raise InputError(f"this is {described(table)}, and a world is {_FORMS}") from None


def _rows_of_arrays(parts: dict[str, Any], facts: Facts) -> Iterator[Row]:
    chances, rewards = numbers(parts["P"]), numbers(parts["R"])
    axis = _action_axis(chances.shape, bare(_text(parts.get("first_axis"))))
    p = np.moveaxis(chances, axis, 1)
    states, actions, _ = p.shape
    if rewards.shape == chances.shape:
        r = np.moveaxis(rewards, axis, 1)
    elif rewards.shape in ((states, actions), (states,)):
        r = rewards.reshape(states, -1, 1)
    elif rewards.shape == (actions, states):
        r = rewards.T[:, :, None]
    else:
        raise InputError(f"R is {described(rewards)}. Make it {states} × {actions}, or like P")
    if np.count_nonzero(p) > MOST_ROWS:
        raise InputError(f"more than the limit of {MOST_ROWS:,} transitions")
    state_names, action_names = facts.states or range(states), facts.actions or range(actions)
    if (len(set(state_names)), len(set(action_names))) != (states, actions):
        raise InputError(f"P has {states} states and {actions} actions. Name each of them once")
    r = np.broadcast_to(r, p.shape)
    yield "P and R", COLUMNS
    for s, a, to in np.argwhere(p).tolist():
        fields = state_names[s], action_names[a], state_names[to], p[s, a, to], r[s, a, to]
        yield "P and R", list(map(str, fields))


def _action_axis(shape: tuple[int, ...], first_axis: str) -> int:
    """The axis that is not as long as the other two, which are the state and the next state."""
    axes = [n for n in range(3) if len(shape) == 3 and shape[n - 1] == shape[n - 2]]
    if not axes:
        raise InputError(f"P is {' × '.join(map(str, shape))}. Make it actions × states × states")
    if len(axes) > 1 and first_axis not in ("action", "state"):
        problem = "with as many actions as states, P may be P[a][s][s′] or P[s][a][s′]"
        raise InputError(f'{problem}. Add the key first_axis, as "action" or "state"')
    return axes[0] if len(axes) == 1 else int(first_axis == "state")


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return str(value) if isinstance(value, str | float) else name_of(value)
