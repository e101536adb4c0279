"""Watkins's Q(λ) (Sutton and Barto, section 12.10): traces that last only while greedy."""

from numpy.random import Generator

from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.notes import About, note, sentence
from qtui.engine.learning.rules.q_learning import q_learning_target
from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.rules.traces import BY_TRACE, Traces, learn_with_traces, no_traces

CUT = sentence(About.CHOICE, "it is not greedy, so the traces are cut")


@kernel
def learn(agent: Agent, traces: Traces, step: Transition, rng: Generator) -> None:
    if not step.greedy and traces.length[0] > 0:
        # What follows says nothing about the greedy path that led here.
        note(agent.tape, CUT, step.state, step.action, (0.0,))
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
    one_step=False,
    further=BY_TRACE,
    heading="Q(λ) λ {lambda_:g}",
    uses=("lambda_", "traces"),
    memory=no_traces,
)
