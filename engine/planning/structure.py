"""What a model's graph decides alone: which states can end, and which can go round for ever."""

import numpy as np

from qtui.engine.arrays import Bools, Ints
from qtui.engine.compiling import Tiered
from qtui.engine.planning.model import Model
from qtui.engine.worlds.graph import UNREACHED, distances, grouped


def never_ending(model: Model, allowed: Bools) -> Bools:
    """The states from which the allowed pairs lead to no end, even with luck."""
    edges = model.edges_of(allowed)
    last = np.asarray((allowed & (model.ending > 0)).any(axis=1) | ~model.acting)
    return np.asarray(distances(last, model.heads[edges], model.tails[edges]) == UNREACHED)


def safe_pairs(model: Model) -> Bools:
    """The pairs after which some policy is sure to end."""
    safe = model.available
    while (risky := safe & model.pairs_with(never_ending(model, safe)[model.heads])).any():
        safe = _closed(model, safe & ~risky)
    return safe


def loops(model: Model, allowed: Bools) -> tuple[Bools, Ints]:
    """The allowed pairs that can be taken again and again for ever, and a label for each state.

    States share a label if such pairs lead from each to the other: they form what the
    literature calls a maximal end component.
    """
    inside = allowed & (model.ending == 0)
    labels = np.arange(len(allowed))
    while inside.any():
        inside = _closed(model, inside)
        edges = model.edges_of(inside)
        labels = _strong_components(len(inside), model.tails[edges], model.heads[edges])
        leaving = inside & model.pairs_with(labels[model.tails] != labels[model.heads])
        if not leaving.any():
            return inside, labels
        inside = inside & ~leaving
    return inside, np.arange(len(allowed))


def _closed(model: Model, allowed: Bools) -> Bools:
    """Drop each pair that may lead to a state with no pair left, until none does."""
    states, actions = allowed.shape
    edges = model.edges_of(allowed)
    first_entry, entries = grouped(states, model.heads[edges], model.pairs[edges])
    kept, left = allowed.flatten(), allowed.sum(axis=1).tolist()
    is_kept = kept.data
    emptied = np.flatnonzero(~allowed.any(axis=1)).tolist()
    for state in emptied:
        for pair in entries[first_entry[state] : first_entry[state + 1]]:
            if is_kept[pair]:
                is_kept[pair] = False
                left[pair // actions] -= 1
                if not left[pair // actions]:
                    emptied.append(pair // actions)
    return kept.reshape(allowed.shape)


def _strong_components(states: int, tails: Ints, heads: Ints) -> Ints:
    """Label each state with one state of its component. The edges are sorted by their tails."""
    first_edge, labels = np.searchsorted(tails, np.arange(states + 1)), np.full(states, -1)
    _label(first_edge, heads, labels, operations=2 * len(heads) + 10 * states)
    return labels


@Tiered
def _label(first_edge: Ints, heads: Ints, labels: Ints) -> None:
    """Tarjan's search, with a list for its calls. A state's height is its place on the stack."""
    height, lowest, seen_edges = [-1] * len(labels), [0] * len(labels), [0] * len(labels)
    stack = [0][:0]
    for root in range(len(labels)):
        path = [root] if labels[root] < 0 else [root][:0]
        while path:
            state = path[-1]
            if height[state] < 0:
                height[state] = lowest[state] = len(stack)
                stack.append(state)
            for edge in range(first_edge[state] + seen_edges[state], first_edge[state + 1]):
                if height[heads[edge]] < 0:
                    path.append(heads[edge])  # this edge is looked at again on the way back
                    break
                if labels[heads[edge]] < 0:
                    lowest[state] = min(lowest[state], lowest[heads[edge]])
                seen_edges[state] += 1
            else:
                path.pop()
                while lowest[state] == height[state] and labels[state] < 0:
                    labels[stack.pop()] = state
