"""Exact scores of a policy: a probability for each state and action."""

import numpy as np

from qtui.engine.arrays import Bools, Floats, best_values
from qtui.engine.planning.best_first import best_first
from qtui.engine.planning.elimination import chain_values
from qtui.engine.planning.induction import capped_values
from qtui.engine.planning.iteration import improve
from qtui.engine.planning.merging import merge_free_loops
from qtui.engine.planning.model import Model, model_of
from qtui.engine.worlds.world import World

TIE = 1e-9  # as a share of the best value


def state_values(world: World, q: Floats) -> Floats:
    """Each state's best Q, and 0 for ends and walls."""
    return np.where(world.acting, best_values(q), 0.0)


@np.errstate(all="ignore")
def best_actions(world: World, q: Floats) -> Bools:
    """Computed values that tie may differ in their last digits."""
    best = best_values(q)[:, None]
    return world.available & (q >= best - TIE * np.abs(best))


def greedy_policy(world: World, q: Floats) -> Floats:
    """Share each state's choice among its best available actions. NaN counts as −inf."""
    q = np.where(world.available & ~np.isnan(q), q, -np.inf)
    best = world.available & (q == best_values(q)[:, None])
    return np.asarray(best / np.maximum(best.sum(axis=1, keepdims=True), 1))


def random_policy(world: World) -> Floats:
    """Every available action is as likely as any other."""
    return greedy_policy(world, np.zeros(world.shape))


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


def expected_steps(world: World, policy: Floats, cap: int) -> float:
    """The mean length of an episode that is cut off after `cap` steps."""
    return _capped(world, model_of(world).paying(1.0).following(policy), cap)


def success_rate(world: World, policy: Floats, limit: int | None) -> float:
    """The chance that an episode ends at a goal, within `limit` steps if there is one."""
    return _best_chance(world, _scoring_goals(world).following(policy), limit)


def best_success_rate(world: World, limit: int | None) -> float:
    """The ceiling on `success_rate`. To reach it, a policy may need to know the steps left."""
    return _best_chance(world, _scoring_goals(world), limit)


def _capped(world: World, model: Model, cap: int) -> float:
    return start_value(world, capped_values(model, 1.0, cap)[0])


def _scoring_goals(world: World) -> Model:
    """The world as if ending at a goal paid 1, and nothing else paid."""
    outcomes = world.outcomes
    scores = outcomes["terminated"] & world.goals[outcomes["next_state"]]
    return model_of(world).paying((outcomes["probability"] * scores).sum(axis=2))


def _best_chance(world: World, model: Model, limit: int | None) -> float:
    if limit is not None:
        return min(_capped(world, model, limit), 1.0)
    merged = merge_free_loops(model)
    model = merged.model if merged else model
    order, policy = best_first(model, 1.0)
    values, _ = improve(model, 1.0, policy, order)
    return min(start_value(world, values[merged.roots] if merged else values), 1.0)
