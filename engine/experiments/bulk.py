"""Learning with no history kept: the very steps of a `Run`, at less cost for each run."""

from collections.abc import Iterator
from concurrent.futures import wait

from qtui.engine.arrays import Floats
from qtui.engine.learning.episodes import LATEST
from qtui.engine.learning.learner import FOREVER, Learner
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.replay import SLICE_SECONDS, episode_allowance

SLICE_WORK = 2**22  # steps × actions × updates: a tenth of a second at most


def compiling(learner: Learner) -> Job[None]:
    while not learner.is_compiled:
        yield Progress("compiling")
        wait([learner.compile()], SLICE_SECONDS)


def learn(learner: Learner, step: int = FOREVER, episode: int = FOREVER) -> Iterator[Floats]:
    """Learn up to a step or an episode's end, in slices.

    Each yields the episodes that it finished, as [episode, RETURN or STEPS].
    """
    # A rule with more updates than this in one step, such as Monte Carlo, makes them seldom.
    updates = min(learner.agent.tape.room, 1024)
    stride = SLICE_WORK // (len(learner.agent.actions) * updates)
    steps, finished = learner.steps, learner.episodes
    while steps < step and finished < episode:
        stop, before = min(step, steps + stride, episode_allowance(learner, episode)), finished
        learner.advance(stop, min(episode, finished + LATEST))
        steps, finished = learner.steps, learner.episodes
        yield learner.log.last(finished - before, finished)
