"""A model that counts each pair's outcomes, and knows which pairs lead into each state."""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.kernel import as_index, kernel
from qtui.engine.learning.agent import NONE, Agent, Transition
from qtui.engine.learning.greedy import best_value
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import within
from qtui.engine.learning.update import ALL_OUTCOMES, BEST, Target, bootstrap
from qtui.engine.worlds.world import World


class CountedModel(NamedTuple):
    """Each pair has `width` slots for outcomes, from number (state × actions + action) × width."""

    width: int
    counts: Ints  # [slot]; 0 until it is used
    rewards: Floats  # [slot]: the mean
    next_states: Ints
    terminated: Bools
    # The slots that lead into a state, as a linked list that ends with NONE.
    first_into: Ints  # [state]
    next_into: Ints  # [slot]

    def is_sound(self, shape: tuple[int, int]) -> bool:
        links = np.concatenate([self.first_into, self.next_into])
        links = links[links != NONE]
        return (
            within(self.next_states, shape[0])
            and within(self.counts, 2**62)
            and within(links, len(self.counts))
            and len(np.unique(links)) == len(links)  # or a list could loop for ever
        )


def empty_model(world: World) -> CountedModel:
    slots = world.outcomes.size
    return CountedModel(
        width=world.outcomes.shape[2],
        counts=np.zeros(slots, np.int64),
        rewards=np.zeros(slots),
        next_states=np.zeros(slots, np.int32),
        terminated=np.zeros(slots, bool),
        first_into=np.full(world.shape[0], NONE, np.int32),
        next_into=np.full(slots, NONE, np.int32),
    )


@kernel
def remember(model: CountedModel, pair: int, step: Transition) -> None:
    """Count an outcome. One too many for its pair means a changed world: it replaces the rarest."""
    rarest = pair * model.width
    for slot in range(pair * model.width, (pair + 1) * model.width):
        same = model.next_states[slot] == step.next_state
        if same and model.terminated[slot] == step.terminated and model.counts[slot] > 0:
            model.counts[slot] += 1
            model.rewards[slot] += (step.reward - model.rewards[slot]) / model.counts[slot]
            return
        rarest = slot if model.counts[slot] < model.counts[rarest] else rarest
    if model.counts[rarest] > 0:
        unlink(model, rarest)
    model.counts[rarest], model.rewards[rarest] = 1, step.reward
    model.next_states[rarest], model.terminated[rarest] = step.next_state, step.terminated
    if not step.terminated:
        model.next_into[rarest] = model.first_into[step.next_state]
        model.first_into[step.next_state] = rarest


@kernel
def unlink(model: CountedModel, slot: int) -> None:
    state = model.next_states[slot]
    before = model.first_into[state]
    if before == slot:
        model.first_into[state] = model.next_into[slot]
    while before != NONE:
        if model.next_into[before] == slot:
            model.next_into[before] = model.next_into[slot]
        before = model.next_into[before]
    model.next_into[slot] = NONE


@kernel
def expected_target(agent: Agent, model: CountedModel, pair: int) -> Target:
    """Q-learning's target, averaged over the pair's outcomes by how often each was seen."""
    first, tries, rewards, values = pair * model.width, 0, 0.0, 0.0
    for slot in range(first, first + model.width):
        count = model.counts[slot]
        if count > 0:
            tries, rewards = tries + count, rewards + count * model.rewards[slot]
            if not model.terminated[slot]:
                values += count * best_value(agent, agent.q[0, model.next_states[slot]])
    if tries == model.counts[first]:
        next_state = as_index(model.next_states[first])
        return q_learning_target(agent, model.rewards[first], next_state, model.terminated[first])
    return bootstrap(agent, rewards / tries, ALL_OUTCOMES, BEST, values / tries)
