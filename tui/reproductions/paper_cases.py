"""The cases of Choi's experiments: so many interactions with a world, and then a score."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.many_runs import ManyRuns, stops_at
from qtui.engine.learning.learner import State
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.planning.evaluation import expected_steps, greedy_policy
from qtui.engine.runs.jobs import Job
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.world import World

WORLDS = ("paper-1", "paper-2")
SLIP_READINGS = ("other", "stay")  # the paper does not say where a failed action leads
INITS = ("boundaries", "probed", "200", "0")
LIFE_TIMES = (10_000, 20_000, 50_000, 100_000, 300_000)
LONGEST_WALK = 1000  # a greedy policy can loop
PROBING_SHARE = 0.9  # of a probed life: a probe teaches the model more than a step teaches Q


class Tuning(NamedTuple):
    alpha: float
    tau: float


class Case(NamedTuple):
    world: str
    slip_to: str
    init: str
    life_time: int  # probes and learning steps together

    @property
    def probes(self) -> int:
        """How many are made in all."""
        pairs = int(world_of(self.world, self.slip_to).reachable_pairs.sum())
        most = max(Settings.probes, int(PROBING_SHARE * self.life_time) // pairs)
        return pairs * {"boundaries": 1, "probed": most}.get(self.init, 0)

    @property
    def learning_steps(self) -> int:
        return self.life_time - self.probes

    def settings(self, tuning: Tuning | None, seed: int = 0) -> Settings:
        """With no tuning, α and τ are the world's own."""
        world = world_of(self.world, self.slip_to)
        given = {"init": self.init, "anneal_steps": self.learning_steps, "seed": seed}
        if self.init == "probed":
            given["probes"] = self.probes // int(world.reachable_pairs.sum())
        return settings_for(world, given | (tuning._asdict() if tuning else {}))

    def scoring(
        self, tunings: Sequence[Tuning | None], seeds: range, doing: str = "learning"
    ) -> Job[Floats]:
        """[tuning, seed]: the greedy policy's exact mean steps to the goal, over all starts."""
        world, scores = world_of(self.world, self.slip_to), []
        stops = stops_at(np.array([self.learning_steps]), "step", world, self.learning_steps)
        probed: dict[int, tuple[State, int]] = {}
        for settings in map(self.settings, tunings):
            runs = ManyRuns(world, settings, stops, _mean_steps, len(CASES), probed=probed)
            scores.append((yield from runs.learning(seeds, doing)).tables[:, 0])
        return np.array(scores)


def _mean_steps(world: World, tables: Floats) -> Floats:
    return np.array([expected_steps(world, greedy_policy(world, q), LONGEST_WALK) for q in tables])


@cache
def world_of(name: str, slip_to: str) -> World:
    return load_world(name, slip_to=slip_to)


CASES = [Case(*each) for each in product(WORLDS, SLIP_READINGS, INITS, LIFE_TIMES)]
