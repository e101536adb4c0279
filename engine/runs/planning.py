"""Planning as a timeline: a step is one backup, and an episode is one sweep."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints, Records
from qtui.engine.errors import located
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import STEP, UPDATE
from qtui.engine.planning.planners import VALUE_ITERATION
from qtui.engine.planning.policies import parse_policy
from qtui.engine.planning.sweeps import Sweep
from qtui.engine.runs.jobs import Job, Progress, finish
from qtui.engine.runs.plan_moment import PlanMoment
from qtui.engine.runs.snapshot import Episodes, Snapshot
from qtui.engine.runs.timeline import Stretch, Timeline
from qtui.engine.worlds.world import World

KEPT_BYTES, MOST_KEPT = 96 * 2**20, 256  # the sweeps between those kept are made again
MOST_SWEEPS = 100_000  # to wait for values that may never settle
VALUES, POLICY = 0, 1  # as an update's `table`: what a backup writes
_SWEEPING = Progress("sweeping")


class Recorded(NamedTuple):
    """One sweep of a user's script."""

    states: Ints  # in the order of their backups, each at most once
    values: Floats  # what each backup stored
    policy: Floats | None = None  # the one that it evaluates; None if it takes the best action


class Planning(Timeline):
    """The textbook's sweeps from V = 0 until they settle, or a script's `recorded` ones."""

    plans = True

    def __init__(
        self,
        world: World,
        settings: Settings,
        recorded: Sequence[Recorded] = (),
        start: Floats | float = 0.0,
    ) -> None:
        super().__init__()
        self.world, self.settings, self._recorded = world, settings, recorded
        self.position, self._furthest = 0, sum(len(each.states) for each in recorded)
        self.end, self.can_vary = self._furthest or self.end, not recorded
        first = self._as_recorded(_first_sweep(world, settings, start))
        self._ends = [0]  # the position at which so many sweeps have finished
        self._changes: list[float] = []
        self._kept, self._stride = {1: first}, 1
        self._earlier: Sweep | None = None  # these two are the ones last used
        self._sweep = first
        self._note(first)

    @property
    def furthest(self) -> int:
        return self._furthest

    @property
    def landmarks(self) -> list[int]:
        return [self._ends[number - 1] for number in self._kept]

    def seek(self, position: int) -> Job[None]:
        yield from self._reach(position)
        self.position = min(max(0, position), self.end)
        self._furthest = max(self._furthest, self.position)

    def episode_end(self, episode: int) -> Job[int]:
        while episode >= len(self._ends) and self._ends[-1] < self.end:
            yield from self._reach(self._ends[-1] + 1)
        return self._ends[min(episode, len(self._ends) - 1)]

    def settling(self) -> Job[int]:
        """The next position at which the values have settled, or planning is done."""
        position = self.position
        for _ in range(MOST_SWEEPS):
            yield from self._reach(position + 1)
            position = self._ends[self._sweep.number]
            if self._sweep.has_settled or position == self.end:
                break
        return position

    def scan(self, start: int, stop: int, with_updates: bool = True) -> Iterator[Stretch]:
        position = start
        while position < min(stop, self.end):
            for _ in self._reach(position + 1):
                yield Stretch(position + 1, np.zeros(0, STEP), np.zeros(0, UPDATE), _SWEEPING)
            began, ends = self._ends[self._sweep.number - 1 : self._sweep.number + 1]
            steps, updates = _tape(self._sweep, self._earlier, position - began, stop - began)
            yield Stretch(position + 1, steps, updates, _SWEEPING)
            position = ends

    def samples(self, state: int, action: int) -> list[tuple[int, float]]:
        """A state has one value, whatever the action."""
        values = (float(sweep.before[state]) for sweep in self._kept.values())
        return list(zip(self.landmarks, values, strict=True))

    def plan_at(self, position: int) -> PlanMoment:
        finish(self._reach(position))
        sweep, made = self._sweep, position - self._ends[self._sweep.number - 1]
        finished = sweep.number - (made < len(sweep.order))
        return PlanMoment(sweep, made, self._earlier, self._changes[:finished])

    def snapshot(self) -> Snapshot:
        plan, nothing = self.plan_at(self.position), np.zeros((0, 2))
        return Snapshot(
            self.world,
            self.settings,
            self.position,
            plan.q[np.newaxis],
            np.broadcast_to(np.int64(0), self.world.shape),
            Episodes(len(plan.changes), np.zeros(0, int), nothing, nothing),
            plan.state,
            plan=plan,
        )

    def _reach(self, position: int) -> Job[None]:
        """Make `_sweep` the one that holds this step, or else the last."""
        while self._sweep.number != (wanted := self._sweep_of(position)):
            nearest = max(1, wanted - 1 - (wanted - 2) % self._stride)  # kept, and before it
            if not nearest <= self._sweep.number < wanted:
                self._earlier, self._sweep = None, replace(self._kept[nearest])
            if self._sweep.number < wanted:
                self._earlier, self._sweep = self._sweep, self._as_recorded(self._sweep.following())
                self._note(self._sweep)
            yield _SWEEPING

    def _sweep_of(self, position: int) -> int:
        return max(1, bisect_left(self._ends, min(position, self.end)))

    def _as_recorded(self, sweep: Sweep) -> Sweep:
        if not self._recorded:
            return sweep
        states, values, policy = self._recorded[sweep.number - 1]
        return replace(sweep, order=states, written=values, policy=policy, improves=False)

    def _note(self, sweep: Sweep) -> None:
        """Take in a sweep, if this is the first time that it is made."""
        if sweep.number < len(self._ends):
            return
        self._ends.append(self._ends[-1] + len(sweep.order))
        self._changes.append(sweep.change)
        if sweep.is_last and not self._recorded:
            self.end = self._ends[-1]
        if (sweep.number - 1) % self._stride == 0:
            self._kept[sweep.number] = replace(sweep)  # a copy, without what it has worked out
        size = sweep.before.nbytes + (0 if sweep.policy is None else sweep.policy.nbytes)
        if len(self._kept) > min(MOST_KEPT, max(2, KEPT_BYTES // size)):
            self._kept, self._stride = dict(list(self._kept.items())[::2]), 2 * self._stride


def _first_sweep(world: World, settings: Settings, start: Floats | float) -> Sweep:
    assert settings.planner
    with located("--policy"):
        policy = (
            None if settings.planner is VALUE_ITERATION else parse_policy(settings.policy, world)
        )
    return Sweep(
        world,
        settings.planner,
        settings.gamma,
        settings.theta,
        in_place=settings.sweep == "in-place",
        keeps_ties=settings.ties == "keep",
        order=world.acting_states,
        before=np.zeros(world.shape[0]) + start,
        policy=policy,
    )


@np.errstate(all="ignore")
def _tape(sweep: Sweep, earlier: Sweep | None, start: int, stop: int) -> tuple[Records, Records]:
    """Some of a sweep's backups as rows of a tape, with V in the place of Q."""
    states = sweep.order[start:stop]
    steps, updates = np.zeros(len(states), STEP), np.zeros(len(states), UPDATE)
    updates["row"] = np.arange(len(states))
    steps["episode"], steps["episode_step"] = sweep.number, start + 1 + updates["row"]
    steps["state"] = updates["state"] = states
    best = sweep.chosen if sweep.improves else sweep.best
    steps["action"] = updates["action"] = best[states].argmax(axis=1)
    updates["table"] = POLICY if sweep.improves else VALUES
    updates["q_before"], updates["q_after"] = sweep.before[states], sweep.after[states]
    updates["td_error"] = updates["q_after"] - updates["q_before"]
    if sweep.policy is not None:
        updates["policy_changed"] = sweep.switched[states]
    else:
        was = earlier.chosen if earlier else sweep.world.available
        updates["policy_changed"] = (sweep.chosen[states] != was[states]).any(axis=1)
    return steps, updates
