"""Watkins's Q(λ) (Sutton and Barto, section 12.10): traces that last only while greedy."""

from numpy.random import Generator

from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.rules.traces import Traces, learn_with_traces, most_traces, no_traces


@kernel
def learn(agent: Agent, traces: Traces, step: Transition, rng: Generator) -> None:
    if not step.greedy:  # what follows says nothing about the greedy path that led here
        traces.length[0] = 0
    target = q_learning_target(agent, step.reward, step.next_state, step.terminated)
    learn_with_traces(agent, traces, step, target)


RULE = Rule(
    "q-lambda",
    "Q(λ)",
    learn,
    "max Q(s′,·)",
    on_policy=False,
    commits=True,
    further="trace",
    uses=("lambda_", "traces"),
    memory=no_traces,
    most_updates=most_traces,
)
