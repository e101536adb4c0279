"""Policy iteration, hurried along by Gauss-Seidel sweeps."""

import math

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.planning.elimination import chain_values
from qtui.engine.planning.model import Model
from qtui.engine.planning.tiered import Tiered

STOP = -1  # in place of an action: take nothing more
NOISE = 1e-14  # a gain below this share of a value may be rounding
MOST_ROUNDS = 500  # ten is usual; should rounding ever keep it going, the error bound tells


def improve(model: Model, gamma: float, policy: Ints, order: Ints) -> tuple[Floats, Ints]:
    """The optimal values and a policy that earns them, sweeping the states in `order`.

    At γ = 1 the given policy must be sure to end or stop. Values only ever rise and an
    action gives way only to a better one, so each later policy is sure to as well, unless
    it has found a cycle that gains. Then it is returned at once, with +inf on that cycle.
    """
    states, actions = model.rewards.shape
    worst = model.rewards.min(initial=0.0, where=model.available)
    values = np.where(policy == STOP, 0.0, float(worst) / (1 - gamma) if gamma < 1 else -np.inf)
    sweeps = 2 + math.isqrt(states) // 2  # about as much work as one elimination
    policy, evaluated = policy.copy(), None
    for _ in range(MOST_ROUNDS):
        settled = _sweep_in_place(
            model.first_edge,
            model.heads,
            model.chances,
            model.rewards.ravel(),
            gamma,
            order,
            sweeps,
            policy,
            values,
            operations=sweeps * (len(model.heads) + model.rewards.size),
        )
        if (settled and values.min() > -np.inf) or np.array_equal(policy, evaluated):
            break
        evaluated = policy.copy()
        chain = model.following(np.equal.outer(policy, np.arange(actions)).astype(float))
        values = np.maximum(values, chain_values(chain, gamma))
        if not values.max() < np.inf:
            break
    return values, policy


@Tiered
def _sweep_in_place(
    first_edge: Ints,
    heads: Ints,
    chances: Floats,
    rewards: Floats,
    gamma: float,
    order: Ints,
    sweeps: int,
    policy: Ints,
    values: Floats,
) -> bool:
    """Raise `values` and better `policy`. Return whether a sweep came to change nothing."""
    actions = len(rewards) // len(values)
    for _ in range(sweeps):
        settled = True
        for state in order:
            held, best, best_action = values[state], -math.inf, 0
            for action in range(actions):
                pair, ahead = state * actions + action, 0.0
                for edge in range(first_edge[pair], first_edge[pair + 1]):
                    ahead += chances[edge] * values[heads[edge]]
                q = rewards[pair] + gamma * ahead
                if q > best:
                    best, best_action = q, action
                if action == policy[state] and q > held:
                    held = q
            surely = best - NOISE * (abs(best) + abs(rewards[state * actions + best_action]))
            if surely > values[state]:
                settled = False
            if surely > held:
                held, policy[state] = best, best_action
            values[state] = held
        if settled:
            return True
    return False
