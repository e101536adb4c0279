"""A start made by a user's `initial_values(world)`, which may probe the world."""

import operator
from bisect import bisect_right

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError, located
from qtui.engine.learning.own.program import Program
from qtui.engine.learning.own.running import repeatably
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.starts import table_for
from qtui.engine.speedup.boundaries import UNNUMBERED
from qtui.engine.speedup.events import PreludeEvent, ValuesReturned
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import MOST_PROBES, Probes
from qtui.engine.worlds.world import OUTCOME, World

_FIELDS = OUTCOME.names or ()


class OwnStart(Prelude):
    """Its probes and the values that came of them, which are all that a save needs."""

    has_boundaries = False

    def __init__(self, probes: Probes, q: Floats) -> None:
        self.probes, self.q, self.fallbacks = probes, q, np.zeros(q.shape, bool)
        self.boundaries = np.full(len(q), UNNUMBERED)
        self.phases = {"probes": probes.count, "initial values": 1}

    def _after(self, phase: str, tick: int) -> tuple[PreludeEvent, Ints, Floats]:
        values = self.q[self.probes.world.reachable_pairs]
        return ValuesReturned(values.min(), values.max()), self.boundaries, self.q


class UnknownWorld:
    """What `initial_values` is given. Where an action leads, it learns only by probing."""

    def __init__(self, world: World, gamma: float, rng: Generator) -> None:
        self.states, self.actions = world.shape
        self.pairs = list(map(tuple, np.argwhere(world.reachable_pairs).tolist()))
        self.goals = np.flatnonzero(world.goals).tolist()
        self.gamma, self.rng = gamma, rng
        self._world = world
        self._made: list[tuple[int, int, int, float]] = []  # state, action, outcome, reward

    def probe(self, state: int, action: int) -> tuple[int, float, bool]:
        """Try an action once. Returns the next state, the reward, and whether the episode ended."""
        world, state, action = self._world, operator.index(state), operator.index(action)
        if not (0 <= state < self.states and 0 <= action < self.actions):
            raise InputError(f"there is no state {state} with an action {action} to probe")
        if not world.available[state, action]:
            raise InputError(f"state {state} does not offer action {action}. Probe world.pairs")
        if len(self._made) == MOST_PROBES:
            raise InputError(f"more probes than the limit of {MOST_PROBES:,}")
        pick = bisect_right(world.outcome_bounds[state, action].tolist(), self.rng.random())
        met = dict(zip(_FIELDS, world.outcomes.item(state, action, pick), strict=True))
        reward = self.rng.normal(met["reward"], met["noise"]) if met["noise"] else met["reward"]
        self._made.append((state, action, pick, reward))
        return met["next_state"], reward, met["terminated"]


def own_start(program: Program, world: World, settings: Settings, rng: Generator) -> OwnStart:
    if "initial_values" not in program.functions:
        raise program.refusal(None, "it has no start. Define initial_values(world)")
    more, seeded = [settings.param] * program.takes_param("initial_values"), rng.bit_generator.state

    def attempt() -> tuple[Floats, Floats]:
        rng.bit_generator.state = seeded
        unknown = UnknownWorld(world, settings.gamma, rng)
        with program.locating_errors():
            returned = program.functions["initial_values"](unknown, *more)
        with located(f"{program.name}, initial_values()"):
            q = table_for(world, returned)
        return q, np.reshape(unknown._made, (-1, 4))

    # It is never replayed: a run and its save keep the values.
    q, made = repeatably([program], attempt, twice=False)
    rng.random()  # as the built-in probes draw for their walk, so that learning goes on alike
    states, actions, picks = made[:, :3].T.astype(np.int32)
    return OwnStart(Probes(world, states, actions, picks[:, None], made[:, 3:], None), q)
