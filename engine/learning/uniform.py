"""The generator's state, and its next uniform number.

numba's own `rng.random()` calls NumPy through a pointer, and the call makes the step put away
all that it holds in registers. So compiled code gets SFC64 spelled out, on the same state.
"""

from ctypes import c_uint64
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qtui.engine.kernel import before_compiling

Words = NDArray[np.uint64]
WORDS = 5  # three of chaos, a counter, and the half of a draw that `rng.integers` may leave


def live_state(rng: Generator) -> Words:
    """The generator's own memory, which is valid for as long as the generator lives."""
    address = rng.bit_generator.ctypes.state_address
    return np.asarray((c_uint64 * WORDS).from_address(address), np.uint64)


def uniform(rng: Generator) -> float:
    """From 0 up to 1. The generator must be an SFC64."""
    return rng.random()


@before_compiling
def _register() -> None:
    from numba import types
    from numba.extending import intrinsic, overload

    words, u = types.CPointer(types.uint64), np.uint64

    def state_of(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        fields = context.make_helper(builder, signature.args[0], given[0])
        return builder.inttoptr(fields.state, context.get_value_type(words))

    words_of = intrinsic(lambda context, generator: (words(generator), state_of))

    def sfc64(rng):  # type: ignore[no-untyped-def]
        state = words_of(rng.bit_generator)
        a, b, c, counter = state[0], state[1], state[2], state[3]
        bits = a + b + counter
        state[0], state[1] = b ^ (b >> u(11)), c + (c << u(3))
        state[2], state[3] = ((c << u(24)) | (c >> u(40))) + bits, counter + u(1)
        return np.int64(bits >> u(11)) * 2.0**-53

    overload(uniform, strict=False, jit_options={"_nrt": False, "forceinline": True})(
        lambda rng: sfc64
    )
