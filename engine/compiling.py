"""The one decision of whether to compile a loop: by the size of its job, never by a clock.

So a command takes the same path on a busy machine as on an idle one. Both paths give the same
bits. Work is counted in rough microseconds of plain Python.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import numpy as np

from qtui.engine.kernel import compiled

T = TypeVar("T")

MICROSECONDS = 0.1  # of plain Python, for one operation of a `Tiered` loop
WORTH_COMPILING: float = 500_000  # about what loading numba and cached code takes
FIRST_COMPILE = 8  # times that, for a learning step that is not in the cache

_work_so_far: dict[Hashable, float] = defaultdict(float)


def add_work(loop: Hashable, work: float) -> float:
    """Many small jobs add up to a big one. Returns all that has been asked of this loop."""
    _work_so_far[loop] += work
    return _work_so_far[loop]


def pays_off(work: float, is_cached: Callable[[], bool]) -> bool:
    """Whether compiling a learning step is quicker than doing this much work in plain Python."""
    return work >= FIRST_COMPILE * WORTH_COMPILING or (work >= WORTH_COMPILING and is_cached())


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
        if not self._compiled and add_work(Tiered, operations * MICROSECONDS) >= WORTH_COMPILING:
            self._compiled = compiled(self._loop, example=arguments)
        if self._compiled:
            return self._compiled(*arguments)
        return self._loop(*map(_as_view, arguments))


def _as_view(argument: Any) -> Any:
    """Python indexes a memoryview several times faster than an array."""
    if isinstance(argument, tuple):
        return tuple(map(_as_view, argument))
    return argument.data if isinstance(argument, np.ndarray) else argument
