"""How a learner is driven: when its step is compiled, and how far one slice of work goes."""

from collections.abc import Hashable
from concurrent.futures import wait
from time import perf_counter

from qtui.engine.compiling import worth_compiling
from qtui.engine.errors import InputError
from qtui.engine.learning.learner import FOREVER, Learner
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import Tape
from qtui.engine.runs.jobs import Job, Progress

SLICE_SECONDS = 0.008
LONGEST_EPISODE = 1_000_000
SHORT_EPISODE = 10  # steps that an episode to come is counted as; longer ones add up as they go

# Work, in the rough microseconds of plain Python that `worth_compiling` counts.
STEP_WORK, UPDATE_WORK = 10, 5
UNNOTICED = 5_000
NOTICED = 100_000


class Slices:
    """Sizes a learner's slices so that each takes about SLICE_SECONDS. No result depends on it."""

    def __init__(self) -> None:
        self.steps = 8

    def take(self, learner: Learner, stop: int, episode: int, tape: Tape | None) -> None:
        began, first = perf_counter(), learner.steps
        learner.advance(min(stop, first + self.steps), episode, tape)
        seconds, taken = perf_counter() - began, learner.steps - first
        if seconds > 2 * SLICE_SECONDS:
            self.steps = max(1, int(taken * SLICE_SECONDS / seconds))
        elif seconds < SLICE_SECONDS and taken >= self.steps:
            self.steps *= 2


def work_of(settings: Settings, steps: float) -> float:
    further = settings.rule.further
    return steps * (STEP_WORK + UPDATE_WORK * (further.usual(settings) if further else 0))


def should_compile(learner: Learner, settings: Settings, step: int, episode: int) -> bool:
    """Whether to, before learning up to a step or an episode's end."""
    steps = min(step - learner.steps, SHORT_EPISODE * (episode - learner.episodes))
    return worth_compiling(_loop(learner), 0, to_come=work_of(settings, steps))


def count(learner: Learner, settings: Settings, steps: int) -> None:
    """Note steps that were taken in plain Python."""
    worth_compiling(_loop(learner), work_of(settings, steps))


def _loop(learner: Learner) -> Hashable:
    return learner.variant, len(learner.agent.actions)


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
