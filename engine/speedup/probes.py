"""Probing: try states and actions, note what came of it, and count the moves to a goal."""

import random
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.errors import InputError
from qtui.engine.worlds.graph import UNREACHED, distances
from qtui.engine.worlds.world import World

MOST_PROBES = 10_000_000
UNPROBED = -1


@dataclass(frozen=True, eq=False)
class Probes:
    """What each probe met. Arrays are [pair, repeat].

    qtui's own starts probe each pair that an episode can reach, in ascending order. A user's
    start has a row for each probe, in the order that it made them, and no `walk_seed`.
    """

    world: World
    states: Ints  # [pair]
    actions: Ints
    picks: Ints  # which of the pair's outcomes happened
    rewards: Floats
    walk_seed: int | None

    @property
    def count(self) -> int:
        return self.picks.size

    def met(self, field: str) -> Records:
        """One field of the outcome that each probe met."""
        return self.world.outcomes[field][self.states[:, None], self.actions[:, None], self.picks]

    @cached_property
    def reached_goal(self) -> Bools:
        return np.asarray(self.met("terminated") & self.world.goals[self.met("next_state")])

    @cached_property
    def order(self) -> Ints:
        """The probes' flat indices in the order of the paper's walk.

        Start in a random state with an untried action, and go on from where it leads while
        that state has one too. No outcome depends on the order, so only a viewer needs it.
        """
        if self.walk_seed is None:
            return np.arange(self.count)
        shuffler, repeats = random.Random(self.walk_seed), self.picks.shape[1]
        bounds = np.searchsorted(self.states, np.arange(self.world.shape[0] + 1)) * repeats
        probed = np.unique(self.states).tolist()
        untried = {state: list(range(bounds[state], bounds[state + 1])) for state in probed}
        leads_to = np.where(self.met("terminated"), -1, self.met("next_state").astype(int)).ravel()
        candidates, order = list(untried), []

        def take_any(items: list[int]) -> int:
            index = int(shuffler.random() * len(items))
            items[index], items[-1] = items[-1], items[index]
            return items.pop()

        while candidates:
            state = start = take_any(candidates)
            while untried.get(state):
                order.append(take_any(untried[state]))
                state = leads_to.item(order[-1])
            if untried[start]:
                candidates.append(start)
        return np.array(order)

    def latest(self, made: int) -> Ints:
        """[state, action]: the outcome that its latest probe met, after `made` probes."""
        picks = np.full(self.world.shape, UNPROBED, np.int32)
        if made >= self.count and self.picks.shape[1] == 1:
            picks[self.states, self.actions] = self.picks[:, 0]
        elif made > 0:
            pairs, repeats = np.divmod(self.order[:made], self.picks.shape[1])
            picks[self.states[pairs], self.actions[pairs]] = self.picks[pairs, repeats]
        return picks


def probe(world: World, repeats: int, rng: Generator) -> Probes:
    """Sample each pair `repeats` times. Only the samples leave here, never a probability."""
    states, actions = np.nonzero(world.reachable_pairs)
    if len(states) * repeats > MOST_PROBES:
        raise InputError(
            f"{repeats:,} probes of each of {len(states):,} actions are past the limit of "
            f"{MOST_PROBES:,} in all. Lower --probes"
        )
    luck = rng.random((len(states), repeats))
    picks = np.zeros(luck.shape, np.int32)
    for bounds in world.outcome_bounds[states, actions].T:
        picks += luck >= bounds[:, None]
    index = states[:, None], actions[:, None], picks
    rewards, noise = world.outcomes["reward"][index], world.outcomes["noise"][index]
    if noise.any():
        rewards += noise * rng.standard_normal(luck.shape)
    return Probes(world, states, actions, picks, rewards, int(rng.random() * 2**53))


STRANDED = -1  # no chain of probes leads from here to a goal
UNNUMBERED = -2  # a wall, a hole, or a state whose turn has not come


def find_boundaries(probes: Probes) -> Ints:
    """Boundary 0 is the goals; a state is in boundary k if some Next(s,a) is in k − 1."""
    world = probes.world
    if not world.goals.any():
        raise InputError(
            f"{world.name} has no goal for the probes to lead to. "
            "Start from a number instead, such as --init 0"
        )
    reached = np.sort(np.where(probes.met("terminated"), -1, probes.met("next_state").view("i4")))
    goes_on = np.diff(reached, prepend=np.int32(-1)) > 0  # once, however many probes met it
    origins = np.broadcast_to(probes.states[:, None], goes_on.shape)
    first = np.zeros(world.shape[0], bool)
    first[origins[probes.reached_goal]] = True
    beyond_first = distances(first, reached[goes_on], origins[goes_on])
    numbers = np.where(beyond_first == UNREACHED, STRANDED, beyond_first + 1)
    return np.where(world.live, numbers, np.where(world.goals, 0, UNNUMBERED))
