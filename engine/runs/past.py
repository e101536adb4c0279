"""The values at earlier steps, for a thread to read while the user goes on."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.learning.learner import Learner
from qtui.engine.runs import pace
from qtui.engine.runs.history import History
from qtui.engine.runs.interventions import Intervention
from qtui.engine.worlds.world import World

LONGEST_REPLAY = 6_000  # for one sample, in `pace`'s units of work
COMPILED_GAIN = 500


class Sample(NamedTuple):
    """Its arrays are valid until the next sample is read."""

    step: int
    episodes: int  # finished ones
    world: World
    gamma: float
    q: Floats
    visits: Ints


class Past(ABC):
    origin: object  # two pasts with the same one agree up to where their `events` first differ
    events: Sequence[Intervention] = ()
    alpha_varies = False  # in a way that the settings do not show

    @abstractmethod
    def samples(self, steps: Iterable[int], leeway: int) -> Iterator[tuple[int, Sample]]:
        """For each of some rising steps, a sample from less than `leeway` steps before it.

        A step that would take long to reach is left out.
        """


class RecordedPast(Past):
    """That of a log, in which any step can be looked up."""

    def __init__(self, look_up: Callable[[int], Sample], *, alpha_varies: bool) -> None:
        self.origin, self._look_up, self.alpha_varies = self, look_up, alpha_varies

    def samples(self, steps: Iterable[int], leeway: int) -> Iterator[tuple[int, Sample]]:
        return ((step, self._look_up(step)) for step in steps)


class RunPast(Past):
    """Cheap to make. It replays on a learner of its own, and never causes a compile."""

    def __init__(self, history: History, step: int) -> None:
        self.origin, self.events = history.learner, history.between(0, step)
        self._history, self._checkpoints = copy(history), copy(history.checkpoints)
        self._checkpoints.steps = list(history.checkpoints.steps)
        self._checkpoints.states = dict(history.checkpoints.states)
        self._checkpoints.unverified = set()

    def samples(self, steps: Iterable[int], leeway: int) -> Iterator[tuple[int, Sample]]:
        original = self._history
        world, settings = original.first_world, original.first_settings
        rng = np.random.Generator(np.random.SFC64())  # a checkpoint replaces all of this state
        learner = Learner(world, settings, np.zeros(world.shape), rng)
        twin = _Twin(learner, world, settings)
        twin.checkpoints = self._checkpoints
        twin.follow(original)
        longest = LONGEST_REPLAY * (COMPILED_GAIN if learner.is_compiled else 1)
        for step in steps:
            twin.approach(step)
            if pace.work_of(learner, step - learner.steps) <= longest:
                with suppress(InputError):  # a user's rule that fails, or may not be run yet
                    deque(twin.travel(step), maxlen=0)
            if step - learner.steps < leeway:
                agent, now = learner.agent, (learner.steps, learner.episodes)
                yield step, Sample(*now, twin.world, twin.settings.gamma, agent.q[0], agent.visits)


class _Twin(History):
    """It only reads its checkpoints."""

    def follow(self, original: History) -> None:
        self._set(original.interventions)
        self.restore(0)

    def _is_stepping(self, step: int) -> bool:
        return True

    def _arrive(self, pin: int) -> None:
        self._intervene()
