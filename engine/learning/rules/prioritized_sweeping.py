"""Prioritized sweeping (Sutton and Barto, section 8.4): update first what is furthest off.

A real step only feeds the model and the queue. Every update is planned, and works backwards.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.kernel import as_index, kernel
from qtui.engine.learning.agent import NONE, Agent, Transition
from qtui.engine.learning.greedy import best_value
from qtui.engine.learning.parameters import Parameters
from qtui.engine.learning.rules.priority_queue import Queue, empty_queue, leading_child, pop, push
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import Further, Rule, within
from qtui.engine.learning.tape import About, note, sentence
from qtui.engine.learning.update import ALL_OUTCOMES, BEST, Target, bootstrap, total, update
from qtui.engine.worlds.world import World

QUEUED = sentence(About.STEP, "{pair} is {0} off its target, over θ: queue it", label="queue")
CLOSE = sentence(About.STEP, "{pair} is {0} off its target, within θ: leave it", label="queue")
IDLE = sentence(About.STEP, "the queue is empty, so there is no update", label="queue")
TAKEN = sentence(About.TARGET, "it led the queue, with priority {0}")
WAITING = sentence(About.RESULT, "{pair} {0}", lead="queue: ")
MORE = sentence(About.RESULT, "{0} more", lead="queue: ")
EMPTIED = sentence(About.RESULT, "the queue is now empty")


class CountedModel(NamedTuple):
    """Counts each pair's outcomes, and knows which pairs lead into each state.

    Each pair has `width` slots for outcomes, from number (state × actions + action) × width.
    """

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


class Memory(NamedTuple):
    model: CountedModel
    queue: Queue


def empty_memory(world: World, settings: Parameters) -> Memory:
    if not settings.planning_steps:
        raise InputError("--planning-steps: prioritized sweeping only plans, so give at least 1")
    return Memory(empty_model(world), empty_queue(world.shape[0] * world.shape[1]))


@kernel
def learn(agent: Agent, memory: Memory, step: Transition, rng: Generator) -> None:
    model, queue, tape, actions = memory.model, memory.queue, agent.tape, len(agent.actions)
    remember(model, step.state * actions + step.action, step)
    error = queue_if_off(agent, memory, step.state * actions + step.action)
    note(tape, QUEUED if error > agent.numbers.theta else CLOSE, step.state, step.action, (error,))
    if queue.length[0] == 0:
        note(tape, IDLE, step.state, step.action, (0.0,))

    for _ in range(agent.numbers.planning_steps):
        if queue.length[0] == 0:
            break
        pair = pop(queue)
        state, action = divmod(pair, actions)
        note(tape, TAKEN, state, action, (queue.priorities[pair],))
        update(agent, state, action, expected_target(agent, model, pair))
        slot = int(model.first_into[state])
        while slot != NONE:  # each known way into the state whose value has just moved
            queue_if_off(agent, memory, slot // model.width)
            slot = int(model.next_into[slot])
        if tape.detailed:
            note_queue(agent, queue)


@kernel
def queue_if_off(agent: Agent, memory: Memory, pair: int) -> float:
    """Queue a pair if its priority, the size of its TD error, is over θ. Returns that."""
    state, action = divmod(pair, len(agent.actions))
    target = expected_target(agent, memory.model, pair)
    error: float = abs(total(target) - agent.q[0, state, action])
    if error > agent.numbers.theta:
        push(memory.queue, pair, error)
    return error


@kernel
def note_queue(agent: Agent, queue: Queue) -> None:
    """List its first two pairs."""
    length = queue.length[0]
    for rank in range(min(length, 2)):
        pair = as_index(queue.heap[leading_child(queue, 0) if rank else 0])
        state, action = divmod(pair, len(agent.actions))
        note(agent.tape, WAITING, state, action, (queue.priorities[pair],))
    if length == 0 or length > 2:
        note(agent.tape, MORE if length else EMPTIED, 0, 0, (float(length - 2),))


RULE = Rule(
    "prioritized-sweeping",
    "Prioritized sweeping",
    learn,
    "max Q(s′,·)",
    on_policy=False,
    sampled=False,
    one_step=False,
    further=Further(
        "sweep",
        "each update queues the pairs that lead into its state",
        most=lambda world, settings: settings.planning_steps,
        usual=lambda settings: 3 * settings.planning_steps,  # each also tests its ways in
        chained=True,
        from_model=True,
    ),
    heading="Prioritized sweeping × {planning_steps} θ {theta:g}",
    uses=("planning_steps", "theta"),
    memory=empty_memory,
)
