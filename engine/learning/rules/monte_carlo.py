"""Monte Carlo control (Sutton and Barto, section 5.4): learn from whole returns.

An episode cut off by the step limit has no whole return, so max Q(s′,·) stands for the rest.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError
from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.parameters import Parameters
from qtui.engine.learning.rules.n_step_sarsa import Pending, hold, room_for
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import Further, Rule
from qtui.engine.learning.tape import About, note, sentence
from qtui.engine.learning.update import one_step_earlier, update
from qtui.engine.worlds.world import World

LONGEST_EPISODE = 100_000

HOLDING = sentence(About.STEP, "no update until the episode ends: holding {0:reward}", label="wait")
SKIPPED = sentence(About.STEP, "only first visits count: skip {0:repeat}", label="visits")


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
def learn(agent: Agent, episode: Episode, step: Transition, rng: Generator) -> None:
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


RULE = Rule(
    "monte-carlo",
    "Monte Carlo",
    learn,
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
