"""How a learner is driven: when its step is compiled, and how far one slice of work goes."""

from concurrent.futures import wait
from time import perf_counter

from qtui.engine.compiling import add_work, pays_off
from qtui.engine.errors import InputError
from qtui.engine.learning.episodes import STEPS
from qtui.engine.learning.exploration import Choosing
from qtui.engine.learning.learner import FOREVER, Learner
from qtui.engine.learning.tape import Tape
from qtui.engine.runs.jobs import Job, Progress

SLICE_SECONDS = 0.008
LONGEST_EPISODE = 1_000_000
SHORT_EPISODE = 10  # steps that an episode to come is counted as, at first
LATEST_EPISODES = 4  # later it is counted as the shortest of these

# Work, in the rough microseconds of plain Python that engine/compiling.py counts.
STEP_WORK, ACTION_WORK, UPDATE_WORK = 10, 0.4, 5
OWN_CODE = 3  # times the work: it is recorded, and run twice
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
        wanted = SLICE_SECONDS + 2 * learner.checking_seconds  # which fewer steps would not save
        if seconds > 2 * wanted:
            self.steps = max(1, int(taken * wanted / seconds))
        elif seconds < wanted and taken >= self.steps:
            self.steps *= 2


def work_of(learner: Learner, steps: float) -> float:
    settings, rule = learner.settings, learner.settings.rule
    scores_all = settings.exploration.choosing is not Choosing.BY_COIN
    passes = 1 + (rule.averages or rule.tables > 1) + scores_all
    each = STEP_WORK + ACTION_WORK * passes * len(learner.agent.actions)
    each += UPDATE_WORK * rule.further.usual(settings) if rule.further else 0
    return steps * each * (OWN_CODE if learner.codes else 1)


def should_compile(learner: Learner, step: int, episode: int) -> bool:
    """Whether to compile the step before learning up to a step or an episode's end."""
    done, length = add_work(learner.loop_name, 0), float(SHORT_EPISODE)
    if done > NOTICED and learner.episodes:  # the first episodes are no guide to the later ones
        length = learner.log.last(LATEST_EPISODES, learner.episodes)[:, STEPS].min()
    steps = min(step - learner.steps, length * (episode - learner.episodes))
    return pays_off(done + work_of(learner, steps), learner.is_cached)


def count(learner: Learner, steps: int) -> None:
    """Note steps that were taken in plain Python."""
    add_work(learner.loop_name, work_of(learner, steps))


def compiling(learner: Learner, *example: object) -> Job[None]:
    while not (learner.is_compiled or wait([learner.compile(*example)], SLICE_SECONDS).done):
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
