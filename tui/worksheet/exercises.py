"""Which updates a worksheet asks for, and the table that they start from."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.runs import search
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.events import Update
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import Run
from qtui.engine.runs.snapshot import divergence
from qtui.tui.explain.stage import Words
from qtui.tui.explain.step import StepStory
from qtui.tui.numbers import counted, decimals_for, number

MOST_SEARCHED = 2_000_000  # steps, for each exercise
NO_CHANGE = 1e-9  # of a value's size
END = "(end)"


class Exercise(NamedTuple):
    story: StepStory
    nth: int  # which of the step's updates

    @property
    def update(self) -> Update:
        return self.story.step.updates[self.nth]


def on_paper(run: Run, seed: int) -> Run:
    """A new episode from the run's values as they will be printed, so that the key fits those."""
    snapshot, reached = run.snapshot(), run.learner.arrays()
    if trouble := divergence(snapshot.world, snapshot.q):
        raise InputError(trouble)
    fresh = Run(snapshot.world, replace(snapshot.settings, seed=seed), np.zeros(run.world.shape))
    tables = rounded(reached["q"])
    if len(tables) > 1:
        tables[0] = (tables[1] + tables[2]) / 2
    counts = {name: reached[name].copy() for name in ("visits", "update_counts")}
    fresh.history.checkpoints.adopt(0, fresh.history.state_at(0) | counts | {"q": tables})
    fresh.history.restore(0)
    return fresh


def exercises(run: Run, wanted: int) -> Job[list[Exercise]]:
    """The next updates that change a value. Leaving out the others leaves the table the same."""
    changes = parse_condition(f"abs(q_after - q_before) > {NO_CHANGE} * abs(q_before)", run.world)
    found: list[Exercise] = []
    while len(found) < wanted:
        if not (yield from search.advance(run, run.steps + MOST_SEARCHED, [changes])):
            raise InputError(
                f"after {counted(len(found), 'update')}, {MOST_SEARCHED:,} steps changed no value. "
                "Ask for fewer --steps, explore more, or give another --init"
            )
        story = StepStory(run.recent, Words(run.world_at(run.steps - 1)), run.settings)
        made = story.step.updates
        shared = any(update.trace != 1 for update in made)  # the first gives the others their δ
        found += [
            Exercise(story, nth)
            for nth, update in enumerate(made)
            if (shared and not nth)
            or not math.isclose(update.q_before, update.q_after, rel_tol=NO_CHANGE)
        ]
    return found[:wanted]


def exact(value: float) -> str:
    """With digits to spare, beyond those that an answer is marked to."""
    return number(float(value), decimals_for([value]) + 2)


def rounded(tables: Floats) -> Floats:
    """To three or four digits. A short number, such as one that was typed, stays as it is."""
    values, places = np.unique(tables, return_inverse=True)
    short = [v if round(v, 3) == v else round(v, decimals_for([v])) for v in values.tolist()]
    return np.array(short)[places].reshape(tables.shape)
