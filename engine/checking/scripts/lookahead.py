"""Where each update looked for its next value, and where it should have looked."""

from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.scripts.alignment import share
from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.scripts.reading import How
from qtui.engine.checking.scripts.roles import close
from qtui.engine.learning.agent import NONE
from qtui.engine.watching import messages

SAMPLE = 20_000  # updates that are enough to tell one habit from another
BLOCK = 2_000_000  # values looked up at once


def best_of(rows: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(rows, axis=1))


class Lookahead:
    """Its columns are by update."""

    def __init__(self, experience: Experience) -> None:
        self.experience, reading = experience, experience.reading
        self.reading, journey, span = reading, experience.journey, experience.alignment.span
        stepped = experience.has_step & (span == 1)
        reached = np.where(
            stepped, experience.of_step(journey.next_state, NONE), reading.next_state
        )
        self.state = self._planned_states(np.where(reached < 0, NONE, reached))
        later = np.where(journey.goes_on, np.roll(journey.action, -1), NONE)
        self.taken = experience.of_step(later, NONE) if span == 1 else reading.next_action
        self.used = (reading.how != How.NOTHING) & (reading.weight != 0) & reading.readable
        self.at_right_state = (reading.next_state == self.state) & (self.state >= 0)
        self.at_right_state |= (reading.how == How.LOOSE) & (self.state >= 0)
        self.picks = self.used & np.isin(reading.how, (How.CELL, How.LOOSE))

    def is_best(self, updates: Ints, rows: Floats, values: Floats) -> Bools:
        """An action never taken in a state may be barred there, so it need not be beaten."""
        tried = np.where(self._tried[self.state[updates]], rows, np.nan)
        in_row = close(rows, values[:, None]).any(axis=1) | np.isnan(rows).any(axis=1)
        return in_row & (~(best_of(tried) > values) | close(best_of(tried), values))

    @cached_property
    def missing(self) -> Bools:
        return self.has_trait(messages.MISSING)

    def has_trait(self, trait: str) -> Bools:
        groups, used = self.experience.run.watched.groups, np.unique(self.reading.group)
        return np.isin(self.reading.group, [g for g in used if g >= 0 and groups[g].trait == trait])

    def sample(self, chosen: Bools) -> Ints:
        updates = np.flatnonzero(chosen)
        size = max(100, min(SAMPLE, BLOCK // len(self.experience.layout.actions)))
        return updates[:: len(updates) // size + 1]

    @cached_property
    def _tried(self) -> Bools:
        tried = np.zeros(self.experience.log.shape, bool)
        tried[self.reading.state, self.reading.action] = True
        return tried

    def _planned_states(self, reached: Ints) -> Ints:
        """A replayed update that never leaves its state should go where that step once led."""
        experience, reading = self.experience, self.reading
        replayed = ~experience.has_step & (reading.next_state >= 0)
        if replayed.sum() < 50 or share(reading.next_state == reading.state, replayed) < 1:
            return reached
        journey, led_to = experience.journey, np.full(experience.log.shape, NONE)
        known_steps = (journey.state >= 0) & (journey.action >= 0)
        led_to[journey.state[known_steps], journey.action[known_steps]] = journey.next_state[
            known_steps
        ]
        return np.where(replayed, led_to[reading.state, reading.action], reached)
