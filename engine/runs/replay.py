"""Time travel is replay: restore the nearest checkpoint, and learn forward from it."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from concurrent.futures import wait
from functools import reduce
from operator import attrgetter
from time import perf_counter

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.learning.learner import FOREVER, Learner, State
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import Tape
from qtui.engine.runs.checkpoints import CLOSEST, Checkpoints
from qtui.engine.runs.interventions import Change, Intervention, apply, changed
from qtui.engine.runs.jobs import Job, Progress

SLICE_SECONDS = 0.008
PATIENCE_SECONDS = 0.3  # work that takes longer than this is worth compiling for
LONGEST_EPISODE = 1_000_000

_step_of = attrgetter("step")


class Replay:
    """A learner that can be taken to any step of one history."""

    def __init__(self, learner: Learner, settings: Settings) -> None:
        self.learner = learner
        self.checkpoints = Checkpoints(learner.arrays())
        self.interventions: list[Intervention] = []
        self.first_settings = self.settings = settings
        self.drifted_at: int | None = None  # where a replay missed a saved checkpoint
        self._slice = 8  # steps
        self._seconds_a_step = 0.0

    def approach(self, step: int) -> None:
        """Get as near to `step` as is possible without learning, and not past it."""
        nearest = self.checkpoints.at_or_before(step)
        if not nearest <= self.learner.steps <= step:
            self.restore(nearest)

    def restore(self, step: int) -> None:
        self.learner.restore(self.checkpoints.states[step])
        earlier = self.interventions[: bisect_left(self.interventions, step, key=_step_of)]
        self.settings = reduce(changed, earlier, self.first_settings)
        self.learner.use(self.settings)
        self._intervene()

    def state_at(self, step: int) -> State:
        """A checkpoint at exactly this step."""
        if step not in self.checkpoints.states:
            self.approach(step - 1)
            deque(self.travel(step, pin=step), maxlen=0)
        return self.checkpoints.states[step]

    def rewrite(self, step: int, interventions: list[Intervention]) -> None:
        """Go on from `step` with another history."""
        self.interventions = interventions
        self.checkpoints.drop_after(step)
        self.restore(self.checkpoints.at_or_before(step))

    def extend(self, intervention: Intervention) -> None:
        """End the history here with one more intervention."""
        self.interventions = [*self.between(0, intervention.step), intervention]
        self.checkpoints.drop_after(intervention.step)
        self._apply(intervention)

    def between(self, first: int, last: int) -> list[Intervention]:
        """The interventions from step `first` to step `last`."""
        made = self.interventions
        return made[bisect_left(made, first, key=_step_of) : bisect_right(made, last, key=_step_of)]

    def travel(
        self, step: int, episode: int = FOREVER, tape: Tape | None = None, pin: int = 0
    ) -> Iterator[Progress]:
        """Learn up to a step or an episode's end, in slices, each of which fills `tape`.

        A checkpoint is pinned on passing step `pin`. Between slices, others may move the learner.
        """
        learner, first_step, first_episode = self.learner, self.learner.steps, self.learner.episodes
        began = perf_counter()
        while learner.steps < step and learner.episodes < episode:
            if self._worth_compiling(step, episode, perf_counter() - began):
                if tape:
                    tape.used[:] = 0
                yield from self.compiling()
            stop = min(step, self._next_stop(pin), episode_allowance(learner, episode))
            self._advance(stop, episode, tape)
            self._arrive(pin)
            by_steps = (learner.steps - first_step) / (step - first_step)
            by_episodes = (learner.episodes - first_episode) / (episode - first_episode)
            yield from self._pause(Progress("learning", max(by_steps, by_episodes)))

    def compiling(self) -> Iterator[Progress]:
        for progress in compiling(self.learner):
            yield from self._pause(progress)

    def _pause(self, progress: Progress) -> Iterator[Progress]:
        """Report, and come back if the learner was moved meanwhile, as a snapshot moves it."""
        here = self.learner.steps
        yield progress
        if self.learner.steps != here:
            self.approach(here)
            deque(self.travel(here), maxlen=0)

    def _worth_compiling(self, step: int, episode: int, seconds_so_far: float) -> bool:
        ahead = step - self.learner.steps if episode == FOREVER else 0
        expected = ahead * self._seconds_a_step if ahead > CLOSEST else 0.0  # else never worth it
        slow = max(expected, seconds_so_far) > PATIENCE_SECONDS
        return slow and not self.learner.is_compiled

    def _next_stop(self, pin: int) -> int:
        here, made = self.learner.steps, self.interventions
        upcoming = bisect_right(made, here, key=_step_of)
        return min(
            here + self._slice,
            made[upcoming].step if upcoming < len(made) else FOREVER,
            self.checkpoints.after(here) if self.checkpoints.unverified else FOREVER,
            pin if pin > here else FOREVER,
        )

    def _advance(self, stop: int, episode: int, tape: Tape | None) -> None:
        """Take one slice, and size the next so that it takes about SLICE_SECONDS."""
        began, first = perf_counter(), self.learner.steps
        self.learner.advance(stop, episode, tape)
        seconds, taken = perf_counter() - began, self.learner.steps - first
        self._seconds_a_step = seconds / taken
        if seconds > 2 * SLICE_SECONDS:
            self._slice = max(1, int(SLICE_SECONDS / self._seconds_a_step))
        elif seconds < SLICE_SECONDS and taken >= self._slice:
            self._slice *= 2

    def _arrive(self, pin: int) -> None:
        step, state = self.learner.steps, self.learner.arrays()
        if step in self.checkpoints.unverified:
            self._verify(step)
        self.checkpoints.offer(step, state)
        if step == pin:
            self.checkpoints.pin(step, state)
        self._intervene()

    def _verify(self, step: int) -> None:
        """Saved values win over a replay: another machine may round differently."""
        saved, replayed = self.checkpoints.states[step], self.learner.arrays()
        if all(np.array_equal(saved[n], replayed[n], equal_nan=True) for n in ("q", "generator")):
            self.checkpoints.unverified.discard(step)
        else:
            self.drifted_at = step
            self.learner.restore(saved)

    def _intervene(self) -> None:
        for intervention in self.between(self.learner.steps, self.learner.steps):
            self._apply(intervention)

    def _apply(self, intervention: Intervention) -> None:
        apply(intervention, self.learner)
        if isinstance(intervention, Change):
            self.settings = changed(self.settings, intervention)
            self.learner.use(self.settings)


def compiling(learner: Learner) -> Job[None]:
    while not (learner.is_compiled or wait([learner.compile()], SLICE_SECONDS).done):
        yield Progress("compiling")


def episode_allowance(learner: Learner, episode: int) -> int:
    """The step at which waiting for this episode's end is given up."""
    if episode == FOREVER:
        return FOREVER
    left = LONGEST_EPISODE - int(learner.clock[0]["episode_steps"])
    if left <= 0:
        raise InputError(
            f"episode {learner.episodes + 1:,} has not ended after {LONGEST_EPISODE:,} "
            "steps: the policy may be looping. Cut episodes off with --max-steps, or "
            "explore more"
        )
    return learner.steps + left
