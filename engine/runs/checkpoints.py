"""Copies of a learner or a sweep along its timeline, thinned to fit a fixed amount of memory."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Generic, TypeVar

from qtui.engine.learning.learner import FOREVER, State

T = TypeVar("T")

BUDGET_BYTES = 96_000_000
MOST = 1024
CLOSEST = 256  # steps; few enough to replay within a frame before the step is compiled
PINS = 2


class Checkpoints(Generic[T]):
    """Each holds the state on arriving at its step, before any intervention there.

    Its lists and `states` are replaced and never changed, so a shallow copy stays as it is.
    """

    def __init__(self, origin: T, size: int, spacing: int) -> None:
        self.states, self.steps = {0: origin}, [0]
        self.unverified: set[int] = set()  # from a file, and not yet met by a replay here
        self._pinned: list[int] = []
        self._spacing = spacing
        self._most = max(2, min(MOST, BUDGET_BYTES // size - PINS))

    def at_or_before(self, step: int) -> int:
        return self.steps[bisect_right(self.steps, step) - 1]

    def after(self, step: int) -> int:
        index = bisect_right(self.steps, step)
        return self.steps[index] if index < len(self.steps) else FOREVER

    def offer(self, step: int, copy: Callable[[], T]) -> None:
        """Keep a copy if there is no other close behind."""
        behind = self.at_or_before(step)
        while behind in self._pinned:
            behind = self.at_or_before(behind - 1)
        if step - behind >= self._spacing and step not in self.states:
            self._add(step, copy())

    def pin(self, step: int, copy: Callable[[], T]) -> None:
        """Keep a copy for now, because the user is near it."""
        if step not in self.states:
            if len(self._pinned) == PINS:
                self._keep(set(self.steps) - {self._pinned[0]})
            self._pinned = [*self._pinned, step]
            self._add(step, copy())

    def adopt(self, step: int, state: T) -> None:
        """Take one from a file, in place of any at its step."""
        self._put(step, state)
        self.unverified |= {step} - {0}

    def drop_after(self, step: int) -> None:
        self._keep({kept for kept in self.steps if kept <= step})

    def _put(self, step: int, state: T) -> None:
        self.states = self.states | {step: state}
        self.steps = sorted(self.states)

    def _add(self, step: int, state: T) -> None:
        self._put(step, state)
        while len(self.steps) - len(self._pinned) > self._most:
            self._spacing *= 2
            self._keep({*thinned(self.steps, self._spacing), *self._pinned})

    def _keep(self, steps: set[int]) -> None:
        self.steps = sorted(steps)
        self.states = {step: self.states[step] for step in self.steps}
        self._pinned = [step for step in self._pinned if step in steps]
        self.unverified &= steps


def thinned(steps: list[int], spacing: int) -> list[int]:
    """The first of each stretch of `spacing` steps."""
    return sorted({step // spacing: step for step in reversed(steps)}.values())


def size_of(state: State) -> int:
    return sum(array.nbytes for array in state.values())
