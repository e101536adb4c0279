"""Nested dissection (George, 1973): an order of elimination that keeps equations short.

Cut the graph in two, eliminate the states on the cut last, and treat each half likewise.
A grid of n cells then takes about n^1.5 operations, where row by row it would take n².
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Ints
from qtui.engine.planning.tiered import Tiered

UNSEEN, PLACED = -1, -2


@dataclass(frozen=True, eq=False)
class Dissection:
    states: int
    actions: int
    pairs: NDArray[np.int32]  # the edges, as a `Model` has them
    heads: NDArray[np.int32]

    @property
    def order(self) -> Ints:
        """Every state, the first to eliminate first."""
        return self._cuts[0]

    @property
    def work(self) -> float:
        """A rough count of the operations that elimination will take."""
        return self._cuts[1]

    @cached_property
    def _cuts(self) -> tuple[Ints, float]:
        links = _distinct(self.pairs.astype(np.int64) // self.actions * self.states + self.heads)
        tails, heads = np.divmod(links, self.states)
        links = _distinct(np.concatenate([links, heads * self.states + tails]))
        tails, heads = np.divmod(links, self.states)
        first_link = np.searchsorted(tails, np.arange(self.states + 1))
        order = np.empty(self.states, np.int64)
        return order, _dissect(first_link, heads, order, operations=40 * len(links))

    @cached_property
    def rank(self) -> Ints:
        """Each state's place in the order."""
        return np.argsort(self.order)


def _distinct(numbers: Ints) -> Ints:
    """`np.unique`, but quick on numbers that are nearly sorted."""
    numbers = np.sort(numbers, kind="stable")
    return np.asarray(numbers[np.diff(numbers, prepend=-1) > 0])


@Tiered
def _dissect(first_link: Ints, neighbours: Ints, order: Ints) -> float:
    """Fill in `order`, and return the sum of the cubes of the cuts' sizes."""
    unplaced, work = len(order), 0.0
    depth = [UNSEEN] * unplaced
    for seed in range(len(order)):
        while depth[seed] != PLACED:
            # Search the seed's piece, then again from its far side, and cut half way.
            piece, before = [seed], unplaced
            for cutting in (False, True):
                piece = [piece[-1]]
                depth[piece[0]] = searched = 0
                while searched < len(piece):
                    state = piece[searched]
                    searched += 1
                    for link in range(first_link[state], first_link[state + 1]):
                        if depth[neighbours[link]] == UNSEEN:
                            depth[neighbours[link]] = depth[state] + 1
                            piece.append(neighbours[link])
                middle = (depth[piece[-1]] + 1) // 2
                for state in piece:
                    if cutting and depth[state] == middle:
                        unplaced -= 1
                        order[unplaced], depth[state] = state, PLACED
                    else:
                        depth[state] = UNSEEN
            work += (before - unplaced) ** 3
    return work
