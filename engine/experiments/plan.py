"""What a comparison will run, and where along each run it measures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.experiments.variants import Variant

OF_EPISODES = ("return", "steps")  # averaged over episodes; the others are read at a moment
MEASURES = (*OF_EPISODES, "greedy", "error", "cumulative")

MOST_RUNS = 1_000_000
MOST_LENGTH = 10**12
MOST_BINS = 100
GREEDY_POINTS = 50
BATCH_LENGTH = 1_000_000  # episodes or steps: enough work that Python's share of it is small
LARGEST_BATCH = 1024
FEWEST_BATCHES = 16  # if there are the runs, so that every core has work
LAST_PART = 5  # a run's final score is over its last fifth


@dataclass(frozen=True, eq=False)
class Plan:
    variants: list[Variant]
    seeds: range
    length: int  # of each run
    unit: str = "episode"  # or "step"
    measures: tuple[str, ...] = MEASURES[:1]  # those to draw. Any other may be read only at the end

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
    def has_several_worlds(self) -> bool:
        return len({variant.source for variant in self.variants}) > 1

    @cached_property
    def varied(self) -> list[str]:
        """The keys of the options that set variants apart."""
        return list(
            dict.fromkeys(choice.key for variant in self.variants for choice in variant.own)
        )

    @cached_property
    def batches(self) -> list[range]:
        """The seeds, grouped alike for any number of threads, so that sums are rounded alike."""
        size = max(1, min(BATCH_LENGTH // self.length, self.runs // FEWEST_BATCHES, LARGEST_BATCH))
        return [self.seeds[first : first + size] for first in range(0, len(self.seeds), size)]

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

    def moments(self, measure: str) -> Ints:
        """Where a measure that is not an episode's is read. Each is the end of a bin."""
        if measure not in self.measures:
            return self.bin_ends[-1:]
        return self._spread(GREEDY_POINTS) if measure == "greedy" else self.bin_ends

    def _spread(self, most: int) -> Ints:
        points = min(most, self.length)
        return np.arange(1, points + 1) * self.length // points

    def __repr__(self) -> str:
        size = f"{len(self.variants)} variants × {len(self.seeds):,} seeds"
        return f"<Plan of {size} × {self.length:,} {self.unit}s>"
