"""Plain sweeps of Bellman's equation. From V = 0, n of them give the best return in n steps."""

import math

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.compiling import Tiered
from qtui.engine.planning.model import Model, PackedRows


def capped_values(model: Model, gamma: float, cap: int) -> tuple[Floats, bool]:
    """The best return within `cap` steps, and whether more steps would change nothing."""
    values, spare = np.zeros((2, len(model.rewards)))
    settled = _induct(model.rows, gamma, int(cap), values, spare, operations=cap * model.size)
    return values, settled


def swept_in_place(model: Model, gamma: float, values: Floats) -> Floats:
    """After one sweep in which each state reads the new values of those before it."""
    values = values.copy()
    _induct(model.rows, gamma, 1, values, values, operations=model.size)
    return values


@Tiered
def _induct(rows: PackedRows, gamma: float, cap: int, values: Floats, longer: Floats) -> bool:
    first_edge, heads, chances, rewards = rows
    actions = len(rewards) // len(values)
    for _ in range(cap):
        for state in range(len(values)):
            best = -math.inf
            for pair in range(state * actions, (state + 1) * actions):
                ahead = 0.0
                for edge in range(first_edge[pair], first_edge[pair + 1]):
                    ahead += chances[edge] * values[heads[edge]]
                best = max(best, rewards[pair] + gamma * ahead)
            longer[state] = best if best > -math.inf else 0.0
        settled = True
        for state in range(len(values)):
            settled &= values[state] == longer[state]
            values[state] = longer[state]
        if settled:
            return True
    return False
