"""Read and write Q-tables, in the units that users see. Values and policies are read too."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, located
from qtui.engine.files import writing
from qtui.engine.formats import contents, is_text
from qtui.engine.outputs import Q_TABLE
from qtui.engine.worlds.q_data import q_in, under_key
from qtui.engine.worlds.q_text import q_in_text
from qtui.engine.worlds.state_tables import entries_in, entries_in_text, values_or_policy
from qtui.engine.worlds.world import ROUNDING, World

MOST_BYTES = 400_000_000
_ROWS_AT_ONCE = 10_000


class LoadedQ(NamedTuple):
    values: Floats  # states × actions, with 0 where unavailable
    note: str  # for the user: what was assumed, such as the order of the actions


class LoadedTable(NamedTuple):
    values: Floats  # a value for each state, or else states × actions: values or probabilities
    note: str
    kind: Literal["q", "v", "policy"]


def read_q(path: Path, world: World) -> Floats:
    return load_q(path, world).values


def load_q(path: Path, world: World) -> LoadedQ:
    with contents(path, MOST_BYTES) as found:
        return q_from(found, world, str(path))


def q_from(found: Any, world: World, source: str = "init") -> LoadedQ:
    """The Q-table in an open text, or in arrays, lists and dicts."""
    with located(source):
        _, data = under_key(found, world)
        if isinstance(data, Mapping) and entries_in(data, world):
            raise InputError("it has one entry for each state, and no value for each action")
        table = q_in_text(found, source, world) if is_text(found) else q_in(data, world)
    for state, action in np.argwhere(world.available & ~np.isfinite(table.values))[:1].tolist():
        line = 0 if table.lines is None else table.lines[state, action]
        pair = f"state {world.state_name(state)!r}, action {world.action_names[action]!r}"
        fault = "missing or not a number" if math.isnan(table.values[state, action]) else "infinite"
        where = f"{source}, line {line}" if line else source
        raise InputError(f"{where}: the value of {pair} is {fault}. Give a finite number")
    order = "" if table.is_named else _order(Path(source).name, world)
    note = " ".join([order, *table.notes]).strip()
    return LoadedQ(np.where(world.available, table.values, 0.0), note)


def load_table(path: Path, world: World) -> LoadedTable:
    """Action values, state values or a policy: whichever the file holds."""
    with contents(path, MOST_BYTES) as found:
        try:
            q, note = q_from(found, world, str(path))
        except InputError:
            with located(str(path)):
                if table := _state_table(found, path, world):
                    return table
            raise
    sums = q.sum(axis=1)[world.live]
    if world.shape[1] > 1 and q.min() >= 0 and np.allclose(sums, 1, rtol=0, atol=ROUNDING):
        q = np.where(q.any(axis=1, keepdims=True), q, world.available)
        policy = q / np.maximum(q.sum(axis=1, keepdims=True), 1e-300)
        told = f"Each row of {path.name} sums to 1, so it was read as a policy."
        return LoadedTable(policy, f"{told} {note}".strip(), "policy")
    return LoadedTable(q, note, "q")


def _state_table(found: Any, path: Path, world: World) -> LoadedTable | None:
    if is_text(found):
        title, entries = entries_in_text(found, str(path), world)
    else:
        title, data = under_key(found, world)
        entries = entries_in(data, world)
    if not entries:
        return None
    kind, values, is_numbered = values_or_policy(entries, title or path.stem, world)
    told = f"{path.name} was read as a policy. {_order(path.name, world)}" * is_numbered
    return LoadedTable(values, told.strip(), kind)


def _order(name: str, world: World) -> str:
    names = world.action_names
    if len(names) == 1 or names == tuple(map(str, range(len(names)))):
        return ""
    advice = " If yours differs, give it with --actions." if world.definition else ""
    return f"{name} names no actions, so their order was taken as {', '.join(names)}.{advice}"


def write_q(path: Path, world: World, q: Floats) -> None:
    """Write `.npy` if the name ends so, or else bare CSV. Unavailable pairs are NaN."""
    table = np.where(world.available, q, np.nan)
    with writing(path, Q_TABLE) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, table, allow_pickle=False)
            return
        for first in range(0, len(table), _ROWS_AT_ONCE):
            rows = table[first : first + _ROWS_AT_ONCE].tolist()
            file.write("".join(",".join(map(repr, row)) + "\n" for row in rows).encode())
