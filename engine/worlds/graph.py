"""Breadth-first search over a list of edges."""

import numpy as np

from qtui.engine.arrays import Bools, Ints

UNREACHED = -1


def distances(sources: Bools, tails: Ints, heads: Ints) -> Ints:
    """The fewest edges from any source to each node, along edges tail → head."""
    order = np.argsort(tails, kind="stable")
    first_edge = np.searchsorted(tails[order], np.arange(len(sources) + 1)).data
    neighbours = heads[order].astype(np.int64).data  # a memoryview iterates like a list
    found = np.where(sources, 0, UNREACHED).tolist()
    queue = np.flatnonzero(sources).tolist()
    for node in queue:
        for neighbour in neighbours[first_edge[node] : first_edge[node + 1]]:
            if found[neighbour] == UNREACHED:
                found[neighbour] = found[node] + 1
                queue.append(neighbour)
    return np.array(found, np.int64)
