"""The step sizes that could have made some updates. A free α would fit anything, so none is."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.logs.log import Log

FEWEST = 10  # updates that must bear on a falling α, since a few could fall by chance


class StepSizes(NamedTuple):
    """The range of α at each of some updates. NaN leaves it open."""

    low: Floats
    high: Floats
    summary: float | str | None = None  # the number, or how it varies

    @property
    def is_telling(self) -> Bools:
        """Where the value moved towards its target, and no further."""
        return (self.high > -1.001 * self.low) & (self.low <= 1)

    @property
    def are_possible(self) -> bool:
        return not ((self.high < 0) | (self.low > 1)).any()

    def meet(self, other: "StepSizes") -> bool:
        return not ((self.high < other.low) | (self.low > other.high)).any()

    def only(self, updates: Ints) -> "StepSizes":
        if np.ndim(self.low) == 0:
            return self
        return StepSizes(self.low[updates], self.high[updates], self.summary)


class Clock(NamedTuple):
    """A count that α may fall with. At each update it stands somewhere in a range."""

    name: str
    earliest: Ints
    latest: Ints


class Clocks:
    def __init__(self, log: Log, idle: Bools) -> None:
        """A loop may not count the `idle` updates, whose episodes may be evaluation."""
        self._log, self._idle = log, idle

    @cached_property
    def visits(self) -> list[Clock]:
        return self._counting("its pair's visits", self._log.history.own)

    @cached_property
    def all(self) -> list[Clock]:
        log, rows = self._log, self._log.updates.row
        within = rows - log.episode_starts[log.episode[rows]]
        return [
            Clock("time", rows, rows),
            *self.visits,
            *self._counting("its state's visits", log.updates.state),
            Clock("the step of the episode", within, within),
        ]

    def _counting(self, name: str, keys: Ints) -> list[Clock]:
        every = _counts(keys)
        if not self._idle.any():
            return [Clock(name, every, every)]
        some = np.where(self._idle, every, _counts(np.where(self._idle, -1, keys)))
        return [Clock(name, every, every), Clock(name, some, some), Clock(name, some, every)]


def constant(alpha: float) -> StepSizes:
    size = np.array(alpha)
    return StepSizes(size, size, alpha)


def agreed(needed: StepSizes) -> float | None:
    """The α that the most updates allow, in as few digits as will do."""
    usable = (needed.high > 0) & (needed.low <= 1)
    if not needed.is_telling.any():
        return None
    # Updates that did not move agree on an α of 0, which is no step size.
    votes = np.where(needed.is_telling, 1, 1e-6)[usable]
    edges = np.concatenate([needed.low[usable], needed.high[usable]])
    order = edges.argsort(kind="stable")
    peak = int(np.concatenate([votes, -votes])[order].cumsum().argmax())
    low, high = edges[order[peak]], edges[order[peak + 1]]
    middle = (low + min(high, 1.0)) / 2
    short = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((value for value in short if low <= value <= high and value > 0), float(middle))


def by_visits(decay: float, clock: Clock, updates: Ints) -> StepSizes:
    low, high = (ticks[updates].astype(float) ** -decay for ticks in (clock.latest, clock.earliest))
    return StepSizes(low, high, "1/n" if decay == 1 else f"1/n^{decay:g}")


def falling(needed: StepSizes, clocks: Clocks, updates: Ints) -> Iterator[StepSizes]:
    """The ways for α to fall that allow every one of the updates."""
    telling = needed.is_telling
    for clock in clocks.visits[:2]:
        visits = clock.latest[updates]
        if (later := telling & (visits > 1)).any():
            alphas = (needed.low + needed.high)[later] / 2
            decay = round(float(np.median(-np.log(alphas) / np.log(visits[later]))), 2)
            if decay > 0 and (sizes := by_visits(decay, clock, updates)).meet(needed):
                yield sizes
    if telling.sum() < FEWEST:
        return
    # An α far below all that are seen would excuse a value that is never written.
    least = (needed.low + needed.high)[telling].min() / 20
    for name, earliest, latest in clocks.all:
        low, high = never_rising(needed.low, needed.high, earliest[updates], latest[updates])
        low, high = np.fmax(low, least), np.fmin(high, 1)
        if (low <= high).all() and np.ptp(latest[updates][telling]):
            yield StepSizes(low, high, f"falling with {name}, from {high.max():.3g}")


def never_rising(low: Floats, high: Floats, earliest: Ints, latest: Ints) -> tuple[Floats, Floats]:
    """Narrow the ranges of a number that never rises with a clock. They cross if it must."""
    order = latest.argsort(kind="stable")
    ceilings = np.append(np.inf, np.fmin.accumulate(high[order]))
    high = np.fmin(high, ceilings[latest[order].searchsorted(earliest, "right")])
    order = earliest.argsort(kind="stable")
    floors = np.append(np.fmax.accumulate(low[order][::-1])[::-1], -np.inf)
    return np.fmax(low, floors[earliest[order].searchsorted(latest)]), high


def _counts(keys: Ints) -> Ints:
    """How many times each key has come up so far, this time included."""
    order = keys.argsort(kind="stable")
    places = np.arange(len(keys), dtype=np.int32)
    starts = np.maximum.accumulate(np.where(np.diff(keys[order], prepend=-2) != 0, places, 0))
    counts = np.empty(len(keys), np.int32)
    counts[order] = places - starts + 1
    return counts
