"""The best of a row of action values."""

import math

from numpy.random import Generator

from qtui.engine.arrays import Floats
from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent

UNAVAILABLE = -math.inf  # the value of an action that a state does not offer


@kernel
def best_value(agent: Agent, values: Floats) -> float:
    best: float = values[0]
    for action in range(1, len(agent.actions)):
        best = values[action] if values[action] > best else best
    return best


@kernel
def best_action(agent: Agent, values: Floats, rng: Generator) -> int:
    """An action of the highest value. Ties are broken uniformly at random."""
    leader, best, tied = 0, values[0], False
    for action in range(1, len(agent.actions)):
        if values[action] > best:
            leader, best, tied = action, values[action], False
        elif values[action] == best:
            tied = True
    return any_action_from(agent, values, best, rng) if tied else leader


@kernel
def any_action_from(agent: Agent, values: Floats, least: float, rng: Generator) -> int:
    """One of the available actions worth at least `least`, each as likely as the others."""
    skip = int(rng.random() * count_from(agent, values, least))
    for action in range(len(agent.actions)):
        if values[action] >= least and values[action] > UNAVAILABLE:
            if skip == 0:
                return action
            skip -= 1
    return 0  # only values that have overflowed get here


@kernel
def count_from(agent: Agent, values: Floats, least: float) -> int:
    """How many available actions are worth at least `least`."""
    count = 0
    for action in range(len(agent.actions)):
        if values[action] >= least and values[action] > UNAVAILABLE:
            count += 1
    return count
