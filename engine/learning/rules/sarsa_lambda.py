"""SARSA(λ) (Sutton and Barto, section 12.7): SARSA's TD error, shared along the path."""

from numpy.random import Generator

from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.rules.sarsa import sarsa_target
from qtui.engine.learning.rules.traces import BY_TRACE, Traces, learn_with_traces, no_traces


@kernel
def learn(agent: Agent, traces: Traces, step: Transition, rng: Generator) -> None:
    learn_with_traces(agent, traces, step, sarsa_target(agent, step))


RULE = Rule(
    "sarsa-lambda",
    "SARSA(λ)",
    learn,
    "Q(s′,a′)",
    on_policy=True,
    commits=True,
    one_step=False,
    further=BY_TRACE,
    heading="SARSA(λ) λ {lambda_:g}",
    uses=("lambda_", "traces"),
    memory=no_traces,
)
