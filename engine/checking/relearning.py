"""What should have been learned: the engine's own rules, run over a log with no values."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Records
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import RULES, Bootstrap, Reach
from qtui.engine.checking.run import UNCHECKED, JudgedRun, Loop, Working
from qtui.engine.checking.verdict import Verdict
from qtui.engine.compiling import worth_compiling
from qtui.engine.errors import InputError
from qtui.engine.kernel import as_index, compiled
from qtui.engine.learning.agent import NONE, Agent, Transition
from qtui.engine.learning.exploration import weigh_epsilon_greedy
from qtui.engine.learning.greedy import best_action
from qtui.engine.learning.learner import Learner
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import STEP, UPDATE
from qtui.engine.logs.log import Log, Updates
from qtui.engine.logs.world import sketched_world
from qtui.engine.options import parse_options
from qtui.engine.worlds.world import World

USUAL_GAMMA = 0.99  # where neither the user nor a world gives one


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


def relearn(log: Log, world: World | None, given: Given) -> Verdict:
    """A verdict on the log, with the values that a right loop would have logged."""
    rule = RULES[given.algo or "q"]
    if (
        rule.reach is not Reach.STEP
        or rule.bootstrap in (Bootstrap.STATE, Bootstrap.NOTHING)
        or log.state_values
    ):
        raise InputError(f"{log.source} has no values, and only one-step rules of Q are replayed")
    usual = world.defaults if world else {"gamma": USUAL_GAMMA}
    numbers = {name: usual[name] for name in ("alpha", "gamma", "epsilon") if name in usual}
    meant = {name: value for name, value in asdict(given).items() if value is not None}
    settings = Settings(**parse_options(Settings, numbers) | meant)
    init = 0.0 if (init := given.starting_values(log, world)) is None else init
    if np.isnan(init).any():
        raise InputError(f"--init {settings.init}: a log with no values needs a number or a file")
    for row in np.flatnonzero(~world.available[log.state, log.action])[:1] if world else ():
        offer = f"does not offer the action of row {log.first_row + row}"
        raise InputError(f"{log.source}: its world {offer}")

    q, rng = np.broadcast_to(init, log.shape), np.random.default_rng(settings.seed)
    learner = Learner(world or sketched_world(log), settings, q, rng)
    agent, made = learner.agent._replace(tape=learner.tape(1)), np.zeros(len(log), UPDATE)
    learn_all = _build(rule.name)
    if worth_compiling(f"relearn-{rule.name}", 10 * len(log)):
        learn_all = compiled(learn_all, rule.name)
    learn_all(agent, learner.memory, steps_of(log, slice(None)), made, learner.rng)

    values = made["q_before"], made["q_after"], made["table"]
    log = replace(log, updates=Updates(np.arange(len(log)), log.state, log.action, *values))
    terms = "rewards", "discount", "next_value", "alpha", "next_state", "next_action"
    columns: dict[str, Any] = {name: made[name] for name in terms}
    working = Working(made["q_before"], **columns)
    alpha = f"1/n^{settings.alpha_decay:g}" if settings.alpha_decay else settings.alpha
    epsilon = settings.epsilon if settings.rule.averages else None
    loop = Loop(rule, alpha, settings.gamma, epsilon, init)
    status = np.full(len(log), UNCHECKED)
    return Verdict(JudgedRun(log, loop, working, status, given, world, relearned=True))


def _build(algo: str) -> Callable[..., None]:
    rule = Settings(algo=algo).rule
    learn, commits, averages = rule.learn, rule.commits, rule.averages

    def learn_all(agent: Agent, memory: Any, steps: Records, made: Records, rng: Generator) -> None:
        for index in range(len(steps)):
            row = steps[index]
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
            made[index] = agent.tape.updates[0]

    return learn_all
