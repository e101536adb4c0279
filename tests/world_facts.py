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


def optimal_q(world, gamma=None):
    """Value iteration, at the world's own γ unless one is given. −inf where unavailable."""
    table, values = world.outcomes, np.zeros(world.shape[0])
    for _ in range(100_000):
        future = (gamma or world.defaults["gamma"]) * values[table["next_state"]]
        q = (table["probability"] * (table["reward"] + future * ~table["terminated"])).sum(axis=2)
        q[~world.available] = -np.inf
        before, values = values, np.where(world.available.any(axis=1), q.max(axis=1), 0)
        if np.abs(values - before).max() < 1e-13 * max(1, np.abs(values).max()):
            return q
    raise AssertionError("value iteration did not settle")


def start_value(world, gamma=None):
    starts = world.starts > 0
    return world.starts[starts] @ optimal_q(world, gamma)[starts].max(axis=1)


def policy_values(world, policy):
    """A linear solve, for a policy of states × actions."""
    table, states = world.outcomes, world.shape[0]
    weights = policy[:, :, None] * table["probability"]
    moves = np.zeros((states, states))
    here = np.arange(states)[:, None, None]
    np.add.at(moves, (here, table["next_state"]), weights * ~table["terminated"])
    rewards = (weights * table["reward"]).sum(axis=(1, 2))
    return np.linalg.solve(np.eye(states) - world.defaults["gamma"] * moves, rewards)
