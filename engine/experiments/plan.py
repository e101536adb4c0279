"""What a comparison will run, and where along each run it measures."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.errors import InputError
from qtui.engine.experiments.variants import Variant
from qtui.engine.options import Count, Name, parsed

OF_EPISODES = ("return", "steps")  # averaged over episodes; the others are read at a moment
MEASURES = (*OF_EPISODES, "greedy", "error", "cumulative")

SEEDS, EPISODES = 30, 500  # by default
MOST_RUNS = 1_000_000
MOST_LENGTH = 10**12
MOST_BINS = 100
GREEDY_POINTS = 50
BATCH_LENGTH = 1_000_000  # episodes or steps: enough work that Python's share of it is small
LARGEST_BATCH = 1024
FEWEST_BATCHES = 16  # if there are the runs, so that every core has work
MOST_BATCHES = 1024  # since the curves of each are kept until the end
LAST_PART = 5  # a run's final score is over its last fifth


@dataclass(frozen=True, eq=False)
class Plan:
    variants: list[Variant] = field(repr=False)
    seeds: range
    length: int  # of each run
    unit: str = "episode"  # or "step"
    measures: tuple[str, ...] = MEASURES[:1]  # those to draw. Any other may be read only at the end

    @property
    def runs(self) -> int:
        return len(self.variants) * len(self.seeds)

    @cached_property
    def has_several_worlds(self) -> bool:
        return len({variant.source for variant in self.variants}) > 1

    @cached_property
    def varied(self) -> list[str]:
        """The keys of the options that set variants apart."""
        return list(dict.fromkeys(choice.key for each in self.variants for choice in each.own))

    def names_of(self, variant: Variant) -> dict[str, str]:
        """The first columns of a table of results."""
        world = {"world": variant.source} if self.has_several_worlds else {}
        return world | {"variant": variant.name}

    def options_of(self, variant: Variant) -> dict[str, float | str | None]:
        """A column for each option that varies; None where this variant does not use it."""
        return dict.fromkeys(self.varied) | {choice.key: choice.value for choice in variant.own}

    @cached_property
    def batches(self) -> list[range]:
        """The seeds, grouped alike for any number of threads, so that sums are rounded alike."""
        size = min(BATCH_LENGTH // self.length, self.runs // FEWEST_BATCHES, LARGEST_BATCH)
        size = max(size, self.runs // MOST_BATCHES, 1)
        return [self.seeds[first : first + size] for first in range(0, len(self.seeds), size)]

    @cached_property
    def bin_ends(self) -> Ints:
        """Episodes are averaged in bins, by where they end. This is each bin's last position."""
        return self._spread(MOST_BINS)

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


def planned(
    variants: list[Variant],
    seeds: int = SEEDS,
    seed: int = 0,
    episodes: int | None = None,
    steps: int | None = None,
    measure: str | Iterable[str] | None = None,
) -> Plan:
    """A plan from options as users give them: `seed` is the first of the seeds."""
    if episodes is not None and steps is not None:
        raise InputError("give --episodes or --steps, not both")
    length = next(each for each in (steps, episodes, EPISODES) if each is not None)
    unit = "episode" if steps is None else "step"
    first, count = parsed("--seed", Count(), seed), parsed("--seeds", Count(1), seeds)
    if (runs := count * len(variants)) > MOST_RUNS:
        raise InputError(f"{runs:,} runs are more than the limit of {MOST_RUNS:,}. Lower --seeds")
    length = parsed(f"--{unit}s", Count(1, MOST_LENGTH), length)
    listed = measure if isinstance(measure, str) else ",".join(measure or ()) or MEASURES[0]
    measures = tuple(dict.fromkeys(map(measure_named, listed.split(","))))
    return Plan(variants, range(first, first + count), length, unit, measures)


def measure_named(name: str) -> str:
    return parsed("--measure", Name(MEASURES), name)
