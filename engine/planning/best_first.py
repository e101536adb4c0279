"""A first answer in one pass, best states first, as Dijkstra's algorithm finds shortest paths.

Each state is judged by the states already passed, as if every other outcome left it where it
was. That is exact in a world without chance, and otherwise a fair guess. Above all it tells which
end each state should make for, which sweeps would find out only a few cells at a time.
"""

import math
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.compiling import Tiered
from qtui.engine.planning.iteration import STOP
from qtui.engine.planning.model import Model

LOWEST = -1e300  # a guess that overflows still counts as a way out


class Guess(NamedTuple):
    order: Ints  # the states, best first
    policy: Ints  # STOP where there is no action, or no way to an end


def best_first(model: Model, gamma: float) -> Guess:
    states = len(model.rewards)
    values = np.where(model.acting, -np.inf, 0.0)
    guess = Guess(np.empty(states, np.int64), np.full(states, STOP))
    by_head = np.argsort(model.heads, kind="stable")
    first_edge = np.append(0, np.bincount(model.heads, minlength=states).cumsum())
    into = first_edge, model.pairs[by_head], model.chances[by_head]
    sums = model.rewards.flatten(), model.leak(gamma).ravel()
    _search(into, model.ending.ravel(), gamma, sums, *guess, values, operations=6 * model.size)
    return guess


@Tiered
def _search(
    into: tuple[Ints, Ints, Floats],
    ending: Floats,
    gamma: float,
    sums: tuple[Floats, Floats],
    order: Ints,
    policy: Ints,
    values: Floats,
) -> None:
    """Each pair is worth earned / left: what it earns by its known ways out, and their chance."""
    (first_edge, pairs, chances), (earned, left) = into, sums  # edges go by the state they enter
    states, actions = len(order), len(earned) // len(order)
    front, offers = [(0.0, 0, 0)][:0], 0  # among equals, the first offered goes first
    for state in range(states):
        for pair in range(state * actions, (state + 1) * actions):
            if ending[pair] > 0 and earned[pair] > -math.inf:
                worth = max(earned[pair] / left[pair], LOWEST)
                if worth > values[state]:
                    values[state], policy[state] = worth, pair % actions
        if values[state] > -math.inf:
            offers += 1
            heappush(front, (-values[state], offers, state))

    passed, count = [False] * states, 0
    while front:
        head = heappop(front)[2]
        if passed[head]:
            continue
        passed[head], order[count] = True, head
        count += 1
        for edge in range(first_edge[head], first_edge[head + 1]):
            pair = pairs[edge]
            state = pair // actions
            if passed[state] or earned[pair] == -math.inf:
                continue
            earned[pair] += gamma * chances[edge] * values[head]
            left[pair] += gamma * chances[edge]
            worth = max(earned[pair] / left[pair], LOWEST)
            if worth > values[state]:
                values[state], policy[state] = worth, pair % actions
                offers += 1
                heappush(front, (-worth, offers, state))

    for state in range(states):
        if not passed[state]:
            order[count] = state
            count += 1
