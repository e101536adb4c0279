"""The world as the probes found it."""

import math
from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.speedup.probes import Probes
from qtui.engine.worlds.world import World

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
