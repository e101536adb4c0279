"""SARSA (Rummery and Niranjan, 1994): bootstrap from the action that is really taken next."""

from numpy.random import Generator

from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.rules.rule import NoMemory, Rule
from qtui.engine.learning.update import Target, bootstrap, final, update


@kernel
def sarsa_target(agent: Agent, step: Transition) -> Target:
    if step.terminated:
        return final(step.reward)
    value = agent.q[0, step.next_state, step.next_action]
    return bootstrap(agent, step.reward, step.next_state, step.next_action, value)


@kernel
def learn(agent: Agent, memory: NoMemory, step: Transition, rng: Generator) -> None:
    update(agent, step.state, step.action, sarsa_target(agent, step))


RULE = Rule("sarsa", "SARSA", learn, "Q(s′,a′)", on_policy=True, commits=True)
