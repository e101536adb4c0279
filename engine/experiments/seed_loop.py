"""One seed after another, inside compiled code: the very steps of a `Run`, with no history.

In Python, setting up a short run and taking its readings would cost several times as much as its
learning, and would keep other threads waiting. So this loop does both, and returns to Python only
when its slice of work is spent or its notes are full.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.kernel import kernel
from qtui.engine.learning.agent import Agent
from qtui.engine.learning.environment import Environment, draw_start
from qtui.engine.learning.episodes import RETURN, STEPS, EpisodeLog
from qtui.engine.learning.step import Advance
from qtui.engine.learning.uniform import reseed

# Beside RETURN and STEPS, what is read at a stop. An episode's row has the first three.
ERROR, EPISODES, UNFINISHED = 2, 3, 4
READINGS = 5
NOTED_VALUES, NOTED_EPISODES = 2**17, 2**14  # at most, between two returns to Python

# The seed and the stop that come next, and how many rows of the notes are filled.
PLACE = np.dtype([("seed", "i8"), ("stop", "i8"), ("tables", "i8"), ("episodes", "i8")])


class Stops(NamedTuple):
    """Where each run is read. A stop is at a step or at an episode's end; the other is FOREVER."""

    steps: Ints
    episodes: Ints
    read_error: Bools
    copy_table: Bools
    copied_states: Ints  # the rows of the table that are copied


class Notes(NamedTuple):
    place: Records
    # [reading, seed, stop]. RETURN, STEPS and EPISODES sum the episodes that ended since the stop
    # before, and UNFINISHED is the reward so far in the episode that has not.
    readings: Floats
    tables: Floats  # [row, state, action]
    episodes: Floats  # [row, reading]; with no rows, episodes are not noted

    @classmethod
    def blank(cls, stops: Stops, seeds: int, actions: int, with_episodes: bool) -> Self:
        states = len(stops.copied_states)
        tables = min(NOTED_VALUES // (states * actions), seeds * stops.copy_table.sum())
        return cls(
            np.zeros(1, PLACE),
            np.zeros((READINGS, seeds, len(stops.steps))),
            np.empty((max(1, tables), states, actions)),
            np.empty((NOTED_EPISODES * with_episodes, ERROR + 1)),
        )


class Restart(NamedTuple):
    """What turns a used learner into the next seed's."""

    live: tuple[NDArray[np.uint8], ...]  # the bytes of each of its arrays
    fresh: tuple[NDArray[np.uint8], ...]  # as they were before its first step
    first_seed: int


def seed_loop(advance: Advance) -> Callable[..., int]:
    def run_seeds(
        environment: Environment,
        agent: Agent,
        memory: Any,
        log: EpisodeLog,
        clock: Records,
        rng: Generator,
        stops: Stops,
        notes: Notes,
        restart: Restart,
        exact: Floats,
        end_seed: int,
        pause_step: int,
        allowed: int,
    ) -> int:
        """Go on up to a seed, up to a step of any run, or for so many steps. Return those left."""
        now, place, notes_episodes = clock[0], notes.place[0], len(notes.episodes) > 0
        while place["seed"] < end_seed and now["steps"] < pause_step and allowed > 0:
            stop, steps, episodes = place["stop"], now["steps"], now["episodes"]
            last_step = min(stops.steps[stop], pause_step, steps + allowed)
            last_episode = episodes + 1 if notes_episodes else stops.episodes[stop]
            advance(environment, agent, memory, log, clock, rng, last_step, last_episode)
            allowed -= now["steps"] - steps
            notes.readings[EPISODES, place["seed"], stop] += now["episodes"] - episodes

            if notes_episodes and now["episodes"] > episodes:
                row = notes.episodes[place["episodes"]]
                row[RETURN], row[STEPS] = log.latest[0, RETURN], log.latest[0, STEPS]
                row[ERROR] = error(agent, exact) if stops.read_error[0] else math.nan
                place["episodes"] += 1
            if now["steps"] == stops.steps[stop] or now["episodes"] == stops.episodes[stop]:
                note_stop(notes, stops, agent, log, now["episode_return"], exact)
                place["stop"] = stop + 1
                if stop + 1 == len(stops.steps):
                    place["seed"], place["stop"] = place["seed"] + 1, 0
                    if place["seed"] < end_seed:
                        start_again(restart, place["seed"], rng)
                        now["state"] = draw_start(environment, rng)
            if place["tables"] == len(notes.tables) or 0 < len(notes.episodes) == place["episodes"]:
                break
        return allowed

    return run_seeds


@kernel
def note_stop(
    notes: Notes, stops: Stops, agent: Agent, log: EpisodeLog, unfinished: float, exact: Floats
) -> None:
    place = notes.place[0]
    seed, stop = place["seed"], place["stop"]
    for reading in (RETURN, STEPS):
        notes.readings[reading, seed, stop] = log.buckets[0, reading]
        log.buckets[0, reading] = 0.0
    notes.readings[UNFINISHED, seed, stop] = unfinished
    if stops.read_error[stop]:
        notes.readings[ERROR, seed, stop] = error(agent, exact)
    if stops.copy_table[stop]:
        for row in range(len(stops.copied_states)):
            for action in range(len(agent.actions)):
                value = agent.q[0, stops.copied_states[row], action]
                notes.tables[place["tables"], row, action] = value
        place["tables"] += 1


@kernel
def error(agent: Agent, exact: Floats) -> float:
    """The root mean square distance of Q from the finite entries of `exact`."""
    squares, count = 0.0, 0
    for state in range(len(exact)):
        for action in range(len(agent.actions)):
            if math.isfinite(exact[state, action]):
                gap = agent.q[0, state, action] - exact[state, action]
                squares, count = squares + gap * gap, count + 1
    return math.sqrt(squares / count) if count else math.nan


@kernel
def start_again(restart: Restart, seed: int, rng: Generator) -> None:
    for array in range(len(restart.live)):
        live, fresh = restart.live[array], restart.fresh[array]
        for index in range(len(live)):
            live[index] = fresh[index]
    reseed(rng, restart.first_seed + seed)
