"""Q(s,a) ← Q(s,a) + α·(target − Q(s,a)): the one place that writes a value."""

import math
from typing import NamedTuple

from qtui.engine.kernel import kernel, rarely
from qtui.engine.learning.agent import NONE, Agent
from qtui.engine.learning.greedy import UNAVAILABLE

# In place of a target's next action: the best one, or an average over all of them.
BEST, AVERAGE = -2, -3
ALL_OUTCOMES = -2  # in place of its next state: an average over a model's outcomes


class Target(NamedTuple):
    """rewards + discount × next_value, with where that value was read."""

    rewards: float  # the discounted sum of the next `span` rewards
    span: int  # 0 where a user's rule gave the target whole, as `rewards`
    discount: float
    next_state: int  # NONE if the episode terminated
    next_action: int
    next_value: float
    next_table: int


@kernel
def final(reward: float) -> Target:
    """Nothing follows a terminal state, so there is nothing to bootstrap from."""
    return Target(reward, 1, 0.0, NONE, NONE, 0.0, 0)


@kernel
def bootstrap(
    agent: Agent, reward: float, state: int, action: int, value: float, table: int = 0
) -> Target:
    """reward + γ × value, where `value` was read at the next `state` and `action`."""
    return Target(reward, 1, agent.numbers.gamma, state, action, value, table)


@kernel
def one_step_earlier(agent: Agent, reward: float, later: Target) -> Target:
    """The target of the step before: reward + γ × the later target."""
    gamma = agent.numbers.gamma
    rewards = reward + gamma * later.rewards
    return Target(rewards, later.span + 1, gamma * later.discount, *later[3:])


@kernel
def total(target: Target) -> float:
    return target.rewards + target.discount * target.next_value


@kernel
def update(agent: Agent, state: int, action: int, target: Target, table: int = 0) -> None:
    """Move a value towards its target."""
    td_error = total(target) - agent.q[table, state, action]
    alpha = step_size(agent, table, state, action)
    write(agent, table, state, action, target, td_error, alpha, 1.0)


@kernel
def write(
    agent: Agent,
    table: int,
    state: int,
    action: int,
    target: Target,
    td_error: float,
    alpha: float,
    trace: float,
) -> None:
    """Add α × TD error × trace to a value, and put the working on the tape."""
    q, tape = agent.q, agent.tape
    acted_on, before = q[0, state, action], q[table, state, action]
    after = q[table, state, action] = before + alpha * td_error * trace
    if table > 0:
        q[0, state, action] = (q[1, state, action] + q[2, state, action]) / 2
    if rarely(tape.with_updates):
        row = tape.updates[tape.used[1]]
        row["row"], row["table"], row["state"], row["action"] = tape.used[0], table, state, action
        row["rewards"], row["span"], row["discount"] = target.rewards, target.span, target.discount
        row["next_state"], row["next_action"] = target.next_state, target.next_action
        row["next_table"], row["next_value"] = target.next_table, target.next_value
        row["target"], row["td_error"] = total(target), td_error
        row["alpha"], row["trace"] = alpha, trace
        row["q_before"], row["q_after"] = before, after
        row["policy_changed"] = changed_rank(agent, state, action, acted_on)
        tape.used[1] += 1


@kernel
def step_size(agent: Agent, table: int, state: int, action: int, counts: int = 1) -> float:
    """Count an update, and return α, or 1/n^ω for the nth. A trace's share `counts` as 0."""
    decay = agent.numbers.alpha_decay
    if rarely(decay != 0):
        agent.update_counts[table, state, action] += counts
        return math.pow(float(agent.update_counts[table, state, action]), -decay)
    return agent.numbers.alpha


@kernel
def changed_rank(agent: Agent, state: int, action: int, before: float) -> bool:
    """Whether the action passed, reached or left the best of its rivals."""
    values, rival = agent.q[0, state], UNAVAILABLE
    for other in range(len(agent.actions)):
        rival = values[other] if other != action and values[other] > rival else rival
    after = values[action]
    return bool((before > rival) != (after > rival) or (before < rival) != (after < rival))
