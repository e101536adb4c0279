"""A start made by a user's `initial_values(world)`, which may probe the world."""

from array import array
from bisect import bisect_right
from functools import lru_cache
from operator import index
from typing import Any

import numpy as np
from numpy.random import SFC64, Generator

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, located
from qtui.engine.learning.own.code import OwnCode
from qtui.engine.learning.own.running import repeatably, require_unchanged
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.starts import table_for
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import MOST_PROBES, Probes
from qtui.engine.worlds.world import World

_repeatable: set[OwnCode] = set()


class UnknownWorld:
    """What `initial_values` is given. Where an action leads, it learns only by probing."""

    def __init__(self, world: World, gamma: float, rng: Generator) -> None:
        self.states, self.actions = world.shape
        self.pairs = list(map(tuple, np.argwhere(world.reachable_pairs).tolist()))
        self.goals = np.flatnonzero(world.goals).tolist()
        self.gamma, self.rng = gamma, rng
        self._world = world
        self._made = array("d")  # the state, action, outcome and reward of each probe

    def probe(self, state: int, action: int) -> tuple[int, float, bool]:
        """Try an action once. Returns the next state, the reward, and whether the episode ended."""
        bounds, outcomes = _outcomes(self._world, index(state), index(action))
        pick = bisect_right(bounds, self.rng.random())
        next_state, reward, noise, terminated = outcomes[pick]
        reward = self.rng.normal(reward, noise) if noise else reward
        if len(self._made) == 4 * MOST_PROBES:
            raise InputError(f"more probes than the limit of {MOST_PROBES:,}")
        self._made.extend((state, action, pick, reward))
        return next_state, reward, terminated


@lru_cache(maxsize=2**14)
def _outcomes(world: World, state: int, action: int) -> tuple[list[float], list[Any]]:
    """A pair's part of the table as lists, which Python reads far faster than arrays."""
    if not (0 <= state < world.shape[0] and 0 <= action < world.shape[1]):
        raise InputError(f"there is no state {state} with an action {action} to probe")
    if not world.available[state, action]:
        raise InputError(f"state {state} does not offer action {action}. Probe world.pairs")
    outcomes = world.outcomes[state, action][["next_state", "reward", "noise", "terminated"]]
    return world.outcome_bounds[state, action].tolist(), outcomes.tolist()


def own_start(code: OwnCode, world: World, settings: Settings, rng: Generator) -> Prelude:
    if "initial_values" not in code.functions:
        raise code.refusal(None, "it has no start. Define initial_values(world)")
    more = [settings.param] * code.takes_param("initial_values")

    def attempt() -> tuple[Floats, Floats]:
        fresh = Generator(SFC64(settings.seed))
        unknown = UnknownWorld(world, settings.gamma, fresh)
        with code.locating_errors():
            returned = code.functions["initial_values"](unknown, *more)
        rng.bit_generator.state = fresh.bit_generator.state
        with located(f"{code}, initial_values()"):
            q = table_for(world, returned)
        return q, np.reshape(unknown._made, (-1, 4))

    # It is never replayed, since a run and its save keep the values. So one seed's check will do.
    q, made = attempt() if code in _repeatable else repeatably([code], attempt)
    require_unchanged([code])
    _repeatable.add(code)
    rng.random()  # as the built-in probes draw for their walk, so that learning goes on alike
    states, actions, picks = made[:, :3].T.astype(np.int32)
    return Prelude(Probes(world, states, actions, picks[:, None], made[:, 3:], None), q)
