"""A trial is one seed of one variant. Trials run in batches, which keep only what they measured."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, located
from qtui.engine.experiments.bins import Bins
from qtui.engine.experiments.bulk import learn
from qtui.engine.experiments.estimates import Curve, curve_of
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.scoring import GreedyScorer, copies_of
from qtui.engine.experiments.variants import Variant
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.planning.solver import solve
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.replay import compiling
from qtui.engine.runs.snapshot import divergence
from qtui.engine.runs.start import start
from qtui.engine.worlds.world import World


class Trial(NamedTuple):
    """One run in full, in the units that users see."""

    variant: Variant
    seed: int
    returns: Floats  # of each episode
    steps: Floats
    scored_after: list[int]  # the episodes finished at each of the plan's stops
    greedy: Floats  # the greedy policy's exact return at each
    q: Floats  # at the end


@dataclass(frozen=True, eq=False)
class Batch:
    """By measure, in the units that users see."""

    variant: Variant
    curves: dict[str, Curve]
    overall: dict[str, Floats]  # each seed's mean over its whole run
    final: dict[str, Floats]  # and over its last part; for "greedy", at its end
    diverged: list[int]  # seeds
    trials: list[Trial]


class Prepared(NamedTuple):
    """What a variant's trials share."""

    variant: Variant
    q: Floats | None  # the starting values, if they were read from somewhere
    copies: World  # for a `GreedyScorer`
    optimum: float  # NaN if there is no finite one


def preparing(plan: Plan, variant: Variant) -> Job[Prepared]:
    """Whatever a variant is refused for comes out here, before any long work."""
    yield Progress("solving")
    world, settings, optimum = variant.world, variant.settings, math.nan
    learner, prelude = start(world, settings)
    is_read = isinstance(settings.init, str) and not prelude
    q = world.convert(learner.agent.q[0]) if is_read else None
    with suppress(InputError):  # a world with a cycle that gains can still be learned
        optimum = world.convert(solve(world, settings.gamma).start_value)
    copies = copies_of(world, len(plan.batches[0]) * len(plan.stops))
    return Prepared(variant, q, copies, optimum if math.isfinite(optimum) else math.nan)


def running(plan: Plan, prepared: Prepared, seeds: range, *, keep: bool) -> Job[Batch]:
    """With `keep`, the batch holds its trials whole."""
    variant, world = prepared.variant, prepared.variant.world
    bins = Bins(plan, len(seeds))
    scorer = GreedyScorer(world, prepared.copies, variant.settings.gamma)
    diverged, kept = [], []
    for index, seed in enumerate(seeds):
        learner, _ = start(world, variant.settings_of(seed), prepared.q)
        yield from compiling(learner)
        slices, scored_after = [], []
        with located(f"{variant.label}, seed {seed}"):
            for stop in plan.stops:
                for episodes in learn(learner, **{plan.unit: stop}):
                    bins.add(index, episodes)
                    if keep:
                        slices.append(episodes)
                    done = learner.steps if plan.unit == "step" else learner.episodes
                    yield Progress("learning", (index + done / plan.length) / len(seeds))
                scorer.add(learner.agent.q[0])
                scored_after.append(learner.episodes)
        if divergence(world, learner.agent.q[0]):
            diverged.append(seed)
        if keep:
            kept.append((np.concatenate(slices), scored_after, world.convert(learner.agent.q[0])))

    greedy = world.convert(scorer.returns()).reshape(len(seeds), -1)
    trials = [
        Trial(variant, seed, world.convert(episodes[:, RETURN]), episodes[:, STEPS], at, scores, q)
        for seed, scores, (episodes, at, q) in zip(seeds, greedy, kept, strict=False)
    ]

    def measured(last: int | None = None) -> dict[str, Floats]:
        returns, steps = bins.means(last)
        return {"return": world.convert(returns), "steps": steps}

    curves = {name: curve_of(plan.bin_middles, each) for name, each in measured().items()}
    curves["greedy"] = curve_of(np.array(plan.stops, float), greedy)
    final = measured(plan.last_bins) | {"greedy": greedy[:, -1].copy()}
    return Batch(variant, curves, measured(len(plan.bin_ends)), final, diverged, trials)
