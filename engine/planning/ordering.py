"""Orders in which to eliminate states, so that their equations stay short."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.compiling import Tiered

UNSEEN, PLACED = -1, -2
NARROW = 40  # places in an order; where an edge spans more, dissection does better


@dataclass(frozen=True, eq=False)
class Ordering:
    order: Ints  # every state, the first to eliminate first
    work: float  # a rough count of the operations that elimination will take

    @cached_property
    def rank(self) -> Ints:
        """Each state's place in the order."""
        rank = np.empty_like(self.order)
        rank[self.order] = np.arange(len(rank))
        return rank


def banded(order: Ints, tails: Ints, heads: Ints) -> Ordering | None:
    """This order as it is, if each edge joins two states that are close in it, as in a corridor."""
    rank = Ordering(order, 0).rank.astype(np.int32)
    for edges in (slice(None, None, 100), slice(None)):  # a few edges rule most worlds out
        band = int(np.abs(rank[tails[edges]] - rank[heads[edges]]).max(initial=0))
        if band > NARROW:
            return None
    return Ordering(order, len(order) * band**2 / 16)


def dissected(states: int, tails: Ints, heads: Ints) -> Ordering:
    """Nested dissection (George, 1973): cut the graph in two, eliminate the states on the cut
    last, and treat each half likewise. A grid of n cells then takes about n^1.5 operations."""
    links = _distinct(tails.astype(np.int64) * states + heads)
    tails, heads = np.divmod(links, states)
    tails, heads = np.divmod(_distinct(np.concatenate([links, heads * states + tails])), states)
    first_link, order = np.searchsorted(tails, np.arange(states + 1)), np.empty(states, np.int64)
    return Ordering(order, _dissect(first_link, heads, order, operations=40 * len(heads)))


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
