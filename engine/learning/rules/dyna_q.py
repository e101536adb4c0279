"""Dyna-Q and Dyna-Q+ (Sutton and Barto, 8.2 and 8.3): after each step, replay remembered ones."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.kernel import as_index, kernel
from qtui.engine.learning.agent import NONE, Agent, Transition
from qtui.engine.learning.greedy import UNAVAILABLE, any_action_from
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import Further, Rule, within
from qtui.engine.learning.tape import About, note, sentence
from qtui.engine.learning.uniform import uniform
from qtui.engine.learning.update import update


class Model(NamedTuple):
    """The latest outcome of each [state, action], and lists to draw tried pairs from."""

    next_states: Ints  # NONE until tried
    rewards: Floats
    terminated: Bools
    visited: Ints
    visited_count: Ints  # one number
    tried: Ints  # [state]: its tried actions
    tried_count: Ints

    def is_sound(self, shape: tuple[int, int]) -> bool:
        known = self.next_states != NONE
        if not (within(self.next_states[known], shape[0]) and within(self.tried, shape[1])):
            return False
        listed = np.arange(shape[1]) < self.tried_count[:, None]
        visited = np.sort(self.visited[: self.visited_count[0]])
        return (
            np.array_equal(self.tried_count, known.sum(axis=1))
            and np.array_equal(visited, np.flatnonzero(self.tried_count))
            and len(visited) == self.visited_count[0]
            and bool(np.take_along_axis(known, self.tried, axis=1)[listed].all())
        )


def empty_model(shape: tuple[int, int]) -> Model:
    return Model(
        next_states=np.full(shape, NONE, np.int32),
        rewards=np.zeros(shape),
        terminated=np.zeros(shape, bool),
        visited=np.zeros(shape[0], np.int32),
        visited_count=np.zeros(1, np.int64),
        tried=np.zeros(shape, np.int16),
        tried_count=np.zeros(shape[0], np.int16),
    )


@kernel
def learn(agent: Agent, model: Model, step: Transition, rng: Generator) -> None:
    remember(model, step)
    replay(agent, model, step.state, step.action, 0.0)
    for _ in range(agent.numbers.planning_steps):
        state = any_visited(model, rng)
        action = as_index(model.tried[state, int(uniform(rng) * model.tried_count[state])])
        replay(agent, model, state, action, 0.0)


@kernel
def any_visited(model: Model, rng: Generator) -> int:
    return as_index(model.visited[int(uniform(rng) * model.visited_count[0])])


@kernel
def remember(model: Model, step: Transition) -> None:
    state, action = step.state, step.action
    if model.tried_count[state] == 0:
        model.visited[model.visited_count[0]] = state
        model.visited_count[0] += 1
    if model.next_states[state, action] == NONE:
        model.tried[state, model.tried_count[state]] = action
        model.tried_count[state] += 1
    model.next_states[state, action], model.rewards[state, action] = step.next_state, step.reward
    model.terminated[state, action] = step.terminated


@kernel
def replay(agent: Agent, model: Model, state: int, action: int, bonus: float) -> None:
    reward, next_state = model.rewards[state, action], as_index(model.next_states[state, action])
    target = q_learning_target(agent, reward + bonus, next_state, model.terminated[state, action])
    update(agent, state, action, target)


PLANNING = Further(
    "planning",
    "then remembered steps, drawn at random, are replayed",
    most=lambda world, settings: 1 + settings.planning_steps,
    usual=lambda settings: settings.planning_steps,
    chained=True,
    from_model=True,
)

RULE = Rule(
    "dyna-q",
    "Dyna-Q",
    learn,
    "max Q(s′,·)",
    on_policy=False,
    further=PLANNING,
    heading="Dyna-Q × {planning_steps}",
    uses=("planning_steps",),
    memory=lambda world, settings: empty_model(world.shape),
)


BONUS = sentence(About.TARGET, "last tried {0:step} ago: bonus {1} × √{0} = {2}")
UNTRIED = sentence(About.TARGET, "never tried, so taken to stay put: bonus {1} × √{0} = {2}")


class TimedModel(NamedTuple):
    model: Model
    last_tried: Ints  # [state, action]: the real step, or 0
    now: Ints  # one number

    def is_sound(self, shape: tuple[int, int]) -> bool:
        return within(self.last_tried, int(self.now[0]) + 1)


def empty_timed_model(shape: tuple[int, int]) -> TimedModel:
    return TimedModel(empty_model(shape), np.zeros(shape, np.int64), np.zeros(1, np.int64))


@kernel
def learn_with_bonus(agent: Agent, timed: TimedModel, step: Transition, rng: Generator) -> None:
    """Dyna-Q+ (section 8.3): plan as if what is long untried may have got better."""
    timed.now[0] += 1
    timed.last_tried[step.state, step.action] = timed.now[0]
    remember(timed.model, step)
    replay(agent, timed.model, step.state, step.action, 0.0)
    for _ in range(agent.numbers.planning_steps):
        state = any_visited(timed.model, rng)
        action = as_index(any_action_from(agent, agent.q[0, state], UNAVAILABLE, rng))
        plan(agent, timed, state, action)


@kernel
def plan(agent: Agent, timed: TimedModel, state: int, action: int) -> None:
    """The reward gains κ × √(real steps since the pair was tried)."""
    age, kappa = float(timed.now[0] - timed.last_tried[state, action]), agent.numbers.kappa
    bonus, is_known = kappa * math.sqrt(age), timed.model.next_states[state, action] != NONE
    note(agent.tape, BONUS if is_known else UNTRIED, state, action, (age, kappa, bonus))
    if is_known:
        replay(agent, timed.model, state, action, bonus)
    else:
        update(agent, state, action, q_learning_target(agent, bonus, state, False))


PLUS = replace(
    RULE,
    name="dyna-q-plus",
    label="Dyna-Q+",
    learn=learn_with_bonus,
    has_bonus=lambda settings: settings.kappa > 0,
    further=replace(PLANNING, says="then random pairs are replayed, with a bonus for age"),
    heading="Dyna-Q+ × {planning_steps} κ {kappa:g}",
    uses=("planning_steps", "kappa"),
    memory=lambda world, settings: empty_timed_model(world.shape),
)
