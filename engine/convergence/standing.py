"""How near a run is to the exact answer: the curve so far, and the verdict on this moment."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.convergence.reasons import Method, Reason, has_met_no_reward, reasons
from qtui.engine.errors import InputError
from qtui.engine.runs.interventions import Change, ChangeWorld, Force, Intervention
from qtui.engine.runs.past import Past, Sample
from qtui.engine.runs.snapshot import Snapshot, divergence
from qtui.engine.worlds.world import World

if TYPE_CHECKING:
    from qtui.engine.convergence.target import Target
    from qtui.engine.planning.solver import GreedyScore

MOST_POINTS = 128
PATIENCE = 10  # steps for each pair, before anything is said to hold a run back
# Over half a run, the distance from Q* is flat unless it shrinks to BRISK of itself. It is slow,
# not stalled, if it shrinks to BARELY, or MORE_KNOWN of the states come to know their best move.
BRISK, BARELY, MORE_KNOWN = 0.95, 0.999, 0.05


class Point(NamedTuple):
    step: int
    episodes: int
    distance: float  # from the Q* of the world and γ in force at that step
    known: float  # the share of states whose best move is known
    mistakes: float  # the episodes so far that began with `Target.first_mistake`
    begun: float  # out of so many


class Trend:
    """Keeps what it has measured, so that going on or back costs only the points that are new."""

    def __init__(self) -> None:
        self._past: Past | None = None
        self._points: dict[int, Point] = {}
        self._targets: dict[tuple[World, float], Target | InputError] = {}
        self._visits: tuple[int, Ints] | None = None

    def target(self, world: World, gamma: float) -> Target:
        from qtui.engine.convergence.target import Target  # these load after the first frame
        from qtui.engine.planning.solver import solve

        if (world, gamma) not in self._targets:
            self._targets = dict(list(self._targets.items())[-7:])
            try:
                self._targets[world, gamma] = Target(world, solve(world, gamma))
            except InputError as error:
                self._targets[world, gamma] = error
        if isinstance(found := self._targets[world, gamma], InputError):
            raise found
        return found

    def points(self, now: Snapshot, gives_way: Callable[[], bool] = lambda: False) -> list[Point]:
        """Up to and including `now`. If it gives way, some are missing until the next call."""
        spacing = 1 << (now.step // MOST_POINTS).bit_length()
        steps = range(0, now.step, spacing)
        if now.past:
            self._follow(now.past)
            self._points = {step: self._points[step] for step in steps if step in self._points}
            if missing := [step for step in steps if step not in self._points]:
                for step, sample in now.past.samples(missing, spacing):
                    self._points[step] = self._measured(sample)
                    if gives_way():
                        break
        gamma = now.settings.gamma
        here = Sample(now.step, now.episodes.count, now.world, gamma, now.q, now.visits)
        return [*(self._points[s] for s in steps if s in self._points), self._measured(here)]

    def tries(self, now: Snapshot) -> Ints:
        """How often each pair has been tried since Q* last moved. Call `points` first."""
        since = _last_change(now, _moves_the_optimum)
        if not (since and now.past):
            return now.visits
        if not self._visits or self._visits[0] != since:
            _, sample = next(now.past.samples([since], since + 1))
            self._visits = since, sample.visits.copy()
        return now.visits - self._visits[1]

    def _follow(self, past: Past) -> None:
        """Forget what another history has made untrue."""
        old, self._past = self._past, past
        if old is None or old.origin is not past.origin:
            self._points, self._visits = {}, None
            return
        differing = (pair for pair in zip_longest(old.events, past.events) if pair[0] != pair[1])
        if events := [event for event in next(differing, ()) if event]:
            first, self._visits = min(event.step for event in events), None
            self._points = {step: point for step, point in self._points.items() if step < first}

    def _measured(self, sample: Sample) -> Point:
        try:
            target = self.target(sample.world, sample.gamma)
        except InputError:  # there was no optimum then
            return Point(sample.step, sample.episodes, *[math.nan] * 4)
        choices, first = int(target.choices.sum()), target.first_mistake
        return Point(
            sample.step,
            sample.episodes,
            target.distance(sample.q),
            int(target.known(sample.q).sum()) / choices if choices else math.nan,
            float(sample.visits[first]) if first else math.nan,
            float(sample.visits[first[0]].sum()) if first else math.nan,
        )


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
    since = _last_change(now, lambda event: not isinstance(event, Force))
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
        has_choices = (target.world.reachable_pairs.sum(axis=1) > 1).any()
        if greedy.optimal and has_choices and np.isfinite(greedy.value):
            everywhere = greedy.everywhere
            verdict = Verdict.OPTIMAL_EVERYWHERE if everywhere else Verdict.OPTIMAL_FROM_START
        elif is_flat:
            creeps = shrunk < 1 and (more_known > MORE_KNOWN or (shrunk < BARELY and not lasting))
            verdict = Verdict.SLOW if creeps else Verdict.STALLED
        else:
            verdict, found = Verdict.LEARNING if now.step else Verdict.NOT_STARTED, lasting
        found = found or [Reason.UNKNOWN] * is_flat

    known, choices = int(target.known(q).sum()), int(target.choices.sum())
    changed_at = _last_change(now, _moves_the_optimum)
    return Standing(verdict, target, greedy, known, choices, points, is_flat, found, changed_at)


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


def _moves_the_optimum(event: Intervention) -> bool:
    return isinstance(event, ChangeWorld) or (isinstance(event, Change) and event.name == "gamma")


def _last_change(now: Snapshot, counts: Callable[[Intervention], bool]) -> int:
    """The step of the latest such event, or 0."""
    return max((e.step for e in (now.past.events if now.past else ()) if counts(e)), default=0)
