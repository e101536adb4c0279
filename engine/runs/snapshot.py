"""One moment of a timeline, frozen, with all that a screen needs to show it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.events import Step
from qtui.engine.runs.interventions import Intervention
from qtui.engine.runs.past import Past
from qtui.engine.speedup.events import PreludeEvent
from qtui.engine.speedup.prelude import Prelude, PreludeView
from qtui.engine.speedup.probes import UNPROBED
from qtui.engine.worlds.world import World

if TYPE_CHECKING:
    from qtui.engine.runs.sweeps import PlanMoment

RECENT = 32  # steps kept as events
HUGE = 1e12


@dataclass(frozen=True, eq=False)
class Episodes:
    """The finished episodes. Measures are [RETURN or STEPS] along the last axis."""

    count: int
    sizes: Ints  # how many episodes each point of the curve stands for
    curve: Floats
    latest: Floats


@dataclass(frozen=True, eq=False)
class Snapshot:
    world: World  # this and the settings are as they are now, after any change in mid-run
    settings: Settings
    position: int  # learning steps so far; below 0 in the phases before learning
    tables: Floats  # [table, state, action]: −inf where unavailable, NaN where not known
    visits: Ints
    episodes: Episodes
    state: int  # where the next step starts
    recent: tuple[Step, ...] = ()  # ending with the step that led here
    level: float | None = None  # ε, τ, σ or c for the next choice
    waiting: tuple[tuple[int, int, float], ...] = ()  # (state, action, reward) not yet learned
    interventions: tuple[Intervention, ...] = ()  # made at this position
    prelude: Prelude | None = None
    before: PreludeView | None = None  # set in the phases before learning
    warnings: tuple[str, ...] = ()
    past: Past | None = None
    knows_world: bool = True  # false where the world is only pieced together from a log
    plan: "PlanMoment | None" = None  # set in planning, which has no agent and no visits

    @property
    def q(self) -> Floats:
        """The values that the agent acts on."""
        return np.asarray(self.tables[0])

    def values(self, states: Ints) -> Floats:
        """V of some states: planning's own, or else the best known Q. NaN where there is none."""
        if self.plan:
            return np.where(self.world.acting[states], self.plan.values[states], np.nan)
        best = best_values(self.q[states])
        return np.where(best == -np.inf, np.nan, best)

    def actions(self, states: Ints | int) -> Bools:
        """[state, action]: the greedy actions, or in planning those of `PlanMoment.actions`."""
        if self.plan:
            return np.asarray(self.plan.actions[states])
        q = self.q[states]
        return np.asarray((q == q.max(axis=-1, keepdims=True)) & self.world.available[states])

    @property
    def step(self) -> int:
        return max(0, self.position)

    @property
    def episode(self) -> int:
        """The episode of the step that led here."""
        if self.plan:
            return self.plan.sweep.number
        return self.recent[-1].episode if self.recent else self.episodes.count + 1

    @property
    def episode_step(self) -> int:
        return self.plan.made if self.plan else self.recent[-1].episode_step if self.recent else 0

    @property
    def event(self) -> Step | PreludeEvent | None:
        if self.before:
            return self.before.event
        return self.recent[-1] if self.recent else None

    @property
    def boundaries(self) -> Ints | None:
        known = self.before or self.prelude
        return known.boundaries if known else None

    @property
    def probes(self) -> int:
        """How many have been made."""
        if self.before:
            return self.before.probes
        return self.prelude.probes.count if self.prelude else 0

    @cached_property
    def naive_model(self) -> Ints | None:
        """[state, action]: which outcome its latest probe met, or UNPROBED."""
        return self.prelude.probes.latest(self.probes) if self.prelude else None

    def probed(self, state: int, action: int) -> np.void | None:
        """The OUTCOME record that a pair's latest probe met, if it has had one."""
        if not self.prelude or self.naive_model is None:
            return None
        if (pick := self.naive_model[state, action]) == UNPROBED:
            return None
        outcome: np.void = self.prelude.probes.world.outcomes[state, action, pick]
        return outcome

    @cached_property
    def explored_share(self) -> float:
        """Of the pairs that an episode can reach, the share that learning has tried."""
        return int(np.count_nonzero(self.visits)) / max(1, int(self.world.reachable_pairs.sum()))

    def before_updates(self, kept: int) -> "Snapshot":
        """This moment with only the first `kept` of the last step's updates made."""
        tables = self.tables.copy()
        for update in reversed(self.recent[-1].updates[kept:]):
            pair = update.pair
            tables[update.table, *pair] = update.q_before
            if update.table:
                tables[0, *pair] = (tables[1, *pair] + tables[2, *pair]) / 2
        return replace(self, tables=tables)


def divergence(world: World, q: Floats) -> str | None:
    """A warning, if the values have overflowed or grown out of all proportion."""
    with np.errstate(all="ignore"):
        if np.count_nonzero((q > -HUGE) & (q < HUGE)) == np.count_nonzero(world.available):
            return None  # the usual case, and four times as quick to see
        largest = np.abs(q).max(where=world.available, initial=0.0)
        if not np.isfinite(largest):
            return "values have overflowed: lower α or λ, or scale the rewards down"
        if largest > HUGE * np.abs(world.outcomes["reward"]).max():
            return f"values have diverged, to {largest:.1e}: lower α or λ"
    return None
