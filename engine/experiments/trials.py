"""A trial is one seed of one variant. Trials run in batches, which keep only what they measured."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple, Self

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.experiments.estimates import Curve, Estimate, curve_of, difference, estimate
from qtui.engine.experiments.many_runs import Learned, ManyRuns, stops_at
from qtui.engine.experiments.plan import OF_EPISODES, Plan, measure_named
from qtui.engine.experiments.scoring import greedy_returns
from qtui.engine.experiments.seed_loop import EPISODES, ERROR, UNFINISHED
from qtui.engine.experiments.variants import Variant
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.planning.optimum import WIDEST_TIE
from qtui.engine.planning.solver import solve
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.snapshot import HUGE, divergence
from qtui.engine.runs.start import shared_values, start
from qtui.engine.worlds.world import World

GREEDY, OPTIMUM, DIVERGED = range(3)  # what is read from a Q-table


class Trial(NamedTuple):
    """One run in full, in the units that users see."""

    variant: Variant
    seed: int
    episodes: Mapping[str, Floats]  # each measure at each episode's end; NaN where it was not read


@dataclass(frozen=True, eq=False)
class VariantResult:
    """What a variant's seeds came to. Mappings go by measure, in the units that users see."""

    variant: Variant
    curves: Mapping[str, Curve]
    overall: Mapping[str, Floats]  # each seed's mean over its whole run
    final: Mapping[str, Floats]  # and over the last fifth of its run; or its reading at the end
    optima: Floats  # the best greedy return, in the world as each seed left it
    probes: Ints  # that each seed made before it began to learn
    diverged: list[int]  # the seeds whose values overflowed or grew out of all proportion
    notes: list[str]  # what was assumed of a file, or why a user's rule ran slowly

    @classmethod
    def of_all(cls, batches: list[Self]) -> Self:
        """One result for the seeds of several."""
        first = batches[0]
        return cls(
            first.variant,
            {key: reduce(add, [each.curves[key] for each in batches]) for key in first.curves},
            {key: np.hstack([each.overall[key] for each in batches]) for key in first.overall},
            {key: np.hstack([each.final[key] for each in batches]) for key in first.final},
            np.hstack([each.optima for each in batches]),
            np.hstack([each.probes for each in batches]),
            [seed for each in batches for seed in each.diverged],
            [note for each in batches for note in each.notes],
        )

    def scores(self, measure: str, whole_run: bool = False) -> Floats:
        """One for each seed."""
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

    @property
    def floor(self) -> float | None:
        """What the greedy curve counted in place of a worse policy, if it had to."""
        floor, curve = _floors(self.variant, self.optima)[0], self.curves["greedy"]
        return float(floor) if floor in (*curve.lowest, *curve.highest) else None

    def __repr__(self) -> str:
        return f"<VariantResult {self.variant.name!r}, with a final return of {self.estimate()}>"


def exact_answer(world: World, gamma: float) -> tuple[float, Floats]:
    """The optimum and Q*. NaN stands for what is infinite, unknown or never reached."""
    with suppress(InputError):  # a world with a cycle that gains can still be learned
        solution = solve(world, gamma)
        optimum = solution.start_value if math.isfinite(solution.start_value) else math.nan
        return world.convert(optimum), np.where(world.reachable_pairs, solution.q, np.nan)
    return math.nan, np.full(world.shape, np.nan)


def preparing(
    plan: Plan, variant: Variant, exact: Callable[[World, float], tuple[float, Floats]], keep: bool
) -> Job[ManyRuns]:
    """What a variant's batches share. If it is refused, that happens here, before any long work."""
    world, settings = variant.world, variant.settings
    q, note = shared_values(world, settings)
    start(world, settings, q)
    optima, exact_values = {}, {}
    for form in (world, *(later for _, later in world.changes)):
        yield Progress("solving")
        optima[form], exact_values[form] = exact(form, settings.gamma)

    def read(form: World, tables: Floats) -> Floats:
        found = np.zeros((len(tables), DIVERGED + 1))
        found[:, GREEDY] = form.convert(greedy_returns(form, tables, settings.gamma))
        found[:, OPTIMUM] = optima[form]
        for index in np.flatnonzero((~(np.abs(tables) < HUGE) & form.available).any(axis=(1, 2))):
            found[index, DIVERGED] = bool(divergence(form, tables[index]))
        return found

    stops = stops_at(plan.bin_ends, plan.unit, world, plan.moments("greedy"), plan.moments("error"))
    return ManyRuns(
        world, settings, stops, read, plan.runs, variant.label, q, note, exact_values, keep
    )


def running(
    plan: Plan, variant: Variant, runs: ManyRuns, seeds: range
) -> Job[tuple[VariantResult, list[Trial]]]:
    """One batch, with its trials if `runs` keeps their episodes."""
    learned, trials = (yield from runs.learning(seeds)), []
    for index, rows in enumerate(learned.episodes):
        returns, greedy = variant.world.convert(rows[:, RETURN]), np.full(len(rows) + 1, np.nan)
        scored_after = learned.readings[EPISODES, index].cumsum()[runs.stops.copy_table]
        greedy[scored_after.astype(int)] = learned.tables[index, :, GREEDY]
        episodes = {"return": returns, "steps": rows[:, STEPS].astype(int), "greedy": greedy[1:]}
        episodes |= {"error": rows[:, ERROR], "cumulative": returns.cumsum()}
        trials.append(Trial(variant, seeds[index], episodes))
    return _result(plan, variant, seeds, learned), trials


@np.errstate(all="ignore")
def _result(plan: Plan, variant: Variant, seeds: range, learned: Learned) -> VariantResult:
    world, readings, last = variant.world, learned.readings, np.s_[:, -plan.last_bins :]
    counts, earned = readings[EPISODES], world.convert(readings[RETURN])
    middles = (plan.bin_ends + np.append(0, plan.bin_ends[:-1]) + 1) / 2
    curves, overall, final = {}, {}, {}
    for measure, sums in zip(OF_EPISODES, (earned, readings[STEPS]), strict=True):
        curves[measure] = curve_of(middles, sums / counts)
        overall[measure] = sums.sum(axis=1) / counts.sum(axis=1)
        final[measure] = sums[last].sum(axis=1) / counts[last].sum(axis=1)

    greedy, optima = learned.tables[:, :, GREEDY], learned.tables[:, -1, OPTIMUM].copy()
    along = "cumulative" in plan.measures
    ended = earned.cumsum(axis=1) if along else earned.sum(axis=1, keepdims=True)
    cumulative = ended + world.convert(readings[UNFINISHED, :, -ended.shape[1] :])
    read = {"greedy": greedy, "error": readings[ERROR], "cumulative": cumulative}
    for measure, values in read.items():
        moments, final[measure] = plan.moments(measure), values[:, -1].copy()
        if measure == "greedy":
            at_worst = np.fmin if world.costs else np.fmax
            values = at_worst(values, _floors(variant, optima)[:, None])
        curves[measure] = curve_of(moments.astype(float), values[:, -len(moments) :])
        if measure in plan.measures and measure != "cumulative":
            overall[measure] = values.mean(axis=1)
    diverged = [seeds[index] for index in np.flatnonzero(learned.tables[:, -1, DIVERGED])]
    return VariantResult(
        variant, curves, overall, final, optima, learned.probes, diverged, learned.notes
    )


def _floors(variant: Variant, optima: Floats) -> Floats:
    """The worst that a greedy policy counts as on a curve: five times the optimal cost.

    At γ 1, one that loops is worth −∞, and one that nearly does would outweigh all other seeds.
    A discounted return is bounded, and needs no floor.
    """
    reach: Floats = 4 * np.maximum(np.abs(optima), 1)
    return optima - variant.world.convert(reach) if variant.settings.gamma == 1 else optima * np.nan
