"""Maximization bias (Sutton and Barto, example 6.7): Q-learning and SARSA against Double Q."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.estimates import Curve, curve_of, difference, estimate
from qtui.engine.experiments.exports import curve_summary
from qtui.engine.experiments.many_runs import ManyRuns, stops_at
from qtui.engine.experiments.reproductions.claims import SEMINAR, Claim
from qtui.engine.experiments.threads import results_of
from qtui.engine.experiments.variants import Variant, variants_of
from qtui.engine.learning.episodes import STEPS
from qtui.engine.planning.solver import solve
from qtui.engine.runs.jobs import Job

SEEDS, EPISODES = 10_000, 300
BATCH = 250


class Measured(NamedTuple):
    curve: Curve  # by episode
    means: Floats  # each seed's, over all its episodes


class Learned(NamedTuple):
    variant: Variant
    left: Measured  # 100 for an episode that goes left, else 0
    value: Measured  # Q(A, left) after each episode


@dataclass(frozen=True, eq=False)
class MaxBiasResult:
    learners: list[Learned]
    true_value: float  # Q*(A, left)
    claims: list[Claim]

    def summary(self) -> dict[str, object]:
        variants = [
            {
                "variant": variant.name,
                "label": variant.label,
                "percent_left": curve_summary(left.curve),
                "q_left": curve_summary(value.curve),
            }
            for variant, left, value in self.learners
        ]
        seeds = self.learners[0].left.curve.seeds
        return {"seeds": seeds, "true_q_left": self.true_value, "variants": variants}


def reproducing(seeds: int = SEEDS, threads: int | None = None) -> Job[MaxBiasResult]:
    variants = variants_of("max-bias", {"algo": "q,sarsa,double-q"})
    world = variants[0].world
    pair = world.find_state("A"), world.find_action("left")
    jobs = [
        _watching(variant, pair, range(seeds)[first : first + BATCH], seeds)
        for variant in variants
        for first in range(0, seeds, BATCH)
    ]
    batches = yield from results_of(jobs, threads)
    *biased, double = learners = [
        _joined([batch for batch in batches if batch.variant is variant]) for variant in variants
    ]
    over = f"over episodes 1 to {EPISODES}"
    # Q starts at 0, above the truth, so only a value above 0 is proof of a bias.
    claims = [
        Claim(
            SEMINAR,
            f"{each.variant.label} overestimates, since it takes a maximum.",
            f"its Q(A, left) {over}, which starts at 0 and should fall",
            estimate(each.value.means),
        )
        for each in biased
    ]
    claims += [
        Claim(
            SEMINAR,
            f"{each.variant.label} is lured left more often than Double Q.",
            f"its % of episodes that go left less Double Q's, {over}",
            difference(each.left.means, double.left.means),
        )
        for each in biased
    ]
    claims.append(
        Claim(
            SEMINAR,
            "Double Q's value is lower than Q-learning's.",
            f"Q-learning's Q(A, left) less Double Q's, {over}",
            difference(biased[0].value.means, double.value.means),
        )
    )
    return MaxBiasResult(learners, float(solve(world).q[pair]), claims)


def _watching(variant: Variant, pair: tuple[int, int], seeds: range, in_all: int) -> Job[Learned]:
    world, (state, action), values = variant.world, pair, []
    episodes = np.arange(1, EPISODES + 1)
    runs = ManyRuns(
        world,
        variant.settings,
        stops_at(episodes, "episode", world, tables=episodes, states=[state]),
        lambda _, tables: values.append(tables[:, 0, action].copy()),
        runs_in_all=in_all,
    )
    readings, *_ = yield from runs.learning(seeds)
    went_left = 100 * (readings[STEPS] - 1)  # going right ends the episode a step sooner
    samples = went_left, np.concatenate(values).reshape(went_left.shape)
    x = episodes.astype(float)
    return Learned(variant, *(Measured(curve_of(x, each), each.mean(axis=1)) for each in samples))


def _joined(batches: list[Learned]) -> Learned:
    def joined(parts: list[Measured]) -> Measured:
        curves, means = zip(*parts, strict=True)
        return Measured(reduce(add, curves), np.concatenate(means))

    left, value = joined([each.left for each in batches]), joined([each.value for each in batches])
    return Learned(batches[0].variant, left._replace(curve=left.curve.within((0, 100))), value)
