"""Gauss-Seidel sweeps, and policy iteration hurried along by them."""

import math

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.planning.elimination import chain_values
from qtui.engine.planning.model import Model, PackedRows
from qtui.engine.planning.tiered import Tiered

STOP = -1  # in place of an action: take nothing more
NOISE = 1e-14  # a gain below this share of a value may be rounding
WINDOW = 48  # in rows of a square grid with as many states


def improve(model: Model, gamma: float, policy: Ints, order: Ints) -> tuple[Floats, Ints]:
    """The optimal values and a policy that earns them, sweeping the states in `order`.

    At γ = 1 the given policy must be sure to end or stop. Values only ever rise and an
    action gives way only to a better one, so each later policy is sure to as well, unless
    it has found a cycle that gains. Then it is returned at once, with +inf on that cycle.
    """
    policy, values = policy.copy(), np.full(len(policy), -np.inf)
    # A few rounds are usual. Should rounding ever keep them going, the error bound will tell.
    for _ in range(100 + len(policy)):
        evaluated = policy.copy()
        values = np.maximum(values, _values_of(model, gamma, policy))
        if not np.isfinite(values).all():
            break
        if sweep(model, gamma, order, policy, values, rising=True) or (policy == evaluated).all():
            break
    return values, policy


def _values_of(model: Model, gamma: float, policy: Ints) -> Floats:
    if (policy == STOP).all():
        return np.zeros(len(policy))
    return chain_values(model.following(model.taken(policy).astype(float)), gamma)


def sweep(
    model: Model, gamma: float, order: Ints, policy: Ints, values: Floats, *, rising: bool
) -> bool:
    """Better `values` and `policy` for about as long as one evaluation takes on a grid.

    Return whether they have settled. With `rising`, no value is ever lowered.
    """
    side = math.isqrt(len(order))
    sweeps, window = 4 + side // 2, WINDOW * side
    rows, ending, work = model.rows, model.ending.ravel(), min(sweeps, WINDOW) * model.size
    return _sweep(
        rows, ending, gamma, order, sweeps, window, rising, policy, values, operations=work
    )


@Tiered
def _sweep(
    rows: PackedRows,
    ending: Floats,
    gamma: float,
    order: Ints,
    sweeps: int,
    window: int,
    rising: bool,
    policy: Ints,
    values: Floats,
) -> bool:
    """A window slides along `order` as the states at its near edge settle.

    States lean mostly on those before them, so to sweep the far ones sooner would be wasted.
    """
    first_edge, heads, chances, rewards = rows
    states, actions = len(order), len(rewards) // len(order)
    near, turn, budget, settled = 0, 0, sweeps * states, True
    while True:
        far, turn = min(near + window, states), turn + 1
        unsettled = far
        for step in range(far - near):
            # Now and then sweep inward, for states that the order has placed too early.
            place = far - 1 - step if turn % 4 == 0 else near + step
            state = order[place]
            was, chosen = values[state], policy[state]
            held, best, best_action = was if rising or chosen == STOP else -math.inf, -math.inf, 0
            for action in range(actions):
                pair, ahead, stays, leaves = state * actions + action, 0.0, 0.0, 0.0
                for edge in range(first_edge[pair], first_edge[pair + 1]):
                    if heads[edge] == state:
                        stays += chances[edge]
                    else:
                        ahead += chances[edge] * values[heads[edge]]
                        leaves += chances[edge]
                q = rewards[pair] + gamma * ahead
                if stays:  # value the action as if it were repeated until it leaves
                    way_out = (1 - gamma) + gamma * (ending[pair] + leaves)
                    q = q / way_out if way_out else q + was
                if q > best:
                    best, best_action = q, action
                if action == chosen and q > held:
                    held = q
            noise = NOISE * (abs(best) + abs(rewards[state * actions + best_action]))
            if best - noise > held:
                held, policy[state] = best, best_action
            if abs(held - was) > noise:
                unsettled = min(unsettled, place)
            values[state] = held

        budget -= far - near
        settled &= unsettled == far
        if unsettled < states:
            near = min(max(unsettled, near + 1 + (far - near) // sweeps), near + window // 2)
        if unsettled == states or near >= states or (budget <= 0 and far == states):
            if settled or budget <= 0:
                return settled
            near, settled = 0, True
