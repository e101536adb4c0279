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
    start_bounds: Floats  # cumulative probabilities


def environment_of(world: World) -> Environment:
    starts = np.flatnonzero(world.starts)
    return Environment(world.outcomes, world.outcome_bounds, starts, world.starts[starts].cumsum())


@kernel
def draw_start(environment: Environment, rng: Generator) -> int:
    low, high = 0, len(environment.starts) - 1
    luck = uniform(rng) if high > 0 else 0.0
    while low < high:
        middle = (low + high) // 2
        if luck < environment.start_bounds[middle]:
            high = middle
        else:
            low = middle + 1
    return as_index(environment.starts[low])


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
