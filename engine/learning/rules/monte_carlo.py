"""First-visit Monte Carlo control (Sutton and Barto, section 5.4): learn from whole returns.

An episode cut off by the step limit has no whole return, so max Q(s′,·) stands for the rest.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError
from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.rules.pending import Pending, hold, room_for
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.update import one_step_earlier, update

if TYPE_CHECKING:
    from qtui.engine.learning.settings import Settings

LONGEST_EPISODE = 100_000


class Episode(NamedTuple):
    pending: Pending
    visits: Ints  # [state, action], within the episode

    def is_sound(self, shape: tuple[int, int]) -> bool:
        return self.pending.is_sound(shape)

    def waiting(self) -> list[tuple[int, int, float]]:
        return self.pending.waiting()


def empty_episode(shape: tuple[int, int], settings: "Settings") -> Episode:
    if not 0 < settings.max_steps <= LONGEST_EPISODE:
        raise InputError(
            f"--max-steps: monte-carlo keeps whole episodes, so give 1 to {LONGEST_EPISODE:,}"
        )
    return Episode(room_for(settings.max_steps), np.zeros(shape, np.int32))


@kernel
def learn(agent: Agent, episode: Episode, step: Transition, rng: Generator) -> None:
    pending = episode.pending
    hold(pending, step)
    episode.visits[step.state, step.action] += 1
    if step.terminated or step.truncated or pending.length[0] == len(pending.states):
        target = q_learning_target(agent, step.reward, step.next_state, step.terminated)
        for index in range(pending.length[0] - 1, -1, -1):
            state, action = pending.states[index], pending.actions[index]
            episode.visits[state, action] -= 1
            if episode.visits[state, action] == 0:  # there is no earlier visit
                update(agent, state, action, target)
            if index > 0:
                target = one_step_earlier(agent, pending.rewards[index - 1], target)
        pending.length[0] = 0


RULE = Rule(
    "monte-carlo",
    "Monte Carlo",
    learn,
    "max Q(s′,·)",
    on_policy=True,
    further="earlier",
    defaults={"max_steps": 1000},
    memory=empty_episode,
    most_updates=lambda shape, settings: settings.max_steps,
)
