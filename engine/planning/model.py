"""What planning needs of a world: mean rewards, and a sparse list of where pairs lead."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.planning.dissection import Dissection
from qtui.engine.worlds.world import World

EPSILON = float(np.finfo(float).eps)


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

    @cached_property
    def first_edge(self) -> Ints:
        """Pair p has the edges from first_edge[p] up to first_edge[p + 1]."""
        return np.bincount(self.pairs + 1, minlength=self.rewards.size + 1).cumsum()

    @cached_property
    def tails(self) -> Ints:
        """The state that each edge leaves."""
        return self.pairs // self.rewards.shape[1]

    @cached_property
    def available(self) -> Bools:
        return self.rewards > -np.inf

    def expect(self, values: Floats) -> Floats:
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


def mean_outcome(world: World, amounts: Floats | Bools) -> Floats:
    """Each pair's mean of an amount that is given for every outcome."""
    probability = world.outcomes["probability"]
    total = np.where(world.available, np.einsum("sao->sa", probability), 1.0)
    return np.asarray(np.einsum("sao,sao->sa", probability, amounts) / total)


def ends_episode(world: World) -> Bools:
    """The outcomes after which no action follows."""
    acting = world.available.any(axis=1)
    return np.asarray(world.outcomes["terminated"] | ~acting[world.outcomes["next_state"]])


def _build_model(world: World) -> Model:
    states, actions, width = world.outcomes.shape
    probability, reward = world.outcomes["probability"], world.outcomes["reward"]
    ends = ends_episode(world)
    rewards = net(mean_outcome(world, reward), mean_outcome(world, np.abs(reward)))

    # Outcomes of one pair that lead to the same state become one edge.
    goes_on = np.flatnonzero((probability > 0) & ~ends)
    keys = goes_on // width * states + world.outcomes["next_state"].reshape(-1)[goes_on]
    by_key = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[by_key], prepend=-1))
    pairs, heads = np.divmod(keys[by_key[firsts]], states)
    chances = np.add.reduceat(probability.reshape(-1)[goes_on[by_key]], firsts)
    return Model(
        np.where(world.available, rewards, -np.inf),
        mean_outcome(world, ends),
        pairs,
        heads,
        chances / np.einsum("sao->sa", probability).ravel()[pairs],
        Dissection(states, pairs // actions, heads),
    )
