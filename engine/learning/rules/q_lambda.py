"""Watkins's Q(λ) (Sutton and Barto, section 12.10): traces that last only while greedy."""

from numpy.random import Generator

from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.rules import q_learning
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.traces import Traces, learn_with_traces, with_traces
from qtui.engine.learning.tape import About, note, sentence

CUT = sentence(About.CHOICE, "it is not greedy, so the traces are cut")


@kernel
def learn(agent: Agent, traces: Traces, step: Transition, rng: Generator) -> None:
    if not step.greedy and traces.length[0] > 0:
        # What follows says nothing about the greedy path that led here.
        note(agent.tape, CUT, step.state, step.action, (0.0,))
        traces.length[0] = 0
    target = q_learning_target(agent, step.reward, step.next_state, step.terminated)
    learn_with_traces(agent, traces, step, target)


RULE = with_traces(q_learning.RULE, "q-lambda", "Q(λ)", learn)
