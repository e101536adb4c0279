"""Dyna-Q+ (Sutton and Barto, section 8.3): plan as if what is long untried may have got better."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Ints
from qtui.engine.kernel import as_index, kernel
from qtui.engine.learning.agent import NONE, Agent, Transition
from qtui.engine.learning.greedy import UNAVAILABLE, any_action_from
from qtui.engine.learning.rules import dyna_q
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import Rule, within
from qtui.engine.learning.tape import About, note, sentence
from qtui.engine.learning.update import update

BONUS = sentence(About.TARGET, "last tried {0:step} ago: bonus {1} × √{0} = {2}")
UNTRIED = sentence(About.TARGET, "never tried, so taken to stay put: bonus {1} × √{0} = {2}")


class TimedModel(NamedTuple):
    model: dyna_q.Model
    last_tried: Ints  # [state, action]: the real step, or 0
    now: Ints  # one number

    def is_sound(self, shape: tuple[int, int]) -> bool:
        return within(self.last_tried, int(self.now[0]) + 1)


def empty_timed_model(shape: tuple[int, int]) -> TimedModel:
    return TimedModel(dyna_q.empty_model(shape), np.zeros(shape, np.int64), np.zeros(1, np.int64))


@kernel
def learn(agent: Agent, timed: TimedModel, step: Transition, rng: Generator) -> None:
    timed.now[0] += 1
    timed.last_tried[step.state, step.action] = timed.now[0]
    dyna_q.remember(timed.model, step)
    dyna_q.replay(agent, timed.model, step.state, step.action, 0.0)
    for _ in range(agent.numbers.planning_steps):
        state = dyna_q.any_visited(timed.model, rng)
        action = as_index(any_action_from(agent, agent.q[0, state], UNAVAILABLE, rng))
        plan(agent, timed, state, action)


@kernel
def plan(agent: Agent, timed: TimedModel, state: int, action: int) -> None:
    """The reward gains κ × √(real steps since the pair was tried)."""
    age, kappa = float(timed.now[0] - timed.last_tried[state, action]), agent.numbers.kappa
    bonus, is_known = kappa * math.sqrt(age), timed.model.next_states[state, action] != NONE
    note(agent.tape, BONUS if is_known else UNTRIED, state, action, (age, kappa, bonus))
    if is_known:
        dyna_q.replay(agent, timed.model, state, action, bonus)
    else:
        update(agent, state, action, q_learning_target(agent, bonus, state, False))


RULE = Rule(
    "dyna-q-plus",
    "Dyna-Q+",
    learn,
    "max Q(s′,·)",
    on_policy=False,
    has_bonus=lambda settings: settings.kappa > 0,
    further=replace(dyna_q.PLANNING, says="then random pairs are replayed, with a bonus for age"),
    heading="Dyna-Q+ × {planning_steps} κ {kappa:g}",
    uses=("planning_steps", "kappa"),
    memory=lambda world, settings: empty_timed_model(world.shape),
)
