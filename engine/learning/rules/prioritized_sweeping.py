"""Prioritized sweeping (Sutton and Barto, section 8.4): update first what is furthest off.

A real step only feeds the model and the queue. Every update is planned, and works backwards.
"""

from typing import NamedTuple

from numpy.random import Generator

from qtui.engine.errors import InputError
from qtui.engine.kernel import as_index, kernel
from qtui.engine.learning.agent import NONE, Agent, Transition
from qtui.engine.learning.parameters import Parameters
from qtui.engine.learning.rules.counted_model import (
    CountedModel,
    empty_model,
    expected_target,
    remember,
)
from qtui.engine.learning.rules.priority_queue import Queue, empty_queue, leading_child, pop, push
from qtui.engine.learning.rules.rule import Further, Rule
from qtui.engine.learning.tape import About, note, sentence
from qtui.engine.learning.update import total, update
from qtui.engine.worlds.world import World

QUEUED = sentence(About.STEP, "{pair} is {0} off its target, over θ: queue it", label="queue")
CLOSE = sentence(About.STEP, "{pair} is {0} off its target, within θ: leave it", label="queue")
IDLE = sentence(About.STEP, "the queue is empty, so there is no update", label="queue")
TAKEN = sentence(About.TARGET, "it led the queue, with priority {0}")
WAITING = sentence(About.RESULT, "{pair} {0}", lead="queue: ")
MORE = sentence(About.RESULT, "{0} more", lead="queue: ")
EMPTIED = sentence(About.RESULT, "the queue is now empty")


class Sweep(NamedTuple):
    model: CountedModel
    queue: Queue


def empty_sweep(world: World, settings: Parameters) -> Sweep:
    if not settings.planning_steps:
        raise InputError("--planning-steps: prioritized sweeping only plans, so give at least 1")
    return Sweep(empty_model(world), empty_queue(world.shape[0] * world.shape[1]))


@kernel
def learn(agent: Agent, sweep: Sweep, step: Transition, rng: Generator) -> None:
    model, queue, tape, actions = sweep.model, sweep.queue, agent.tape, len(agent.actions)
    remember(model, step.state * actions + step.action, step)
    error = queue_if_off(agent, sweep, step.state * actions + step.action)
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
            queue_if_off(agent, sweep, slot // model.width)
            slot = int(model.next_into[slot])
        if tape.detailed:
            note_queue(agent, queue)


@kernel
def queue_if_off(agent: Agent, sweep: Sweep, pair: int) -> float:
    """Queue a pair if its priority, the size of its TD error, is over θ. Returns that."""
    state, action = divmod(pair, len(agent.actions))
    error: float = abs(total(expected_target(agent, sweep.model, pair)) - agent.q[0, state, action])
    if error > agent.numbers.theta:
        push(sweep.queue, pair, error)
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
    memory=empty_sweep,
)
