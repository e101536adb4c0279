"""Breadth-first search over a list of edges."""

import numpy as np

from qtui.engine.arrays import Bools, Ints

UNREACHED = -1


def distances(sources: Bools, tails: Ints, heads: Ints) -> Ints:
    """The fewest edges from any source to each node, along edges tail → head."""
    first_edge, neighbours = grouped(len(sources), tails, heads)
    found = np.where(sources, 0, UNREACHED).tolist()
    queue = np.flatnonzero(sources).tolist()
    for node in queue:
        for neighbour in neighbours[first_edge[node] : first_edge[node + 1]]:
            if found[neighbour] == UNREACHED:
                found[neighbour] = found[node] + 1
                queue.append(neighbour)
    return np.array(found, np.int64)


def grouped(nodes: int, keys: Ints, items: Ints) -> tuple[memoryview, memoryview]:
    """Where each node's items begin, and the items by node. A memoryview reads like a list."""
    order = np.argsort(keys, kind="stable")
    first = np.searchsorted(keys[order], np.arange(nodes + 1))
    return first.data, items[order].astype(np.int64, copy=False).data
