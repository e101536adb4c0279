"""Q-learning (Watkins, 1989): assume that the best action follows, whatever is really taken."""

from numpy.random import Generator

from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.greedy import best_value
from qtui.engine.learning.rules.rule import NoMemory, Rule
from qtui.engine.learning.update import BEST, Target, bootstrap, final, update


@kernel
def q_learning_target(agent: Agent, reward: float, next_state: int, terminated: bool) -> Target:
    if terminated:
        return final(reward)
    return bootstrap(agent, reward, next_state, BEST, best_value(agent, agent.q[0, next_state]))


@kernel
def learn(agent: Agent, memory: NoMemory, step: Transition, rng: Generator) -> None:
    target = q_learning_target(agent, step.reward, step.next_state, step.terminated)
    update(agent, step.state, step.action, target)


RULE = Rule("q", "Q-learning", learn, "max Q(s′,·)", on_policy=False)
