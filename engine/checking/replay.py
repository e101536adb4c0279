"""What should have been learned: the engine's own rules, run over a log with no values."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Floats, Records
from qtui.engine.checking.log import Log
from qtui.engine.kernel import as_index, compiled
from qtui.engine.learning.agent import NONE, Agent, Transition
from qtui.engine.learning.exploration import weigh_epsilon_greedy
from qtui.engine.learning.greedy import best_action
from qtui.engine.learning.learner import Learner
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import STEP
from qtui.engine.worlds.world import World

WORTH_COMPILING = 100_000  # rows
RESULT = np.dtype([("q_before", "f8"), ("q_after", "f8"), ("table", "i1"), ("pick", "i2")])


def steps_of(log: Log, rows: slice) -> Records:
    """Some rows, as a tape holds them."""
    episode = log.episode[rows]
    steps = np.zeros(len(episode), STEP)
    for name in ("state", "action", "reward", "next_state", "terminated", "truncated"):
        steps[name] = getattr(log, name)[rows]
    steps["episode"], steps["explored"] = episode + 1, log.explored[rows] == 1
    steps["episode_step"] = np.arange(*rows.indices(len(log))) - log.episode_starts[episode] + 1
    steps["next_action"] = log.next_actions(rows)
    return steps


def replayed(log: Log, world: World, settings: Settings, q: Floats) -> Log:
    """The log, with the values that a right loop would have logged."""
    learner = Learner(world, settings, q, np.random.default_rng(settings.seed))
    agent, results = learner.agent._replace(tape=learner.tape(1)), np.zeros(len(log), RESULT)
    replay = _build(settings.algo)
    if len(log) > WORTH_COMPILING:
        replay = compiled(replay, settings.algo)
    replay(agent, learner.memory, steps_of(log, slice(None)), results, learner.rng)
    columns: dict[str, Any] = {n: results[n].copy() for n in ("q_before", "q_after", "table")}
    unknown = np.broadcast_to(np.nan, len(log))
    columns |= dict.fromkeys(("target", "expected_value", "alpha"), unknown)
    return replace(log, bootstrap_action=results["pick"].copy(), **columns)


def _build(algo: str) -> Callable[..., None]:
    rule = Settings(algo=algo).rule
    learn, commits, averages = rule.learn, rule.commits, rule.averages

    def replay(agent: Agent, memory: Any, steps: Records, results: Records, rng: Generator) -> None:
        for index in range(len(steps)):
            row, result = steps[index], results[index]
            next_state = as_index(row["next_state"])
            next_action = as_index(row["next_action"] + 1) - 1  # it may be NONE
            if commits and next_action == NONE:  # the episode was cut off before it was logged
                next_action = best_action(agent, agent.q[0, next_state], rng)
            if averages:
                weigh_epsilon_greedy(agent, next_state, agent.numbers.epsilon)
            state, action, ends = as_index(row["state"]), as_index(row["action"]), row["terminated"]
            step = Transition(
                state, action, row["reward"], next_state, next_action, ends, False, True
            )
            agent.tape.used[1] = 0
            learn(agent, memory, step, rng)
            made = agent.tape.updates[0]
            result["q_before"], result["q_after"] = made["q_before"], made["q_after"]
            result["table"], result["pick"] = made["table"], made["next_action"]

    return replay
