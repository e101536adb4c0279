"""How far computed values can be from the optimal ones.

The bound is taken from the values alone, so it holds however they were found. If one more
backup moves no value by more than δ, rounding included, then each step of an episode adds
at most δ to the error. What remains is to bound the number of steps.
"""

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.planning.iteration import best_with_stopping
from qtui.engine.planning.model import EPSILON, Model, best_values


def error_bound(
    model: Model, gamma: float, values: Floats, rounding: float, free: Bools, labels: Ints
) -> float:
    """The most that a value, or a Q value backed up from the values, can be wrong by.

    `rounding` bounds the arithmetic error of one backup. `free` and `labels` are the loops
    that pay nothing, as `structure.loops` gives them; there are none to give if γ < 1.
    """
    level, q, residual = _check(model, gamma, values, free, labels)
    residual += rounding
    if not residual:
        return 0.0

    steps = 1 / (1 - gamma) if gamma < 1 else _affordable_steps(model, level, residual)
    if steps == np.inf:
        steps = _longest_walk(model, (q - level[:, None]) / residual, free, labels)
    return float(residual * steps + (level - values).max() + rounding)


def _check(
    model: Model, gamma: float, values: Floats, free: Bools, labels: Ints
) -> tuple[Floats, Floats, float]:
    """The values made level across each free loop, their backup, and the most it moves one.

    The states of a free loop count as one state, which may take any exit or stay for 0.
    """
    level = _greatest_by_label(values, labels)
    q = np.where(free, 0.0, model.backup(level, gamma))
    moved = _greatest_by_label(best_values(q), labels) - level
    return level, q, float(np.abs(moved[model.acting]).max(initial=0.0))


def _affordable_steps(model: Model, values: Floats, residual: float) -> float:
    """Where every step costs until the last, a good policy can pay for only so many; else inf."""
    may_end = model.available & (model.ending > 0)
    cheapest = -model.rewards[model.ending == 0].max(initial=-np.inf)
    cost = min(cheapest, np.abs(values).max())
    if cost <= 2 * residual:
        return np.inf
    # No pair pays more than prize × its chance of ending − cost.
    prize = ((model.rewards[may_end] + cost) / model.ending[may_end]).max(initial=0.0)
    return float((prize - values.min()) / (cost - residual))


def _longest_walk(model: Model, advantages: Floats, free: Bools, labels: Ints) -> float:
    """The most steps, outside free loops, that actions which seem best can be made to last.

    That is itself a world to solve: each step pays, and a worse action is charged its
    disadvantage, in residuals. A step pays 3: one for an error either way, and one to spare
    for the error of this solve. If it needs more, there is no bound to give.
    """
    walk = model.paying(np.where(free, 0.0, advantages + 3))
    steps = best_with_stopping(walk)
    if not steps.max() < 0.001 / EPSILON:
        return np.inf
    steps, q, _ = _check(walk, 1.0, steps, free, labels)
    return float(steps.max()) if (q - steps[:, None]).max() < 0.5 else np.inf


def _greatest_by_label(values: Floats, labels: Ints) -> Floats:
    greatest = np.full(len(values), -np.inf)
    np.maximum.at(greatest, labels, values)
    return greatest[labels]
