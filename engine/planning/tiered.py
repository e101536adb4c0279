"""Run a loop as plain Python until compiling it is worth the wait."""

from collections.abc import Callable
from time import thread_time
from typing import Any, Generic, TypeVar

import numpy as np

from qtui.engine.kernel import compiled

T = TypeVar("T")

PATIENCE = 0.4  # seconds of plain Python: about what loading numba costs
SECONDS_PER_OPERATION = 1e-7


class Tiered(Generic[T]):
    """A loop that is compiled for its first big job, or once small ones have added up.

    Both modes give the same bits, so no result depends on when that happens.
    """

    def __init__(self, loop: Callable[..., T]) -> None:
        self._loop = loop
        self._compiled: Callable[..., T] | None = None
        self._spent = 0.0

    def __call__(self, *arguments: Any, operations: float) -> T:
        """`operations` is a rough count of the innermost steps that this call will take."""
        if not self._compiled and self._spent + operations * SECONDS_PER_OPERATION > PATIENCE:
            self._compiled = compiled(self._loop, example=arguments)
        if self._compiled:
            return self._compiled(*arguments)
        began = thread_time()
        result = self._loop(*map(_as_view, arguments))
        self._spent += thread_time() - began
        return result


def _as_view(argument: Any) -> Any:
    """Python indexes a memoryview several times faster than an array."""
    if isinstance(argument, tuple):
        return tuple(map(_as_view, argument))
    return argument.data if isinstance(argument, np.ndarray) else argument
