"""One life in Choi's experiments: so many interactions with the world, and then a score."""

from functools import cache
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.bulk import learn
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.planning.evaluation import expected_steps, greedy_policy
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.replay import compiling
from qtui.engine.runs.start import start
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


class Life(NamedTuple):
    world: str
    slip_to: str
    init: str
    life_time: int  # probes and learning steps together

    @property
    def probes(self) -> int:
        """In all."""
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


@cache
def world_of(name: str, slip_to: str) -> World:
    return load_world(name, slip_to=slip_to)


def living(life: Life, tuning: Tuning | None, seeds: range, doing: str = "learning") -> Job[Floats]:
    """Each seed's score: the greedy policy's exact mean steps to the goal, over all starts."""
    world, scores = world_of(life.world, life.slip_to), np.empty(len(seeds))
    for index, seed in enumerate(seeds):
        learner, _ = start(world, life.settings(tuning, seed))
        yield from compiling(learner)
        for _ in learn(learner, life.learning_steps):
            yield Progress(doing, index / len(seeds))
        policy = greedy_policy(world, learner.agent.q[0])
        scores[index] = expected_steps(world, policy, LONGEST_WALK)
    return scores


LIVES = [
    Life(world, slip_to, init, life_time)
    for world in WORLDS
    for slip_to in SLIP_READINGS
    for init in INITS
    for life_time in LIFE_TIMES
]
