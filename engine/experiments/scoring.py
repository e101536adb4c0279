"""The exact returns of many greedy policies.

Scoring one policy of a small world costs more in Python than its whole run does in compiled
code, and Python does not share cores. So copies of the world are laid side by side as one
world, and a policy in each is scored in a single evaluation.
"""

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.planning.evaluation import evaluate, greedy_policy
from qtui.engine.worlds.world import World

MOST_OUTCOMES = 2**15  # in all the copies together


def copies_of(world: World, most: int) -> World:
    """As many copies as are worth while, with no way from one to another."""
    copies, states = max(1, min(most, MOST_OUTCOMES // world.outcomes.size)), world.shape[0]
    if copies == 1:
        return world
    outcomes = np.tile(world.outcomes, (copies, 1, 1))
    firsts = np.repeat(np.arange(copies, dtype=np.uint32) * states, states)
    outcomes["next_state"] += firsts[:, None, None]
    starts, goals = np.tile(world.starts, copies) / copies, np.tile(world.goals, copies)
    return World(world.name, outcomes, starts, goals, world.action_names)


class GreedyScorer:
    """Takes Q-tables one by one, and scores them whenever it has one for each copy."""

    def __init__(self, world: World, copies: World, gamma: float) -> None:
        self._world, self._copies, self._gamma = world, copies, gamma
        self._tables = np.zeros(copies.shape).reshape(-1, *world.shape)
        self._waiting = 0
        self._returns: list[float] = []

    def add(self, q: Floats) -> None:
        self._tables[self._waiting] = q
        self._waiting += 1
        if self._waiting == len(self._tables):
            self._score()

    def returns(self) -> Floats:
        """What each table's greedy policy earns from the start: infinite if it loops at γ = 1."""
        if self._waiting:
            self._score()
        return np.array(self._returns)

    @np.errstate(invalid="ignore")
    def _score(self) -> None:
        policy = greedy_policy(self._copies, self._tables.reshape(self._copies.shape))
        values = evaluate(self._copies, policy, self._gamma).reshape(len(self._tables), -1)
        starts = np.flatnonzero(self._world.starts)
        weighted = values[: self._waiting, starts] * self._world.starts[starts]
        self._returns += weighted.sum(axis=1).tolist()
        self._waiting = 0
