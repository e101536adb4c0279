"""n-step SARSA and Monte Carlo (Sutton and Barto, 7.2 and 5.4): wait for later rewards."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.parameters import Parameters
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import Further, Rule, within
from qtui.engine.learning.rules.sarsa import sarsa_target
from qtui.engine.learning.tape import About, note, sentence
from qtui.engine.learning.update import one_step_earlier, update
from qtui.engine.worlds.world import World

LONGEST_EPISODE = 100_000

HOLDING = sentence(About.STEP, "no update until the episode ends: holding {0:reward}", label="wait")
SKIPPED = sentence(About.STEP, "only first visits count: skip {0:repeat}", label="visits")
NOT_YET = sentence(About.STEP, "no update yet: holding {0:reward} of the {1} needed", label="wait")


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
def n_step_sarsa(agent: Agent, pending: Pending, step: Transition, rng: Generator) -> None:
    """Wait for n rewards, then bootstrap."""
    hold(pending, step)
    if step.terminated or step.truncated:
        while pending.length[0] > 0:  # no more rewards will come
            update_oldest(agent, pending, step)
    elif pending.length[0] == agent.numbers.n_step:
        update_oldest(agent, pending, step)
    else:
        held = float(pending.length[0]), float(agent.numbers.n_step)
        note(agent.tape, NOT_YET, step.state, step.action, held)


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


N_STEP_SARSA = Rule(
    "n-step-sarsa",
    "n-step SARSA",
    n_step_sarsa,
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


class Episode(NamedTuple):
    pending: Pending
    visits: Ints  # [state, action], within the episode
    every_visit: bool


def empty_episode(world: World, settings: Parameters) -> Episode:
    if not 0 < settings.max_steps <= LONGEST_EPISODE:
        raise InputError(
            f"--max-steps: monte-carlo keeps whole episodes, so give 1 to {LONGEST_EPISODE:,}"
        )
    visits = np.zeros(world.shape, np.int32)
    return Episode(room_for(settings.max_steps), visits, settings.visits == "every")


@kernel
def monte_carlo(agent: Agent, episode: Episode, step: Transition, rng: Generator) -> None:
    """An episode that is cut off has no whole return, so max Q(s′,·) stands for the rest."""
    pending = episode.pending
    hold(pending, step)
    episode.visits[step.state, step.action] += 1
    if step.terminated or step.truncated or pending.length[0] == len(pending.states):
        learn_backwards(agent, episode, step)
    else:
        note(agent.tape, HOLDING, step.state, step.action, (float(pending.length[0]),))


@kernel
def learn_backwards(agent: Agent, episode: Episode, last: Transition) -> None:
    pending, skipped = episode.pending, 0
    target = q_learning_target(agent, last.reward, last.next_state, last.terminated)
    for index in range(pending.length[0] - 1, -1, -1):
        state, action = pending.states[index], pending.actions[index]
        episode.visits[state, action] -= 1  # leaving the earlier ones
        if episode.every_visit or episode.visits[state, action] == 0:
            update(agent, state, action, target)
        else:
            skipped += 1
        if index > 0:
            target = one_step_earlier(agent, pending.rewards[index - 1], target)
    pending.length[0] = 0
    if skipped:
        note(agent.tape, SKIPPED, last.state, last.action, (float(skipped),))


MONTE_CARLO = Rule(
    "monte-carlo",
    "Monte Carlo",
    monte_carlo,
    "max Q(s′,·)",
    on_policy=True,
    one_step=False,
    further=Further(
        "earlier",
        "each earlier pair learns from the return after it",
        most=lambda world, settings: settings.max_steps,
    ),
    heading="{visits}-visit Monte Carlo",
    uses=("visits",),
    defaults={"max_steps": 1000},
    memory=empty_episode,
)
