"""A world as a saved run holds it: the table itself, so that opening needs no other file."""

from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any

import msgspec
import numpy as np

from qtui.engine.runs.archive import Archive, Arrays, require
from qtui.engine.runs.interventions import require_successor
from qtui.engine.worlds.definition import Definition
from qtui.engine.worlds.grid import layout_of
from qtui.engine.worlds.layout import SYMBOLS, Layout
from qtui.engine.worlds.world import SLIPS, World, WorldChange, empty_table

Size = Annotated[int, msgspec.Meta(ge=1)]


class WorldFacts(msgspec.Struct):
    """All of a world except its arrays."""

    name: str
    action_names: tuple[str, ...]
    state_names: tuple[str, ...]
    layout: Layout | None
    costs: bool
    summary: str
    defaults: dict[str, Any]
    definition: Definition | None
    shape: tuple[Size, Size, Size]  # of the outcomes
    changes: Annotated[list["_Later"], msgspec.Meta(max_length=100)] = []


class _Later(msgspec.Struct):
    step: Annotated[int, msgspec.Meta(ge=1)]
    world: WorldFacts


_SHARED = [name for name in WorldFacts.__struct_fields__ if name not in ("shape", "changes")]


def store_world(arrays: Arrays, world: World, folder: str) -> WorldFacts:
    """Add its arrays to `arrays`, and return the rest."""
    for name in ("outcomes", "starts", "goals", "initial_q"):
        if (array := getattr(world, name)) is not None:
            arrays[f"{folder}/{name}"] = array
    changes = [
        _Later(step, store_world(arrays, later, f"{folder}/changes/{index}"))
        for index, (step, later) in enumerate(world.changes)
    ]
    shape = *world.shape, world.outcomes.shape[2]
    return WorldFacts(**{n: getattr(world, n) for n in _SHARED}, shape=shape, changes=changes)


def read_world(archive: Archive, facts: WorldFacts, folder: str) -> World:
    (states, actions, _), values = facts.shape, f"{folder}/initial_q"
    steps = [later.step for later in facts.changes]
    require(steps == sorted(set(steps)), "world's changes")
    require(not any(later.world.changes for later in facts.changes), "world's changes")
    world = World(
        outcomes=archive.fill(f"{folder}/outcomes", empty_table(*facts.shape)),
        starts=archive.fill(f"{folder}/starts", np.empty(states)),
        goals=archive.fill(f"{folder}/goals", np.empty(states, bool)),
        initial_q=archive.fill(values, np.empty((states, actions))) if values in archive else None,
        changes=tuple(
            WorldChange(later.step, read_world(archive, later.world, f"{folder}/changes/{index}"))
            for index, later in enumerate(facts.changes)
        ),
        **{name: getattr(facts, name) for name in _SHARED},
    )
    for before, later in pairwise([world, *(change.world for change in world.changes)]):
        require_successor(before, later)
    require(_table_is_sound(world), "table")
    require(len(facts.action_names) == actions and len(facts.state_names) in (0, states), "names")
    require(world.layout is None or _layout_fits(world.layout, states), "grid")
    return world


def add_what_cells_pay(facts: WorldFacts) -> None:
    """Version 1 kept these labels only in the definition."""
    grid = facts.definition.grid if facts.definition else None
    if grid and facts.layout:
        if grid.hole_reward == "auto":  # it was left out, which then meant −100
            grid = msgspec.structs.replace(grid, hole_reward=-100.0)
        labels = "goal_reward", "hole_reward", "cliff_reward", "cell_rewards"
        facts.layout = replace(facts.layout, **{n: getattr(layout_of(grid), n) for n in labels})


def _table_is_sound(world: World) -> bool:
    """Compiled code checks no index, and takes it that every state it enters has an action."""
    outcomes, chances = world.outcomes, world.outcomes["probability"]
    return bool(
        outcomes["next_state"].max() < world.shape[0]
        and outcomes["slip"].max() < len(SLIPS)
        and all(np.isfinite(outcomes[name]).all() for name in ("reward", "noise"))
        and min(chances.min(), world.starts.min()) >= 0
        and np.allclose(chances.sum(axis=2), world.available, atol=1e-3)
        and abs(world.starts.sum() - 1) < 1e-3
        and world.acting[world.live].all()
    )


def _layout_fits(layout: Layout, states: int) -> bool:
    cells, planes = "".join(layout.rows), len(layout.plane_names)
    if len(cells) * planes != states or len(set(map(len, layout.rows))) != 1:
        return False
    rows, columns = layout.shape
    places = [*layout.fences, *(mark[:2] for marks in layout.marks for mark in marks)]
    return (
        set(cells) <= set(SYMBOLS)
        and len(layout.marks) == planes
        and {len(layout.wind), len(layout.gusts)} <= {0, columns}
        and all(0 <= row < rows and 0 <= column < columns for row, column in places)
    )
