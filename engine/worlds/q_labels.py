"""Put a table's values in the order of a world, by what its headings and labels stand for."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError, error_at, unknown
from qtui.engine.headings import LabelledTable, Row, counts_up, name_of
from qtui.engine.separated import number_or_word
from qtui.engine.worlds.moves import move_named
from qtui.engine.worlds.world import World

COLUMNS = {
    "state": "s cell index unnamed0",
    "action": "a policy pi",
    "value": "q qvalue qsa val v",
    "row": "",
    "column": "col",
}
_AROUND_ACTION = re.compile(r"^(q\W(s,)?|(q|action)_|action\W)\s*|\(\d+\)$")


class Found(NamedTuple):
    cells: NDArray[Any]  # states × actions: numbers, or else words; None if a dict left one out
    is_named: bool = False  # whether the file names its actions
    title: str = ""  # its key, or its headings
    places: NDArray[Any] | None = None  # of each cell in the file
    note: str = ""  # what else was assumed


class WrongShape(InputError):
    def __init__(self, shape: tuple[int, ...], world: World) -> None:
        found = " × ".join(f"{size:,}" for size in shape) or "one number"
        needed = "{:,} × {} (states × actions)".format(*world.shape)
        advice = "Transpose it" if shape == world.shape[::-1] else "Is it for another world?"
        super().__init__(f"the table is {found}, but {world.name} needs {needed}. {advice}")


def placed(table: LabelledTable, world: World, is_whole: bool) -> Found:
    """Put each value at its state and action. A table that is not whole may leave some out."""
    rows, columns, pairs, is_named = _layout(table, world, is_whole)
    given = np.array([place for place, _ in rows], object).repeat(len(columns))
    for at in np.flatnonzero(np.bincount(pairs)[pairs] > 1)[-1:]:
        raise error_at(given[at], f"two values for {pair_name(pairs[at], world)}. Keep one")
    cells = np.full(world.shape, math.nan if is_whole else None, object)
    places = np.full(world.shape, "", object)
    values = [number_or_word(fields[n], table.number) for _, fields in rows for n in columns]
    cells.flat[pairs], places.flat[pairs] = np.array(values, object), given
    return Found(cells, is_named, "".join(table.header[n] for n in columns), places)


def _layout(
    table: LabelledTable, world: World, is_whole: bool
) -> tuple[list[Row], list[int], Ints, bool]:
    """Which rows and columns hold values, where each value goes, and whether actions are named."""
    (states, count), width = world.shape, len(table.header)
    rows = [row for row in table.rows if any(map(str, row[1]))]
    actions, is_named = _action_columns(table.header, world)
    known = table.columns(COLUMNS)
    if width == 3 and len(rows) > states >= len(set(_labels(rows, [0]))):
        known = {"action": 1, "value": 2} | known
    index = [known["row"], known["column"]] if {"row", "column"} <= known.keys() else []

    # A row for each value.
    if {"action", "value"} <= known.keys() and not (is_named and len(actions) > 1):
        chosen, is_named = actions_in(_labels(rows, [known["action"]]), world)
        pairs = states_in(_labels(rows, index or [known.get("state", 0)]), world) * count + chosen
        return rows, [known["value"]], pairs, is_named

    # Only the values, state by state.
    is_grid = world.layout and world.layout.shape == (len(rows), width)
    is_flat = 1 in (width, len(rows)) and not (actions and len(rows) == states)
    if width * len(rows) == states * count and (is_grid or is_flat) and "state" not in known:
        return rows, list(range(width)), np.arange(states * count), False

    # A row for each state.
    known = {name: column for name, column in known.items() if column not in actions}
    if count == 1 and (column := known.get("value", known.get("action"))) is not None:
        actions = {column: 0}
    if "state" in known or (0 not in actions if actions else _has_index(table, rows, world)):
        index = index or [known.get("state", 0)]
    elif len(rows) < states <= len(table.rows):  # pandas leaves a state with no actions empty
        rows = [row for n, row in enumerate(table.rows) if n < states or any(row[1])]
    others = [column for column in range(width) if column not in index]
    actions = actions or {column: action for action, column in enumerate(others)}
    fewest = len(world.acting_states) if is_whole else 1
    fits = len(rows) >= fewest if index else len(rows) == states
    if not (fits and (is_named or len(actions) == count)):
        raise WrongShape((len(rows), len(actions)), world)
    numbered = states_in(_labels(rows, index), world) if index else np.arange(states)
    pairs = np.add.outer(numbered * count, list(actions.values()))
    return rows, list(actions), pairs.ravel(), is_named


def _labels(rows: list[Row], columns: list[int]) -> list[str]:
    return [",".join(str(fields[column]) for column in columns) for _, fields in rows]


def _has_index(table: LabelledTable, rows: list[Row], world: World) -> bool:
    """Whether a first column with no heading lists states, and is not the first action's values."""
    labels = [fields[0] for _, fields in rows]
    if counts_up(labels) or (any(table.header) and not table.header[0]):
        return True
    if not rows or len(table.header) != world.shape[1] + 1 or len(set(labels)) < len(labels):
        return False
    return bool(_numbers_in(labels, "state", 0)) or not re.fullmatch(r"[-+.\deE]+", labels[0])


def pair_name(pair: int, world: World) -> str:
    """A state and an action, from their position in the flattened table."""
    state, action = divmod(pair, world.shape[1])
    of_action = f", action {world.action_names[action]!r}" if world.shape[1] > 1 else ""
    return f"state {world.state_name(state)!r}{of_action}"


def label_of(key: object) -> str:
    """One spelling for a state. 3,0 is a cell here, and not a number with a decimal comma."""
    return key if isinstance(key, str) and re.fullmatch(r"\d+,\d+", key) else name_of(key)


def states_in(labels: Sequence[str], world: World) -> Ints:
    """The state that each label stands for, by its name, its cell or its number."""
    found = {spell(name): n for spell in (name_of, str) for n, name in enumerate(world.state_names)}
    labels = [label if label in found else label_of(label[:100]) for label in labels]
    others = [label for label in dict.fromkeys(labels) if label not in found]
    if others and (numbers := _numbers_in(labels, "state", world.shape[0])):
        if max(numbers) >= world.shape[0]:
            raise WrongShape((max(numbers) + 1, world.shape[1]), world)
        return np.array(numbers)
    found |= {label: world.find_state(label) for label in others}
    return np.array([found[label] for label in labels], int)


def actions_in(labels: Sequence[str], world: World) -> tuple[Ints, bool]:
    """The action that each label stands for, and whether the labels are names."""
    named = {label: action_named(label, world) for label in dict.fromkeys(labels)}
    if None in named.values() and (numbers := _numbers_in(labels, "action", world.shape[1])):
        if max(numbers) >= world.shape[1]:
            raise unknown("action", str(max(numbers)), world.action_names)
        return np.array(numbers), False
    found = {label: world.find_action(label) if a is None else a for label, a in named.items()}
    return np.array([found[label] for label in labels], int), True


def action_named(heading: str, world: World) -> int | None:
    """The action in a heading such as Up, north, Q(s,up) or "Left (0)"."""
    if heading in world.action_names:
        return world.action_names.index(heading)
    bare = _AROUND_ACTION.sub("", heading.lower()).strip(" :)]")
    lowered = [name.lower() for name in world.action_names]
    return next((lowered.index(n) for n in (bare, move_named(bare)) if n and n in lowered), None)


def _action_columns(header: Sequence[str], world: World) -> tuple[dict[int, int], bool]:
    """The action in each column, if the header tells, and whether it does so by their names."""
    count, needed = world.shape[1], set(np.flatnonzero(world.available.any(axis=0)).tolist())
    # The last wins, since a column "s" of states stands before a column "S" for south.
    named = {a: n for n, name in enumerate(header) if (a := action_named(name, world)) is not None}
    ends = [re.fullmatch(r"(?!unnamed)\D*(\d{1,9})\W?", name.lower()) for name in header]
    numbered = sorted((int(end[1]), column) for column, end in enumerate(ends) if end)
    if needed <= named.keys() and len(numbered) <= count:
        return {column: action for action, column in named.items()}, True
    if [number for number, _ in numbered] in (list(range(count)), list(range(1, count + 1))):
        return {column: action for action, (_, column) in enumerate(numbered)}, False
    if len(named) > 1 and sum(map(bool, header)) >= count and not numbered:
        missing = world.action_names[min(needed - named.keys())]
        raise InputError(f"the header names some actions, but not {missing!r}. Name them all")
    return {}, False


def _numbers_in(labels: Sequence[str], prefix: str, count: int) -> list[int]:
    """Labels that are all whole numbers, also as s3 or as `np.savetxt` writes them. Or else none.

    If they run from 1 to `count`, as in R and MATLAB, they are moved to start at 0.
    """
    form = re.compile(rf"(?i)(?:{prefix[0]}|{prefix})?[ _]?(\d{{1,9}})")
    found = [form.fullmatch(label_of(label)) for label in labels]
    numbers = [int(number[1]) for number in found if number] if all(found) else []
    return [n - 1 for n in numbers] if set(numbers) == set(range(1, count + 1)) else numbers
