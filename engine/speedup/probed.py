"""Beyond the paper: probe each pair several times, and start from the sampled model's solution."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Floats, Ints
from qtui.engine.learning.settings import Settings
from qtui.engine.planning.solver import solve
from qtui.engine.speedup.events import MarginSet, ModelSolved, PreludeEvent
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import Probes, probe
from qtui.engine.worlds.world import World

MARGIN_STEPS = 3


class ProbedStart(Prelude):
    def __init__(self, world: World, settings: Settings, rng: Generator) -> None:
        super().__init__(probe(world, settings.probes, rng))
        solution = solve(sampled_model(self.probes), settings.gamma)
        self.fallbacks = ~np.isfinite(solution.q)
        worst = 2 * solution.q[~self.fallbacks].min(initial=0.0)
        step_cost = abs(float(np.median(self.probes.rewards)))
        self._solved = np.where(self.fallbacks, worst - step_cost, solution.q)

        # Without a margin, the first noisy updates would reorder close actions.
        inferior = ~solution.optimal & world.reachable_pairs
        self.q = self._solved - MARGIN_STEPS * step_cost * inferior
        self._model = ModelSolved(solution.start_value, self.stranded)
        self._margin = MarginSet(int(inferior.sum()), MARGIN_STEPS * step_cost)
        self.phases = {"probes": self.probes.count, "model": 1, "initial values": 1}

    def _after(self, phase: str, tick: int) -> tuple[PreludeEvent, Ints, Floats]:
        if phase == "model":
            return self._model, self.boundaries, self._solved
        return self._margin, self.boundaries, self.q


def sampled_model(probes: Probes) -> World:
    """The world as the probes found it: frequencies for probabilities, and mean rewards."""
    outcomes, repeats = probes.world.outcomes.copy(), probes.picks.shape[1]
    index = probes.states[:, None], probes.actions[:, None], probes.picks
    met = np.ravel_multi_index(index, outcomes.shape).ravel()
    counts = np.bincount(met, minlength=outcomes.size).reshape(outcomes.shape)
    paid = np.bincount(met, probes.rewards.ravel(), outcomes.size).reshape(outcomes.shape)
    outcomes["probability"], outcomes["reward"] = counts / repeats, paid / np.maximum(counts, 1)
    return replace(probes.world, outcomes=outcomes)
