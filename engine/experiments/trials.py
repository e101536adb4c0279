"""A trial is one seed of one variant. Trials run in batches, which keep only what they measured."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import located
from qtui.engine.experiments.bulk import compiling, learn
from qtui.engine.experiments.estimates import Curve, curve_of
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.variants import Variant
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.learning.learner import Learner
from qtui.engine.planning.evaluation import evaluate, greedy_policy, start_value
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.snapshot import divergence
from qtui.engine.runs.start import start

COUNT = 2  # beside RETURN and STEPS: how many episodes a bin holds


class Trial(NamedTuple):
    """One run in full, in the units that users see."""

    variant: Variant
    seed: int
    returns: Floats  # of each episode
    steps: Floats
    greedy: dict[int, float]  # by the number of episodes finished when it was scored


@dataclass(frozen=True, eq=False)
class Batch:
    """By measure, in the units that users see."""

    variant: Variant
    curves: dict[str, Curve]
    overall: dict[str, Floats]  # each seed's mean over its whole run
    final: dict[str, Floats]  # and over its last part; for "greedy", at its end
    diverged: list[int]  # seeds
    trials: list[Trial]


def running(plan: Plan, variant: Variant, q: Floats | None, seeds: range, keep: bool) -> Job[Batch]:
    """`q` spares each seed from reading the starting values. `keep` keeps the trials whole."""
    world, diverged, trials = variant.world, [], []
    bins = np.zeros((len(seeds), 3, len(plan.bin_ends)))
    greedy = np.empty((len(seeds), len(plan.stops)))
    for index, seed in enumerate(seeds):
        learner, _ = start(world, variant.settings_of(seed), q)
        yield from compiling(learner)
        position, kept, scored = 0, [], {}
        with located(f"{variant.label}, seed {seed}"):
            for point, stop in enumerate(plan.stops):
                for episodes in learn(learner, **{plan.unit: stop}):
                    position = _add(plan, episodes, position, bins[index])
                    kept += [episodes] * keep
                    yield Progress("learning", (index + position / plan.length) / len(seeds))
                greedy[index, point] = scored[learner.episodes] = greedy_return(variant, learner)
        if divergence(world, learner.agent.q[0]):
            diverged.append(seed)
        if keep:
            returns, steps = np.concatenate(kept).T
            trials.append(Trial(variant, seed, world.convert(returns), steps, scored))

    bins[:, RETURN] = world.convert(bins[:, RETURN])
    curves = {name: curve_of(plan.bin_middles, each) for name, each in _means(bins).items()}
    curves["greedy"] = curve_of(np.array(plan.stops, float), greedy)
    with np.errstate(all="ignore"):
        overall = _means(bins.sum(axis=2))
        final = _means(bins[:, :, -plan.last_bins :].sum(axis=2)) | {"greedy": greedy[:, -1].copy()}
    return Batch(variant, curves, overall, final, diverged, trials)


def greedy_return(variant: Variant, learner: Learner) -> float:
    """What the greedy policy earns from the start, exactly: infinite if it can loop at γ = 1."""
    world = variant.world
    values = evaluate(world, greedy_policy(world, learner.agent.q[0]), variant.settings.gamma)
    return world.convert(start_value(world, values))


def _add(plan: Plan, episodes: Floats, position: int, bins: Floats) -> int:
    """Add the episodes that follow `position` to their bins, and return where they end."""
    if plan.unit == "step":
        ends = position + episodes[:, STEPS].cumsum().astype(np.int64)
    else:
        ends = np.arange(position + 1, position + 1 + len(episodes))
    places = plan.bin_ends.searchsorted(ends)
    for row, weights in enumerate([*episodes.T, None]):
        bins[row] += np.bincount(places, weights, bins.shape[1])
    return int(ends[-1]) if len(ends) else position


@np.errstate(all="ignore")
def _means(sums: Floats) -> dict[str, Floats]:
    """NaN where no episode ended."""
    return {"return": sums[:, RETURN] / sums[:, COUNT], "steps": sums[:, STEPS] / sums[:, COUNT]}
