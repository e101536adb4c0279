"""Dyna-Q (Sutton and Barto, section 8.2): after each real step, replay remembered ones."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.kernel import as_index, kernel
from qtui.engine.learning.agent import NONE, Agent, Transition
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import Further, Rule, within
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
