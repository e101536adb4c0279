"""The phases before learning. They are worked out at once, and shown a tick at a time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.speedup.boundaries import STRANDED, UNNUMBERED, find_boundaries
from qtui.engine.speedup.events import PreludeEvent, Probe
from qtui.engine.speedup.probes import Probes
from qtui.engine.worlds.world import SLIPS


@dataclass(frozen=True, eq=False)
class PreludeView:
    """How far a prelude has got."""

    phase: str
    tick: int  # within the phase
    ticks: int
    event: PreludeEvent | None
    probes: int
    boundaries: Ints
    q: Floats  # NaN where there is no value yet


class Prelude(ABC):
    q: Floats  # the values that learning starts from
    fallbacks: Bools  # the pairs whose value stands in for knowing nothing
    phases: dict[str, int]  # the ticks that each takes, starting with "probes"
    has_boundaries = True

    def __init__(self, probes: Probes) -> None:
        if not probes.world.goals.any():
            raise InputError(
                f"{probes.world.name} has no goal for the probes to lead to. "
                "Start from a number instead, such as --init 0"
            )
        self.probes = probes
        self.boundaries = find_boundaries(probes)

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
        event: PreludeEvent | None
        if phase == "probes":
            event = self._walked(ticks) if ticks else None
            boundaries, q = np.full_like(self.boundaries, UNNUMBERED), self.no_values()
        else:
            event, boundaries, q = self._after(phase, ticks)
        return PreludeView(phase, ticks, length, event, made, boundaries, q)

    @abstractmethod
    def _after(self, phase: str, tick: int) -> tuple[PreludeEvent, Ints, Floats]:
        """The event, boundaries and values at a tick, from 1, of a phase after the probes."""

    def no_values(self) -> Floats:
        return np.full(self.q.shape, np.nan)

    def _walked(self, number: int) -> Probe:
        order = self.probes.order
        before = self.describe(order[number - 2]) if number > 1 else None
        return self.describe(order[number - 1], number, before)

    def describe(self, index: int, number: int = 0, before: Probe | None = None) -> Probe:
        """The probe at a flat index."""
        probes = self.probes
        pair, repeat = divmod(int(index), probes.picks.shape[1])
        state, action = int(probes.states[pair]), int(probes.actions[pair])
        outcome = probes.world.outcomes[state, action, probes.picks[pair, repeat]]
        return Probe(
            number,
            state,
            action,
            float(probes.rewards[pair, repeat]),
            int(outcome["next_state"]),
            bool(outcome["terminated"]),
            SLIPS[outcome["slip"]],
            continued=before is not None and not before.terminated and before.next_state == state,
        )
