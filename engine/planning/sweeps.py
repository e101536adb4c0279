"""Value iteration as the textbook has it, one synchronous sweep at a time, to be shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.planning.model import best_values, model_of
from qtui.engine.worlds.world import World

SETTLED = 1e-6  # a change this small, as a share of the values, does not show


class Term(NamedTuple):
    """One outcome's part in a backup: probability × (reward + γ × next_value)."""

    probability: float
    reward: float
    next_state: int
    next_value: float  # 0 if terminated
    terminated: bool


@dataclass(frozen=True, eq=False)
class ValueIteration:
    """Value iteration after `count` sweeps from V = 0."""

    world: World
    gamma: float
    count: int = 0
    backed_up_from: Floats | None = None  # the values of the sweep before

    @cached_property
    def previous(self) -> Floats:
        return np.zeros(self.world.shape[0]) if self.backed_up_from is None else self.backed_up_from

    @cached_property
    def q(self) -> Floats:
        """−inf where an action is not available."""
        if not self.count:
            return np.where(self.world.available, 0.0, -np.inf)
        with np.errstate(all="ignore"):
            return model_of(self.world).backup(self.previous, self.gamma)

    @cached_property
    def values(self) -> Floats:
        return state_values(self.world, self.q)

    @property
    def change(self) -> float:
        """The most that the last sweep moved any value."""
        with np.errstate(all="ignore"):
            return float(np.abs(self.values - self.previous).max())

    @property
    def has_settled(self) -> bool:
        return self.count > 0 and not self.change > SETTLED * np.abs(self.values).max()

    def swept(self) -> "ValueIteration":
        return ValueIteration(self.world, self.gamma, self.count + 1, self.values)

    def terms(self, state: int, action: int) -> list[Term]:
        """What the last sweep added up for one pair. Outcomes that are alike make one term."""
        chances: dict[tuple[float, int, bool], float] = {}
        fields = ["probability", "reward", "next_state", "terminated"]
        outcomes = self.world.outcomes[state, action]
        for probability, reward, onward, ended in outcomes[fields].tolist():
            if probability > 0:
                key = reward, onward, ended
                chances[key] = chances.get(key, 0.0) + probability
        return [
            Term(chance, reward, onward, 0.0 if ended else float(self.previous[onward]), ended)
            for (reward, onward, ended), chance in chances.items()
        ]


def state_values(world: World, q: Floats) -> Floats:
    """The values for the next sweep: each state's best Q, and 0 for ends and walls."""
    return np.where(model_of(world).acting, best_values(q), 0.0)
