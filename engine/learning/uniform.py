"""NumPy's SFC64 generator, spelled out for compiled code, which works on the same state.

numba's own `rng.random()` calls NumPy through a pointer, and the call makes the step put away
all that it holds in registers.
"""

from ctypes import c_uint64
from typing import Any

import numpy as np
from numpy import uint64
from numpy.random import Generator
from numpy.typing import NDArray

from qtui.engine.kernel import as_index, before_compiling, kernel, lower, overload

WORDS = 5  # three of chaos, a counter, and the half of a draw that `rng.integers` may leave


def live_state(rng: Generator) -> NDArray[uint64]:
    """The generator's own memory, which is valid for as long as the generator lives."""
    address = rng.bit_generator.ctypes.state_address
    return np.asarray((c_uint64 * WORDS).from_address(address), uint64)


def uniform(rng: Generator) -> float:
    """From 0 up to 1. The generator must be an SFC64."""
    return rng.random()


def _sfc64(rng: Generator) -> Any:
    state = live_state(rng)
    a, b, c, counter = state[0], state[1], state[2], state[3]
    bits = a + b + counter
    state[0], state[1] = b ^ (b >> uint64(11)), c + (c << uint64(3))
    state[2], state[3] = ((c << uint64(24)) | (c >> uint64(40))) + bits, counter + uint64(1)
    return np.int64(bits >> uint64(11)) * 2.0**-53


@before_compiling
def _register() -> None:
    from numba import types

    words = types.CPointer(types.uint64)

    def address(context: Any, builder: Any, kind: Any, rng: Any) -> Any:
        inner = context.make_helper(builder, kind, rng).bit_generator
        fields = context.make_helper(builder, types.npy_bitgen, inner)
        return builder.inttoptr(fields.state, context.get_value_type(words))

    lower(live_state, lambda rng: words, address)
    overload(uniform, lambda rng: _sfc64)


@kernel
def reseed(rng: Generator, seed: int) -> None:
    """Give it the state of `SFC64(seed)`, which in NumPy takes half the time of a short run.

    NumPy promises never to change its method: `SeedSequence`, and then twelve draws.
    """
    state, key = live_state(rng), 0x43B0D7E5
    for word in range(4):
        state[word], key = _hashed(seed >> 32 * word if word < 2 else 0, key, 0x931E8875)
    for source in range(4):
        for word in range(4):
            if word != source:
                added, key = _hashed(as_index(state[source]), key, 0x931E8875)
                state[word] = _folded(0xCA01F9DD * as_index(state[word]) - 0x4973F715 * added)

    pool, key = (state[0], state[1], state[2], state[3]), 0x8B51F9DD
    for word in range(3):
        low, key = _hashed(as_index(pool[2 * word % 4]), key, 0x58F38DED)
        high, key = _hashed(as_index(pool[(2 * word + 1) % 4]), key, 0x58F38DED)
        state[word] = uint64(low) | uint64(high) << uint64(32)
    state[3], state[4] = 1, 0
    for _ in range(12):
        uniform(rng)


@kernel
def _hashed(value: int, key: int, multiplier: int) -> tuple[int, int]:
    """A hash of 32 bits, and the next key."""
    next_key = as_index(key * multiplier)
    return _folded((value ^ key) * next_key), next_key


@kernel
def _folded(value: int) -> int:
    return as_index(value) ^ as_index(value) >> 16
