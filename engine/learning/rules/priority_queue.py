"""Pairs in order of priority: a binary heap that can raise the priority of a pair in it.

A pair goes by one number, state × actions + action. Of equal priorities the lower number leads.
"""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.kernel import as_index, kernel
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.rules.rule import within


class Queue(NamedTuple):
    heap: Ints  # the first `length[0]` entries are pairs
    places: Ints  # [pair]: where it is in the heap, or NONE
    priorities: Floats  # [pair]
    length: Ints

    def is_sound(self, shape: tuple[int, int]) -> bool:
        pairs, queued = len(self.heap), self.heap[: self.length[0]]
        return (
            within(self.length, pairs + 1)
            and within(queued, pairs)
            and np.array_equal(self.places[queued], np.arange(len(queued)))
            and np.count_nonzero(self.places != NONE) == len(queued)
        )


def empty_queue(pairs: int) -> Queue:
    heap, places = np.zeros(pairs, np.int32), np.full(pairs, NONE, np.int32)
    return Queue(heap, places, np.zeros(pairs), np.zeros(1, np.int64))


@kernel
def push(queue: Queue, pair: int, priority: float) -> None:
    """A pair that is queued already keeps the higher of its two priorities."""
    if queue.places[pair] == NONE:
        place = as_index(queue.length[0])
        queue.length[0] += 1
    elif priority > queue.priorities[pair]:
        place = as_index(queue.places[pair])
    else:
        return
    queue.priorities[pair] = priority
    while place > 0 and leads(queue, pair, as_index(queue.heap[(place - 1) // 2])):
        put(queue, as_index(queue.heap[(place - 1) // 2]), place)
        place = (place - 1) // 2
    put(queue, pair, place)


@kernel
def pop(queue: Queue) -> int:
    """Take out the pair of the highest priority."""
    queue.length[0] -= 1
    length, first = queue.length[0], as_index(queue.heap[0])
    last, place = as_index(queue.heap[length]), 0
    while 2 * place + 1 < length:
        child = leading_child(queue, place)
        pair = as_index(queue.heap[child])
        if leads(queue, last, pair):
            break
        put(queue, pair, place)
        place = child
    put(queue, last, place)
    queue.places[first] = NONE
    return first


@kernel
def leading_child(queue: Queue, place: int) -> int:
    """The place of the first in line below this one."""
    heap, left, right = queue.heap, 2 * place + 1, 2 * place + 2
    is_right = right < queue.length[0] and leads(queue, heap[right], heap[left])
    return right if is_right else left


@kernel
def leads(queue: Queue, pair: int, other: int) -> bool:
    mine, theirs = queue.priorities[pair], queue.priorities[other]
    return bool(mine > theirs or (mine == theirs and pair < other))


@kernel
def put(queue: Queue, pair: int, place: int) -> None:
    queue.heap[place], queue.places[pair] = pair, place
