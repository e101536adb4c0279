"""What planning needs of a world: mean rewards, and a sparse list of where pairs lead."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.planning.dissection import Dissection
from qtui.engine.worlds.world import World

EPSILON = float(np.finfo(float).eps)

# A model packed for a loop: each pair's first edge, the heads, the chances and the rewards.
# Indices are unsigned, which spares compiled code a check at each use.
PackedRows = tuple[NDArray[np.uint64], NDArray[np.uint64], Floats, Floats]


@dataclass(frozen=True, eq=False)
class Model:
    """An edge is a way for the episode to go on. Edges are sorted by their pair,
    which is numbered state × actions + action.
    """

    rewards: Floats  # states × actions; −inf where an action is not available
    ending: Floats  # states × actions: the chance that the episode ends on this step
    pairs: Ints
    heads: Ints  # the next state
    chances: Floats
    dissection: Dissection  # shared by every model derived from the same world

    @property
    def size(self) -> int:
        """The operations in one backup."""
        return len(self.heads) + self.rewards.size

    @cached_property
    def tails(self) -> Ints:
        """The state that each edge leaves."""
        return np.asarray(self.pairs // self.rewards.shape[1])

    @cached_property
    def available(self) -> Bools:
        return self.rewards > -np.inf

    @cached_property
    def acting(self) -> Bools:
        """The states that offer an action."""
        return np.asarray(self.available.any(axis=1))

    def rows(self, order: Ints | None = None) -> PackedRows:
        """Pack the model, or these states in this order: a loop runs fastest straight through."""
        counts = np.bincount(self.pairs, minlength=self.rewards.size)
        heads, chances, rewards = self.heads, self.chances, self.rewards
        if order is not None:
            edges = _runs(counts.reshape(rewards.shape).sum(axis=1), order)
            counts = counts.reshape(rewards.shape)[order]
            heads, chances, rewards = heads[edges], chances[edges], rewards[order]
        first_edge = np.zeros(counts.size + 1, np.int64)
        counts.cumsum(out=first_edge[1:])
        return first_edge.view(np.uint64), heads.view(np.uint64), chances, rewards.ravel()

    def expect(self, values: Floats | Ints) -> Floats:
        """The mean value of each pair's next state, with 0 for an end."""
        sums = np.bincount(self.pairs, self.chances * values[self.heads], self.rewards.size)
        return sums.reshape(self.rewards.shape).astype(float, copy=False)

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
        return Model(
            net(rewards.sum(axis=1), np.abs(rewards).sum(axis=1))[:, None],
            ending[:, None],
            self.tails[taken],
            self.heads[taken],
            chances[taken],
            self.dissection,
        )


def _runs(lengths: Ints, order: Ints) -> Ints:
    """The indices that put consecutive runs of these lengths in another order."""
    ends, wanted = lengths.cumsum()[order], lengths[order]
    return np.asarray(np.repeat(ends - wanted.cumsum(), wanted) + np.arange(wanted.sum()))


def net(total: Floats, gross: Floats) -> Floats:
    """Sums, with 0 where the terms cancel: on a cycle, rounding would add up to infinity."""
    return np.where(np.abs(total) > 4 * EPSILON * gross, total, 0.0)


def best_values(q: Floats) -> Floats:
    """Row maxima. Much faster than `q.max(axis=1)` when the rows are many and short."""
    return np.asarray(np.asfortranarray(q).max(axis=1))


_models: WeakKeyDictionary[World, Model] = WeakKeyDictionary()


def model_of(world: World) -> Model:
    """A world's model, built once."""
    if world not in _models:
        _models[world] = _build_model(world)
    return _models[world]


def _build_model(world: World) -> Model:
    states, actions, width = world.outcomes.shape
    # Rescale what rounding left a little off 1, which at γ = 1 would leak or compound.
    totals = np.where(world.available, np.einsum("sao->sa", world.outcomes["probability"]), 1.0)
    probability = world.outcomes["probability"] / totals[:, :, None]
    paid = probability * world.outcomes["reward"]
    rewards = net(np.einsum("sao->sa", paid), np.einsum("sao->sa", np.abs(paid)))
    next_states = world.outcomes["next_state"].astype(np.int64)
    ends = world.outcomes["terminated"] | ~world.acting[next_states]

    # Outcomes of one pair that lead to the same state become one edge.
    goes_on = np.flatnonzero((probability > 0) & ~ends)
    keys = goes_on // width * states + next_states.ravel()[goes_on]
    by_key = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[by_key], prepend=-1) > 0)
    pairs, heads = np.divmod(keys[by_key[firsts]], states)
    return Model(
        np.where(world.available, rewards, -np.inf),
        np.einsum("sao->sa", probability * ends),
        pairs,
        heads,
        np.add.reduceat(probability.ravel()[goes_on[by_key]], firsts),
        Dissection(states, pairs // actions, heads),
    )
