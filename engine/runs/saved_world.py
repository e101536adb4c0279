"""A world as a saved run holds it: the table itself, so that opening needs no other file."""

from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from qtui.engine.runs.archive import Archive, require
from qtui.engine.worlds.definition import Definition
from qtui.engine.worlds.layout import SYMBOLS, Layout
from qtui.engine.worlds.world import SLIPS, World, empty_table

Size = Annotated[int, msgspec.Meta(ge=1)]


class WorldFacts(msgspec.Struct):
    """A world less its arrays."""

    name: str
    action_names: tuple[str, ...]
    state_names: tuple[str, ...]
    layout: Layout | None
    costs: bool
    summary: str
    defaults: dict[str, Any]
    definition: Definition | None
    shape: tuple[Size, Size, Size]  # of the outcomes


_SHARED = [name for name in WorldFacts.__struct_fields__ if name != "shape"]


def world_parts(world: World) -> tuple[WorldFacts, dict[str, NDArray[Any]]]:
    shape = *world.shape, world.outcomes.shape[2]
    arrays = {"outcomes": world.outcomes, "starts": world.starts, "goals": world.goals}
    if world.initial_q is not None:
        arrays["initial_q"] = world.initial_q
    facts = WorldFacts(**{name: getattr(world, name) for name in _SHARED}, shape=shape)
    return facts, {f"world/{name}": array for name, array in arrays.items()}


def read_world(archive: Archive, facts: WorldFacts) -> World:
    (states, actions, _), values = facts.shape, "world/initial_q"
    world = World(
        outcomes=archive.fill("world/outcomes", empty_table(*facts.shape)),
        starts=archive.fill("world/starts", np.empty(states)),
        goals=archive.fill("world/goals", np.empty(states, bool)),
        initial_q=archive.fill(values, np.empty((states, actions))) if values in archive else None,
        **{name: getattr(facts, name) for name in _SHARED},
    )
    require(_table_is_sound(world), "table")
    require(len(facts.action_names) == actions and len(facts.state_names) in (0, states), "names")
    require(world.layout is None or _layout_fits(world.layout, states), "grid")
    return world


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
        and len(layout.wind) in (0, columns)
        and all(0 <= row < rows and 0 <= column < columns for row, column in places)
    )
