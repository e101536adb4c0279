"""Find a world in lists, dicts and arrays: a map's rows, records, a `P` dict, or P and R."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.formats import described, entries, is_list, is_nested, numbers
from qtui.engine.headings import STEP_COLUMNS, bare, find_columns, name_of
from qtui.engine.worlds.definition import Definition
from qtui.engine.worlds.layout import check_size
from qtui.engine.worlds.transitions import (
    COLUMNS,
    MOST_ROWS,
    TOO_MANY_ROWS,
    Facts,
    Row,
    definition_of,
)

_KEYS = {
    "P": "transitions t transition transitionprobabilities transitionmatrix",
    "R": "rewards reward",
    "discount": "gamma discountfactor γ",
    "start": "startstate initialstate initial",
    "end": "ends terminal terminals terminalstates endstates",
    "states": "statenames",
    "actions": "actionnames",
    "first_axis": "",
}
_FORMS = "a name, a file, an environment, a map's rows, transitions, a P dict, or arrays P and R"


def map_in(data: Any) -> str | list[list[str]]:
    """A map's rows, perhaps under one key: as a text, or as cells. Empty for anything else."""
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
    is_flat = not any(is_nested(cell) for row in data for cell in row)
    return [[_text(cell).strip() for cell in row] for row in data] if is_flat else ""


def transitions_in(data: Any) -> Definition:
    parts = _parts(data)
    table, rewards = parts.pop("P"), parts.pop("R", None)
    facts = {key: _facts(key, value) for key, value in parts.items()}
    if len(ends := facts.get("end", [])) > len(set(ends)):
        raise InputError("list each terminal state once, and not a 0 or 1 for every state")
    if rewards is not None:
        return _from_arrays(numbers(table), numbers(rewards), facts)
    are_dicts = is_list(table) and len(table) and all(isinstance(row, Mapping) for row in table)
    if are_dicts and find_columns(list(map(str, table[0]))[:100], STEP_COLUMNS):
        return definition_of(_rows_of_records(table), facts)
    keys = [_text(state) for state, _ in entries(table)] if is_nested(table) else []
    return definition_of(_rows_of_p(table), {**facts, "states": facts.get("states") or keys})


def _parts(data: Any) -> dict[str, Any]:
    """The table as "P", and whatever else is said of the world."""
    found = find_columns([*map(str, data)][:100], _KEYS) if isinstance(data, Mapping) else {}
    if "P" not in found:
        return {"P": data}
    for key, value in data.items():  # a title or a count may be passed over, but no table
        if key not in found.values() and is_nested(value):
            raise InputError(f"unknown key {str(key)[:30]!r}. Use {', '.join(_KEYS)}")
    return {part: data[key] for part, key in found.items()}


def _facts(key: str, value: Any) -> list[str]:
    """A count of the states or of the actions tells nothing new. A start may be a cell."""
    if is_list(value) and key != "start":
        return list(map(_text, value))
    return [] if value is None or key in ("states", "actions") else [_text(value)]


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


def _from_arrays(chances: Floats, rewards: Floats, facts: Facts) -> Definition:
    axis = _action_axis(chances.shape, bare("".join(facts.get("first_axis", ()))))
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
        raise InputError(TOO_MANY_ROWS)
    state_names = facts.get("states") or list(map(str, range(states)))
    action_names = facts.get("actions") or list(map(str, range(actions)))
    if (len(set(state_names)), len(set(action_names))) != (states, actions):
        raise InputError(f"P has {states} states and {actions} actions. Name each of them once")
    r = np.broadcast_to(r, p.shape)
    rows: list[Row] = [("P and R", COLUMNS)]
    for s, a, to in np.argwhere(p).tolist():
        fields = state_names[s], action_names[a], state_names[to], p[s, a, to], r[s, a, to]
        rows.append(("P and R", list(map(str, fields))))
    return definition_of(rows, {**facts, "states": state_names, "actions": action_names})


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
