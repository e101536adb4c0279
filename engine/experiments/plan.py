"""What a comparison will run, and where along each run it measures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.experiments.variants import Variant

MEASURES = ("return", "steps", "greedy")

MOST_RUNS = 1_000_000
MOST_LENGTH = 10**12
MOST_BINS = 100
GREEDY_POINTS = 50
BATCH_LENGTH = 32_000  # episodes or steps: enough work to be worth handing to a thread
LARGEST_BATCH = 256
FEWEST_BATCHES = 16  # of a variant, if it has the seeds, so that every core has work
LAST_PART = 5  # a run's final score is over its last fifth


@dataclass(frozen=True, eq=False)
class Plan:
    variants: list[Variant]
    seeds: range
    length: int  # of each run
    unit: str = "episode"  # or "step"
    greedy_curve: bool = False  # otherwise the greedy policy is scored only at the end

    def __post_init__(self) -> None:
        if not self.seeds:
            raise InputError("--seeds: give at least 1")
        if not 0 < self.length <= MOST_LENGTH:
            raise InputError(f"--{self.unit}s: give 1 to {MOST_LENGTH:,}")
        if self.runs > MOST_RUNS:
            raise InputError(
                f"{self.runs:,} runs are more than the limit of {MOST_RUNS:,}. Lower --seeds"
            )

    @property
    def runs(self) -> int:
        return len(self.variants) * len(self.seeds)

    @cached_property
    def batches(self) -> list[range]:
        """The seeds, grouped alike for any number of threads, so that sums are rounded alike."""
        seeds = self.seeds
        size = max(1, min(BATCH_LENGTH // self.length, len(seeds) // FEWEST_BATCHES, LARGEST_BATCH))
        return [seeds[first : first + size] for first in range(0, len(seeds), size)]

    @cached_property
    def bin_ends(self) -> Ints:
        """Episodes are averaged in bins, by where they end. This is each bin's last position."""
        return self._spread(MOST_BINS)

    @cached_property
    def bin_middles(self) -> Floats:
        return np.asarray((self.bin_ends + np.append(0, self.bin_ends[:-1]) + 1) / 2)

    @property
    def last_bins(self) -> int:
        return max(1, len(self.bin_ends) // LAST_PART)

    @property
    def last_length(self) -> int:
        """The episodes or steps that final scores are taken over."""
        return self.length - int(np.append(0, self.bin_ends)[-self.last_bins - 1])

    @cached_property
    def stops(self) -> list[int]:
        """Where the greedy policy is scored."""
        return list(self._spread(GREEDY_POINTS if self.greedy_curve else 1).tolist())

    def _spread(self, most: int) -> Ints:
        points = min(most, self.length)
        return np.arange(1, points + 1) * self.length // points
