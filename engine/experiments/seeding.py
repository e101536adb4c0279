"""The state of `np.random.SFC64(seed)`, for many seeds at once.

NumPy seeds one generator in half the time of a short run, and holds the GIL meanwhile. Its method
(`SeedSequence`, then twelve draws) is one that it promises never to change.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from qtui.engine.learning.uniform import WORDS, Words

HalfWords = NDArray[np.uint32]

BLOCK = 4096  # seeds: so many take little longer than one


def seeded_states(seeds: range) -> Words:
    """[seed, word], for consecutive seeds. Writing a row to `live_state` seeds a generator."""
    if not seeds:
        return np.zeros((0, WORDS), np.uint64)
    first, skipped = divmod(seeds.start, BLOCK)
    blocks = [_block(index) for index in range(first, seeds[-1] // BLOCK + 1)]
    return np.concatenate(blocks)[skipped : skipped + len(seeds)]


@lru_cache(maxsize=4)
def _block(index: int) -> Words:
    numbers = np.arange(index * BLOCK, (index + 1) * BLOCK, dtype=np.uint64)
    low, high = numbers.astype(np.uint32), (numbers >> 32).astype(np.uint32)

    hashed = _hasher(0x43B0D7E5, 0x931E8875)
    pool = [hashed(part) for part in (low, high, 0 * low, 0 * low)]
    for source in range(4):
        for target in range(4):
            if target != source:
                mixed = np.uint32(0xCA01F9DD) * pool[target]
                mixed -= np.uint32(0x4973F715) * hashed(pool[source])
                pool[target] = _folded(mixed)

    hashed = _hasher(0x8B51F9DD, 0x58F38DED)
    halves = [hashed(pool[i % 4]).astype(np.uint64) for i in range(6)]
    a, b, c = (halves[i] | halves[i + 1] << 32 for i in (0, 2, 4))
    for counter in range(1, 13):
        a, b, c = b ^ (b >> 11), c + (c << 3), (c << 24 | c >> 40) + a + b + counter
    return np.column_stack([a, b, c, np.full_like(a, 13), np.zeros_like(a)])


def _hasher(constant: int, multiplier: int) -> Callable[[HalfWords], HalfWords]:
    def hashed(values: HalfWords) -> HalfWords:
        nonlocal constant
        values = values ^ np.uint32(constant)
        constant = constant * multiplier & 0xFFFFFFFF
        values *= np.uint32(constant)
        return _folded(values)

    return hashed


def _folded(values: HalfWords) -> HalfWords:
    return np.asarray(values ^ (values >> 16), np.uint32)
