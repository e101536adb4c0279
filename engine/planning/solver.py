"""Q*, V* and all optimal actions, with a bound on their error.

There is one method for every world: policy iteration, in rounds of Gauss-Seidel sweeps
outward from the ends and one exact evaluation. Sweeps alone settle most worlds, but crawl
where episodes are long; evaluation alone takes many rounds on a wide grid. Each round gives
the two about equal time. Both are plain loops, which small worlds run as Python and large
ones compiled (see `tiered`). No BLAS is involved, so threads cannot change a result.

At γ = 1 the world's graph is read first. A state on a loop that pays nothing may stay there
for 0. A state that cannot be sure of an end or of such a loop is worth −inf. A
cycle whose rewards and costs cancel has no total, so going round it for ever counts as −inf
too; where an optimal action lies on one, the error bound is infinite.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.errors import InputError, located
from qtui.engine.options import Number
from qtui.engine.planning.bounds import error_bound
from qtui.engine.planning.evaluation import evaluate, greedy_policy, start_value
from qtui.engine.planning.iteration import STOP, improve
from qtui.engine.planning.model import EPSILON, Model, model_of
from qtui.engine.planning.structure import loops, nearest_first, safe_pairs, steps_to_end
from qtui.engine.planning.sweeps import state_values
from qtui.engine.worlds.graph import UNREACHED, distances
from qtui.engine.worlds.world import World

WIDEST_TIE = 1e-9  # as a share of the values, however loose the error bound
MOST_NAMED = 8


@dataclass(frozen=True, eq=False)
class Solution:
    """A world's exact answer, in rewards.

    At γ = 1 an optimal action may be one that loses nothing but gets no nearer, so not
    every policy made of them is optimal: `is_optimal` tells.
    """

    q: Floats  # −inf where an action is not available
    values: Floats  # 0 for ends and walls
    optimal: Bools  # states × actions
    start_value: float
    error_bound: float  # no finite entry of `q` or `values` is further than this from the truth
    endless: Bools  # the states from which no end can be reached
    gamma: float


class GreedyScore(NamedTuple):
    """How the greedy policy of a Q-table does, beside the solution."""

    value: float  # its expected return from the start
    optimal: bool
    wrong: Bools  # the states in which it may take an action that is not optimal


def solve(world: World, gamma: float | None = None) -> Solution:
    """Solve a world at a discount, by default its own."""
    gamma = _own_gamma(world) if gamma is None else float(gamma)
    if not 0 <= gamma <= 1:
        raise InputError(f"gamma must be from 0 to 1, not {gamma:g}")
    model = model_of(world)
    steps = steps_to_end(model, model.available)
    endless, order = steps == UNREACHED, nearest_first(steps)

    free, labels = loops(model, (model.rewards == 0) & (gamma == 1))
    stops = np.asarray(free.any(axis=1) | ~model.acting)
    safe, doomed = model.available, np.zeros_like(endless)
    if gamma == 1 and endless.any():
        safe, steps = safe_pairs(model, stops)
        doomed = steps == UNREACHED

    # Doomed states are solved too, apart and free to stop, in case a cycle of theirs gains.
    policy = np.where(stops | doomed, STOP, _towards_end(model, safe, steps))
    values, policy = improve(model.only(safe | doomed[:, None]), gamma, policy, order)
    if not np.isfinite(values).all():
        raise _unbounded(world, gamma, values, policy)

    values[doomed] = 0.0
    rounding = _rounding(world, values)
    bound = error_bound(model.only(safe), gamma, values, rounding, free, labels)
    q = np.where(safe, model.backup(values, gamma), -np.inf)
    values = state_values(world, q)
    optimal = model.available & (q >= (values - _tie_width(model, values, bound))[:, None])
    return Solution(q, values, optimal, start_value(world, values), bound, endless, gamma)


def score_greedy(world: World, q: Floats, solution: Solution) -> GreedyScore:
    policy = greedy_policy(world, q)
    value = start_value(world, evaluate(world, policy, solution.gamma))
    wrong = ((policy > 0) & ~solution.optimal).any(axis=1) & world.live
    return GreedyScore(value, is_optimal(world, policy, solution), wrong)


def is_optimal(world: World, policy: Floats, solution: Solution) -> bool:
    """Whether a policy is optimal from the starts, whatever it does where it never goes."""
    chain = model_of(world).following(policy)
    visited = distances(world.starts > 0, chain.tails, chain.heads) != UNREACHED
    if ((policy > 0) & ~solution.optimal)[visited].any():
        return False
    if solution.gamma < 1:
        return True
    # Undiscounted, each action can be optimal and the policy still go round for ever.
    best = solution.values[visited]
    slack = WIDEST_TIE * np.abs(best).max(initial=0.0, where=best > -np.inf)
    return bool((evaluate(world, policy, 1)[visited] >= best - slack).all())


def _own_gamma(world: World) -> float:
    with located(f"{world.name}, [settings]: gamma"):
        return Number(0, 1).parse(str(world.defaults.get("gamma", 1)))


def _towards_end(model: Model, safe: Bools, steps: Ints) -> Ints:
    """A first policy, sure to end because each of its actions may get nearer."""
    nearer = model.pairs_with(steps[model.heads] < steps[model.tails]) | (model.ending > 0)
    remaining = model.expect(steps + 1) + ~nearer * (len(steps) + 1)
    return np.asarray(np.where(safe, remaining, np.inf).argmin(axis=1))


def _rounding(world: World, values: Floats) -> float:
    """The most that floating point can put into one backup of these values."""
    largest = np.abs(world.outcomes["reward"]).max() + np.abs(values).max()
    return float((world.outcomes.shape[2] + 8) * EPSILON * largest)


def _tie_width(model: Model, values: Floats, bound: float) -> Floats:
    """How far below the best an action's value may be, and the action still be optimal."""
    rewards, sizes = model.rewards[model.available], np.abs(np.nan_to_num(values, neginf=0))
    # Unless rewards and costs can cancel, a value has all its digits however tiny γ makes it.
    if (rewards < 0).any() and (rewards > 0).any():
        sizes[:] = sizes.max()
    return np.minimum(2 * bound, WIDEST_TIE * sizes)


def _unbounded(world: World, gamma: float, values: Floats, policy: Ints) -> InputError:
    taken = np.equal.outer(policy, np.arange(world.shape[1]))
    inside, labels = loops(model_of(world), taken & (values == np.inf)[:, None])
    if gamma < 1 or not inside.any():
        return InputError(f"{world.name}: the values are too large to compute. Use smaller rewards")
    cycle = np.flatnonzero(labels == labels[inside.any(axis=1).argmax()])
    names = ", ".join(world.state_name(int(state)) for state in cycle[:MOST_NAMED])
    more = f" and {len(cycle) - MOST_NAMED:,} more" if len(cycle) > MOST_NAMED else ""
    gain = "a negative cost" if world.costs else "a positive reward"
    return InputError(
        f"{world.name}: the cycle through {names}{more} has {gain}, so at γ = 1 going round"
        " for ever beats any end. Use --gamma below 1, or change the cycle"
    )
