"""Copies of a learner's state along a run, thinned to fit a fixed amount of memory."""

from bisect import bisect_right

from qtui.engine.learning.learner import FOREVER, State

BUDGET_BYTES = 96_000_000
MOST = 1024
CLOSEST = 256  # steps; few enough to replay within a frame before the step is compiled
PINS = 2


class Checkpoints:
    """Each holds the state on arriving at its step, before any intervention there."""

    def __init__(self, origin: State) -> None:
        self.states = {0: _copy(origin)}
        self.unverified: set[int] = set()  # from a file, and not yet met by a replay here
        self._pinned: list[int] = []
        self._spacing = CLOSEST
        self._most = max(2, min(MOST, BUDGET_BYTES // size_of(origin) - PINS))
        self.steps = [0]

    def at_or_before(self, step: int) -> int:
        return self.steps[bisect_right(self.steps, step) - 1]

    def after(self, step: int) -> int:
        index = bisect_right(self.steps, step)
        return self.steps[index] if index < len(self.steps) else FOREVER

    def before_episode_ends(self, episode: int) -> int:
        """The last one at which fewer than `episode` episodes had finished."""
        return self.steps[max(0, bisect_right(self.steps, episode - 1, key=self._episodes) - 1)]

    def offer(self, step: int, state: State) -> None:
        """Keep a copy if there is no other close behind."""
        behind = self.at_or_before(step)
        while behind in self._pinned:
            behind = self.at_or_before(behind - 1)
        if step - behind >= self._spacing and step not in self.states:
            self._add(step, _copy(state))

    def pin(self, step: int, state: State) -> None:
        """Keep a copy for now, because the user is near it."""
        if step not in self.states:
            if len(self._pinned) == PINS:
                self._keep(set(self.steps) - {self._pinned[0]})
            self._pinned.append(step)
            self._add(step, _copy(state))

    def adopt(self, step: int, state: State) -> None:
        """Take one from a file, in place of any at its step."""
        self.states[step] = state
        self._keep(set(self.states))
        self.unverified |= {step} - {0}

    def _add(self, step: int, state: State) -> None:
        self.states[step] = state
        self.steps.insert(bisect_right(self.steps, step), step)
        while len(self.steps) - len(self._pinned) > self._most:
            self._spacing *= 2
            self._keep({*thinned(self.steps, self._spacing), *self._pinned})

    def drop_after(self, step: int) -> None:
        self._keep({kept for kept in self.steps if kept <= step})

    def _keep(self, steps: set[int]) -> None:
        self.steps = sorted(steps)
        self.states = {step: self.states[step] for step in self.steps}
        self._pinned = [step for step in self._pinned if step in steps]
        self.unverified &= steps

    def _episodes(self, step: int) -> int:
        return int(self.states[step]["clock"][0]["episodes"])


def thinned(steps: list[int], spacing: int) -> list[int]:
    """The first of each stretch of `spacing` steps."""
    return sorted({step // spacing: step for step in reversed(steps)}.values())


def size_of(state: State) -> int:
    return sum(array.nbytes for array in state.values())


def _copy(state: State) -> State:
    return {name: array.copy() for name, array in state.items()}
