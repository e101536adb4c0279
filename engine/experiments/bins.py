"""Episodes summed by seed and by where they end, in memory that no run's length can grow."""

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.plan import Plan
from qtui.engine.learning.episodes import RETURN, STEPS

COUNT = 2  # beside RETURN and STEPS: how many episodes a bin holds
MOST_WAITING = 2**15  # episodes and slices; summing many at once keeps Python's share small


class Bins:
    def __init__(self, plan: Plan, seeds: int) -> None:
        self._plan = plan
        self._sums = np.zeros((3, seeds, len(plan.bin_ends)))
        self._positions = np.zeros(seeds)  # where each seed's latest summed episode ended
        self._waiting: list[tuple[int, Floats]] = []
        self._size = 0

    def add(self, row: int, episodes: Floats) -> None:
        """A seed's next episodes. Seeds come one after another, and `row` counts them."""
        self._waiting.append((row, episodes))
        self._size += 1 + len(episodes)
        if self._size > MOST_WAITING:
            self._sum()

    @np.errstate(all="ignore")
    def means(self, last: int | None = None) -> tuple[Floats, Floats]:
        """Return and steps by [seed, bin], or by [seed] over its `last` bins. NaN if empty."""
        self._sum()
        sums = self._sums if last is None else self._sums[:, :, -last:].sum(axis=2)
        return sums[RETURN] / sums[COUNT], sums[STEPS] / sums[COUNT]

    @np.errstate(all="ignore")
    def _sum(self) -> None:
        if not self._waiting:
            return
        rows, slices = zip(*self._waiting, strict=True)
        seeds, episodes = np.repeat(rows, list(map(len, slices))), np.concatenate(slices)
        self._waiting, self._size = [], 0

        lengths = episodes[:, STEPS] if self._plan.unit == "step" else np.ones(len(episodes))
        totals = np.bincount(seeds, lengths, len(self._positions))
        self._positions += totals
        ends = lengths.cumsum() + (self._positions - totals.cumsum())[seeds]
        bin_ends = self._plan.bin_ends
        places = seeds * len(bin_ends) + bin_ends.searchsorted(ends)
        for sums, weights in zip(self._sums, [*episodes.T, None], strict=True):
            sums += np.bincount(places, weights, sums.size).reshape(sums.shape)
