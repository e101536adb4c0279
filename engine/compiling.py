"""The one decision of whether to compile a loop: by the size of its job, never by a clock.

So a command takes the same path on a busy machine as on an idle one. Both paths give the same
bits. Work is counted in rough microseconds of plain Python.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable

WORTH_COMPILING: float = 500_000  # about what loading numba and cached code takes
FIRST_COMPILE = 8  # times that, for a learning step that is not in the cache

_work_so_far: dict[Hashable, float] = defaultdict(float)


def add_work(loop: Hashable, work: float) -> float:
    """Many small jobs add up to a big one. Returns all that has been asked of this loop."""
    _work_so_far[loop] += work
    return _work_so_far[loop]


def worth_compiling(loop: Hashable, work: float) -> bool:
    """For a small loop, whose first compile is quick, before it is asked for this much work."""
    return add_work(loop, work) >= WORTH_COMPILING


def pays_off(work: float, is_cached: Callable[[], bool]) -> bool:
    """Whether compiling a learning step is quicker than doing this much work in plain Python."""
    return work >= FIRST_COMPILE * WORTH_COMPILING or (work >= WORTH_COMPILING and is_cached())
