from collections import deque

import pytest

from qtui.tui.explain.stage import Words, laid_out
from qtui.tui.explain.step import StepStory
from qtui.tui.text import plain


@pytest.fixture
def told(interpreted):
    """Each of a run's next steps, with its explanation as lines that are never wrapped."""

    def tell(run, steps, further=3):
        recent, settings = deque(run.recent, maxlen=8), run.snapshot().settings
        for step in run.events(steps=steps):
            recent.append(step)
            story = StepStory(list(recent), Words(run.world), settings, run.prelude)
            more = map(story.further, range(1, len(step.updates))[-further:])
            yield step, "\n".join(map(plain, laid_out([*story.stages, *more], 10_000)))

    return tell
