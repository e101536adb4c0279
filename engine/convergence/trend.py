"""How near a run has been to the exact answer, at evenly spaced steps from its start."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError
from qtui.engine.runs.interventions import Change, ChangeWorld, Intervention
from qtui.engine.runs.past import Past, Sample
from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.worlds.world import World

if TYPE_CHECKING:
    from qtui.engine.convergence.target import Target

MOST_POINTS = 128


class Point(NamedTuple):
    step: int
    episodes: int
    distance: float  # from the Q* of the world and γ in force at that step
    known: float  # the share of states whose best move is known
    mistakes: float  # the episodes so far that began with `Target.first_mistake`
    begun: float  # out of so many


def point_of(sample: Sample, target: Target) -> Point:
    choices, first = int(target.choices.sum()), target.first_mistake
    return Point(
        sample.step,
        sample.episodes,
        target.distance(sample.q),
        int(target.known(sample.q).sum()) / choices if choices else math.nan,
        float(sample.visits[first]) if first else math.nan,
        float(sample.visits[first[0]].sum()) if first else math.nan,
    )


class Trend:
    """Keeps what it has measured, so that going on or back costs only the points that are new."""

    def __init__(self) -> None:
        self._past: Past | None = None
        self._points: dict[int, Point] = {}
        self._targets: dict[tuple[World, float], Target | InputError] = {}
        self._visits: tuple[int, Ints] | None = None

    def target(self, world: World, gamma: float) -> Target:
        from qtui.engine.convergence.target import Target  # the solver loads after the first frame

        if (world, gamma) not in self._targets:
            self._targets = dict(list(self._targets.items())[-7:])
            try:
                self._targets[world, gamma] = Target.of(world, gamma)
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
        here = Sample(
            now.step, now.episodes.count, now.world, now.settings.gamma, now.q, now.visits
        )
        return [*(self._points[s] for s in steps if s in self._points), self._measured(here)]

    def tries(self, now: Snapshot) -> Ints:
        """How often each pair has been tried since Q* last moved. Call `points` first."""
        since = last_change(now, moves_the_optimum)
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
            return point_of(sample, self.target(sample.world, sample.gamma))
        except InputError:  # there was no optimum then
            return Point(sample.step, sample.episodes, *[math.nan] * 4)


def moves_the_optimum(event: Intervention) -> bool:
    return isinstance(event, ChangeWorld) or (isinstance(event, Change) and event.name == "gamma")


def last_change(now: Snapshot, counts: Callable[[Intervention], bool]) -> int:
    """The step of the latest such event, or 0."""
    return max((e.step for e in (now.past.events if now.past else ()) if counts(e)), default=0)
