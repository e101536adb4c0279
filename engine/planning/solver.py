"""Q*, V* and all optimal actions, with a bound on their error.

At γ = 1 the world's graph is read first. A state on a loop that pays nothing may stay there for 0
(see `merging`). A state that cannot be sure of an end or of such a loop is worth −inf. A cycle
whose rewards and costs cancel has no total, so going round it for ever counts as −inf too.
It cancels if what is left is no more than rounding: about 1e−14 of its own rewards.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.display import Displayed
from qtui.engine.errors import InputError
from qtui.engine.options import Number, parsed
from qtui.engine.planning.best_first import Guess, best_first
from qtui.engine.planning.elimination import chain_values
from qtui.engine.planning.evaluation import evaluate, greedy_policy, start_value, state_values
from qtui.engine.planning.iteration import STOP
from qtui.engine.planning.merging import merge_free_loops
from qtui.engine.planning.model import Model, model_of
from qtui.engine.planning.optimum import WIDEST_TIE, Optimum, UnboundedError, optimise, rounding
from qtui.engine.planning.structure import loops, safe_pairs
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.world import World

MOST_NAMED = 8


@dataclass(frozen=True, eq=False)
class Solution(Displayed):
    """A world's exact answer, in rewards.

    At γ = 1 an optimal action may be one that loses nothing but gets no nearer, so not
    every policy made of them is optimal: `score_greedy` tells.
    """

    q: Floats  # −inf where an action is not available
    values: Floats  # 0 for ends and walls
    optimal: Bools  # states × actions
    start_value: float
    error_bound: float  # no finite entry of `q` or `values` is further than this from the truth
    endless: Bools  # the states from which no end can be reached
    gamma: float
    world: World

    def __repr__(self) -> str:
        value = f"{self.start_value:.6g} from the start at γ {self.gamma:g}"
        return f"<Solution: {value}, to within {self.error_bound:.1g}>"


class GreedyScore(NamedTuple):
    """How the greedy policy of a Q-table does, beside the solution."""

    value: float  # its expected return from the start; NaN if it may meet an undefined state
    optimal: bool  # from the starts
    everywhere: bool  # from every state that an episode can come to
    wrong: Bools  # the states in which it may take an action that is not optimal
    undefined: Bools  # the states with a value that is NaN, and so with no greedy action


def solve(world: World | str, gamma: float | None = None) -> Solution:
    """Solve a world, or whatever `load_world` takes, at a discount: by default, its own."""
    world = world if isinstance(world, World) else load_world(world)
    what = f"{world.name}, [settings]: gamma" if gamma is None else "gamma"
    gamma = parsed(what, Number(0, 1), world.defaults.get("gamma", 1) if gamma is None else gamma)
    model = model_of(world)
    guess = best_first(model, gamma)
    endless = model.acting & (guess.policy == STOP)
    if gamma == 1 and (merged := merge_free_loops(model)):
        guess = best_first(merged.model, gamma)
        q, optimal, bound = _optimum(world, merged.states, merged.model, gamma, guess)
        values = np.where(model.acting, best_values(q)[merged.roots], 0.0)
        q, optimal = model.backup(values, gamma), merged.optimal_pairs(optimal)
        bound += rounding(model, values[np.isfinite(values)])
        q = np.where(merged.free, values[:, None], q)  # exactly, with no rounding
    else:
        q, optimal, bound = _optimum(world, np.arange(len(endless)), model, gamma, guess)
    values = state_values(world, q)
    optimal |= world.available & (q == values[:, None])
    return Solution(q, values, optimal, start_value(world, values), bound, endless, gamma, world)


def score_greedy(world: World, q: Floats, solution: Solution) -> GreedyScore:
    undefined = np.asarray((world.reachable_pairs & np.isnan(q)).any(axis=1))
    return score_policy(world, greedy_policy(world, q), undefined, solution)


def score_policy(world: World, policy: Floats, undefined: Bools, solution: Solution) -> GreedyScore:
    wrong = ((policy > 0) & ~solution.optimal).any(axis=1) & world.live & ~undefined
    visited = model_of(world).reached(world.starts > 0, policy > 0)
    if (undefined & visited).any():
        return GreedyScore(math.nan, False, False, wrong, undefined)
    values = evaluate(world, policy, solution.gamma)
    fails = wrong | undefined
    if not fails[visited].any():
        fails |= _falls_short(world, policy, values, solution)
    optimal, everywhere = not fails[visited].any(), not fails[world.live].any()
    return GreedyScore(start_value(world, values), optimal, everywhere, wrong, undefined)


def _falls_short(world: World, policy: Floats, values: Floats, solution: Solution) -> Bools:
    """Where a policy's values are below V*, by more than a trace of what it is paid on the way.

    Undiscounted, each action can be optimal and the policy still go round for ever.
    """
    with np.errstate(invalid="ignore"):
        short = ~(values >= solution.values - WIDEST_TIE * np.abs(solution.values))
    if short.any():
        model = model_of(world)
        gross = chain_values(model.paying(model.gross).following(policy), solution.gamma)
        short &= ~(values + WIDEST_TIE * np.nan_to_num(gross, posinf=0) >= solution.values)
    return short


def _optimum(world: World, states: Ints, model: Model, gamma: float, guess: Guess) -> Optimum:
    """`states` tells which of the world's states each of the model's is."""
    try:
        if (endless := model.acting & (guess.policy == STOP)).any() and gamma < 1:
            guess.policy[endless] = model.rewards[endless].argmax(axis=1)
        elif endless.any():  # what cannot be sure to end is worth −inf, unless a cycle of it gains
            safe = safe_pairs(model)
            doomed = model.only(model.available & ~safe.any(axis=1, keepdims=True))
            if (doomed.rewards > 0).any():
                optimise(doomed, gamma, Guess(guess.order, np.full(len(states), STOP)))
            return optimise(model.only(safe), gamma, best_first(model.only(safe), gamma))
        return optimise(model, gamma, guess)
    except UnboundedError as error:
        inside, labels = loops(model, model.taken(error.policy) & (error.values == np.inf)[:, None])
        if gamma < 1 or not inside.any():
            problem = "the values are too large to compute. Use smaller rewards"
            raise InputError(f"{world.name}: {problem}") from None
        cycle = labels == labels[inside.any(axis=1).argmax()]
        raise _gaining(world, np.sort(states[cycle])) from None


def _gaining(world: World, cycle: Ints) -> InputError:
    names = ", ".join(world.state_name(int(state)) for state in cycle[:MOST_NAMED])
    more = f" and {len(cycle) - MOST_NAMED:,} more" if len(cycle) > MOST_NAMED else ""
    gain = "a negative cost" if world.costs else "a positive reward"
    return InputError(
        f"{world.name}: the cycle through {names}{more} has {gain}, so at γ = 1 going round"
        " for ever beats any end. Use --gamma below 1, or change the cycle"
    )
