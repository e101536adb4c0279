"""The array types that the engine passes around, and the best value in each row of one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Records = NDArray[Any]  # a structured array; its dtype is declared beside its use


def best_values(q: Floats) -> Floats:
    """The highest number in each row, or NaN if it holds no number.

    Much faster than `q.max(axis=-1)` when the rows are many and short.
    """
    return np.asarray(np.fmax.reduce(np.asfortranarray(q), axis=-1))
