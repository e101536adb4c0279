"""Means over seeds, with 95 % confidence intervals that allow for lopsided scores.

Learning often goes well in most seeds and very badly in a few. A sample that happens to hold too
few of those has both a wrong mean and a small spread, so Student's interval misses far more often
than it says. So this is a t-interval, widened on each side as if one more seed had given an
extreme score there. Agresti and Coull (1998) widen the interval of a proportion likewise.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints

CONFIDENCE = 0.95
FEWEST_ALIKE = 6  # seeds: fewer coins than this all fall alike more often than 1 time in 20

Extremes = tuple[float | Floats, float | Floats]  # the scores of the added seed, below and above


class Estimate(NamedTuple):
    """The mean of the finite samples, its interval, and how many other samples there were."""

    mean: float  # NaN if none is finite
    low: float  # NaN with too few samples
    high: float
    count: int  # type: ignore[assignment]
    left_out: int

    @property
    def margin(self) -> float:
        """The interval's longer side, so that mean ± margin holds it."""
        return max(self.mean - self.low, self.high - self.mean)

    def summary(self) -> dict[str, float]:
        return self._asdict() | {"margin": self.margin}

    def __repr__(self) -> str:
        left_out = f", {self.left_out:,} left out" if self.left_out else ""
        interval = f"from {self.low:.4g} to {self.high:.4g}"
        return f"<Estimate {self.mean:.4g}, {interval}, over {self.count:,} seeds{left_out}>"


@dataclass(frozen=True, eq=False)
class Curve:
    """An estimate at each of several points. It keeps sums only, however many seeds it has."""

    x: Floats
    seeds: int
    counts: Ints  # of finite samples
    centres: Floats  # their mean, or 0 if there is none
    squares: Floats  # their squared distances from it, summed
    lowest: Floats  # NaN if there is none
    highest: Floats
    extremes: Extremes | None = None  # where more is known of the scores than these seeds show

    @property
    def means(self) -> Floats:
        return np.where(self.counts > 0, self.centres, np.nan)

    @property
    def margins(self) -> Floats:
        """The longer side of each interval."""
        lows, highs = self.intervals()
        return np.maximum(self.centres - lows, highs - self.centres)

    @property
    def left_out(self) -> Ints:
        return np.asarray(self.seeds - self.counts)

    @np.errstate(all="ignore")
    def intervals(self, confidence: float = CONFIDENCE) -> tuple[Floats, Floats]:
        """Their low ends and their high ends."""
        n = self.counts
        t = np.array([student_t(each, confidence) if each > 1 else np.nan for each in n.tolist()])

        def end(added: float | Floats, side: int) -> Floats:
            gap = added - self.centres
            variance = (self.squares + gap * gap * n / (n + 1)) / n
            return np.asarray(self.centres + gap / (n + 1) + side * t * np.sqrt(variance / (n + 1)))

        if self.extremes:
            below, above = self.extremes
            return np.maximum(end(below, -1), below), np.minimum(end(above, 1), above)
        t[(self.lowest == self.highest) & (n < FEWEST_ALIKE)] = np.nan
        # Add the furthest scores seen, with the longer tail made longer by as much as it leads.
        lean = (self.highest - self.centres) - (self.centres - self.lowest)
        below, above = self.lowest + np.minimum(lean, 0), self.highest + np.maximum(lean, 0)
        return end(below, -1), end(above, 1)

    def at(self, point: int, confidence: float = CONFIDENCE) -> Estimate:
        low, high = (float(ends[point]) for ends in self.intervals(confidence))
        count = int(self.counts[point])
        return Estimate(float(self.means[point]), low, high, count, self.seeds - count)

    def summary(self) -> dict[str, object]:
        low, high = self.intervals()
        interval = {"margin": self.margins, "low": low, "high": high}
        return {"x": self.x, "mean": self.means, **interval, "left_out": self.left_out}

    def within(self, extremes: Extremes) -> "Curve":
        """With intervals that allow for a seed at each of these scores, and for none beyond."""
        return replace(self, extremes=extremes)

    @np.errstate(all="ignore")
    def __add__(self, other: "Curve") -> "Curve":
        """The curve of both sets of seeds (Chan, Golub and LeVeque's update)."""
        counts, gap = self.counts + other.counts, other.centres - self.centres
        shift = gap * (other.counts / np.maximum(counts, 1))
        return Curve(
            self.x,
            self.seeds + other.seeds,
            counts,
            self.centres + shift,
            self.squares + other.squares + self.counts * shift * gap,
            np.fmin(self.lowest, other.lowest),
            np.fmax(self.highest, other.highest),
        )

    def __repr__(self) -> str:
        ends = f"{self.means[0]:.4g} at {self.x[0]:g} to {self.means[-1]:.4g} at {self.x[-1]:g}"
        return f"<Curve of {len(self.x)} means over {self.seeds:,} seeds, from {ends}>"


@np.errstate(all="ignore")
def curve_of(x: Floats, samples: Floats) -> Curve:
    """`samples` is [seed, point]."""
    finite = np.isfinite(samples)
    if finite.all():  # the usual case, and several times as quick
        counts, centres = np.full(len(x), len(samples)), samples.mean(axis=0)
        gaps = samples - centres
    else:
        counts, samples = finite.sum(axis=0), np.where(finite, samples, np.nan)
        centres = np.where(finite, samples, 0).sum(axis=0) / np.maximum(counts, 1)
        gaps = np.where(finite, samples - centres, 0)
    squares = np.square(gaps, out=gaps).sum(axis=0)
    lowest, highest = np.fmin.reduce(samples), np.fmax.reduce(samples)
    return Curve(x, len(samples), counts, centres, squares, lowest, highest)


def point_of(samples: Floats) -> Curve:
    """A curve of one point."""
    return curve_of(np.zeros(1), samples[:, None])


def estimate(samples: Floats) -> Estimate:
    return point_of(samples).at(0)


def percentage(happened: Bools) -> Estimate:
    """The percentage of the seeds in which something happened."""
    return point_of(np.where(happened, 100.0, 0.0)).within((0, 100)).at(0)


@np.errstate(all="ignore")
def difference(samples: Floats, others: Floats, confidence: float = CONFIDENCE) -> Estimate:
    """Seed by seed, since two runs of one seed share random numbers and are not independent."""
    return point_of(samples - others).at(0, confidence)


def confidence_for(tests: int) -> float:
    """The level for each of several intervals, so that all hold at CONFIDENCE (Bonferroni)."""
    return 1 - (1 - CONFIDENCE) / max(tests, 1)


@cache
def student_t(freedom: int, confidence: float = CONFIDENCE) -> float:
    """How many standard errors wide each half of Student's interval is.

    With t = √ν tan θ, Student's density becomes cos^(ν−1) θ, which is simple to integrate.
    """
    angles = np.linspace(0, min(math.pi / 2, 9 / math.sqrt(freedom)), 8001)
    areas = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(confidence * areas[-1], areas, angles[1:]))
