"""Means over seeds, with Student's 95 % confidence intervals."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """The mean of the finite samples, and how many others there were."""

    mean: float  # NaN if none is finite
    margin: float  # half the interval's width; NaN with fewer than two samples
    count: int  # type: ignore[assignment]
    left_out: int

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin

    def widened(self, among: int) -> "Estimate":
        """With an interval such that `among` of them all hold at once (Bonferroni's)."""
        wide = student_t(self.count - 1, 1 - (1 - CONFIDENCE) / among)
        return self._replace(margin=self.margin * wide / student_t(self.count - 1))


@dataclass(frozen=True, eq=False)
class Curve:
    """An estimate at each of several points. It keeps sums only, however many seeds it has."""

    x: Floats
    seeds: int
    counts: Ints  # of finite samples
    centres: Floats  # their mean, or 0 if there is none
    squares: Floats  # their squared distances from it, summed

    @property
    def means(self) -> Floats:
        return np.where(self.counts > 0, self.centres, np.nan)

    @property
    def margins(self) -> Floats:
        factors = np.array([student_t(count - 1) for count in self.counts.tolist()])
        variances = self.squares / np.maximum(self.counts * (self.counts - 1), 1)
        return np.asarray(factors * np.sqrt(variances))

    @property
    def left_out(self) -> Ints:
        return np.asarray(self.seeds - self.counts)

    def at(self, point: int) -> Estimate:
        mean, margin, count = self.means[point], self.margins[point], int(self.counts[point])
        return Estimate(float(mean), float(margin), count, self.seeds - count)

    @np.errstate(all="ignore")
    def __add__(self, other: "Curve") -> "Curve":
        """The curve of both sets of seeds (Chan, Golub and LeVeque's update)."""
        counts, gap = self.counts + other.counts, other.centres - self.centres
        shift = gap * (other.counts / np.maximum(counts, 1))
        squares = self.squares + other.squares + self.counts * shift * gap
        return Curve(self.x, self.seeds + other.seeds, counts, self.centres + shift, squares)


@np.errstate(all="ignore")
def curve_of(x: Floats, samples: Floats) -> Curve:
    """`samples` is [seed, point]."""
    finite = np.isfinite(samples)
    counts = finite.sum(axis=0)
    centres = samples.sum(axis=0, where=finite) / np.maximum(counts, 1)
    squares = np.square(samples - centres).sum(axis=0, where=finite)
    return Curve(x, len(samples), counts, centres, squares)


def estimate(samples: Floats) -> Estimate:
    return curve_of(np.zeros(1), samples[:, None]).at(0)


@np.errstate(all="ignore")
def difference(samples: Floats, others: Floats) -> Estimate:
    """Seed by seed, since two runs of one seed share random numbers and are not independent."""
    return estimate(samples - others)


@cache
def student_t(freedom: int, confidence: float = CONFIDENCE) -> float:
    """How many standard errors wide each half of the interval is.

    With t = √ν tan θ, Student's density becomes cos^(ν−1) θ, which is simple to integrate.
    """
    if freedom < 1:
        return math.nan
    angles = np.linspace(0, min(math.pi / 2, 9 / math.sqrt(freedom)), 8001)
    areas = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(confidence * areas[-1], areas, angles[1:]))
