"""The verdict on one moment of a run."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np

from qtui.engine.convergence.reasons import Method, Reason, has_met_no_reward, reasons
from qtui.engine.convergence.trend import Point, Trend, last_change, moves_the_optimum
from qtui.engine.runs.interventions import Force
from qtui.engine.runs.snapshot import Snapshot, divergence

if TYPE_CHECKING:
    from qtui.engine.convergence.target import Target
    from qtui.engine.planning.solver import GreedyScore

PATIENCE = 10  # steps for each pair, before anything is said to hold a run back
# In half the run, the distance from Q* shrinks to this share of itself, or...
BRISK, BARELY = 0.95, 0.999
MORE_KNOWN = 0.05  # ...the best move becomes known in this share of the states


class Verdict(Enum):
    NOT_STARTED = auto()
    LEARNING = auto()
    SLOW = auto()  # the values hardly move, but what movement there is leads towards Q*
    STALLED = auto()
    DIVERGED = auto()
    OPTIMAL_FROM_START = auto()  # the greedy policy is, but not from every state
    OPTIMAL_EVERYWHERE = auto()  # the greedy policy is, but some values are not at Q*
    CONVERGED = auto()  # both are


@dataclass(frozen=True, eq=False)
class Standing:
    verdict: Verdict
    target: Target
    greedy: GreedyScore
    known: int  # the states whose best move is known
    choices: int  # out of so many
    points: Sequence[Point]  # the last is this moment's
    is_flat: bool  # whether the distance has almost stopped falling, even if the policy is optimal
    reasons: Sequence[Reason]  # why it has not converged
    changed_at: int  # the step at which Q* last moved, or 0


@np.errstate(all="ignore")  # values that have diverged are reported as such
def standing(
    now: Snapshot, trend: Trend, gives_way: Callable[[], bool] = lambda: False
) -> Standing:
    """Raises InputError if the world has no optimum."""
    target, q = trend.target(now.world, now.settings.gamma), now.q
    greedy, points = target.score(q), trend.points(now, gives_way)
    since = last_change(now, lambda event: not isinstance(event, Force))
    age = (now.step - since) / max(1, int(target.pairs.sum()))
    shrunk, more_known = _progress(points[:-1], since, now.step)
    is_flat = age >= PATIENCE and shrunk > BRISK

    found: list[Reason] = []
    if divergence(now.world, np.where(np.isnan(q) & (now.visits == 0), 0.0, q)):  # a log's gaps
        verdict, found = Verdict.DIVERGED, [Reason.DIVERGED]
    elif greedy.everywhere and np.abs(target.errors(q)).max() <= target.tolerance:
        verdict = Verdict.CONVERGED
    else:
        if age >= 1 and has_met_no_reward(now, target):
            found = [Reason.NO_REWARD]
        elif age >= PATIENCE:
            found = reasons(q, trend.tries(now), target, Method.of(now))
        lasting = [each for each in found if each.is_lasting]
        if greedy.optimal and _has_choices(target) and np.isfinite(greedy.value):
            everywhere = greedy.everywhere
            verdict = Verdict.OPTIMAL_EVERYWHERE if everywhere else Verdict.OPTIMAL_FROM_START
        elif is_flat:
            creeps = shrunk < 1 and (more_known > MORE_KNOWN or (shrunk < BARELY and not lasting))
            verdict = Verdict.SLOW if creeps else Verdict.STALLED
        else:
            verdict, found = Verdict.LEARNING if now.step else Verdict.NOT_STARTED, lasting
        found = found or [Reason.UNKNOWN] * is_flat

    known, choices = int(target.known(q).sum()), int(target.choices.sum())
    changed_at = last_change(now, moves_the_optimum)
    return Standing(verdict, target, greedy, known, choices, points, is_flat, found, changed_at)


def _has_choices(target: Target) -> bool:
    return bool((target.world.reachable_pairs.sum(axis=1) > 1).any())


def _progress(points: Sequence[Point], first: int, last: int) -> tuple[float, float]:
    """From the second quarter of these steps to the last: the ratio of the mean distances, and
    the rise in the share of best moves known. A fall no larger than the curve's own jitter
    counts as none. NaN if there are too few points to tell."""
    quarters: list[list[tuple[float, float]]] = [[], [], [], []]
    for point in points:
        if first <= point.step < last:
            quarters[4 * (point.step - first) // (last - first)] += [(point.distance, point.known)]
    if not (quarters[1] and quarters[3]):
        return math.nan, math.nan
    earlier, lately = np.mean(quarters[1], axis=0), np.mean(quarters[3], axis=0)
    jitter = np.std(np.diff(quarters[3], axis=0)[:, 0]) if len(quarters[3]) > 2 else 0.0
    return float((lately[0] + 2 * jitter) / earlier[0]), float(lately[1] - earlier[1])
