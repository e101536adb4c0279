"""SARSA(λ) (Sutton and Barto, section 12.7): SARSA's TD error, shared along the path."""

from numpy.random import Generator

from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.rules import sarsa
from qtui.engine.learning.rules.sarsa import sarsa_target
from qtui.engine.learning.rules.traces import Traces, learn_with_traces, with_traces


@kernel
def learn(agent: Agent, traces: Traces, step: Transition, rng: Generator) -> None:
    learn_with_traces(agent, traces, step, sarsa_target(agent, step))


RULE = with_traces(sarsa.RULE, "sarsa-lambda", "SARSA(λ)", learn)
