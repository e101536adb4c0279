"""Beyond the paper: probe each pair several times, and start from the sampled model's solution."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.planning.model import model_of
from qtui.engine.planning.solver import solve
from qtui.engine.planning.structure import never_ending
from qtui.engine.speedup.events import MarginSet, ModelSolved, PreludeEvent
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import Probes, probe
from qtui.engine.worlds.world import World

MARGIN_STEPS = 3


class ProbedStart(Prelude):
    def __init__(self, world: World, settings: Settings, rng: Generator) -> None:
        super().__init__(probe(world, settings.probes, rng), np.empty(world.shape))
        probes, gamma = self.probes, settings.gamma
        rewards = denoised(probes)
        model = sampled_model(probes, rewards)

        # Undiscounted, one state with no way out would make every route that risks it worth −∞.
        trapped = np.zeros_like(world.live)
        if gamma == 1 and self.stranded:
            trapped = never_ending(model_of(model), model.available)
        _, _, fallback = self.fallback(settings)
        model = _ending_in(model, trapped, fallback)
        try:
            solution, capped = solve(model, gamma), False
        except InputError:  # lucky samples can make a cycle seem to gain for ever
            solution, capped = solve(_never_gaining(model), gamma), True
        self.fallbacks = ~world.reachable_pairs | trapped[:, None]
        # Ties are made exact: rounding must not choose an action that loses nothing but loops.
        best = np.where(solution.optimal, solution.values[:, None], solution.q)
        self._solved = np.where(self.fallbacks, fallback, best)

        # Without a margin, the first noisy updates would reorder close actions.
        wasted_step = max(abs(np.median(rewards)), (1 - gamma) * abs(solution.start_value))
        margin, inferior = float(MARGIN_STEPS * wasted_step), ~solution.optimal & ~self.fallbacks
        self.q = self._solved - margin * inferior
        pooled = rewards is not probes.rewards
        trapped_count = int(trapped.sum())
        self._model = ModelSolved(solution.start_value, trapped_count, fallback, pooled, capped)
        self._margin = MarginSet(int(inferior.sum()), margin)
        self.phases = {"probes": probes.count, "model": 1, "initial values": 1}

    def _after(self, phase: str, tick: int) -> tuple[PreludeEvent, Ints, Floats]:
        if phase == "model":
            return self._model, self.boundaries, self._solved
        return self._margin, self.boundaries, self.q


def _ending_in(model: World, states: Bools, reward: float) -> World:
    """Every action in these states ends the episode, for one last reward."""
    outcomes = model.outcomes.copy()
    outcomes["terminated"][states], outcomes["reward"][states] = True, reward
    return replace(model, outcomes=outcomes)


def _never_gaining(model: World) -> World:
    """Only a move that ends the episode may pay more than nothing."""
    outcomes = model.outcomes.copy()
    outcomes["reward"][~outcomes["terminated"] & (outcomes["reward"] > 0)] = 0.0
    return replace(model, outcomes=outcomes)


CHANCE = 3  # standard deviations: how far apart noise alone is allowed to push the means


def sampled_model(probes: Probes, rewards: Floats) -> World:
    """Frequencies for probabilities, and the means of `rewards`, which has one for each probe."""
    outcomes, repeats = probes.world.outcomes.copy(), probes.picks.shape[1]
    index = probes.states[:, None], probes.actions[:, None], probes.picks
    met = np.ravel_multi_index(index, outcomes.shape).ravel()
    counts = np.bincount(met, minlength=outcomes.size).reshape(outcomes.shape)
    paid = np.bincount(met, rewards.ravel(), outcomes.size).reshape(outcomes.shape)
    outcomes["probability"], outcomes["reward"] = counts / repeats, paid / np.maximum(counts, 1)
    return replace(probes.world, outcomes=outcomes)


@np.errstate(all="ignore")
def denoised(probes: Probes) -> Floats:
    """Each probe's reward, with noisy ones drawn towards their common mean.

    Among many noisy means some are high by luck, and a solver would plan its route through
    them. So only the share of their spread that noise cannot explain is kept, as in James
    and Stein's estimator. Where no move paid two different rewards, nothing changes.
    """
    rewards = probes.rewards.ravel()
    if (probes.rewards == probes.rewards[:, :1]).all():
        return probes.rewards
    pairs = np.arange(len(probes.states))[:, None]
    keys = (pairs * probes.world.shape[0] + probes.met("next_state")) * 2 + probes.met("terminated")
    _, first, moves, counts = np.unique(
        keys.ravel(), return_index=True, return_inverse=True, return_counts=True
    )
    varied = np.bincount(moves, rewards != rewards[first][moves]) > 0
    # A noisy move may pay the same every time by chance. Its reward gives it away.
    noisy = np.isin(rewards[first], rewards[varied[moves]])
    if (freedom := int(noisy.sum()) - 1) < 1:
        return probes.rewards

    chosen, means = noisy[moves], (np.bincount(moves, rewards) / counts)[moves]
    common = rewards[chosen].mean()
    within = np.square(rewards - means)[chosen].sum() / (counts[noisy] - 1).sum()
    between = np.square(means[chosen] - common).sum() / freedom
    kept = np.fmax(0.0, 1 - (1 + CHANCE * math.sqrt(2 / freedom)) * within / between)
    return np.where(chosen, common + kept * (means - common), rewards).reshape(probes.picks.shape)
