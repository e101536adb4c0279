"""The model that a log's transitions show, solved."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools
from qtui.engine.errors import InputError
from qtui.engine.logs.log import Log
from qtui.engine.logs.world import sketched_world
from qtui.engine.planning.solver import Solution, solve
from qtui.engine.worlds.world import World

MOST_PAIRS = 100_000
HIGHEST_GAMMA = 0.9999  # at 1, a cycle that pays has no value


class ShownModel(NamedTuple):
    log: Log
    world: World  # it offers only the actions that were tried
    solution: Solution
    at_goal: Bools  # by step


def shown_model(log: Log, world: World | None, gamma: float | None) -> ShownModel | None:
    """Every goal is one last state, since a state may end one episode well and another badly."""
    if not gamma or log.visits.size > MOST_PAIRS or not log.reward.any():
        return None
    at_goal, goal = _goal_steps(log, world), len(log.states)
    next_state = np.where(at_goal, goal, np.where(log.terminated, goal + 1, log.next_state))
    ended = replace(log, next_state=next_state, states=(*log.states, "(goal)", "(end)"))
    sketch = sketched_world(ended)
    outcomes = sketch.outcomes.copy()
    outcomes["probability"] *= (ended.visits > 0)[..., None]
    outcomes["terminated"] |= ~ended.acted_in[outcomes["next_state"]]
    model = replace(sketch, outcomes=outcomes, goals=np.arange(goal + 2) == goal)
    with suppress(InputError):
        return ShownModel(log, model, solve(model, min(gamma, HIGHEST_GAMMA)), at_goal)
    return None


def _goal_steps(log: Log, world: World | None) -> Bools:
    """With no world to say, a goal is the best paid end, if that pays more than a usual step."""
    if world and world.goals.any():
        return np.asarray(log.terminated & world.goals[log.next_state])
    prize = log.reward[log.terminated].max(initial=-np.inf)
    at_goal = log.terminated & (log.reward == prize)
    return np.asarray(at_goal & (at_goal.sum() >= 3) & (prize > np.median(log.reward)))
