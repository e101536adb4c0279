"""Long work as a generator of short slices, so that its caller can show progress or stop it."""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    doing: str
    share: float | None = None  # of the work that is done, if known


Job = Generator[Progress, None, T]


def finish(job: Job[T], report: Callable[[Progress], None] = lambda progress: None) -> T:
    """Run a job to its end."""
    while True:
        try:
            report(next(job))
        except StopIteration as end:
            result: T = end.value
            return result
