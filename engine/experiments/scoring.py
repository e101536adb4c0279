"""The exact returns of many greedy policies.

Scoring one policy of a small world costs more in Python than its whole run does in compiled
code, and Python does not share cores. So copies of the world are laid side by side as one
world, and a policy in each is scored in a single evaluation.
"""

from functools import lru_cache

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.planning.evaluation import evaluate, greedy_policy
from qtui.engine.worlds.world import World

MOST_OUTCOMES = 2**15  # in all the copies together


@np.errstate(invalid="ignore")
def greedy_returns(world: World, tables: Floats, gamma: float) -> Floats:
    """What each table's greedy policy earns from the start: infinite if it loops at γ = 1."""
    count = max(1, min(len(tables), MOST_OUTCOMES // world.outcomes.size))
    copies, starts, returns = _copies_of(world, count), np.flatnonzero(world.starts), []
    for first in range(0, len(tables), count):
        policy = greedy_policy(copies, np.resize(tables[first : first + count], copies.shape))
        values = evaluate(copies, policy, gamma).reshape(count, -1)
        returns.append((values[:, starts] * world.starts[starts]).sum(axis=1))
    return np.concatenate(returns)[: len(tables)]


@lru_cache(maxsize=8)
def _copies_of(world: World, copies: int) -> World:
    """With no way from one to another."""
    if copies == 1:
        return world
    states, outcomes = world.shape[0], np.tile(world.outcomes, (copies, 1, 1))
    firsts = np.repeat(np.arange(copies, dtype=np.uint32) * states, states)
    outcomes["next_state"] += firsts[:, None, None]
    starts, goals = np.tile(world.starts, copies) / copies, np.tile(world.goals, copies)
    return World(world.name, outcomes, starts, goals, world.action_names)
