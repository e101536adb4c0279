"""Read and write Q-tables, in the units that users see. Values and policies are read too."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, error_at
from qtui.engine.files import writing
from qtui.engine.formats import contents
from qtui.engine.headings import name_of
from qtui.engine.outputs import Q_TABLE
from qtui.engine.worlds.q_labels import Found, WrongShape, actions_in, pair_name
from qtui.engine.worlds.q_tables import table_in
from qtui.engine.worlds.world import ROUNDING, World

MOST_BYTES = 400_000_000


class LoadedTable(NamedTuple):
    values: Floats  # for each state, or else states × actions: values or probabilities
    note: str  # for the user: what was assumed, such as the order of the actions
    kind: Literal["q", "v", "policy"] = "q"


def load_q(path: Path, world: World) -> tuple[Floats, str]:
    """The values, with 0 where unavailable, and what was assumed."""
    with contents(path, MOST_BYTES) as held:
        return _values(table_in(held, world), path, world)


def load_table(path: Path, world: World) -> LoadedTable:
    """Action values, state values or a policy: whichever the file holds."""
    with contents(path, MOST_BYTES) as held:
        try:
            q, note = _values(table_in(held, world), path, world)
        except WrongShape:
            with suppress(WrongShape):
                return _one_for_each_state(held, path, world)
            raise
    sums = q.sum(axis=1)[world.live]
    if world.shape[1] > 1 and q.min() >= 0 and np.allclose(sums, 1, rtol=0, atol=ROUNDING):
        told = f"Each row of {path.name} sums to 1, so it was read as a policy. {note}"
        return LoadedTable(_policy(q, world), told.strip(), "policy")
    return LoadedTable(q, note)


def write_q(path: Path, world: World, q: Floats) -> None:
    """Write `.npy` if the name ends so, or else bare CSV. Unavailable pairs are NaN."""
    table = np.where(world.available, q, np.nan)
    with writing(path, Q_TABLE) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, table, allow_pickle=False)
        else:
            np.savetxt(file, table, "%s", ",")


def _one_for_each_state(held: Any, path: Path, world: World) -> LoadedTable:
    """State values or a policy. Either is read as the Q-table of a world with one action.

    Numbers that could all be actions are taken for actions, unless the title says otherwise.
    """
    merged = world.outcomes.reshape(world.shape[0], 1, -1)
    column = replace(world, outcomes=merged, action_names=("value",))
    found, states = table_in(held, column), np.flatnonzero(world.live).tolist()
    cells = found.cells[states, 0].tolist()
    labels = [cell if cell in world.action_names else name_of(cell) for cell in cells]
    titles = set(re.findall("[a-z]+", (found.title or path.stem).lower()))
    says_values = titles & {"v", "value", "values"} and "policy" not in titles
    are_actions = set(labels) <= {"", *map(str, range(world.shape[1])), *world.action_names}
    are_words = all(cell is None or isinstance(cell, str) for cell in cells)
    if not are_words and (says_values or not are_actions):
        values, note = _values(found, path, column)
        return LoadedTable(values[:, 0], note, "v")
    if None in cells:
        lacking = world.state_name(states[cells.index(None)])
        raise InputError(f"the policy has no action for state {lacking!r}")
    if "S" in labels and not {"N", "E", "W"} & set(labels):
        raise InputError("S may mean south, or mark the start. Write the start's action")
    actions, is_named = actions_in(labels, world)
    chosen = np.zeros(world.shape)
    for state, action in zip(states, actions.tolist(), strict=True):
        world.require_offered(state, action)
        chosen[state, action] = 1
    told = "" if is_named else f"{path.name} was read as a policy. {_order(path.name, world)}"
    return LoadedTable(_policy(chosen, world), told.strip(), "policy")


def _policy(weights: Floats, world: World) -> Floats:
    """Probabilities in proportion to the weights. A state with none takes any action alike."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, world.available)
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), ROUNDING))


def _values(found: Found, path: Path, world: World) -> tuple[Floats, str]:
    """A dict holds only what was visited. The rest is 0, as in a defaultdict."""
    left_out = np.equal(found.cells, None)  # type: ignore[call-overload]
    cells = np.where(left_out | ~world.available, 0, found.cells)
    if cells.dtype == object:  # a word is no value
        cells = np.vectorize(lambda cell: math.nan if isinstance(cell, str) else cell, "d")(cells)
    values = cells.astype(float)
    for pair in np.flatnonzero(~np.isfinite(values))[:1]:
        fault = "missing or not a number" if math.isnan(values.flat[pair]) else "infinite"
        problem = f"the value of {pair_name(pair, world)} is {fault}. Give a finite number"
        raise error_at("" if found.places is None else found.places.flat[pair], problem)
    notes = ["" if found.is_named else _order(path.name, world), found.note]
    if count := np.count_nonzero(left_out & world.reachable_pairs):
        total = np.count_nonzero(world.reachable_pairs)
        notes.append(f"The table leaves out {count:,} of {total:,} values, taken as 0.")
    return values, " ".join(filter(None, notes))


def _order(name: str, world: World) -> str:
    names = world.action_names
    if len(names) == 1 or names == tuple(map(str, range(len(names)))):
        return ""
    advice = " If yours differs, give it with --actions." if world.definition else ""
    return f"{name} names no actions, so their order was taken as {', '.join(names)}.{advice}"
