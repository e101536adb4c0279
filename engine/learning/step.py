"""The learning step, written once for every rule and exploration, interpreted or compiled."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Records
from qtui.engine.kernel import as_index, kernel, rarely
from qtui.engine.learning.agent import NONE, Agent, Choice, Transition
from qtui.engine.learning.environment import Environment, draw_outcome, draw_reward, draw_start
from qtui.engine.learning.episodes import EpisodeLog, log_episode
from qtui.engine.learning.exploration import Exploration, is_greedy
from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.tape import NEXT, TAKEN

# Where the agent is between steps. `action` is NONE unless one is committed or forced.
CLOCK = np.dtype(
    [
        ("steps", "i8"),
        ("episodes", "i8"),  # finished ones
        ("episode_steps", "i8"),
        ("episode_return", "f8"),
        ("state", "i8"),
        ("action", "i8"),
        ("explored", "?"),
        ("greedy", "?"),
    ],
    align=True,
)

Advance = Callable[[Environment, Agent, Any, EpisodeLog, Records, Generator, int, int], None]


@cache
def build(rule: Rule, exploration: Exploration) -> Advance:
    """Join a rule and an exploration. Closing over them leaves no switch in the loop."""
    learn, commits, weigh = rule.learn, rule.commits, exploration.weigh if rule.averages else None
    level_at, choose = exploration.level, exploration.choose
    every_step = exploration.changes_every_step

    @kernel
    def advance(
        environment: Environment,
        agent: Agent,
        memory: Any,
        log: EpisodeLog,
        clock: Records,
        rng: Generator,
        last_step: int,
        last_episode: int,
    ) -> None:
        """Learn until either count is reached, or the tape is full."""
        require_fit(environment, agent)
        now, tape = clock[0], agent.tape
        steps, episodes, state = now["steps"], now["episodes"], as_index(now["state"])
        length, earned = now["episode_steps"], now["episode_return"]
        committed = Choice(now["action"], now["explored"], now["greedy"], 0.0)
        level = level_at(agent, steps, episodes)

        while steps < last_step and episodes < last_episode and has_room(agent):
            if every_step:
                level = level_at(agent, steps, episodes)
            choice, committed = committed, Choice(NONE, False, False, 0.0)
            if choice.action == NONE:
                choice = choose(agent, state, level, rng)
                note_choice(agent, TAKEN, state, choice, level)
            action = as_index(choice.action)
            agent.visits[state, action] += 1

            outcome = draw_outcome(environment, state, action, rng)
            reward, next_state = draw_reward(outcome, rng), as_index(outcome["next_state"])
            steps, length, earned = steps + 1, length + 1, earned + reward
            terminated = outcome["terminated"]
            truncated = length == agent.numbers.max_steps and not terminated

            if commits and not terminated:
                committed = choose(agent, next_state, level, rng)
                note_choice(agent, NEXT, next_state, committed, level)
            if weigh is not None and not terminated:
                weigh(agent, next_state, level)
            step = Transition(
                state,
                action,
                reward,
                next_state,
                committed.action,
                terminated,
                truncated,
                choice.greedy,
            )
            if rarely(tape.on):
                note_step(agent, step, episodes + 1, length, choice.explored, outcome["slip"])
            learn(agent, memory, step, rng)
            if rarely(tape.on):
                tape.used[0] += 1

            state = next_state
            if rarely(terminated | truncated):
                log_episode(log, episodes, earned, length)
                episodes, length, earned = episodes + 1, 0, 0.0
                state, committed = draw_start(environment, rng), Choice(NONE, False, False, 0.0)
                if not every_step:
                    level = level_at(agent, steps, episodes)

        now["steps"], now["episodes"], now["state"] = steps, episodes, state
        now["episode_steps"], now["episode_return"] = length, earned
        now["action"], now["explored"], now["greedy"], _ = committed

    return advance


def force(agent: Agent, clock: Records, action: int) -> None:
    """Make `action` the next one taken, in place of any that is committed."""
    clock["action"], clock["explored"] = action, False
    clock["greedy"] = is_greedy(agent, clock[0]["state"], action)


@kernel
def require_fit(environment: Environment, agent: Agent) -> None:
    """Compiled code checks no index. It also learns from this how long each row is."""
    actions = len(agent.actions)
    assert agent.q.shape[2] == actions and agent.visits.shape[1] == actions
    assert environment.outcomes.shape[1] == actions
    assert environment.outcome_bounds.shape[1] == actions


@kernel
def has_room(agent: Agent) -> bool:
    tape = agent.tape
    return not rarely(tape.on) or bool(
        tape.used[0] < len(tape.steps)
        and tape.used[1] + tape.room <= len(tape.updates)
        and 2 * tape.used[2] <= len(tape.notes)
    )


@kernel
def note_choice(agent: Agent, slot: int, state: int, choice: Choice, level: float) -> None:
    tape = agent.tape
    if rarely(tape.detailed):
        row = tape.choices[tape.used[0], slot]
        row["made"], row["action"], row["explored"] = True, choice.action, choice.explored
        row["draw"], row["level"] = choice.draw, level
        for action in range(len(agent.actions)):
            tape.values[tape.used[0], slot, action] = agent.q[0, state, action]
            tape.scores[tape.used[0], slot, action] = agent.scores[action]


@kernel
def note_step(
    agent: Agent, step: Transition, episode: int, length: int, explored: bool, slip: int
) -> None:
    tape = agent.tape
    row = tape.steps[tape.used[0]]
    row["episode"], row["episode_step"] = episode, length
    row["state"], row["action"], row["explored"] = step.state, step.action, explored
    row["reward"], row["slip"] = step.reward, slip
    row["next_state"], row["next_action"] = step.next_state, step.next_action
    row["terminated"], row["truncated"] = step.terminated, step.truncated
    if rarely(tape.detailed):
        for action in range(len(agent.actions)):
            tape.scores[tape.used[0], NEXT, action] = agent.scores[action]
            for table in range(len(agent.q)):
                value = agent.q[table, step.next_state, action]
                tape.next_values[tape.used[0], table, action] = value
