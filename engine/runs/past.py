"""The values at earlier steps, for a thread to read while the user goes on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError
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
    return Past(history.learner, partial(_samples, history.replicas()), history.between(0, step))


def _samples(
    replica: Callable[[], History], steps: Iterable[int], leeway: int
) -> Iterator[tuple[int, Sample]]:
    twin = replica()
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
