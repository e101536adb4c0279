"""What the headings and row labels of a Q-table stand for."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError, unknown
from qtui.engine.headings import find_columns, name_of
from qtui.engine.separated import as_text
from qtui.engine.worlds.moves import move_named
from qtui.engine.worlds.world import World

_COLUMNS = {
    "state": "s cell index unnamed0",
    "action": "a policy pi",
    "value": "q qvalue qsa val v",
    "row": "",
    "column": "col",
}
_AROUND_ACTION = re.compile(r"^(q\W(s,)?|(q|action)_|action\W)\s*|\(\d+\)$")


class Found(NamedTuple):
    cells: NDArray[Any]  # states × actions: numbers, or else words; None if a dict left one out
    is_named: bool  # whether the file names its actions
    title: str = ""  # its key, or its last heading
    lines: Ints | None = None  # of each cell in a text, or 0
    note: str = ""  # what else was assumed


class WrongShape(InputError):
    def __init__(self, shape: tuple[int, ...], world: World) -> None:
        found = " × ".join(f"{size:,}" for size in shape) or "one number"
        needed = "{:,} × {} (states × actions)".format(*world.shape)
        advice = "Transpose it" if shape == world.shape[::-1] else "Is it for another world?"
        super().__init__(f"the table is {found}, but {world.name} needs {needed}. {advice}")


def columns_in(header: Sequence[str]) -> dict[str, int]:
    """Where the columns of states, actions and values are."""
    return {name: header.index(title) for name, title in find_columns(header, _COLUMNS).items()}


def pair_name(state: int, action: int, world: World) -> str:
    of_action = f", action {world.action_names[action]!r}" if world.shape[1] > 1 else ""
    return f"state {world.state_name(state)!r}{of_action}"


def label_of(key: object) -> str:
    """One spelling for a state. 3,0 is a cell here, and no number with a decimal comma."""
    return key if isinstance(key, str) and re.fullmatch(r"\d+,\d+", key) else name_of(key)


def states_in(labels: Sequence[str], world: World) -> Ints:
    """The state that each label stands for, by its name, its cell or its number."""
    names = {
        spelt: state
        for spell in (name_of, as_text, str)
        for state, spelt in enumerate(map(spell, world.state_names))
    }
    if not names.keys() >= set(labels) and (states := numbers_in(labels, "state")):
        from_one = set(states) == set(range(1, world.shape[0] + 1))  # as R and MATLAB count
        if max(states) - from_one >= world.shape[0]:
            raise WrongShape((max(states) + 1, world.shape[1]), world)
        return np.array([state - from_one for state in states])
    for label in dict.fromkeys(labels):
        if label not in names:
            names[label] = world.find_state(label_of(label[:100]))
    return np.array([names[label] for label in labels], int)


def action_named(heading: str, world: World) -> int | None:
    """The action in a heading such as Up, north, Q(s,up) or "Left (0)"."""
    bare = _AROUND_ACTION.sub("", heading.lower()).strip(" :)]")
    for names in (world.action_names, list(map(as_text, world.action_names))):
        if heading in names:
            return names.index(heading)
    lowered = [name.lower() for name in world.action_names]
    return next((lowered.index(n) for n in (bare, move_named(bare)) if n and n in lowered), None)


def action_columns(header: Sequence[str], world: World) -> tuple[dict[int, int], bool]:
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


def actions_in(labels: Sequence[str], world: World) -> tuple[Ints, bool]:
    """The actions in a column of them, and whether it gives their names."""
    named = {label: action_named(label, world) for label in dict.fromkeys(labels)}
    if None in named.values() and (numbers := numbers_in(labels, "action")):
        from_one = set(numbers) == set(range(1, world.shape[1] + 1))
        if max(numbers) - from_one >= world.shape[1]:
            raise unknown("action", str(max(numbers)), world.action_names)
        return np.array(numbers) - from_one, False
    found = {label: world.find_action(label) if a is None else a for label, a in named.items()}
    return np.array([found[label] for label in labels], int), True


def header_in_comment(comment: str, width: int, world: World) -> list[str]:
    """NumPy writes a header as a comment, with any separator. It must name every action."""
    words = re.findall(r"[\w←-↙-]+", comment)[:1000]
    names = [word for word in words if action_named(word, world) is not None]
    if len({action_named(name, world) for name in names}) < world.shape[1]:
        return []
    if len(words) == width:
        return words
    return [""] * (width - world.shape[1]) + names[-world.shape[1] :]


def numbers_in(labels: Sequence[str], prefix: str) -> list[int] | None:
    """Labels that are all whole numbers, also as s3 or as savetxt writes them."""
    form = re.compile(rf"(?:{prefix[0]}|{prefix})?[ _]?(\d{{1,9}}(?:[.,]\d*)?(?:e\+0\d)?)", re.I)
    found = [form.fullmatch(label) for label in labels]
    values = [float(number[1].replace(",", ".")) for number in found if number]
    whole = len(values) == len(labels) and all(map(float.is_integer, values))
    return list(map(int, values)) if whole else None
