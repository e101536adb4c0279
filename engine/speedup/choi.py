"""Choi's Speedup Q-learning: one probe a pair, boundaries round the goal, values from those."""

import math

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Floats, Ints
from qtui.engine.learning.settings import Settings
from qtui.engine.speedup.events import BoundaryFound, FallbackSet, PreludeEvent, ValuesSet
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import STRANDED, UNNUMBERED, probe
from qtui.engine.worlds.world import World


class BoundaryStart(Prelude):
    def __init__(self, world: World, settings: Settings, rng: Generator) -> None:
        super().__init__(probe(world, 1, rng), np.empty(world.shape))
        probes = self.probes
        self._deepest = max(0, int(self.boundaries.max()))
        self._levels = self.boundaries[probes.states]  # of each pair's own state
        next_levels = self.boundaries[probes.met("next_state")[:, 0]]
        one_nearer = (next_levels == self._levels - 1) & (next_levels > 0)
        self._inward = probes.reached_goal[:, 0] | (one_nearer & ~probes.met("terminated")[:, 0])

        steps, median, value = self.fallback(settings)
        self._fallback = FallbackSet(int((~self._inward).sum()), steps, median, value)
        self.q[:], self.fallbacks[:] = value, True
        inward_pairs = probes.states[self._inward], probes.actions[self._inward]
        self.fallbacks[inward_pairs] = False
        self.q[inward_pairs], self._best = self._inward_values(settings.gamma)
        self.phases = {
            "probes": probes.count,
            "boundaries": 1 + self._deepest + (self.stranded > 0),
            "initial values": self._deepest + 1,
        }

    def _inward_values(self, gamma: float) -> tuple[Floats, list[float]]:
        """Each inward pair's reward plus γ × the best such value where it led; and those bests."""
        probes, inward = self.probes, self._inward
        states, rewards = probes.states[inward].tolist(), probes.rewards[inward, 0].tolist()
        next_states, levels = probes.met("next_state")[inward, 0].tolist(), self._levels[inward]
        values, best = np.empty(len(states)), [-math.inf] * len(self.boundaries)
        for pair in np.argsort(levels, kind="stable").data:
            value = rewards[pair] + (gamma * best[next_states[pair]] if levels[pair] > 1 else 0.0)
            values[pair], best[states[pair]] = value, max(best[states[pair]], value)
        return values, best

    def _after(self, phase: str, tick: int) -> tuple[PreludeEvent, Ints, Floats]:
        numbers = self.boundaries
        if phase == "boundaries":
            number = tick - 1 if tick - 1 <= self._deepest else STRANDED
            example = self.describe(self._inward_pairs(number)[0]) if number > 0 else None
            found = BoundaryFound(number, np.flatnonzero(numbers == number), example)
            shown = (numbers >= 0) & (numbers <= number) | (number == STRANDED)
            return found, np.where(shown, numbers, UNNUMBERED), self.no_values()
        if tick > self._deepest:
            return self._fallback, numbers, self.q
        pairs = self._inward_pairs(tick)
        first = self.describe(pairs[0])
        next_value = self._best[first.next_state] if tick > 1 else 0.0
        value, states = float(self.q[first.state, first.action]), np.flatnonzero(numbers == tick)
        known = ~self.fallbacks & (numbers <= tick)[:, None]
        event = ValuesSet(tick, states, len(pairs), first, next_value, value)
        return event, numbers, np.where(known, self.q, np.nan)

    def _inward_pairs(self, boundary: int) -> Ints:
        return np.flatnonzero(self._inward & (self._levels == boundary))
