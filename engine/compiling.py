"""The one decision of whether to compile a loop: by the size of its job, never by a clock.

So a command takes the same path each time, on a busy machine as on an idle one. Both paths give
the same bits. Work is counted in rough microseconds of plain Python.
"""

from collections import defaultdict
from collections.abc import Hashable

# A little more than loading numba and cached code takes. A first compile takes several times this.
WORTH_COMPILING: float = 500_000

_work_so_far: dict[Hashable, float] = defaultdict(float)


def worth_compiling(loop: Hashable, work: float, *, to_come: float = 0) -> bool:
    """Count the `work` that is about to be asked of a loop: many small jobs add up to a big one.

    `to_come` is the rest of a job that is counted in slices.
    """
    _work_so_far[loop] += work
    return _work_so_far[loop] + to_come >= WORTH_COMPILING
