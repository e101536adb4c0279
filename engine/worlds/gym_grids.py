"""Find the grid of a Gymnasium environment, and what its actions do there."""

from collections import Counter
from dataclasses import replace
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from qtui.engine.arrays import Bools, Ints
from qtui.engine.worlds.layout import CLIFF, FLOOR, GOAL, HOLE, START, STOPS, WALL, Layout
from qtui.engine.worlds.moves import DIRECTIONS
from qtui.engine.worlds.world import SLIPS, World, ends_entered

_STEPS = (*DIRECTIONS, "in place")  # the first of SLIPS


def with_grid(world: World, env: Any) -> World:
    """The world with its layout, action names and slips, as far as the environment shows them."""
    from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

    names: tuple[str, ...]
    if isinstance(env, TaxiEnv) and world.shape == (500, 6):
        names = ("down", "up", "right", "left", "pickup", "dropoff")
        places = product(range(5), range(5), (*STOPS, "aboard"), STOPS)
        states = tuple("({},{}) {} to {}".format(*place) for place in places)
        world = replace(world, layout=_taxi_layout(env), action_names=names, state_names=states)
        _mark_slips_by_landing(world)
        return world
    shape = _grid_shape(env, world.shape[0])
    if not shape:
        return world
    if isinstance(env, FrozenLakeEnv):
        world = replace(world, goals=np.ravel(env.desc) == b"G")
        names, void = ("left", "down", "right", "up"), HOLE
    elif isinstance(env, CliffWalkingEnv):
        world.outcomes["probability"][env._cliff.ravel() & ~world.live] = 0  # a fall leaves at once
        names, void = tuple(DIRECTIONS), CLIFF
    else:
        names, void = (), WALL
    world = replace(world, layout=_layout(world, shape, void))
    world = replace(world, action_names=names if len(names) == world.shape[1] else _moves(world))
    slippery = (world.outcomes["probability"] > 0).sum(axis=2) == 3
    if type(env) in (FrozenLakeEnv, CliffWalkingEnv) and slippery.any():
        _mark_slips_by_order(world, slippery)
    else:
        _mark_slips_by_landing(world)
    return world


def _grid_shape(env: Any, states: int) -> tuple[int, int] | None:
    """Rows and columns, under the names that toy-text environments give them."""
    pair: Any = getattr(env, "nrow", None), getattr(env, "ncol", None)
    for shape in (getattr(env, "shape", None), pair):
        whole = isinstance(shape, tuple | list) and all(isinstance(n, Integral) for n in shape)
        if shape and whole and len(shape) == 2 and shape[0] > 0 and shape[0] * shape[1] == states:
            return int(shape[0]), int(shape[1])
    return None


def _layout(world: World, shape: tuple[int, int], void: str) -> Layout:
    """Read the cells off the table. `void` is a cell that is neither stood in nor ended in."""
    acting = world.acting
    ends = ends_entered(world.outcomes, acting)
    anywhere = np.array_equal(world.starts > 0, acting) and acting.sum() > 1
    starts = (world.starts > 0) & (not anywhere)
    cells = np.select([world.goals, starts, acting, ends], [GOAL, START, FLOOR, HOLE], default=void)
    moves = world.outcomes[world.outcomes["probability"] > 0]
    ending = moves[moves["terminated"]]
    paid = set(zip(ending["next_state"].tolist(), ending["reward"].tolist(), strict=True))
    ways = Counter(state for state, _ in paid)
    certain = ((s, r) for s, r in sorted(paid) if ways[s] == 1 and cells[s] in (GOAL, HOLE))
    return Layout(
        tuple(map("".join, cells.reshape(shape))),
        cliff_reward=float(moves["reward"].min()) if void == CLIFF else None,
        cell_rewards=tuple((*divmod(state, shape[1]), reward) for state, reward in certain),
    )


def _taxi_layout(env: Any) -> Layout:
    """A plane for each place of the passenger and each destination, as Taxi numbers them."""
    names, marks = [], []
    for passenger, destination in product(range(len(STOPS) + 1), range(len(STOPS))):
        where = f"at {STOPS[passenger]}" if passenger < len(STOPS) else "aboard"
        names.append(f"passenger {where}, going to {STOPS[destination]}")
        letters = dict(enumerate(STOPS.lower())) | {passenger: "P", destination: "D"}
        marks.append(tuple((r, c, letters[pad]) for pad, (r, c) in enumerate(env.locs)))
    fences = np.argwhere(env.desc[1:-1, 2:-1:2] == b"|").tolist()
    rows, places = (FLOOR * 5,) * 5, tuple((row, column) for row, column in fences)
    return Layout(rows, fences=places, plane_names=tuple(names), marks=tuple(marks))


def _ways(world: World) -> Ints:
    """How each outcome moves on the grid, as an index of SLIPS: 0 if it is no single step."""
    assert world.layout
    planes, columns = len(world.layout.plane_names), world.layout.shape[1]
    here = np.arange(world.shape[0])[:, None, None] // planes
    there = world.outcomes["next_state"].astype(int) // planes
    down, right = there // columns - here // columns, there % columns - here % columns
    steps = [DIRECTIONS.get(way, (0, 0)) for way in _STEPS]
    return np.select([(down == d) & (right == r) for d, r in steps], list(map(SLIPS.index, _STEPS)))


def _moves(world: World) -> tuple[str, ...]:
    """Name each action for the way that it mostly goes, if that tells them apart."""
    ways, chances = _ways(world), world.outcomes["probability"]
    moved = np.array([(chances * (ways == SLIPS.index(d))).sum(axis=(0, 2)) for d in DIRECTIONS])
    drift = moved - np.roll(moved, 2, axis=0)  # slips to the two sides cancel
    names = tuple(
        list(DIRECTIONS)[column.argmax()] if column.max() > 0 else number
        for column, number in zip(drift.T, world.action_names, strict=True)
    )
    return names if len(set(names)) == len(names) else world.action_names


def _mark_slips_by_order(world: World, slippery: Bools) -> None:
    """The lake and the cliff list a slippery move between its two neighbouring actions."""
    ways = np.array([SLIPS.index(name) for name in world.action_names])
    marks = np.stack([np.roll(ways, 1), 0 * ways, np.roll(ways, -1)], axis=1)
    world.outcomes["slip"] = marks * slippery[:, :, None]


def _mark_slips_by_landing(world: World) -> None:
    """Of several outcomes, one slipped if it steps another way, or stays while one goes on."""
    ways, possible = _ways(world), world.outcomes["probability"] > 0
    meant = np.array([[SLIPS.index(n) if n in DIRECTIONS else 0] for n in world.action_names])
    can_go = (possible & (ways == meant)).any(axis=2, keepdims=True)
    by_chance = (meant > 0) & (possible.sum(axis=2, keepdims=True) > 1)
    slipped = by_chance & (ways != meant) & (can_go | (ways != SLIPS.index("in place")))
    world.outcomes["slip"] = ways * slipped
