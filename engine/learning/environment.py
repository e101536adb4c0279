"""Sampling a world as an agent meets it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Floats, Ints, Records
from qtui.engine.kernel import as_index, kernel, rarely
from qtui.engine.learning.uniform import uniform
from qtui.engine.worlds.world import World


class Environment(NamedTuple):
    outcomes: Records
    outcome_bounds: Floats
    starts: Ints
    start_bounds: Floats  # cumulative probabilities, but for the last


def environment_of(world: World) -> Environment:
    starts = np.flatnonzero(world.starts)
    bounds = world.starts[starts[:-1]].cumsum()
    return Environment(world.outcomes, world.outcome_bounds, starts, bounds)


@kernel
def draw_start(environment: Environment, rng: Generator) -> int:
    starts, bounds = environment.starts, environment.start_bounds
    return as_index(starts[np.searchsorted(bounds, uniform(rng), "right") if len(bounds) else 0])


@kernel
def draw_outcome(environment: Environment, state: int, action: int, rng: Generator) -> Any:
    """One OUTCOME record. A certain outcome costs no draw."""
    outcomes, index = environment.outcomes[state, action], 0
    if outcomes[0]["probability"] < 1:
        luck = uniform(rng)
        for earlier in range(len(outcomes) - 1):
            index += luck >= environment.outcome_bounds[state, action, earlier]
    return outcomes[as_index(index)]


@kernel
def draw_reward(outcome: Any, rng: Generator) -> float:
    reward: float = outcome["reward"]
    if rarely(outcome["noise"] > 0):
        reward += outcome["noise"] * rng.standard_normal()
    return reward
