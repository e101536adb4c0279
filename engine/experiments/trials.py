"""A trial is one seed of one variant. Trials run in batches, which keep only what they measured."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.experiments.estimates import Curve, curve_of
from qtui.engine.experiments.many_runs import Learned, ManyRuns, stops_at
from qtui.engine.experiments.plan import OF_EPISODES, Plan
from qtui.engine.experiments.scoring import greedy_returns
from qtui.engine.experiments.seed_loop import EPISODES, ERROR, UNFINISHED
from qtui.engine.experiments.variants import Variant
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.planning.solver import solve
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.snapshot import HUGE, divergence
from qtui.engine.runs.start import shared_values, start
from qtui.engine.worlds.world import World


class Trial(NamedTuple):
    """One run in full, in the units that users see."""

    variant: Variant
    seed: int
    returns: Floats  # of each episode
    steps: Floats
    errors: Floats  # after each episode, if the plan measures them
    scored_after: Ints  # the episodes that had ended each time that the greedy policy was scored
    greedy: Floats  # its exact return each time
    q: Floats  # at the end


@dataclass(frozen=True, eq=False)
class Measured:
    """Some seeds of a variant. Mappings go by measure, in the units that users see."""

    variant: Variant
    curves: Mapping[str, Curve]
    overall: Mapping[str, Floats]  # each seed's mean over its whole run
    final: Mapping[str, Floats]  # and over the last fifth of its run; or its reading at the end
    optima: Floats  # the best greedy return, in the world as each seed left it
    probes: Ints  # that each seed made before it began to learn
    diverged: list[int]  # the seeds whose values overflowed or grew out of all proportion

    @property
    def floor(self) -> float | None:
        """What the greedy curve counted in place of a worse policy, if it had to."""
        floor, curve = _floors(self.variant, self.optima)[0], self.curves["greedy"]
        return float(floor) if floor in (*curve.lowest, *curve.highest) else None


@dataclass(frozen=True, eq=False)
class Batch(Measured):
    notes: list[str]  # what the user should know of how it was run
    trials: list[Trial]


class Exact(NamedTuple):
    """A world's right answer. NaN stands for what is infinite, unknown or never reached."""

    optimum: float
    q: Floats


class Prepared(NamedTuple):
    """What a variant's trials share."""

    variant: Variant
    q: Floats | None  # the starting values, unless each seed works out its own
    exact: dict[World, Exact]  # for each form that its world takes
    note: str  # on how the starting values were read


def preparing(variant: Variant, solved: dict[tuple[World, float], Exact]) -> Job[Prepared]:
    """Whatever a variant is refused for comes out here, before any long work."""
    world, settings = variant.world, variant.settings
    q, note = shared_values(world, settings)
    start(world, settings, q)
    forms = [world, *(later for _, later in world.changes)]
    for form in forms:
        yield Progress("solving")
        if (form, settings.gamma) not in solved:
            solved[form, settings.gamma] = _exact(form, settings.gamma)
    return Prepared(variant, q, {form: solved[form, settings.gamma] for form in forms}, note)


def _exact(world: World, gamma: float) -> Exact:
    with suppress(InputError):  # a world with a cycle that gains can still be learned
        solution = solve(world, gamma)
        optimum = solution.start_value if math.isfinite(solution.start_value) else math.nan
        return Exact(world.convert(optimum), np.where(world.reachable_pairs, solution.q, np.nan))
    return Exact(math.nan, np.full(world.shape, np.nan))


def running(plan: Plan, prepared: Prepared, seeds: range, *, keep: bool) -> Job[Batch]:
    """With `keep`, the batch holds its trials whole."""
    variant, world = prepared.variant, prepared.variant.world
    scored_at = plan.moments("greedy")
    tables = _Tables(prepared, len(scored_at), keep)
    runs = ManyRuns(
        world,
        variant.settings,
        stops_at(plan.bin_ends, plan.unit, world, tables=scored_at, errors=plan.moments("error")),
        tables.take,
        q=prepared.q,
        exact_values=lambda form: prepared.exact[form].q,
        keep_episodes=keep,
        runs_in_all=plan.runs,
        label=variant.label,
    )
    learned = yield from runs.learning(seeds)

    greedy = np.concatenate(tables.greedy).reshape(len(seeds), -1)
    optima = np.array(tables.optima)
    curves, overall, final = _measured(plan, world, learned, greedy, _floors(variant, optima))
    trials = []
    if keep:
        ended = learned.readings[EPISODES].cumsum(axis=1)[:, runs.stops.copy_table].astype(int)
        for seed, rows, scored_after, scores, q in zip(
            seeds, learned.episodes, ended, greedy, tables.q, strict=True
        ):
            returns, steps, errors = world.convert(rows[:, RETURN]), rows[:, STEPS], rows[:, ERROR]
            trials.append(Trial(variant, seed, returns, steps, errors, scored_after, scores, q))
    notes = [note for note in (prepared.note, learned.why_not_compiled) if note]
    diverged = [seeds[index] for index in tables.diverged]
    return Batch(variant, curves, overall, final, optima, learned.probes, diverged, notes, trials)


def _floors(variant: Variant, optima: Floats) -> Floats:
    """The worst that a greedy policy counts as on a curve: five times the optimal cost.

    At γ 1, one that loops is worth −∞, and one that nearly does would outweigh all other seeds.
    A discounted return is bounded, and needs no floor.
    """
    reach: Floats = 4 * np.maximum(np.abs(optima), 1)
    return optima - variant.world.convert(reach) if variant.settings.gamma == 1 else optima * np.nan


@np.errstate(all="ignore")
def _measured(
    plan: Plan, world: World, learned: Learned, greedy: Floats, floors: Floats
) -> tuple[dict[str, Curve], dict[str, Floats], dict[str, Floats]]:
    """A batch's curves, and its seeds' overall and final scores."""
    readings, last = learned.readings, np.s_[:, -plan.last_bins :]
    counts, earned = readings[EPISODES], world.convert(readings[RETURN])
    curves, overall, final = {}, {}, {}
    for measure, sums in zip(OF_EPISODES, (earned, readings[STEPS]), strict=True):
        curves[measure] = curve_of(plan.bin_middles, sums / counts)
        overall[measure] = sums.sum(axis=1) / counts.sum(axis=1)
        final[measure] = sums[last].sum(axis=1) / counts[last].sum(axis=1)

    along = "cumulative" in plan.measures
    ended = earned.cumsum(axis=1) if along else earned.sum(axis=1, keepdims=True)
    cumulative = ended + world.convert(readings[UNFINISHED, :, -ended.shape[1] :])
    read = {"greedy": greedy, "error": readings[ERROR], "cumulative": cumulative}
    for measure, values in read.items():
        moments, final[measure] = plan.moments(measure), values[:, -1].copy()
        if measure == "greedy":
            values = (np.fmin if world.costs else np.fmax)(values, floors[:, None])
        curves[measure] = curve_of(moments.astype(float), values[:, -len(moments) :])
        if measure in plan.measures and measure != "cumulative":
            overall[measure] = values.mean(axis=1)
    return curves, overall, final


class _Tables:
    """Scores the tables of a batch as they come, and takes note of each seed's last one."""

    def __init__(self, prepared: Prepared, each_seed: int, keep: bool) -> None:
        self._prepared, self._each_seed, self._keep, self._seen = prepared, each_seed, keep, 0
        self.greedy: list[Floats] = []
        self.optima: list[float] = []
        self.diverged: list[int] = []  # seeds, counted from the batch's first
        self.q: list[Floats] = []

    def take(self, world: World, tables: Floats) -> None:
        gamma = self._prepared.variant.settings.gamma
        self.greedy.append(world.convert(greedy_returns(world, tables, gamma)))
        lasts = tables[(-self._seen - 1) % self._each_seed :: self._each_seed]
        self._seen += len(tables)
        for index in np.flatnonzero(_have_huge_values(world, lasts)).tolist():
            if divergence(world, lasts[index]):
                self.diverged.append(len(self.optima) + index)
        self.optima += [self._prepared.exact[world].optimum] * len(lasts)
        if self._keep:
            self.q += list(world.convert(lasts.copy()))


def _have_huge_values(world: World, tables: Floats) -> Bools:
    return np.asarray(((np.abs(tables) < HUGE) < world.available).any(axis=(1, 2)))
