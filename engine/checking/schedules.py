"""Step-size schedules. Only the usual ones are fitted, since a free α would fit anything."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.evidence import Evidence
from qtui.engine.checking.precision import precision_of

FITTED = 1e-3  # the share of itself by which a fitted α may be off
FALLING = "falling in an unknown way"
USUAL_DECAYS = 1.0, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9


class Implied(NamedTuple):
    """The α that each of some rows would need, and how far rounding may have moved it."""

    rows: Ints
    alpha: Floats
    error: Floats

    def only(self, chosen: Bools | Ints) -> "Implied":
        return Implied(self.rows[chosen], self.alpha[chosen], self.error[chosen])

    @property
    def telling(self) -> "Implied":
        return self.only((self.alpha > self.error) & (self.alpha - self.error <= 1))


@dataclass(frozen=True)
class Schedule:
    text: str
    # α, and how far it may be off.
    sizes: Callable[[Implied], tuple[Floats | float, Floats | float]]
    free: bool = False  # whether it could fit a few rows by chance
    constant: float | None = None
    decay: float = 0.0  # ω, if it is 1/n^ω

    @property
    def summary(self) -> float | str | None:
        return None if self.text == UNKNOWN.text else self.constant or self.text


class Clocks:
    """The counts that a step size may fall with, each from 1."""

    def __init__(self, evidence: Evidence, idle: Bools) -> None:
        self._evidence, self.cells, self.idle = evidence, evidence.cells, idle

    @cached_property
    def visits(self) -> Ints:
        return _counts(self.cells)

    @cached_property
    def state_visits(self) -> Ints:
        return _counts(self._evidence.log.state)

    @cached_property
    def writing_visits(self) -> Ints:
        """Leaving out the episodes with no writes, any of which may be evaluation."""
        counts = _counts(np.where(self.idle, -1, self.cells))
        return np.where(self.idle, self.visits, counts)

    @cached_property
    def may_pause(self) -> bool:
        """Whether some episodes wrote nothing, so that the loop may not have counted them."""
        return bool(self.idle.any())

    @cached_property
    def episodes(self) -> Ints:
        return self._evidence.log.episode + 1

    @cached_property
    def all(self) -> list[tuple[str, Ints]]:
        learning, log = ~self.idle, self._evidence.log
        clocks = [("n", self.visits), ("episode", self.episodes)]
        clocks += [("step", np.arange(1, len(log) + 1)), ("n(s)", self.state_visits)]
        if self.may_pause:  # evaluation may stop the clocks
            clocks.append(("n", self.writing_visits))
            clocks.append(("step", np.maximum(learning.cumsum(), 1)))
        return clocks


def constant(alpha: float) -> Schedule:
    return Schedule(f"{alpha:.6g}", lambda implied: (alpha, 0.0), constant=alpha)


def by_visits(decay: float, visits: Ints, slack: float = 0.0) -> Schedule:
    def sizes(implied: Implied) -> tuple[Floats, Floats]:
        alpha = visits[implied.rows].astype(float) ** -decay
        return alpha, slack * alpha

    return Schedule("1/n" if decay == 1 else f"1/n^{decay:g}", sizes, decay=decay)


def as_logged(column: Floats) -> Schedule:
    error = precision_of(column, computed=False).error
    return Schedule(
        "as logged", lambda implied: (column[implied.rows], error(column[implied.rows]))
    )


UNKNOWN = Schedule("unknown", lambda implied: (0.5, 0.5))


def agreed(implied: Implied, weights: Floats) -> float | None:
    """The α that the most rows allow, in as few digits as will do."""
    usable = np.isfinite(implied.alpha + implied.error)
    usable &= (implied.alpha + implied.error > 0) & (implied.alpha - implied.error <= 1)
    if not (usable & (implied.alpha > implied.error)).any():
        return None
    _, alpha, error = implied.only(usable)
    # Rows that did not move agree on an α of 0, which is no step size.
    votes = np.where(alpha > error, weights[usable], 1e-6 * weights[usable])
    edges = np.concatenate([alpha - error, alpha + error])
    order = edges.argsort(kind="stable")
    peak = int(np.concatenate([votes, -votes])[order].cumsum().argmax())
    low, high = edges[order[peak]], edges[order[peak + 1]]
    middle = (low + min(high, 1.0)) / 2
    short = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((value for value in short if low <= value <= high and value > 0), middle)


class _Shape(NamedTuple):
    """A schedule that is a straight line, once α and the clock are transformed."""

    text: str
    clock: Callable[[Floats], Floats]
    forth: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]


_SHAPES = (
    _Shape("falling as 1/{}", np.positive, np.reciprocal, np.reciprocal),
    _Shape("falling geometrically with {}", np.positive, np.log, np.exp),
    _Shape("falling linearly with {}", np.positive, np.positive, np.positive),
    _Shape("falling as a power of {}", np.log, np.log, np.exp),
    _Shape("falling as a power of {}", np.log1p, np.log, np.exp),
)


def falling(implied: Implied, clocks: Clocks) -> Iterator[Schedule]:
    """The decaying schedules that come closest to what the rows imply."""
    rows, alpha, error = implied = implied.telling
    if (later := clocks.visits[rows] > 1).any():
        decays = -np.log(alpha[later]) / np.log(clocks.visits[rows][later])
        decay = float(np.median(decays[(error / alpha)[later].argsort()[:21]]))
        for rounded in (round(decay, 2), round(decay, 4)) if 0.01 < decay < 1.005 else ():
            yield by_visits(rounded, clocks.visits, 0.0 if rounded == round(decay, 2) else FITTED)
    if clocks.may_pause:
        yield from (by_some_visits(decay, clocks) for decay in USUAL_DECAYS)
        yield by_some_visits(1.0, clocks, head_start=1)
    if len(rows) < 4:
        return
    for name, clock in clocks.all:
        latest = implied.only(clock[rows].argsort()[-max(3, len(rows) // 20) :])
        for floor, shape in product({0.0, agreed(latest, np.ones(len(latest.rows))) or 0}, _SHAPES):
            above = implied.only(alpha - error > floor * (1 + FITTED))
            if len(above.rows) >= 3 and (schedule := _fitted(above, name, clock, shape, floor)):
                yield schedule
    yield _by_episode(clocks.episodes)


def _fitted(
    implied: Implied, name: str, clock: Ints, shape: _Shape, floor: float
) -> Schedule | None:
    """The line through the two precise rows that the most others agree with, then refined."""
    rows, alpha, error = implied
    x, y = shape.clock(clock[rows].astype(float)), shape.forth(alpha)
    spread = np.abs(shape.forth(alpha + error + FITTED / 10 * alpha) - y)
    ticks = np.unique(x)
    if len(ticks) < 2:
        return None
    parts = (np.flatnonzero(np.isin(x, some)) for some in np.array_split(ticks, min(6, len(ticks))))
    anchors = [part[(error / alpha)[part].argmin()] for part in parts]
    a, b = np.array(list(combinations(anchors, 2))).T
    slopes = ((y[b] - y[a]) / (x[b] - x[a]))[:, None]
    near = np.abs(y[a, None] + slopes * (x - x[a, None]) - y) <= 3 * spread
    kept = near[near.sum(axis=1).argmax()]
    if kept.mean() < 0.5 or np.ptp(x[kept]) == 0:
        return None
    weights = (spread[kept].min() / spread[kept]) ** 2
    middle, level = (np.average(values[kept], weights=weights) for values in (x, y))
    offsets = x[kept] - middle
    slope = (weights * offsets * (y[kept] - level)).sum() / (weights * offsets**2).sum()
    slack = FITTED + min(float(np.median(error / alpha)), 0.02)

    def at(ticks: Ints) -> Floats:
        line = level + slope * (shape.clock(ticks.astype(float)) - middle)
        return shape.back(line).clip(floor, 1)

    first, last = at(np.array([1, clock.max()]))
    text = f"{shape.text.format(name)}, from {first:.3g} to {last:.3g}"

    def sizes(implied: Implied) -> tuple[Floats, Floats]:
        alpha = at(clock[implied.rows])
        return alpha, slack * alpha

    return Schedule(text, sizes, free=True) if last < first * (1 - 2 * slack) else None


def by_some_visits(decay: float, clocks: Clocks, head_start: int = 0) -> Schedule:
    """1/n^ω, where the log does not tell evaluation from episodes that had nothing to write."""

    def sizes(implied: Implied) -> tuple[Floats, Floats]:
        rows, alpha, error = implied
        bounds = clocks.writing_visits[rows] + head_start, clocks.visits[rows] + head_start
        fewest = np.ceil(np.fmin(alpha + error, 1).clip(0) ** (-1 / decay)).clip(*bounds)
        most = np.floor(np.fmax(alpha - error, 0) ** (-1 / decay)).clip(fewest, bounds[1])
        return _between(most**-decay, fewest**-decay)

    if head_start:
        return Schedule(f"1/(n+{head_start})", sizes)
    return replace(by_visits(decay, clocks.visits), sizes=sizes)


def never_rising(clocks: Clocks) -> Schedule:
    """All that the usual schedules share. It can show a row to be wrong, but not right."""

    def sizes(implied: Implied) -> tuple[Floats, Floats]:
        rows, alpha, error = implied
        order = clocks.cells[rows].argsort(kind="stable")
        highs = np.where(clocks.idle[rows], 1, np.fmin(alpha + error, 1).clip(0))[order]
        # Each cell lies below the one before, which starts the running minimum afresh.
        drops = np.cumsum(np.diff(clocks.cells[rows][order], prepend=-1) != 0)
        highs[order] = np.minimum.accumulate(highs - drops) + drops
        # An α far below all that are seen would excuse a value that is never written.
        seen = implied.telling
        least = min((seen.alpha - seen.error).tolist(), default=0.1) / (10 * clocks.visits[rows])
        return _between(least, np.maximum(highs, least))

    return Schedule(FALLING, sizes)


def _between(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    return (high + low) / 2, (high - low) / 2


def _by_episode(episodes: Ints) -> Schedule:
    """Any α that holds for a whole episode and never rises.

    An episode sets its own α if three of its rows agree. Others lie between their neighbours'.
    """

    def sizes(implied: Implied) -> tuple[Floats, Floats]:
        rows, alpha, error = implied.telling
        order = np.lexsort((alpha, episodes[rows]))
        episode, alpha, error = episodes[rows][order], alpha[order], error[order]
        numbers, starts, counts = np.unique(episode, return_index=True, return_counts=True)
        middle = starts + counts // 2
        median = np.repeat(middle, counts)
        agree = np.abs(alpha - alpha[median]) <= error + error[median]
        votes = np.bincount(np.repeat(np.arange(len(starts)), counts), agree, len(starts))
        firm = (votes >= 3) & (votes > counts / 2)
        numbers, middle = numbers[firm], middle[firm]
        highs = np.minimum.accumulate(np.append(1.0, alpha[middle] + error[middle]))
        lows = np.minimum(np.append(alpha[middle] - error[middle], 0.0), np.append(highs[1:], 0))
        asked = episodes[implied.rows]
        high, low = highs[numbers.searchsorted(asked, "right")], lows[numbers.searchsorted(asked)]
        return _between(low, high)

    return Schedule("falling from episode to episode", sizes, free=True)


def _counts(keys: Ints) -> Ints:
    """How many times each row's key has come up, that row included."""
    order = keys.argsort(kind="stable")
    places = np.arange(len(keys), dtype=np.int32)
    starts = np.maximum.accumulate(np.where(np.diff(keys[order], prepend=-2) != 0, places, 0))
    counts = np.empty(len(keys), np.int32)
    counts[order] = places - starts + 1
    return counts
