"""SARSA(λ) and Q(λ): the rules with eligibility traces (Sutton and Barto, chapter 12).

The traces are kept as a list, so that their cost follows the entries held.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Floats, Ints
from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.parameters import Parameters
from qtui.engine.learning.rules import q_learning, sarsa
from qtui.engine.learning.rules.rule import Further, Learn, Rule, within
from qtui.engine.learning.tape import About, note, sentence
from qtui.engine.learning.update import Target, step_size, total, write
from qtui.engine.worlds.world import World

FAINTEST = 1e-12  # a trace that fades below this is dropped
CUT = sentence(About.CHOICE, "it is not greedy, so the traces are cut")


class Traces(NamedTuple):
    """The first `length[0]` entries, least recently visited first."""

    states: Ints
    actions: Ints
    strengths: Floats
    length: Ints
    accumulating: bool

    def is_sound(self, shape: tuple[int, int]) -> bool:
        fits = within(self.length, len(self.states) + 1)
        return fits and within(self.states, shape[0]) and within(self.actions, shape[1])


def most_traces(world: World, settings: Parameters) -> int:
    """Every pair, or as many steps as the strongest possible trace takes to fade."""
    fading, pairs = settings.lambda_, math.prod(world.shape)
    if fading == 1:
        return pairs
    return min(pairs, 2 + int(math.log(FAINTEST * (1 - fading), max(fading, FAINTEST))))


def no_traces(world: World, settings: Parameters) -> Traces:
    states, actions = np.zeros((2, most_traces(world, settings)), np.int64)
    accumulating = settings.traces == "accumulating"
    return Traces(states, actions, np.zeros(len(states)), np.zeros(1, np.int64), accumulating)


def with_traces(rule: Rule, name: str, label: str, learn: Learn) -> Rule:
    """The form of a one-step rule that shares each TD error along the path."""
    says = "each earlier pair moves by α × TD error × its trace"
    return replace(
        rule,
        name=name,
        label=label,
        learn=learn,
        commits=True,
        one_step=False,
        further=Further("trace", says, most=most_traces, usual=lambda settings: 5),
        heading=label + " λ {lambda_:g}",
        uses=("lambda_", "traces"),
        memory=no_traces,
    )


@kernel
def learn_with_traces(agent: Agent, traces: Traces, step: Transition, target: Target) -> None:
    """Share this step's TD error among the pairs that led to it, the latest first."""
    fade_and_mark(agent, traces, step.state, step.action)
    td_error = total(target) - agent.q[0, step.state, step.action]
    for index in range(traces.length[0] - 1, -1, -1):
        state, action = traces.states[index], traces.actions[index]
        alpha = step_size(agent, 0, state, action, int(index == traces.length[0] - 1))
        write(agent, 0, state, action, target, td_error, alpha, traces.strengths[index])
    if step.terminated or step.truncated:
        traces.length[0] = 0


@kernel
def fade_and_mark(agent: Agent, traces: Traces, state: int, action: int) -> None:
    """Multiply every trace by γλ, and put the pair just visited last, at full strength."""
    kept, own = 0, 0.0
    for index in range(traces.length[0]):
        faded = traces.strengths[index] * (agent.numbers.gamma * agent.numbers.lambda_)
        if traces.states[index] == state and traces.actions[index] == action:
            own = faded
        elif faded >= FAINTEST and kept + 1 < len(traces.states):
            traces.states[kept], traces.actions[kept] = traces.states[index], traces.actions[index]
            traces.strengths[kept] = faded
            kept += 1
    traces.states[kept], traces.actions[kept] = state, action
    traces.strengths[kept] = own + 1 if traces.accumulating else 1.0
    traces.length[0] = kept + 1


@kernel
def sarsa_lambda(agent: Agent, traces: Traces, step: Transition, rng: Generator) -> None:
    """SARSA's TD error, shared along the path (section 12.7)."""
    learn_with_traces(agent, traces, step, sarsa.sarsa_target(agent, step))


@kernel
def q_lambda(agent: Agent, traces: Traces, step: Transition, rng: Generator) -> None:
    """Watkins's Q(λ): traces that last only while the actions are greedy (section 12.10)."""
    if not step.greedy and traces.length[0] > 0:
        # What follows says nothing about the greedy path that led here.
        note(agent.tape, CUT, step.state, step.action, (0.0,))
        traces.length[0] = 0
    target = q_learning.q_learning_target(agent, step.reward, step.next_state, step.terminated)
    learn_with_traces(agent, traces, step, target)


SARSA_LAMBDA = with_traces(sarsa.RULE, "sarsa-lambda", "SARSA(λ)", sarsa_lambda)
Q_LAMBDA = with_traces(q_learning.RULE, "q-lambda", "Q(λ)", q_lambda)
