"""Time travel is replay: restore the nearest checkpoint, and learn forward from it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from operator import attrgetter

import numpy as np

from qtui.engine.learning.environment import environment_of
from qtui.engine.learning.learner import FOREVER, Learner, State
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.step import force
from qtui.engine.learning.tape import Tape
from qtui.engine.runs import pace
from qtui.engine.runs.checkpoints import CLOSEST, Checkpoints, size_of
from qtui.engine.runs.interventions import (
    Change,
    ChangeWorld,
    Force,
    Intervention,
    SetValue,
    with_planned,
)
from qtui.engine.runs.jobs import Job, Progress, finish
from qtui.engine.worlds.world import World

_step_of = attrgetter("step")


class History:
    """All that happened in a run, and a learner that can be taken to any step of it.

    `world` is the one in force where the learner is.
    """

    def __init__(self, learner: Learner, world: World) -> None:
        self.learner = learner
        self.first_world = self.world = world
        self.first_settings = learner.settings
        self.checkpoints = Checkpoints(learner.state(), size_of(learner.arrays()), CLOSEST)
        self.drifted_at: int | None = None  # where a replay missed a saved checkpoint
        self._slices = pace.Slices()
        self._reached = 0
        self._is_replica = False  # if so, it never causes a compile, and keeps no more checkpoints
        self._set([])

    def replicas(self) -> Callable[[], "History"]:
        """Makes copies of it as it is now, each with a learner that another thread may move."""
        frozen, checkpoints = copy(self), copy(self.checkpoints)

        def replica() -> History:
            made, world = copy(frozen), self.first_world
            rng = np.random.Generator(np.random.SFC64())  # a checkpoint replaces all of this state
            made.learner = Learner(world, self.first_settings, np.zeros(world.shape), rng)
            made.world, made._slices, made._is_replica = world, pace.Slices(), True
            made.checkpoints = copy(checkpoints)
            made.checkpoints.unverified = set()
            made.restore(0)
            return made

        return replica

    def approach(self, step: int) -> None:
        """Get as near to `step` as is possible without learning, and not past it."""
        nearest = self.checkpoints.at_or_before(step)
        if not nearest <= self.learner.steps <= step:
            self.restore(nearest)

    def restore(self, step: int) -> None:
        self.learner.restore(self.checkpoints.states[step])
        self.learner.use(self.settings_at(step - 1))
        if (world := self.world_at(step - 1)) is not self.world:
            self.world, self.learner.environment = world, environment_of(world)
        self._intervene()

    def world_at(self, step: int) -> World:
        """The world that the step after this one is taken in."""
        latest = bisect_right(self._world_changes, step, key=_step_of)
        return self._world_changes[latest - 1].world if latest else self.first_world

    def settings_at(self, step: int) -> Settings:
        changes = (each for each in self.between(0, step) if isinstance(each, Change))
        return replace(self.first_settings, **{each.name: each.value for each in changes})  # type: ignore[arg-type]

    def state_at(self, step: int) -> State:
        """A checkpoint at exactly this step."""
        if step not in self.checkpoints.states:
            self.approach(step - 1)
            finish(self.travel(step, pin=step))
        return self.checkpoints.states[step]

    def finish_episode(self, episode: int) -> Job[int]:
        """Go to the step at which so many episodes have finished, and return it."""
        learner, steps = self.learner, self.checkpoints.steps
        nearest = steps[max(0, bisect_left(steps, episode, key=self._episodes_at) - 1)]
        if not (nearest <= learner.steps and learner.episodes < episode):
            self.restore(nearest)
        yield from self.travel(FOREVER, episode)
        return learner.steps

    def rewrite(self, step: int, interventions: list[Intervention]) -> None:
        """Go on from `step` with other interventions."""
        self._set(interventions)
        self.checkpoints.drop_after(step)
        self.restore(self.checkpoints.at_or_before(step))

    def extend(self, intervention: Intervention) -> list[Intervention]:
        """End the history here with one more intervention. Returns those that this drops."""
        made = self.interventions
        kept = bisect_right(made, intervention.step, key=_step_of)
        self._set([*made[:kept], intervention])
        self.checkpoints.drop_after(intervention.step)
        self._apply(intervention)
        return made[kept:]

    def between(self, first: int, last: int) -> list[Intervention]:
        """The user's interventions and the world's own changes, from step `first` to `last`."""
        made = self._schedule
        return made[bisect_left(made, first, key=_step_of) : bisect_right(made, last, key=_step_of)]

    def travel(
        self,
        step: int,
        episode: int = FOREVER,
        tape: Tape | None = None,
        pin: int = 0,
        in_bulk: bool = False,
    ) -> Job[None]:
        """Learn up to a step or an episode's end, in slices, each of which fills `tape`.

        A checkpoint is pinned on passing step `pin`. Between slices, others may move the learner.
        `in_bulk` counts even a few steps towards a compile, as a script may ask for them often.
        """
        learner, first_step, first_episode = self.learner, self.learner.steps, self.learner.episodes
        is_job = in_bulk or episode < FOREVER or not (self._is_replica or self._is_stepping(step))
        while learner.steps < step and learner.episodes < episode:
            may_compile = is_job and not learner.is_compiled
            must_compile = learner.needs_compiling and not learner.is_compiled
            if must_compile or (may_compile and pace.should_compile(learner, step, episode)):
                if tape:
                    tape.used[:] = 0
                for progress in pace.compiling(learner):
                    yield from self._pause(progress)
            here = learner.steps
            self._advance(step, episode, tape, pin)
            if may_compile:
                pace.count(learner, learner.steps - here)
            by_steps = (learner.steps - first_step) / (step - first_step)
            by_episodes = (learner.episodes - first_episode) / (episode - first_episode)
            yield from self._pause(Progress("learning", max(by_steps, by_episodes)))

    def _set(self, interventions: list[Intervention]) -> None:
        self.interventions = interventions  # the user's own
        self._schedule = with_planned(self.first_world, interventions)
        self._world_changes = [each for each in self._schedule if isinstance(each, ChangeWorld)]

    def _episodes_at(self, checkpoint: int) -> int:
        return int(self.checkpoints.states[checkpoint]["clock"][0]["episodes"])

    def _is_stepping(self, step: int) -> bool:
        """Steps forwards and back never lead to a compile, however many there are."""
        steps = step - self.learner.steps
        work = pace.work_of(self.learner, steps - 1)
        is_short_replay = step <= self._reached and (steps <= CLOSEST or work < pace.NOTICED)
        return is_short_replay or work < pace.UNNOTICED

    def _pause(self, progress: Progress) -> Job[None]:
        """Report, and come back if the learner was moved meanwhile, as a snapshot moves it."""
        here = self.learner.steps
        yield progress
        if self.learner.steps != here:
            self.approach(here)
            finish(self.travel(here))

    def _advance(self, step: int, episode: int, tape: Tape | None, pin: int) -> None:
        """Take one slice, which stops wherever something has to be done."""
        here, made = self.learner.steps, self._schedule
        upcoming = bisect_right(made, here, key=_step_of)
        stop = min(
            step,
            made[upcoming].step if upcoming < len(made) else FOREVER,
            self.checkpoints.after(here) if self.checkpoints.unverified else FOREVER,
            pin if pin > here else FOREVER,
            pace.episode_allowance(self.learner, episode),
        )
        try:
            self._slices.take(self.learner, stop, episode, tape)
            self._arrive(pin)
        except BaseException:  # Ctrl+C, or an error in a user's rule, has left half a step
            self.restore(self.checkpoints.at_or_before(here))
            raise

    def _arrive(self, pin: int) -> None:
        step = self.learner.steps
        self._reached = max(step, self._reached)
        if step in self.checkpoints.unverified:
            self._verify(step)
        if not self._is_replica:
            self.checkpoints.offer(step, self.learner.state)
        if step == pin:
            self.checkpoints.pin(step, self.learner.state)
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
        learner, init = self.learner, self.first_settings.init
        match intervention:
            case Force(action=action):
                force(learner.agent, learner.clock, action)
            case SetValue(state=state, action=action, value=value):
                learner.agent.q[:, state, action] = value
            case ChangeWorld(world=world):  # a pair that has just opened starts at --init, or at 0
                start = 0.0 if isinstance(init, str) else world.convert(float(init))
                learner.agent.q[:, world.available & ~self.world.available] = start
                self.world, learner.environment = world, environment_of(world)
            case Change(name=name, value=value):
                learner.use(replace(learner.settings, **{name: value}))  # type: ignore[arg-type]
