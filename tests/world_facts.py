"""Facts about a world, worked out plainly and without the engine's own searches."""

from collections import Counter

import numpy as np


def dynamics(world, state, action):
    """The probability of each (next state, reward, terminated)."""
    found = Counter()
    for o in world.outcomes[state, action]:
        if o["probability"] > 0:
            found[int(o["next_state"]), o["reward"], bool(o["terminated"])] += o["probability"]
    return found


def fewest_steps(world):
    """From a start to a goal, with every slip going the agent's way."""
    front = seen = set(np.flatnonzero(world.starts))
    for steps in range(1, world.shape[0] + 1):
        outcomes = world.outcomes[list(front)]
        outcomes = outcomes[outcomes["probability"] > 0]
        if world.goals[outcomes["next_state"]].any():
            return steps
        front = set(outcomes["next_state"][~outcomes["terminated"]]) - seen
        seen = seen | front
    return None


def start_value(world):
    """Value iteration at the world's own γ."""
    table, values = world.outcomes, np.zeros(world.shape[0])
    for _ in range(10_000):
        future = world.defaults["gamma"] * values[table["next_state"]] * ~table["terminated"]
        q = (table["probability"] * (table["reward"] + future)).sum(axis=2)
        best = q.max(axis=1, where=world.available, initial=-np.inf)
        before, values = values, np.where(np.isfinite(best), best, 0)
        if np.abs(values - before).max() < 1e-12:
            return world.starts @ values
    raise AssertionError("value iteration did not settle")
