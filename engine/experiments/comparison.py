"""Compare variants over many seeds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, product
from typing import NamedTuple, Self

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.experiments.estimates import Estimate, confidence_for, difference, estimate
from qtui.engine.experiments.plan import MEASURES, Plan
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

    def ranking(self, measure: str, whole_run: bool = False) -> list[VariantResult]:
        """The best by its mean score, and then those that are not clearly worse.

        A mean that leaves seeds out cannot win, so there may be no winner.
        """
        sign = 1 if self.more_is_better(measure) else -1
        scores = {result: sign * result.scores(measure, whole_run) for result in self.results}
        whole = [result for result, each in scores.items() if np.isfinite(each).all()]
        ranked = sorted(whole, key=lambda result: -estimate(scores[result]).mean)
        close = [r for r in ranked if not difference(scores[ranked[0]], scores[r]).low > 0]
        return close if self.is_comparable(measure) else []

    def summary(self) -> dict[str, object]:
        """What --json prints."""
        plan = self.plan
        if plan.has_several_worlds:
            return {"worlds": [part.summary() for part in self.worlds.values()]}
        ranked = {measure: self.ranking(measure) for measure in MEASURES}
        return {
            "world": plan.variants[0].world.name,
            "costs": plan.variants[0].world.costs,
            "seeds": len(plan.seeds),
            "first_seed": plan.seeds[0],
            f"{plan.unit}s": plan.length,
            "last": plan.last_length,
            "best": {measure: r[0].variant.name if r else None for measure, r in ranked.items()},
            "variants": [self._summary_of(result) for result in self.results],
        }

    def _summary_of(self, result: VariantResult) -> dict[str, object]:
        variant, first = result.variant, self.results[0]
        described: dict[str, object] = {
            "variant": variant.name,
            "label": variant.label,
            "command": variant.command(self.plan.seeds[0]),
            "settings": variant.used_settings,
            "probes": result.probes.mean(),
            "greedy_floor": result.floor,
            "optimum": result.optimum,
            "optimal_seeds": result.optimal,
            "diverged_seeds": result.diverged,
        }
        for measure in MEASURES:
            scores: dict[str, object] = {"curve": result.curves[measure].summary()}
            scores |= dict.fromkeys(["overall", "against_first_overall", "verdict_overall"])
            for whole_run in self.spans(measure):
                name, ending = ("overall", "_overall") if whole_run else ("final", "")
                gap = self.gap(result, measure, whole_run)
                against = result.against(first, measure, whole_run).summary()
                scores[name] = result.estimate(measure, whole_run).summary()
                scores[f"against_first{ending}"] = None if result is first else against
                scores[f"verdict{ending}"] = (gap and gap.verdict) or None
            described[measure] = scores
        return described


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
