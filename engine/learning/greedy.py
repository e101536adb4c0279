"""The best of a row of action values.

The loops select and add in place of branching: the path is random, so a CPU would guess wrong.
"""

import math

from numpy.random import Generator

from qtui.engine.arrays import Floats
from qtui.engine.kernel import as_index, kernel, rarely
from qtui.engine.learning.agent import Agent
from qtui.engine.learning.uniform import uniform

UNAVAILABLE = -math.inf  # the value of an action that a state does not offer


@kernel
def best_value(agent: Agent, values: Floats) -> float:
    best: float = values[0]
    for action in range(1, len(agent.actions)):
        best = values[action] if values[action] > best else best
    return best


@kernel
def greedy_action(agent: Agent, state: int, rng: Generator) -> int:
    """Mostly the same as last time, so the CPU can go ahead with that while it checks."""
    values, favourite, beaten = agent.q[0, state], as_index(agent.favourites[state]), 0
    for action in range(len(agent.actions)):
        beaten += values[action] < values[favourite]
    if rarely(beaten < len(agent.actions) - 1):
        favourite = agent.favourites[state] = best_action(agent, values, rng)
    return favourite


@kernel
def best_action(agent: Agent, values: Floats, rng: Generator) -> int:
    """An action of the highest value. Ties are broken uniformly at random."""
    leader, best, leaders = 0, values[0], 0
    for action in range(1, len(agent.actions)):
        leader = action if values[action] > best else leader
        best = values[action] if values[action] > best else best
    for action in range(len(agent.actions)):
        leaders += values[action] == best
    return leader if leaders == 1 else any_action_from(agent, values, best, rng)


@kernel
def any_action_from(agent: Agent, values: Floats, least: float, rng: Generator) -> int:
    """One of the available actions worth at least `least`, each as likely as the others."""
    draw, count = uniform(rng), count_from(agent, values, least)
    if count == len(agent.actions):
        return int(draw * len(agent.actions))
    skip, chosen = int(draw * count), 0
    for action in range(len(agent.actions)):
        eligible = is_eligible(values[action], least)
        chosen = action if eligible & (skip == 0) else chosen
        skip -= eligible
    return chosen


@kernel
def count_from(agent: Agent, values: Floats, least: float) -> int:
    """How many available actions are worth at least `least`."""
    count = 0
    for action in range(len(agent.actions)):
        count += is_eligible(values[action], least)
    return count


@kernel
def is_eligible(value: float, least: float) -> bool:
    return bool((value >= least) & (value > UNAVAILABLE))
