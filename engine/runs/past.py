"""The values at earlier steps, for a thread to read while the user goes on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.learning.learner import Learner
from qtui.engine.runs import pace
from qtui.engine.runs.history import History
from qtui.engine.runs.interventions import Intervention
from qtui.engine.runs.jobs import finish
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


class Past(NamedTuple):
    origin: object  # two pasts with the same one agree up to where their `events` first differ
    # samples(steps, leeway) gives, for each of some rising steps, a sample from less than `leeway`
    # steps before it. A step that would take long to reach is left out.
    samples: Callable[[Iterable[int], int], Iterator[tuple[int, Sample]]]
    events: Sequence[Intervention] = ()
    alpha_varies: bool = False  # in a way that the settings do not show


def past_of(history: History, step: int) -> Past:
    """Cheap to make. It replays on a learner of its own."""
    return Past(history.learner, partial(_samples, frozen(history)), history.between(0, step))


def frozen(history: History) -> History:
    """A cheap copy that later moves and changes leave alone, for a `Replica` to replay."""
    copied = copy(history)
    copied.checkpoints = copy(history.checkpoints)
    copied.checkpoints.unverified = set()
    return copied


def _samples(original: History, steps: Iterable[int], leeway: int) -> Iterator[tuple[int, Sample]]:
    twin = _Twin(original)
    learner = twin.learner
    longest = LONGEST_REPLAY * (COMPILED_GAIN if learner.is_compiled else 1)
    for step in steps:
        twin.approach(step)
        if pace.work_of(learner, step - learner.steps) <= longest:
            with suppress(InputError):  # a user's rule that fails, or may not be run yet
                finish(twin.travel(step))
        if step - learner.steps < leeway:
            agent, now = learner.agent, (learner.steps, learner.episodes)
            yield step, Sample(*now, twin.world, learner.settings.gamma, agent.q[0], agent.visits)


class Replica(History):
    """A frozen history with a learner of its own, so that another thread can replay it."""

    def __init__(self, original: History) -> None:
        world, settings = original.first_world, original.first_settings
        rng = np.random.Generator(np.random.SFC64())  # a checkpoint replaces all of this state
        super().__init__(Learner(world, settings, np.zeros(world.shape), rng), world)
        self.checkpoints, self._reached = original.checkpoints, original._reached
        self._set(original.interventions)
        self.restore(0)


class _Twin(Replica):
    """It only reads the original's checkpoints, and never causes a compile."""

    def _is_stepping(self, step: int) -> bool:
        return True

    def _arrive(self, pin: int) -> None:
        self._intervene()
