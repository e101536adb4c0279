"""Run a loop as plain Python until compiling it is worth the wait."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from qtui.engine.compiling import worth_compiling
from qtui.engine.kernel import compiled

T = TypeVar("T")

MICROSECONDS = 0.1  # of plain Python, for one operation


class Tiered(Generic[T]):
    """A loop that is compiled once the jobs of all such loops have added up to a big one.

    They share one count, because most of the wait is for numba itself, which loads once.
    Both modes give the same bits, so no result depends on when that happens.
    """

    def __init__(self, loop: Callable[..., T]) -> None:
        self._loop = loop
        self._compiled: Callable[..., T] | None = None

    def __call__(self, *arguments: Any, operations: float) -> T:
        """`operations` is a rough count of the innermost steps that this call will take."""
        if not self._compiled and worth_compiling(Tiered, operations * MICROSECONDS):
            self._compiled = compiled(self._loop, example=arguments)
        if self._compiled:
            return self._compiled(*arguments)
        return self._loop(*map(_as_view, arguments))


def _as_view(argument: Any) -> Any:
    """Python indexes a memoryview several times faster than an array."""
    if isinstance(argument, tuple):
        return tuple(map(_as_view, argument))
    return argument.data if isinstance(argument, np.ndarray) else argument
