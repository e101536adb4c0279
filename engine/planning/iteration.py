"""Policy iteration, hurried along by Gauss-Seidel sweeps."""

import math

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.planning.elimination import chain_values
from qtui.engine.planning.model import Model, PackedRows
from qtui.engine.planning.structure import nearest_first, steps_to_end
from qtui.engine.planning.tiered import Tiered

STOP = -1  # in place of an action: take nothing more
NOISE = 1e-14  # a gain below this share of a value may be rounding


def improve(model: Model, gamma: float, policy: Ints, order: Ints) -> tuple[Floats, Ints]:
    """The optimal values and a policy that earns them, sweeping the states in `order`.

    At γ = 1 the given policy must be sure to end or stop. Values only ever rise and an
    action gives way only to a better one, so each later policy is sure to as well, unless
    it has found a cycle that gains. Then it is returned at once, with +inf on that cycle.
    """
    states, actions = model.rewards.shape
    worst = model.rewards.min(initial=0.0, where=model.available)
    values = np.where(policy == STOP, 0.0, float(worst) / (1 - gamma) if gamma < 1 else -np.inf)
    sweeps = 4 + math.isqrt(states) // 2  # on a grid, about as much work as one evaluation
    rows, policy, evaluated = model.rows(order), policy.copy(), policy[:0]
    # A few rounds are usual. Should rounding ever keep them going, the error bound will tell.
    for _ in range(100 + states):
        settled = _sweep_in_place(
            rows, order, gamma, sweeps, policy, values, operations=sweeps * model.size
        )
        if (settled and values.min() > -np.inf) or np.array_equal(policy, evaluated):
            break
        evaluated = policy.copy()
        chain = model.following(np.equal.outer(policy, np.arange(actions)).astype(float))
        values = np.maximum(values, chain_values(chain, gamma))
        if not values.max() < np.inf:
            break
    return values, policy


def best_with_stopping(model: Model) -> Floats:
    """The optimal values at γ = 1, if every state may also stop for nothing."""
    order = nearest_first(steps_to_end(model, model.available))
    return improve(model, 1.0, np.full(len(order), STOP), order)[0]


@Tiered
def _sweep_in_place(
    rows: PackedRows, order: Ints, gamma: float, sweeps: int, policy: Ints, values: Floats
) -> bool:
    """Raise `values` and better `policy`. Return whether a sweep came to change nothing."""
    first_edge, heads, chances, rewards = rows
    actions = len(rewards) // len(order)
    for sweep in range(sweeps):
        settled = True
        for turn in range(len(order)):
            # Now and then sweep inward, for states that do best to pass their nearest end by.
            row = len(order) - 1 - turn if sweep % 4 == 3 else turn
            state = order[row]
            held, best, best_action = values[state], -math.inf, 0
            for action in range(actions):
                pair, ahead = row * actions + action, 0.0
                for edge in range(first_edge[pair], first_edge[pair + 1]):
                    ahead += chances[edge] * values[heads[edge]]
                q = rewards[pair] + gamma * ahead
                if q > best:
                    best, best_action = q, action
                if action == policy[state] and q > held:
                    held = q
            surely = best - NOISE * (abs(best) + abs(rewards[row * actions + best_action]))
            if surely > values[state]:
                settled = False
            if surely > held:
                held, policy[state] = best, best_action
            values[state] = held
        if settled:
            return True
    return False
