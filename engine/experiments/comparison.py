"""Compare variants over many seeds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, located
from qtui.engine.experiments.estimates import Curve, Estimate, confidence_for, difference, estimate
from qtui.engine.experiments.plan import MEASURES, Plan
from qtui.engine.experiments.threads import cores, in_order, results_of
from qtui.engine.experiments.trials import Batch, Exact, Measured, Trial, preparing, running
from qtui.engine.experiments.variants import Variant
from qtui.engine.options import Count, Name
from qtui.engine.planning.optimum import WIDEST_TIE
from qtui.engine.runs.jobs import Job
from qtui.engine.worlds.world import World

SEEDS, EPISODES = 30, 500
MOST_KEPT = 10_000_000  # episodes in one trial
MOST_KEEPING = 4  # threads: more would only fill memory with trials that wait to be written


class VariantResult(Measured):
    """What one variant's seeds came to."""

    def scores(self, measure: str, whole_run: bool = False) -> Floats:
        """Each seed's."""
        scores, measure = self.overall if whole_run else self.final, measure_named(measure)
        if measure not in scores:
            raise InputError(f"{measure} was not averaged over the whole run")
        return scores[measure]

    def estimate(self, measure: str = "return", whole_run: bool = False) -> Estimate:
        """The mean of the scores."""
        return estimate(self.scores(measure, whole_run))

    def against(self, other: Self, measure: str = "return", whole_run: bool = False) -> Estimate:
        """By how much its score is above another's."""
        return difference(self.scores(measure, whole_run), other.scores(measure, whole_run))

    @property
    def optimum(self) -> float:
        """NaN if the world has no finite one, or if it changed for only some of the seeds."""
        return float(self.optima[0] if (self.optima == self.optima[0]).all() else np.nan)

    @property
    def optimal(self) -> int:
        """How many seeds end with a greedy policy that is optimal from the start."""
        return int(np.isclose(self.final["greedy"], self.optima, WIDEST_TIE, 0).sum())

    def __repr__(self) -> str:
        return f"<VariantResult {self.variant.name!r}, with a final return of {self.estimate()}>"


class Gap(NamedTuple):
    """A variant's score less the first variant's."""

    estimate: Estimate
    verdict: str  # better or worse; fewer or more steps; empty if the seeds cannot tell


@dataclass(frozen=True, eq=False)
class Comparison:
    plan: Plan
    results: list[VariantResult]  # one for each variant
    notes: list[str]  # what was assumed of a file, or why a user's rule ran slowly

    @property
    def worlds(self) -> dict[str, Self]:
        """Its part in each world. Only within one are variants tested or ranked."""
        parts: dict[str, list[VariantResult]] = {}
        for result in self.results:
            parts.setdefault(result.variant.source, []).append(result)
        return {
            world: replace(
                self, plan=replace(self.plan, variants=[r.variant for r in part]), results=part
            )
            for world, part in parts.items()
        }

    def spans(self, measure: str) -> tuple[bool, ...]:
        """The values of `whole_run` to score by. What learns fastest need not end best."""
        return (True, False) if measure in self.results[0].overall else (False,)

    def confidence(self, measure: str) -> float:
        """Of each gap's interval, so that a false verdict in any of them is as rare as in one."""
        return confidence_for((len(self.results) - 1) * len(self.spans(measure)))

    def gap(self, result: VariantResult, measure: str, whole_run: bool) -> Gap | None:
        """None where the two cannot be compared."""
        own, first = (each.scores(measure, whole_run) for each in (result, self.results[0]))
        gap = difference(own, first, self.confidence(measure))
        if result is self.results[0] or gap.left_out or not self.is_comparable(measure):
            return None
        if not (gap.low > 0 or gap.high < 0):
            return Gap(gap, "")
        if measure == "steps":  # fewer need not be better: a fall into a hole is quick
            return Gap(gap, "more" if gap.mean > 0 else "fewer")
        return Gap(gap, "better" if (gap.mean > 0) == self.more_is_better(measure) else "worse")

    def is_comparable(self, measure: str) -> bool:
        """Exact values are discounted, so each γ has its own scale for them."""
        gammas = {variant.settings.gamma for variant in self.plan.variants}
        return measure not in ("greedy", "error") or len(gammas) == 1

    def more_is_better(self, measure: str) -> bool:
        return measure not in ("steps", "error") and not self.plan.variants[0].world.costs


def planned(
    variants: list[Variant],
    seeds: int = SEEDS,
    seed: int = 0,
    episodes: int | None = None,
    steps: int | None = None,
    measure: str | Iterable[str] | None = None,
) -> Plan:
    """A plan from options as users give them: `seed` is the first of the seeds."""
    if episodes is not None and steps is not None:
        raise InputError("give --episodes or --steps, not both")
    length = next(each for each in (steps, episodes, EPISODES) if each is not None)
    unit = "episode" if steps is None else "step"
    first, count = _whole("--seed", seed), _whole("--seeds", seeds)
    listed = measure if isinstance(measure, str) else ",".join(measure or ()) or MEASURES[0]
    measures = tuple(dict.fromkeys(map(measure_named, listed.split(","))))
    return Plan(variants, range(first, first + count), _whole(f"--{unit}s", length), unit, measures)


def measure_named(name: str) -> str:
    with located("--measure"):
        return Name(MEASURES).parse(name.strip())


def _whole(flag: str, value: object) -> int:
    with located(flag):
        return Count().parse(str(value))


def comparing(
    plan: Plan, threads: int | None = None, each: Callable[[Trial], None] | None = None
) -> Job[Comparison]:
    """Carry out a plan. `each` is given every trial whole, by variant and then by seed."""
    if each and plan.length > MOST_KEPT:
        raise InputError(f"--{plan.unit}s: to keep every episode, give at most {MOST_KEPT:,}")
    if each and threads is None:
        threads = min(cores(), MOST_KEEPING)
    solved: dict[tuple[World, float], Exact] = {}
    prepared = yield from results_of([preparing(one, solved) for one in plan.variants], threads)
    curves: dict[Variant, dict[str, Curve]] = {variant: {} for variant in plan.variants}
    batches: dict[Variant, list[Batch]] = {variant: [] for variant in plan.variants}

    def take(batch: Batch) -> None:
        sums = curves[batch.variant]
        sums |= {key: sums[key] + new if key in sums else new for key, new in batch.curves.items()}
        batches[batch.variant].append(replace(batch, curves={}, trials=[]))
        for trial in batch.trials:
            assert each
            each(trial)

    jobs = (
        running(plan, ready, seeds, keep=bool(each)) for ready in prepared for seeds in plan.batches
    )
    yield from in_order(jobs, len(prepared) * len(plan.batches), take, threads)
    results = [_result(curves[one], batches[one]) for one in plan.variants]
    notes = (note for one in plan.variants for batch in batches[one] for note in batch.notes)
    return Comparison(plan, results, list(dict.fromkeys(notes)))


def _result(curves: dict[str, Curve], batches: list[Batch]) -> VariantResult:
    overall, final = (
        {measure: np.concatenate([part[measure] for part in parts]) for measure in parts[0]}
        for parts in ([batch.overall for batch in batches], [batch.final for batch in batches])
    )
    optima = np.concatenate([batch.optima for batch in batches])
    probes = np.concatenate([batch.probes for batch in batches])
    diverged = [seed for batch in batches for seed in batch.diverged]
    return VariantResult(batches[0].variant, curves, overall, final, optima, probes, diverged)
