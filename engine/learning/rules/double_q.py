"""Double Q-learning (van Hasselt, 2010): one table picks the next action, the other values it."""

from numpy.random import Generator

from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent, Transition
from qtui.engine.learning.greedy import best_action
from qtui.engine.learning.rules.rule import NoMemory, Rule
from qtui.engine.learning.tape import About, note, sentence
from qtui.engine.learning.uniform import uniform
from qtui.engine.learning.update import Target, bootstrap, final, update

COIN = sentence(About.TARGET, "a coin chose table {0} to be updated")


@kernel
def double_q_target(agent: Agent, step: Transition, table: int, rng: Generator) -> Target:
    if step.terminated:
        return final(step.reward)
    picked, other = best_action(agent, agent.q[table, step.next_state], rng), 3 - table
    value = agent.q[other, step.next_state, picked]
    return bootstrap(agent, step.reward, step.next_state, picked, value, other)


@kernel
def learn(agent: Agent, memory: NoMemory, step: Transition, rng: Generator) -> None:
    table = 1 if uniform(rng) < 0.5 else 2
    note(agent.tape, COIN, step.state, step.action, (float(table),))
    update(agent, step.state, step.action, double_q_target(agent, step, table, rng), table)


RULE = Rule(
    "double-q",
    "Double Q",
    learn,
    "Q(s′,a*)",
    on_policy=False,
    tables=3,
    picks="a* is the best action by {Q}",
)
