"""Cliff walking (Sutton and Barto, example 6.6): SARSA's safe path, Q-learning's short one."""

import math
from collections import Counter

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.comparison import comparing
from qtui.engine.experiments.estimates import difference, percentage
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.reproductions.claims import SEMINAR, Claim, Moves, Reproduction, Route
from qtui.engine.experiments.trials import Trial
from qtui.engine.experiments.variants import Variant, variants_of
from qtui.engine.runs.jobs import Job
from qtui.engine.worlds.world import World

SEEDS, EPISODES = 1000, 500


def reproducing(seeds: int = SEEDS, threads: int | None = None) -> Job[Reproduction]:
    variants = variants_of("cliff", {"algo": "q,sarsa"})
    world = variants[0].world
    paths: dict[Variant, list[Moves]] = {variant: [] for variant in variants}

    def note_path(trial: Trial) -> None:
        paths[trial.variant].append(greedy_path(world, trial.q))

    plan = Plan(variants, range(seeds), EPISODES)
    comparison = yield from comparing(plan, threads, note_path)
    q_learning, sarsa = comparison.results
    near, far = (np.array([_clearance(world, path) for path in each]) for each in paths.values())
    claims = [
        Claim(
            SEMINAR,
            "SARSA earns more per episode than Q-learning.",
            f"SARSA's return less Q-learning's, over the last {plan.last_length} episodes",
            sarsa.against(q_learning),
        ),
        Claim(
            SEMINAR,
            "Q-learning learns the fastest way to the goal.",
            "% of seeds whose greedy path is the shortest",
            percentage(q_learning.final["greedy"] == q_learning.optimum),
            bar=50,
        ),
        Claim(
            SEMINAR,
            "SARSA learns a safer way, far from the cliff.",
            "rows further from the cliff than Q-learning's path, where both arrive",
            difference(far, near),
        ),
    ]
    return Reproduction({"comparison": comparison}, claims, list(map(_commonest, paths.values())))


def greedy_path(world: World, q: Floats) -> Moves:
    """Empty if it loops. Every move in this world is sure."""
    moves: dict[int, int] = {}
    state, best = int(world.starts.argmax()), q.argmax(axis=1).tolist()
    while state not in moves:
        moves[state] = best[state]
        outcome = world.outcomes[state, best[state], 0]
        if outcome["terminated"]:
            return tuple(moves.items())
        state = int(outcome["next_state"])
    return ()


def _clearance(world: World, path: Moves) -> float:
    """How many rows above the cliff a path runs, on average."""
    assert world.layout
    rows, columns = world.layout.shape
    places = (world.layout.place(state) for state, _ in path)
    heights = [rows - 1 - row for row, column, _ in places if 0 < column < columns - 1]
    return sum(heights) / len(heights) if heights else math.nan


def _commonest(paths: list[Moves]) -> Route:
    counts = Counter(paths)
    looping = counts.pop((), 0)
    moves, count = counts.most_common(1)[0] if counts else ((), 0)
    return Route(moves, count / len(paths), looping / len(paths))
