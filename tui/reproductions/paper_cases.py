"""The cases of Choi's experiments, how each is scored, and the search for its best α and τ."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.many_runs import ManyRuns, stops_at
from qtui.engine.learning.learner import State
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.outputs import Output
from qtui.engine.planning.evaluation import expected_steps, greedy_policy
from qtui.engine.runs.jobs import Job
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.world import World

WORLDS = ("paper-1", "paper-2")
# The paper does not say where a failed action leads.
SLIP_READINGS = {"other": "a failed action moves another way", "stay": "a failed action stays put"}
INITS = {"boundaries": "boundaries (Choi)", "probed": "probed (qtui)"}
INITS |= {"200": "plain, from 200", "0": "plain, from 0"}
LIFE_TIMES = (10_000, 20_000, 50_000, 100_000, 300_000)
LONGEST_WALK = 1000  # a greedy policy can loop
PROBING_SHARE = 0.9  # of a probed life: a probe teaches the model more than a step teaches Q

ALPHAS = (0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 1.0)
TAUS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
HEAT_SEEDS, FINAL_SEEDS = range(1_000_000, 1_000_006), range(2_000_000, 2_000_040)
DECIMALS = 9  # of a score, so that order settles a tie, and not the last bits of a sum

TUNINGS_FILE = Output("list of tuned settings")
STORED = Path(__file__).with_name("tuned.toml")
PREAMBLE = """\
# The best α and τ for each world, reading of a failed action, start and life time.
# `qtui reproduce paper --tune` searches again; add `--save-tuned FILE` to write a file like this.
"""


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

    def tuning(self) -> Job[Tuning]:
        """A few seeds find the best τ for each α, and then many choose among those."""
        grid = [Tuning(alpha, tau) for alpha in ALPHAS for tau in TAUS]
        scores = yield from self.scoring(grid, HEAT_SEEDS, "trying each α and τ")
        means = scores.round(DECIMALS).mean(axis=1).reshape(len(ALPHAS), len(TAUS))
        best_taus = (TAUS[row.argmin()] for row in means)
        finals = list(map(Tuning, ALPHAS, best_taus))
        scores = yield from self.scoring(finals, FINAL_SEEDS, "choosing α")
        return finals[gentlest(scores.round(DECIMALS))]


def _mean_steps(world: World, tables: Floats) -> Floats:
    return np.array([expected_steps(world, greedy_policy(world, q), LONGEST_WALK) for q in tables])


@cache
def world_of(name: str, slip_to: str) -> World:
    return load_world(name, slip_to=slip_to)


CASES = [Case(*each) for each in product(WORLDS, SLIP_READINGS, INITS, LIFE_TIMES)]


def gentlest(scores: Floats) -> int:
    """The first row of [α, seed] whose mean is within a standard error of the lowest.

    A large α can end in a looping policy, so seldom that these seeds never show it, and so
    badly that it outweighs a small lead. It has to win clearly.
    """
    means = scores.mean(axis=1)
    error = scores[means.argmin()].std(ddof=1) / math.sqrt(scores.shape[1])
    return int(np.argmax(means <= means.min() + error))


def stored_tunings() -> dict[Case, Tuning]:
    stored = tomllib.loads(STORED.read_text("utf-8"))
    return {c: Tuning(**stored[c.world][c.slip_to][c.init][str(c.life_time)]) for c in CASES}


def as_toml(tunings: Mapping[Case, Tuning]) -> str:
    lines = []
    for table, cases in groupby(tunings, key=lambda case: ".".join(case[:3])):
        lines += ["", f"[{table}]"]
        for case in cases:
            lines.append("{} = {{ alpha = {}, tau = {} }}".format(case.life_time, *tunings[case]))
    return PREAMBLE + "\n".join(lines) + "\n"
