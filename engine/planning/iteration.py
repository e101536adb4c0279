"""Gauss-Seidel sweeps, and policy iteration that makes such sweeps between its evaluations."""

import math

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.compiling import Tiered
from qtui.engine.planning.elimination import chain_values
from qtui.engine.planning.model import Model, PackedRows

STOP = -1  # in place of an action: take nothing more
NOISE = 1e-14  # a gain below this share of a value may be rounding
WINDOW = 48  # in rows of a square grid with as many states
FIRST_SWEEPS = 120  # of each state, from no values: enough for an open grid of any size


def improve(
    model: Model, gamma: float, policy: Ints, order: Ints, enough: Floats | None = None
) -> tuple[Floats, Ints]:
    """The optimal values and a policy that earns them, sweeping the states in `order`.

    At γ = 1 the given policy must be sure to end or stop. Values only ever rise and an
    action gives way only to a better one, so each later policy is sure to as well, unless
    it has found a cycle that gains. Then it is returned at once, with +inf on that cycle.
    It stops early once no pair would add more to its state's value than its entry in `enough`.
    """
    policy, values = policy.copy(), np.full(len(policy), -np.inf)
    # A few rounds are usual. Should rounding ever keep them going, the error bound will tell.
    for _ in range(100 + len(policy)):
        evaluated = policy.copy()
        values = np.maximum(values, values_of(model, gamma, policy))
        if not np.isfinite(values).all():
            break
        most = int(4 * model.ordering().work / model.size) + 4  # about one evaluation's work
        if _swept(model, gamma, order, most, True, policy, values) or (policy == evaluated).all():
            break
        if enough is not None and (model.backup(values, gamma) - values[:, None] <= enough).all():
            break
    return values, policy


def values_of(model: Model, gamma: float, policy: Ints) -> Floats:
    if (policy == STOP).all():
        return np.zeros(len(policy))
    return chain_values(model.following(model.taken(policy).astype(float)), gamma)


def settle(model: Model, gamma: float, policy: Ints, order: Ints) -> tuple[Floats, Ints, bool]:
    """Values and a policy from sweeps alone, and whether they have settled."""
    policy, values = policy.copy(), np.where(policy == STOP, 0.0, -np.inf)
    return values, policy, _swept(model, gamma, order, FIRST_SWEEPS, False, policy, values)


def _swept(
    model: Model, gamma: float, order: Ints, most: int, rising: bool, policy: Ints, values: Floats
) -> bool:
    side = math.isqrt(len(order))
    sweeps = 4 + min(most, side // 2)  # on a grid, more would cost more than an evaluation
    plan = order, sweeps, WINDOW * side, rising
    work = sweeps * model.size
    return _sweep(model.rows, model.ending.ravel(), gamma, *plan, policy, values, operations=work)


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
    """Improve `values` and `policy` in place, and return whether they have settled.

    A window slides along `order` as the states at its near edge settle: a value depends mostly
    on those before it, so to sweep the far ones sooner would be wasted. A move to a state with no
    value yet, −inf, counts as staying put. With `rising`, no value is ever lowered.
    """
    first_edge, heads, chances, rewards = rows
    states, actions = len(order), len(rewards) // len(order)
    near, turn, budget, settled = 0, 0, sweeps * states, True
    is_first_pass = True
    while True:
        far, turn = min(near + window, states), turn + 1
        unsettled = far
        for step in range(far - near):
            # Now and then sweep inward, for states that the order has placed too early.
            place = far - 1 - step if rising and turn % 4 == 0 else near + step
            state = order[place]
            was, chosen = values[state], policy[state]
            held, best, best_action = was if rising or chosen == STOP else -math.inf, -math.inf, 0
            for action in range(actions):
                pair, ahead, stays, leaves = state * actions + action, 0.0, 0.0, 0.0
                for edge in range(first_edge[pair], first_edge[pair + 1]):
                    if heads[edge] == state or values[heads[edge]] == -math.inf:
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
            # Later passes only check: small changes would add up, and unsettle all that follows.
            if not abs(held - was) <= (noise / 8 if is_first_pass else noise):
                unsettled, values[state] = min(unsettled, place), held
            elif is_first_pass:
                values[state] = held

        budget -= far - near
        settled &= unsettled == far
        if unsettled == states or (far == states and budget <= 0):
            if settled or budget <= 0:
                return settled
            near, turn, settled, is_first_pass = 0, 0, True, False
        else:  # after so many sweeps it moves on even if they have not settled
            overdue = (turn - sweeps) * window // sweeps
            near = min(max(unsettled, overdue), near + window // 2, max(0, states - window // 2))
