"""Exact scores of a policy: a probability for each state and action."""

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.planning.elimination import chain_values
from qtui.engine.planning.model import Model, best_values, model_of
from qtui.engine.planning.tiered import Tiered
from qtui.engine.worlds.world import World


def greedy_policy(world: World, q: Floats) -> Floats:
    """Share each state's choice among its best available actions. NaN counts as −inf."""
    q = np.where(world.available & ~np.isnan(q), q, -np.inf)
    best = world.available & (q == best_values(q)[:, None])
    return np.asarray(best / np.maximum(best.sum(axis=1, keepdims=True), 1))


def evaluate(world: World, policy: Floats, gamma: float) -> Floats:
    """The expected return from each state.

    At γ = 1 a policy may loop for ever. A loop that pays nothing adds 0, one that gains on
    average +inf, and any other −inf. A state that may come to both infinities is NaN.
    """
    return chain_values(model_of(world).following(policy), float(gamma))


def start_value(world: World, values: Floats) -> float:
    """The mean over the start distribution, whatever the other states are worth."""
    starts = world.starts.nonzero()
    with np.errstate(invalid="ignore"):
        return float((world.starts[starts] * values[starts]).sum())


def capped_return(world: World, policy: Floats, gamma: float, cap: int) -> float:
    """The expected return of an episode that is cut off after `cap` steps."""
    return start_value(world, _capped_values(model_of(world).following(policy), gamma, cap))


def expected_steps(world: World, policy: Floats, cap: int) -> float:
    """The mean length of an episode that is cut off after `cap` steps."""
    chain = model_of(world).paying(1.0).following(policy)
    return start_value(world, _capped_values(chain, 1.0, cap))


def _capped_values(model: Model, gamma: float, cap: int) -> Floats:
    """The best return within `cap` steps, by backward induction."""
    values, spare = np.zeros((2, len(model.rewards)))
    _induct(
        model.first_edge,
        model.heads,
        model.chances,
        model.rewards.ravel(),
        float(gamma),
        int(cap),
        values,
        spare,
        operations=cap * (len(model.heads) + model.rewards.size),
    )
    return values


@Tiered
def _induct(
    first_edge: Ints,
    heads: Ints,
    chances: Floats,
    rewards: Floats,
    gamma: float,
    cap: int,
    values: Floats,
    longer: Floats,
) -> None:
    actions = len(rewards) // len(values)
    for _ in range(cap):
        for state in range(len(values)):
            best = -np.inf
            for pair in range(state * actions, (state + 1) * actions):
                ahead = 0.0
                for edge in range(first_edge[pair], first_edge[pair + 1]):
                    ahead += chances[edge] * values[heads[edge]]
                best = max(best, rewards[pair] + gamma * ahead)
            longer[state] = best if best > -np.inf else 0.0
        settled = True
        for state in range(len(values)):
            settled &= values[state] == longer[state]
            values[state] = longer[state]
        if settled:
            return
