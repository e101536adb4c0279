"""Value iteration as the textbook has it, one synchronous sweep at a time, to be shown."""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.planning.model import best_values, model_of
from qtui.engine.worlds.world import World


class Term(NamedTuple):
    """One outcome's part in a backup: probability × (reward + γ × next_value)."""

    probability: float
    reward: float
    next_state: int
    next_value: float  # 0 if terminated
    terminated: bool


def sweep(world: World, values: Floats, gamma: float) -> Floats:
    """The Q-table after one backup of `values`, with −inf where an action is not available."""
    return model_of(world).backup(values, gamma)


def state_values(world: World, q: Floats) -> Floats:
    """The values for the next sweep: each state's best Q, and 0 for ends and walls."""
    return np.where(model_of(world).acting, best_values(q), 0.0)


def backup_terms(world: World, values: Floats, state: int, action: int) -> list[Term]:
    """What `sweep` adds up for one pair. Outcomes that are alike make one term."""
    chances: dict[tuple[float, int, bool], float] = {}
    outcomes = world.outcomes[state, action][["probability", "reward", "next_state", "terminated"]]
    for probability, reward, next_state, terminated in outcomes.tolist():
        if probability > 0:
            key = reward, next_state, terminated
            chances[key] = chances.get(key, 0.0) + probability
    return [
        Term(chance, reward, next_state, 0.0 if ended else float(values[next_state]), ended)
        for (reward, next_state, ended), chance in chances.items()
    ]
