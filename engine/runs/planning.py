"""Planning as a timeline: a step is one backup, and an episode is one sweep."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from qtui.engine.arrays import Records
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import STEP, UPDATE
from qtui.engine.planning.policies import parse_policy
from qtui.engine.runs.checkpoints import Checkpoints
from qtui.engine.runs.jobs import Job, Progress, finish
from qtui.engine.runs.snapshot import Episodes, Snapshot
from qtui.engine.runs.sweeps import PlanMoment, Sweep
from qtui.engine.runs.timeline import Stretch, Timeline
from qtui.engine.worlds.world import World

MOST_SWEEPS = 100_000  # to wait for values that may never settle
_SWEEPING = Progress("sweeping")


class Planning(Timeline):
    """The textbook's sweeps from V = 0. Its `end` is found once they have settled."""

    plans = True

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__()
        self.world, self.settings = world, settings
        self._length = len(world.acting_states)  # of a sweep
        policy = None if settings.why_ignored("policy") else parse_policy(settings.policy, world)
        self._earlier: Sweep | None = None  # these two are the ones last used
        self._sweep = sweep = Sweep(world, settings, np.zeros(world.shape[0]), policy)
        size = sweep.before.nbytes + (0 if policy is None else policy.nbytes)
        # `replace` copies a sweep without what it has worked out.
        self._kept = Checkpoints(replace(sweep), size, spacing=self._length)
        self._changes: list[float] = []  # the largest in each sweep made so far
        self._note(sweep)

    @property
    def landmarks(self) -> list[int]:
        return self._kept.steps

    def seek(self, position: int) -> Job[None]:
        yield from self._reach(position)
        self.position = min(max(0, position), self.end)
        self.furthest = max(self.furthest, self.position)

    def episode_end(self, episode: int) -> Job[int]:
        yield from self._reach(episode * self._length)
        return min(episode * self._length, self.end)

    def settling(self) -> Job[int]:
        """The next position at which the values have settled, or planning is done."""
        first = self.position // self._length + 1
        for number in range(first, first + MOST_SWEEPS):
            position = yield from self.episode_end(number)
            if self._sweep.has_settled or position == self.end:
                break
        return position

    def scan(self, start: int, stop: int, with_updates: bool = True) -> Iterator[Stretch]:
        while start < min(stop, self.end):
            for _ in self._reach(start + 1):
                yield Stretch(start + 1, np.zeros(0, STEP), np.zeros(0, UPDATE), _SWEEPING)
            began = self._sweep.began
            steps, updates = _tape(self._sweep, self._earlier, start - began, stop - began)
            yield Stretch(start + 1, steps, updates, _SWEEPING)
            start = began + self._length

    def samples(self, state: int, action: int) -> list[tuple[int, float]]:
        """A state has one value, whatever the action."""
        return [(step, float(self._kept.states[step].before[state])) for step in self.landmarks]

    def plan_at(self, position: int) -> PlanMoment:
        finish(self._reach(position))
        changes = self._changes[: position // self._length]
        return PlanMoment(self._sweep, position - self._sweep.began, self._earlier, changes)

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
        while self._sweep.began != (wanted := self._start_of_sweep(position)):
            nearest = self._kept.at_or_before(max(0, wanted - 1))  # so that `_earlier` is made too
            if not nearest <= self._sweep.began < wanted:
                self._earlier, self._sweep = None, replace(self._kept.states[nearest])
            if self._sweep.began < wanted:
                self._earlier, self._sweep = self._sweep, self._sweep.following()
                self._note(self._sweep)
            yield _SWEEPING

    def _start_of_sweep(self, position: int) -> int:
        return max(0, min(position, self.end) - 1) // self._length * self._length

    def _note(self, sweep: Sweep) -> None:
        if sweep.number > len(self._changes):
            self._changes.append(sweep.change)
        if sweep.is_last:
            self.end = sweep.began + self._length
        self._kept.offer(sweep.began, partial(replace, sweep))


@np.errstate(all="ignore")
def _tape(sweep: Sweep, earlier: Sweep | None, start: int, stop: int) -> tuple[Records, Records]:
    """Some of a sweep's backups as rows of a tape, with V in the place of Q."""
    states = sweep.world.acting_states[start:stop]
    steps, updates = np.zeros(len(states), STEP), np.zeros(len(states), UPDATE)
    updates["row"] = np.arange(len(states))
    steps["episode"], steps["episode_step"] = sweep.number, start + 1 + updates["row"]
    steps["state"] = updates["state"] = states
    best = sweep.chosen if sweep.improves else sweep.best
    steps["action"] = updates["action"] = best[states].argmax(axis=1)
    updates["table"] = sweep.improves  # 0 is V, and 1 the policy
    updates["q_before"], updates["q_after"] = sweep.before[states], sweep.after[states]
    updates["td_error"] = updates["q_after"] - updates["q_before"]
    if sweep.policy is not None:
        updates["policy_changed"] = sweep.switched[states]
    else:
        was = earlier.chosen if earlier else sweep.world.available
        updates["policy_changed"] = (sweep.chosen[states] != was[states]).any(axis=1)
    return steps, updates
