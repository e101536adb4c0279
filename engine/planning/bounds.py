"""A quick bound on how far computed values can be from the optimal ones.

It is taken from the values alone, so it holds however they were found. If one more backup moves
no value by more than δ, rounding included, then each step of an episode adds at most δ to the
error. What remains is to bound the number of steps. Where that fails, see `refinement`.
"""

import numpy as np

from qtui.engine.arrays import Floats, best_values
from qtui.engine.planning.model import Model


def step_cost(model: Model) -> float:
    """The least that a step costs which cannot end the episode."""
    return float(-model.rewards.max(initial=-np.inf, where=model.ending == 0))


def error_bound(model: Model, gamma: float, values: Floats, q: Floats) -> float:
    """The most that `values`, or `q`, which is their backup, can be wrong by. It may be inf."""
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
