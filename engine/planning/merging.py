"""At γ = 1, make one state of each set of states among which the agent can move for nothing.

Such a free loop has one value: that of its best way out, or 0 for staying (de Alfaro, 1997). Left
as it is, it has countless policies that all but tie, and some take 10³⁰ steps to end. Most of a
wide frozen lake is one free loop.

A loop may have more ways out than a state has actions. So the states that offer them become a
binary tree: each gets two more actions, which lead to its children, and the root stands for the
whole loop.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from qtui.engine.arrays import Bools, Ints
from qtui.engine.planning.model import Model
from qtui.engine.planning.ordering import Ordering
from qtui.engine.planning.structure import loops


@dataclass(frozen=True, eq=False)
class Merged:
    model: Model
    states: Ints  # the original state that each of its own states was
    roots: Ints  # its own state that stands for each original one
    free: Bools  # the original pairs that stay within a free loop

    def optimal_pairs(self, optimal: Bools) -> Bools:
        """The original model's optimal pairs. Each branch down to a way out must be optimal too."""
        actions = self.free.shape[1]
        is_root = self.roots[self.states] == np.arange(len(self.states))
        reached = self.model.reached(is_root, optimal & (np.arange(actions + 2) >= actions))
        pairs = self.free.copy()
        pairs[self.states] |= optimal[:, :actions] & reached[:, None]
        return pairs


def merge_free_loops(model: Model) -> Merged | None:
    """The model with each free loop as one tree, or None if it has no such loop."""
    free, labels = loops(model, model.rewards == 0)
    if not free.any():
        return None
    is_root, actions = labels == np.arange(len(labels)), free.shape[1]
    states = np.flatnonzero(is_root | (model.available & ~free).any(axis=1))
    states = states[np.lexsort((~is_root[states], labels[states]))]  # each tree, from its root
    numbers = np.zeros(len(labels), np.int32)
    numbers[states] = np.arange(len(states))
    roots = numbers[labels]

    children = np.flatnonzero(~is_root[states])
    parents, sides = np.divmod(children - roots[states[children]] - 1, 2)
    branches = (roots[states[children]] + parents) * (actions + 2) + actions + sides
    kept = ~model.edges_of(free)
    tails, heads = model.tails[kept], model.heads[kept]
    pairs = np.append(numbers[tails] * (actions + 2) + model.pairs[kept] % actions, branches)
    # A way out that comes back to its own loop is simply tried again.
    comes_back = labels[heads] == labels[tails]
    heads = np.append(np.where(comes_back, numbers[tails], roots[heads]), children)
    chances = np.append(model.chances[kept], np.ones(len(children)))

    rewards, cancelled, ending = (
        np.pad(by_pair[states], ((0, 0), (0, 2)))
        for by_pair in (model.rewards, model.cancelled, np.where(free, 1.0, model.ending))
    )
    rewards[:, actions:] = -np.inf
    rewards.ravel()[branches] = 0.0

    @cache
    def ordering() -> Ordering:
        """A tree's branches go first, and its root where the last state of its loop would."""
        last = np.full(len(states), -1)
        np.maximum.at(last, roots, model.ordering().rank)
        return Ordering(np.argsort(last), model.ordering().work * kept.mean())

    by_pair = np.argsort(pairs, kind="stable")
    edges = pairs[by_pair].astype(np.int32), heads[by_pair].astype(np.int32), chances[by_pair]
    merged = Model(rewards, cancelled, ending, *edges, model.precision, ordering)
    return Merged(merged, states, roots, free)
