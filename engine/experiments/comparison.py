"""Compare variants over many seeds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.experiments.estimates import Curve, Estimate, difference, estimate
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.threads import in_order, results_of
from qtui.engine.experiments.trials import Batch, Prepared, Trial, preparing, running
from qtui.engine.experiments.variants import Variant, variants_of
from qtui.engine.planning.solver import WIDEST_TIE
from qtui.engine.runs.jobs import Job, finish
from qtui.engine.worlds.world import World

SEEDS, EPISODES = 30, 500
MOST_KEPT = 10_000_000  # episodes in one trial


@dataclass(frozen=True, eq=False)
class VariantResult:
    """What one variant's seeds came to. Mappings go by measure, in the units that users see."""

    variant: Variant
    curves: Mapping[str, Curve]
    overall: Mapping[str, Floats]  # each seed's mean over its whole run; not for "greedy"
    final: Mapping[str, Floats]  # and over its last fifth; for "greedy", at its end
    optimum: float  # the best greedy return; NaN if the world has no finite one
    diverged: list[int]  # the seeds whose values overflowed or grew out of all proportion

    def estimate(self, measure: str = "return") -> Estimate:
        """The mean of the final scores."""
        return estimate(self.final[measure])

    def against(self, other: "VariantResult", measure: str = "return") -> Estimate:
        """By how much its final score is above another's."""
        return difference(self.final[measure], other.final[measure])

    @property
    def optimal(self) -> int:
        """How many seeds end with a greedy policy that is optimal from the start."""
        return int(np.isclose(self.final["greedy"], self.optimum, WIDEST_TIE, 0).sum())


@dataclass(frozen=True, eq=False)
class Comparison:
    plan: Plan
    results: list[VariantResult]  # one for each variant


def compare(
    world: World | str | PathLike[str],
    *,
    seeds: int = SEEDS,
    seed: int = 0,
    episodes: int | None = None,
    steps: int | None = None,
    greedy_curve: bool = False,
    threads: int | None = None,
    **options: object,
) -> Comparison:
    """Run every combination of the options' values: `compare("cliff", algo=["q", "sarsa"])`."""
    variants = variants_of(world, options)
    return finish(comparing(planned(variants, seeds, seed, episodes, steps, greedy_curve), threads))


def planned(
    variants: list[Variant],
    seeds: int = SEEDS,
    seed: int = 0,
    episodes: int | None = None,
    steps: int | None = None,
    greedy_curve: bool = False,
) -> Plan:
    """A plan from options as users give them: `seed` is the first of the seeds."""
    if episodes is not None and steps is not None:
        raise InputError("give --episodes or --steps, not both")
    if seed < 0:
        raise InputError("--seed: give 0 or more")
    length = next(each for each in (steps, episodes, EPISODES) if each is not None)
    unit = "episode" if steps is None else "step"
    return Plan(variants, range(seed, seed + seeds), length, unit, greedy_curve)


def comparing(
    plan: Plan, threads: int | None = None, each: Callable[[Trial], None] | None = None
) -> Job[Comparison]:
    """Carry out a plan. `each` is given every trial whole, by variant and then by seed."""
    if each and plan.length > MOST_KEPT:
        raise InputError(f"--{plan.unit}s: to keep every episode, give at most {MOST_KEPT:,}")
    prepared = yield from results_of(
        [preparing(plan, variant) for variant in plan.variants], threads
    )
    tallies = {variant: _Tally() for variant in plan.variants}

    def take(batch: Batch) -> None:
        tallies[batch.variant].add(batch)
        for trial in batch.trials:
            assert each
            each(trial)

    jobs = (
        running(plan, ready, seeds, keep=bool(each)) for ready in prepared for seeds in plan.batches
    )
    yield from in_order(jobs, len(prepared) * len(plan.batches), take, threads)
    return Comparison(plan, [tallies[ready.variant].result(ready) for ready in prepared])


class _Tally:
    """A variant's batches so far."""

    def __init__(self) -> None:
        self.curves: dict[str, Curve] = {}
        self.overall: list[dict[str, Floats]] = []
        self.final: list[dict[str, Floats]] = []
        self.diverged: list[int] = []

    def add(self, batch: Batch) -> None:
        for measure, curve in batch.curves.items():
            self.curves[measure] = self.curves[measure] + curve if self.final else curve
        self.overall.append(batch.overall)
        self.final.append(batch.final)
        self.diverged += batch.diverged

    def result(self, prepared: Prepared) -> VariantResult:
        overall, final = (
            {measure: np.concatenate([part[measure] for part in parts]) for measure in parts[0]}
            for parts in (self.overall, self.final)
        )
        return VariantResult(
            prepared.variant, self.curves, overall, final, prepared.optimum, self.diverged
        )
