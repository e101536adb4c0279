"""The phases before learning. They are worked out at once, and shown a tick at a time."""

from dataclasses import dataclass, replace

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.learning.settings import Settings
from qtui.engine.speedup.events import PreludeEvent, Probe, ValuesReturned
from qtui.engine.speedup.probes import STRANDED, UNNUMBERED, Probes, find_boundaries
from qtui.engine.worlds.world import SLIPS


@dataclass(frozen=True, eq=False)
class PreludeView:
    """How far a prelude has got."""

    phase: str
    tick: int  # within the phase
    ticks: int
    probes: int
    event: PreludeEvent | None
    boundaries: Ints
    q: Floats  # NaN where there is no value yet


class Prelude:
    """Probes, and the values that came of them. That is all of a user's start.

    qtui's own starts also number the boundaries, and show how they worked out the values.
    """

    def __init__(self, probes: Probes, q: Floats) -> None:
        self.probes, self.q = probes, q  # learning starts from `q`
        self.fallbacks = np.zeros(q.shape, bool)  # the values that stand in for knowing nothing
        self.phases = {"probes": probes.count, "initial values": 1}  # the ticks that each takes
        self.has_boundaries = probes.walk_seed is not None
        self.boundaries = find_boundaries(probes) if self.has_boundaries else self.no_boundaries()

    @property
    def ticks(self) -> int:
        return sum(self.phases.values())

    @property
    def stranded(self) -> int:
        return int(np.count_nonzero(self.boundaries == STRANDED))

    @property
    def trouble(self) -> str | None:
        """Why this start will not guide the agent, if it will not."""
        if self.has_boundaries and not self.probes.reached_goal.any():
            return "no probe reached a goal"
        if (self.boundaries[self.probes.world.starts > 0] == STRANDED).all():
            return "the start is stranded"
        return None

    def fallback(self, settings: Settings) -> tuple[int, float, float]:
        """What stands in for knowing nothing: so many steps at the median reward, and their sum."""
        steps, gamma = max(settings.fallback_steps, 2 * int(self.boundaries.max())), settings.gamma
        rewards = np.sort(self.probes.rewards, axis=None)  # np.median would import numpy.ma
        median = float(rewards[(len(rewards) - 1) // 2] / 2 + rewards[len(rewards) // 2] / 2)
        discounted_steps = steps if gamma == 1 else (1 - gamma**steps) / (1 - gamma)
        return steps, median, min(0.0, median) * discounted_steps

    def after(self, ticks: int) -> PreludeView:
        """The prelude as it stands after so many ticks."""
        made = min(ticks, self.probes.count)
        for phase, length in self.phases.items():  # noqa: B007
            if ticks <= length:
                break
            ticks -= length
        if phase == "probes":
            shown = self.walked(ticks) if ticks else None, self.no_boundaries(), self.no_values()
            return PreludeView(phase, ticks, length, made, *shown)
        return PreludeView(phase, ticks, length, made, *self._after(phase, ticks))

    def _after(self, phase: str, tick: int) -> tuple[PreludeEvent, Ints, Floats]:
        """At a tick, from 1, of a phase after the probes."""
        values = self.q[self.probes.world.reachable_pairs]
        return ValuesReturned(values.min(), values.max()), self.boundaries, self.q

    def no_boundaries(self) -> Ints:
        return np.full(len(self.q), UNNUMBERED)

    def no_values(self) -> Floats:
        return np.full(self.q.shape, np.nan)

    def walked(self, number: int) -> Probe:
        """The probe that was made in this place, from 1."""
        order = self.probes.order
        probe, before = self.describe(order[number - 1]), self.describe(order[number - 2])
        continued = number > 1 and not before.terminated and before.next_state == probe.state
        return replace(probe, number=number, continued=continued)

    def describe(self, index: int) -> Probe:
        """The probe at a flat index."""
        probes = self.probes
        pair = int(index) // probes.picks.shape[1]
        state, action = int(probes.states[pair]), int(probes.actions[pair])
        outcome = probes.world.outcomes[state, action, probes.picks.item(index)]
        next_state, terminated = int(outcome["next_state"]), bool(outcome["terminated"])
        reward, slip = probes.rewards.item(index), SLIPS[outcome["slip"]]
        return Probe(state, action, reward, next_state, terminated, slip)
