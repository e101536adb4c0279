"""Compare variants over many seeds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, product
from typing import NamedTuple, Self

from qtui.engine.errors import InputError
from qtui.engine.experiments.estimates import Estimate, confidence_for, difference
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.threads import cores, in_order, results_of
from qtui.engine.experiments.trials import Trial, VariantResult, exact_answer, preparing, running
from qtui.engine.experiments.variants import Variant
from qtui.engine.runs.jobs import Job

MOST_KEPT = 10_000_000  # episodes in one trial
MOST_KEEPING = 4  # threads: more would only fill memory with trials that wait to be written


class Gap(NamedTuple):
    """A variant's score less the first variant's."""

    estimate: Estimate
    verdict: str  # better or worse; fewer or more steps; empty if the seeds cannot tell


@dataclass(frozen=True, eq=False)
class Comparison:
    plan: Plan
    results: list[VariantResult]  # one for each variant

    @property
    def worlds(self) -> dict[str, Self]:
        """Its part in each world. Only within one are variants tested or ranked."""
        parts = {}
        for world, group in groupby(self.results, lambda result: result.variant.source):
            results = list(group)
            plan = replace(self.plan, variants=[result.variant for result in results])
            parts[world] = replace(self, plan=plan, results=results)
        return parts

    def spans(self, measure: str) -> tuple[bool, ...]:
        """Each `whole_run` that it has a score for. The fastest learner need not end best."""
        return (True, False) if measure in self.results[0].overall else (False,)

    def confidence(self, measure: str) -> float:
        """The level of each gap's interval, such that all of them hold together at 95 %."""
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


def comparing(
    plan: Plan, threads: int | None = None, each: Callable[[Trial], None] | None = None
) -> Job[Comparison]:
    """Carry out a plan. `each` is given every trial whole, by variant and then by seed."""
    if each and plan.length > MOST_KEPT:
        raise InputError(f"--{plan.unit}s: to keep every episode, give at most {MOST_KEPT:,}")
    if each and threads is None:
        threads = min(cores(), MOST_KEEPING)
    exact = cache(exact_answer)  # variants often share a world
    prepared = yield from results_of(
        [preparing(plan, variant, exact, keep=bool(each)) for variant in plan.variants], threads
    )
    batches: dict[Variant, list[VariantResult]] = {variant: [] for variant in plan.variants}

    def take(done: tuple[VariantResult, list[Trial]]) -> None:
        batch, trials = done
        batches[batch.variant].append(batch)
        for trial in trials:
            assert each
            each(trial)

    pairs = product(zip(plan.variants, prepared, strict=True), plan.batches)
    jobs = (running(plan, variant, runs, seeds) for (variant, runs), seeds in pairs)
    yield from in_order(jobs, len(prepared) * len(plan.batches), take, threads)
    return Comparison(plan, [VariantResult.of_all(parts) for parts in batches.values()])
