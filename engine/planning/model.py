"""What planning needs of a world: mean rewards, and a sparse list of where pairs lead."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.planning.ordering import Ordering, dissected
from qtui.engine.worlds.graph import UNREACHED, distances
from qtui.engine.worlds.world import World

EPSILON = float(np.finfo(float).eps)

AT_ONCE = 2**17  # edges or outcomes: few enough to stay in the processor's cache

Indices = NDArray[np.uint32]  # unsigned, which spares compiled code a check at each use
# A model packed for a loop: each pair's first edge, the heads, the chances and the rewards.
PackedRows = tuple[Indices, Indices, Floats, Floats]


@dataclass(frozen=True, eq=False)
class Model:
    """An edge is a way for the episode to go on. Edges are sorted by their pair,
    which is numbered state × actions + action.
    """

    rewards: Floats  # states × actions; −inf where an action is not available
    cancelled: Floats  # what gains and costs took from the size of each mean reward; mostly 0
    ending: Floats  # states × actions: the chance that the episode ends on this step
    pairs: NDArray[np.int32]
    heads: NDArray[np.int32]  # the next state
    chances: Floats
    precision: float  # the most that rounding adds to a backup, as a share of its terms
    ordering: Callable[[], Ordering]  # made when first needed, and shared by derived models

    @property
    def size(self) -> int:
        """The operations in one backup."""
        return len(self.heads) + self.rewards.size

    @cached_property
    def tails(self) -> Ints:
        """The state that each edge leaves."""
        return np.asarray(self.pairs // self.rewards.shape[1])

    @property
    def gross(self) -> Floats:
        """The mean size of each pair's reward."""
        return np.where(self.available, np.abs(self.rewards) + self.cancelled, 0.0)

    @cached_property
    def available(self) -> Bools:
        return self.rewards > -np.inf

    @cached_property
    def acting(self) -> Bools:
        """The states that offer an action."""
        return np.asarray(self.available.any(axis=1))

    @cached_property
    def rows(self) -> PackedRows:
        first_edge = np.zeros(self.rewards.size + 1, np.uint32)
        np.cumsum(np.bincount(self.pairs, minlength=self.rewards.size), out=first_edge[1:])
        return first_edge, self.heads.view(np.uint32), self.chances, self.rewards.ravel()

    def mean(self, by_edge: Floats | Ints) -> Floats:
        """Each pair's mean of a number on its edges, with 0 for an end."""
        sums = np.bincount(self.pairs, self.chances * by_edge, self.rewards.size)
        return sums.astype(float, copy=False).reshape(self.rewards.shape)

    def expect(self, values: Floats | Ints) -> Floats:
        """The mean value of each pair's next state, with 0 for an end."""
        return self.mean(values[self.heads])

    def leak(self, gamma: float) -> Floats:
        """Each pair's chance of ending, where discounting counts as one more way to end."""
        return (1 - gamma) + gamma * self.ending

    def taken(self, actions: Ints) -> Bools:
        """The pairs of one action for each state."""
        return np.asarray(np.equal.outer(actions, np.arange(self.rewards.shape[1])))

    def backup(self, values: Floats, gamma: float) -> Floats:
        """Bellman's equation: the Q-table, if the next states were worth `values`."""
        return self.rewards + (gamma * self.expect(values) if gamma else 0.0)

    def pairs_with(self, edges: Bools) -> Bools:
        """The pairs that have any of these edges."""
        found = np.zeros(self.rewards.shape, bool)
        found.ravel()[self.pairs[edges]] = True
        return found

    def edges_of(self, pairs: Bools) -> Bools:
        return pairs.ravel()[self.pairs]

    def reached(self, sources: Bools, pairs: Bools) -> Bools:
        """The states that these pairs may lead to from the sources, in any number of steps."""
        edges = self.edges_of(pairs)
        return np.asarray(distances(sources, self.tails[edges], self.heads[edges]) != UNREACHED)

    def paying(self, rewards: Floats | float) -> "Model":
        """The same moves for other rewards."""
        return replace(self, rewards=np.where(self.available, rewards, -np.inf))

    def only(self, allowed: Bools) -> "Model":
        """The same model with no other pairs available."""
        if np.array_equal(allowed, self.available):
            return self
        return self.paying(np.where(allowed, self.rewards, -np.inf))

    def following(self, policy: Floats) -> "Model":
        """The Markov chain of a policy, as a model with one action.

        Where the policy gives no action any probability, the chain ends for nothing.
        """
        chances = self.chances * policy.ravel()[self.pairs]
        taken = chances.nonzero()[0]
        rewards = policy * np.where(policy > 0, self.rewards, 0.0)
        ending = (policy * self.ending).sum(axis=1) + ~policy.any(axis=1)
        gross = np.abs(rewards).sum(axis=1, keepdims=True)
        mean = net(rewards.sum(axis=1, keepdims=True), gross)
        return Model(
            mean,
            gross - np.abs(mean),
            ending[:, None],
            self.pairs[taken] // self.rewards.shape[1],
            self.heads[taken],
            chances[taken],
            self.precision,
            self.ordering,
        )


def net(total: Floats, gross: Floats) -> Floats:
    """Sums, with 0 where the terms cancel: on a cycle, rounding would add up to infinity."""
    return np.where(np.abs(total) > 4 * EPSILON * gross, total, 0.0)


_models: WeakKeyDictionary[World, Model] = WeakKeyDictionary()


def model_of(world: World) -> Model:
    """A world's model, built once."""
    if world not in _models:
        _models[world] = _build_model(world)
    return _models[world]


def _build_model(world: World) -> Model:
    states, actions, width = world.outcomes.shape
    # Memory that is never written costs nothing, and most of the last two usually stays 0.
    rewards, cancelled, ending = np.zeros((3, states, actions))
    pairs, heads = np.empty((2, world.outcomes.size), np.int32)
    chances, edges = np.empty(world.outcomes.size), 0
    at_once = max(1, AT_ONCE // (actions * width))
    for first in range(0, states, at_once):
        part = slice(first, first + at_once)
        outcomes, available = world.outcomes[part], world.available[part]
        # Rescale what rounding left a little off 1, which at γ = 1 would leak or compound.
        totals = np.where(available, np.einsum("sao->sa", outcomes["probability"]), 1.0)
        probability = outcomes["probability"] / totals[:, :, None]
        paid = probability * outcomes["reward"]
        gross = np.einsum("sao->sa", np.abs(paid))
        mean = net(np.einsum("sao->sa", paid), gross)
        rewards[part] = np.where(available, mean, -np.inf)
        if (gross != np.abs(mean)).any():
            cancelled[part] = gross - np.abs(mean)
        next_states = outcomes["next_state"].astype(np.int64)
        ends = outcomes["terminated"] | ~world.acting[next_states]
        if ends.any():
            ending[part] = np.einsum("sao->sa", probability * ends)

        # Outcomes of one pair that lead to the same state become one edge.
        goes_on = np.flatnonzero((probability > 0) & ~ends)
        keys = (first * actions + goes_on // width) * states + next_states.ravel()[goes_on]
        by_key = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[by_key], prepend=-1) > 0)
        new, edges = slice(edges, edges + len(firsts)), edges + len(firsts)
        pairs[new], heads[new] = np.divmod(keys[by_key[firsts]], states)
        chances[new] = np.add.reduceat(probability.ravel()[goes_on[by_key]], firsts)
    pairs, heads, chances = pairs[:edges], heads[:edges], chances[:edges]
    ordering = cache(lambda: dissected(states, pairs // actions, heads))
    return Model(rewards, cancelled, ending, pairs, heads, chances, (width + 8) * EPSILON, ordering)
