"""Learning with no history kept: the very steps of a `Run`, at less cost for each run."""

from collections.abc import Iterator

from qtui.engine.arrays import Floats
from qtui.engine.learning.episodes import LATEST, empty_log
from qtui.engine.learning.learner import FOREVER, Learner
from qtui.engine.runs.replay import episode_allowance

SLICE_WORK = 2**22  # steps × actions × updates: a tenth of a second at most
SLICE_EPISODES = 2**14  # threads take turns at Python between slices, so make those long


def learn(learner: Learner, step: int = FOREVER, episode: int = FOREVER) -> Iterator[Floats]:
    """Learn up to a step or an episode's end, in slices.

    Each yields the episodes that it finished, as [episode, RETURN or STEPS].
    """
    # A rule with more updates than this in one step, such as Monte Carlo, makes them seldom.
    updates = min(learner.agent.tape.room, 1024)
    stride = SLICE_WORK // (len(learner.agent.actions) * updates)
    steps, finished = learner.steps, learner.episodes
    if steps == 0 and min(step, episode) > LATEST:
        learner.log = empty_log(SLICE_EPISODES)
    latest = learner.log.latest
    while steps < step and finished < episode:
        stop = min(step, steps + stride, episode_allowance(learner, episode))
        before, row = finished, finished % len(latest)
        learner.advance(stop, min(episode, finished + len(latest) - row))
        steps, finished = learner.steps, learner.episodes
        yield latest[row : row + finished - before].copy()
