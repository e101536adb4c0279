"""The step sizes that could have made some updates.

A free α would fit anything. So it must be constant, or never rise with some count: a `Clock`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.rules import visit_counts
from qtui.engine.logs.log import Log

FEWEST = 10  # updates that must bear on a falling α, since a few could fall by chance
LOWEST = 0.05  # of the lowest α seen: one far below it would excuse a value that is never written
VISITS = "its pair's visits"


class StepSizes(NamedTuple):
    """The range of α at each of some updates, or one range for all. NaN leaves it open."""

    low: Floats
    high: Floats
    summary: float | str | None = None  # the number, or how it varies

    @property
    def middle(self) -> Floats:
        return (self.low + self.high) / 2

    @property
    def is_telling(self) -> Bools:
        """Where the value moved towards its target, and no further."""
        return (self.high > -1.001 * self.low) & (self.low <= 1)

    def meet(self, other: "StepSizes") -> bool:
        return not ((self.high < other.low) | (self.low > other.high)).any()

    def only(self, updates: Ints) -> "StepSizes":
        if np.ndim(self.low) == 0:
            return self
        return StepSizes(self.low[updates], self.high[updates], self.summary)


POSSIBLE = StepSizes(np.array(0.0), np.array(1.0))


class Clock(NamedTuple):
    """A count that α may fall with. At each update it stands somewhere in a range."""

    name: str
    earliest: Ints
    latest: Ints


def clocks_of(log: Log, idle: Bools) -> list[Clock]:
    """A loop may or may not count the `idle` updates, whose episodes may be evaluation."""
    rows = log.updates.row
    clocks = [Clock("time", rows, rows)]
    for name, keys in ((VISITS, log.history.own), ("its state's visits", log.updates.state)):
        clocks.append(Clock(name, every := visit_counts(keys), every))
        if idle.any():
            some = np.where(idle, every, visit_counts(np.where(idle, -1, keys)))
            clocks += [Clock(name, some, some), Clock(name, some, every)]
    within = rows - log.episode_starts[log.episode[rows]]
    return [*clocks, Clock("the step of the episode", within, within)]


def constant(alpha: float) -> StepSizes:
    return StepSizes(np.array(alpha), np.array(alpha), alpha)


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


def falling(needed: StepSizes, clocks: list[Clock], updates: Ints) -> Iterator[StepSizes]:
    """The ways for α to fall that allow every one of the updates."""
    telling = needed.is_telling
    for clock in [each for each in clocks if each.name == VISITS][:2]:  # those that are exact
        visits = clock.latest[updates]
        if (later := telling & (visits > 1)).any():
            powers = -np.log(needed.middle[later]) / np.log(visits[later])
            decay = round(float(np.median(powers)), 2)
            if decay > 0 and (sizes := by_visits(decay, clock, updates)).meet(needed):
                yield sizes
    for name, earliest, latest in clocks if telling.sum() >= FEWEST else ():
        low, high = never_rising(needed.low, needed.high, earliest[updates], latest[updates])
        low, high = np.fmax(low, LOWEST * needed.middle[telling].min()), np.fmin(high, 1)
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
