"""Compare variants over many seeds."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, located
from qtui.engine.experiments.estimates import Curve, Estimate, difference, estimate
from qtui.engine.experiments.plan import MEASURES, Plan
from qtui.engine.experiments.threads import cores, in_order, results_of
from qtui.engine.experiments.trials import Batch, Exact, Trial, preparing, running
from qtui.engine.experiments.variants import Variant
from qtui.engine.options import Count, Name
from qtui.engine.planning.optimum import WIDEST_TIE
from qtui.engine.runs.jobs import Job
from qtui.engine.worlds.world import World

SEEDS, EPISODES = 30, 500
MOST_KEPT = 10_000_000  # episodes in one trial
MOST_KEEPING = 4  # threads: more would only fill memory with trials that wait to be written


@dataclass(frozen=True, eq=False)
class VariantResult:
    """What one variant's seeds came to. Mappings go by measure, in the units that users see."""

    variant: Variant
    curves: Mapping[str, Curve]
    overall: Mapping[str, Floats]  # each seed's mean over all its episodes
    final: Mapping[str, Floats]  # and over the last fifth of its run; or its reading at the end
    optima: Floats  # the best greedy return, in the world as each seed left it
    diverged: list[int]  # the seeds whose values overflowed or grew out of all proportion

    def scores(self, measure: str, whole_run: bool = False) -> Floats:
        """Each seed's."""
        return (self.overall if whole_run else self.final)[measure_named(measure)]

    def estimate(self, measure: str = "return") -> Estimate:
        """The mean of the final scores."""
        return estimate(self.scores(measure))

    def against(self, other: "VariantResult", measure: str = "return") -> Estimate:
        """By how much its final score is above another's."""
        return difference(self.scores(measure), other.scores(measure))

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


@dataclass(frozen=True, eq=False)
class Comparison:
    plan: Plan
    results: list[VariantResult]  # one for each variant
    notes: list[str]  # what was assumed of a file, or why a user's rule ran slowly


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
    listed = measure if isinstance(measure, str) else ",".join(measure or MEASURES[:1])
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
    tallies = {variant: _Tally() for variant in plan.variants}
    notes: dict[str, None] = {}

    def take(batch: Batch) -> None:
        notes.update(dict.fromkeys(batch.notes))
        tallies[batch.variant].add(batch)
        for trial in batch.trials:
            assert each
            each(trial)

    jobs = (
        running(plan, ready, seeds, keep=bool(each)) for ready in prepared for seeds in plan.batches
    )
    yield from in_order(jobs, len(prepared) * len(plan.batches), take, threads)
    return Comparison(
        plan, [tally.result(variant) for variant, tally in tallies.items()], list(notes)
    )


class _Tally:
    """A variant's batches so far."""

    def __init__(self) -> None:
        self.curves: dict[str, Curve] = {}
        self.overall: list[dict[str, Floats]] = []
        self.final: list[dict[str, Floats]] = []
        self.optima: list[Floats] = []
        self.diverged: list[int] = []

    def add(self, batch: Batch) -> None:
        for measure, curve in batch.curves.items():
            self.curves[measure] = self.curves[measure] + curve if self.final else curve
        self.overall.append(batch.overall)
        self.final.append(batch.final)
        self.optima.append(batch.optima)
        self.diverged += batch.diverged

    def result(self, variant: Variant) -> VariantResult:
        overall, final = (
            {measure: np.concatenate([part[measure] for part in parts]) for measure in parts[0]}
            for parts in (self.overall, self.final)
        )
        optima = np.concatenate(self.optima)
        return VariantResult(variant, self.curves, overall, final, optima, self.diverged)
