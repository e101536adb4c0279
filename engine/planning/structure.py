"""What a model's graph decides alone: which states can end, and which can go round for ever."""

import numpy as np

from qtui.engine.arrays import Bools, Ints
from qtui.engine.planning.model import Model
from qtui.engine.worlds.graph import UNREACHED, distances, grouped


def steps_to_end(model: Model, allowed: Bools, stops: Bools | bool = False) -> Ints:
    """The fewest steps, with luck and allowed pairs, to a state that can end or may stop."""
    edges = model.edges_of(allowed)
    last = (allowed & (model.ending > 0)).any(axis=1) | ~model.acting | stops
    return distances(np.asarray(last), model.heads[edges], model.tails[edges])


def safe_pairs(model: Model, stops: Bools) -> Bools:
    """The pairs after which some policy is sure to end or stop."""
    safe = model.available
    while True:
        steps = steps_to_end(model, safe, stops)
        risky = safe & model.pairs_with(steps[model.heads] == UNREACHED)
        if not risky.any():
            return safe
        safe = _closed(model, safe & ~risky)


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
    """Label each state with one state of its component, by Kosaraju's two searches."""
    first_edge, successors = grouped(states, tails, heads)
    seen, finished = [False] * states, []
    stack = np.unique(tails).tolist()
    while stack:
        state = stack.pop()
        if state < 0:
            finished.append(~state)
        elif not seen[state]:
            seen[state] = True
            stack.append(~state)  # comes off when all that it leads to has finished
            stack.extend(successors[first_edge[state] : first_edge[state + 1]])

    first_edge, predecessors = grouped(states, heads, tails)
    labels = list(range(states))
    for root in reversed(finished):
        stack = [root]
        while stack:
            state = stack.pop()
            if seen[state]:
                seen[state], labels[state] = False, root
                stack.extend(predecessors[first_edge[state] : first_edge[state + 1]])
    return np.array(labels)
