"""The optimum of a model, by the cheapest means that can prove it.

1. Sweeps from a good guess settle most worlds, but crawl where episodes are long.
2. Policy iteration values a policy exactly, however long it takes to end.
3. Refinement finds what rounding hid from both, and bounds the error state by state.

All are plain loops, which small worlds run as Python and large ones compiled (see `Tiered`).
No BLAS is involved, so threads cannot change a result.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.planning.best_first import Guess, best_first
from qtui.engine.planning.iteration import NOISE, STOP, improve, settle, values_of
from qtui.engine.planning.model import Model
from qtui.engine.planning.ordering import banded
from qtui.engine.planning.refinement import Advantages, headroom, refine, rough_headroom

WIDEST_TIE = 1e-9  # as a share of a state's value, however loose the error bound
# An error is negligible below these shares of the smallest reward and of the largest value.
OF_REWARD, OF_VALUE = 1e-2, 1e-8
SPARE = 4 * NOISE * WIDEST_TIE  # of a value: above the noise in a bound as wide as a tie


class Optimum(NamedTuple):
    q: Floats
    optimal: Bools  # the pairs that rounding cannot tell from the best
    error_bound: float


@dataclass
class UnboundedError(Exception):
    """Under `policy`, some of the `values` are past floating point, or truly infinite."""

    values: Floats
    policy: Ints


def optimise(model: Model, gamma: float, guess: Guess) -> Optimum:
    order, policy = guess
    if narrow := banded(order, model.tails, model.heads):  # elimination is then quicker than sweeps
        model = replace(model, ordering=lambda: narrow)
    elif gamma < 1 or step_cost(model) > 0:  # or else sweeps could settle on a wrong answer
        values, policy, settled = settle(model, gamma, policy, order)
        if settled and (found := _proved_quickly(model, gamma, values)):
            return found
        if gamma == 1:
            looping = best_first(model.only(model.taken(policy)), gamma).policy == STOP
            policy[looping] = guess.policy[looping]
    values, policy = improve(model, gamma, policy, order)
    _require_finite(values, policy)
    return _proved_quickly(model, gamma, values) or _refined(model, gamma, values, policy, order)


@np.errstate(all="ignore")
def _proved_quickly(model: Model, gamma: float, values: Floats) -> Optimum | None:
    """The optimum, if one error bound for all states is small enough to tell the actions apart."""
    q = model.backup(values, gamma)
    bound = error_bound(model, gamma, values, q)
    paid = model.rewards[model.available & (model.rewards != 0)]
    least_reward = np.abs(paid).min(initial=np.inf)
    if not bound <= min(OF_REWARD * least_reward, OF_VALUE * np.abs(values).max()):
        return None
    best = best_values(q)[:, None]
    close = model.available & (q >= best - 2 * bound)
    tied = close & (q >= best - WIDEST_TIE * np.abs(best))
    # Unless rewards and costs can cancel, a value has all its digits however tiny γ makes it.
    if (tied != close).any() and (model.cancelled.any() or paid.min() < 0 < paid.max()):
        return None
    return Optimum(q, tied, bound)


def _refined(model: Model, gamma: float, values: Floats, policy: Ints, order: Ints) -> Optimum:
    gross = values_of(model.paying(model.gross), gamma, policy)
    gross = np.nan_to_num(gross, posinf=0.0) + np.abs(values)
    rest = Advantages(model, gamma, model.precision * model.gross).less(values)
    # The policy earns these values to within the doubt met on its way. Where that way is
    # astronomically long, the accuracy of elimination says more.
    least = np.fmax(values_of(rest.least, gamma, policy), -model.precision * len(order) * gross)
    _require_finite(least, policy)
    rest, more = rest.less(least), np.zeros(len(order))
    # A state that is all but sure of the top prize needs no search, however long its episodes are.
    below_top = ceiling(model) - values - least
    known = np.where(below_top <= WIDEST_TIE / 10 * gross, below_top, np.inf)
    room = rough_headroom(rest, order, rest.doubt + SPARE * gross[:, None], known)
    if not (room <= WIDEST_TIE * gross).all():
        more, better, rest = refine(rest, order)
        _require_finite(more, better)
        least += more
        room = headroom(rest, order, useless=gross.max() + more.max() + model.gross.max())

    # Values that may be right are left alone, so that whole numbers stay whole.
    shift = np.clip(0.0, least, least + room)
    error, values = np.maximum(shift - least, least + room - shift).max(), values + shift
    widest = WIDEST_TIE * (model.gross + model.expect(gross + more) + (gross + more)[:, None])
    optimal = rest.may_be_best(room) & (rest.model.rewards >= -widest)
    return Optimum(model.backup(values, gamma), optimal, float(error) + rounding(model, values))


def _require_finite(values: Floats, policy: Ints) -> None:
    if not np.isfinite(values).all():
        raise UnboundedError(values, policy)


def step_cost(model: Model) -> float:
    """The least that a step costs which cannot end the episode."""
    return float(-model.rewards.max(initial=-np.inf, where=model.ending == 0))


def error_bound(model: Model, gamma: float, values: Floats, q: Floats) -> float:
    """The most that `values`, or `q`, which is their backup, can be wrong by. It may be inf.

    If the backup moves no value by more than δ, rounding included, then each step of an episode
    adds at most δ to the error. What remains is to bound the number of steps.
    """
    slack = rounding(model, values)
    residual = np.abs(best_values(q) - values).max(initial=0.0, where=model.acting) + slack
    if not residual:
        return 0.0
    steps = 1 / (1 - gamma) if gamma < 1 else _affordable_steps(model, values, residual)
    return float(residual * steps + slack)


def rounding(model: Model, values: Floats) -> float:
    """The most that floating point can put into one backup of these values."""
    return float(model.precision * (model.gross.max() + np.abs(values).max(initial=0.0)))


def ceiling(model: Model) -> float:
    """The most that any state is worth, if only a step that may end the episode pays; else inf."""
    most = model.rewards + model.precision * model.gross
    with np.errstate(all="ignore"):
        return float((most / model.ending).max(initial=0.0, where=most > 0) * (1 + model.precision))


def _affordable_steps(model: Model, values: Floats, residual: float) -> float:
    """Where every step costs until the last, a good policy can pay for only so many; else inf."""
    may_end = model.available & (model.ending > 0)
    cost = min(step_cost(model), np.abs(values).max())
    if cost <= 2 * residual:
        return np.inf
    # No pair pays more than prize × its chance of ending − cost.
    prize = ((model.rewards[may_end] + cost) / model.ending[may_end]).max(initial=0.0)
    return float((prize - values.min()) / (cost - residual))
