"""Beyond the paper: probe each pair several times, and start from the sampled model's solution."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.planning.model import model_of
from qtui.engine.planning.solver import solve
from qtui.engine.planning.structure import steps_to_end
from qtui.engine.speedup.events import MarginSet, ModelSolved, PreludeEvent
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import probe
from qtui.engine.speedup.sampled import denoised, sampled_model
from qtui.engine.worlds.graph import UNREACHED
from qtui.engine.worlds.world import World

MARGIN_STEPS = 3


class ProbedStart(Prelude):
    def __init__(self, world: World, settings: Settings, rng: Generator) -> None:
        super().__init__(probe(world, settings.probes, rng), np.empty(world.shape))
        probes, gamma = self.probes, settings.gamma
        rewards = denoised(probes)
        model = sampled_model(probes, rewards)

        # Undiscounted, one state with no way out would make every route that risks it worth −∞.
        trapped = _trapped(model) if gamma == 1 and self.stranded else np.zeros_like(world.live)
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
        self._model = ModelSolved(
            solution.start_value, int(trapped.sum()), fallback, pooled, capped
        )
        self._margin = MarginSet(int(inferior.sum()), margin)
        self.phases = {"probes": probes.count, "model": 1, "initial values": 1}

    def _after(self, phase: str, tick: int) -> tuple[PreludeEvent, Ints, Floats]:
        if phase == "model":
            return self._model, self.boundaries, self._solved
        return self._margin, self.boundaries, self.q


def _trapped(model: World) -> Bools:
    """The states from which no chain of probes leads to any end, be it a goal or a hole."""
    return np.asarray(steps_to_end(model_of(model), model.available) == UNREACHED)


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
