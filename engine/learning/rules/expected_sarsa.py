"""Expected SARSA (van Seijen et al., 2009): average over the actions that might follow."""

from numpy.random import Generator

from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.rules.rule import NoMemory, Rule
from qtui.engine.learning.update import AVERAGE, Target, bootstrap, final, update


@kernel
def expected_target(agent: Agent, step: Transition) -> Target:
    if step.terminated:
        return final(step.reward)
    policy, expected = agent.scores, 0.0
    for action in range(len(agent.actions)):
        if policy[action] > 0:  # 0 × −inf, for an unavailable action, is not 0
            expected += policy[action] * agent.q[0, step.next_state, action]
    return bootstrap(agent, step.reward, step.next_state, AVERAGE, expected)


@kernel
def learn(agent: Agent, memory: NoMemory, step: Transition, rng: Generator) -> None:
    update(agent, step.state, step.action, expected_target(agent, step))


RULE = Rule("expected-sarsa", "Expected SARSA", learn, "Σ π·Q(s′,·)", on_policy=True, averages=True)
