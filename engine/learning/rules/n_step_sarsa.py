"""n-step SARSA (Sutton and Barto, section 7.2): wait for n rewards, then bootstrap."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Floats, Ints
from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.rules.rule import Further, Rule, within
from qtui.engine.learning.rules.sarsa import sarsa_target
from qtui.engine.learning.tape import About, note, sentence
from qtui.engine.learning.update import one_step_earlier, update

HOLDING = sentence(About.STEP, "no update yet: holding {0:reward} of the {1} needed", label="wait")


class Pending(NamedTuple):
    """The steps that wait for later rewards: the first `length[0]` entries, oldest first."""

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


@kernel
def learn(agent: Agent, pending: Pending, step: Transition, rng: Generator) -> None:
    hold(pending, step)
    if step.terminated or step.truncated:
        while pending.length[0] > 0:  # no more rewards will come
            update_oldest(agent, pending, step)
    elif pending.length[0] == agent.numbers.n_step:
        update_oldest(agent, pending, step)
    else:
        held = float(pending.length[0]), float(agent.numbers.n_step)
        note(agent.tape, HOLDING, step.state, step.action, held)


@kernel
def update_oldest(agent: Agent, pending: Pending, step: Transition) -> None:
    target = sarsa_target(agent, step)
    for index in range(pending.length[0] - 2, -1, -1):
        target = one_step_earlier(agent, pending.rewards[index], target)
    update(agent, pending.states[0], pending.actions[0], target)

    pending.length[0] -= 1
    for index in range(pending.length[0]):
        pending.states[index] = pending.states[index + 1]
        pending.actions[index] = pending.actions[index + 1]
        pending.rewards[index] = pending.rewards[index + 1]


RULE = Rule(
    "n-step-sarsa",
    "n-step SARSA",
    learn,
    "Q(s′,a′)",
    on_policy=True,
    commits=True,
    one_step=False,
    further=Further(
        "later",
        "the pairs still waiting learn from the rewards left",
        most=lambda world, settings: settings.n_step,
        chained=True,
    ),
    heading="n-step SARSA n {n_step}",
    uses=("n_step",),
    memory=lambda world, settings: room_for(settings.n_step),
)
