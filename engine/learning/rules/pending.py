"""Steps that wait for later rewards before they are learned from."""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Transition
from qtui.engine.learning.rules.rule import within


class Pending(NamedTuple):
    """The first `length[0]` entries, oldest first."""

    states: Ints
    actions: Ints
    rewards: Floats
    length: Ints

    def is_sound(self, shape: tuple[int, int]) -> bool:
        fits = within(self.length, len(self.states))
        return fits and within(self.states, shape[0]) and within(self.actions, shape[1])

    def waiting(self) -> list[tuple[int, int, float]]:
        columns = self.states, self.actions, self.rewards
        return list(zip(*(column[: self.length[0]].tolist() for column in columns), strict=True))


def room_for(steps: int) -> Pending:
    states, actions = np.zeros((2, steps), np.int64)
    return Pending(states, actions, np.zeros(steps), np.zeros(1, np.int64))


@kernel
def hold(pending: Pending, step: Transition) -> None:
    last = pending.length[0]
    pending.states[last], pending.actions[last] = step.state, step.action
    pending.rewards[last] = step.reward
    pending.length[0] += 1
