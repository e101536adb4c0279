"""`qtui.compare`: a comparison that also prints, tabulates and draws itself."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING
from warnings import warn

from qtui.engine.errors import InputError, not_installed
from qtui.engine.experiments import comparison
from qtui.engine.experiments.comparison import (
    SEEDS,
    VariantResult,
    comparing,
    measure_named,
    planned,
)
from qtui.engine.experiments.exports import Row, curve_rows, seed_rows
from qtui.engine.experiments.sweeps import is_comparable, ranking
from qtui.engine.experiments.variants import variants_of
from qtui.engine.runs.jobs import finish
from qtui.engine.worlds.world import World
from qtui.tui.reports import comparison as report
from qtui.tui.reports.measures import OWN_SCALES, WHY_LEFT_OUT
from qtui.tui.text import plain, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PRINTED = 6  # variants


@dataclass(frozen=True, eq=False)
class Comparison(comparison.Comparison):
    """Where a method takes a measure, it is by default the first that was asked for."""

    def rows(self) -> list[Row]:
        """One for each variant and seed, with its options and scores."""
        return seed_rows(self)

    def curve_rows(self, measure: str | None = None) -> list[Row]:
        """One for each variant and point of its curve, with the mean and its interval."""
        return curve_rows(self, self._measure(measure))

    def best(self, measure: str | None = None) -> VariantResult:
        """The variant with the best mean final score."""
        if ranked := ranking(self, measure := self._measure(measure)):
            return ranked.best
        left_out = f"in some seeds of each, {WHY_LEFT_OUT[measure]}"
        why = left_out if is_comparable(self, measure) else OWN_SCALES
        raise InputError(f"no variant is the best: {why}")

    def figure(self) -> "Figure":
        """What `--plot` draws."""
        if not find_spec("matplotlib"):
            raise not_installed("a figure", "matplotlib")
        from qtui.tui.reports.figures import figure_of

        return figure_of(report.pictures(self))

    def __repr__(self) -> str:
        table = report.table(self, self._measure(None), 100)[: 1 + len(self.results)]
        lines = [report.heading(self), *(plain(row).rstrip() for row in table[: 1 + MOST_PRINTED])]
        if (more := len(self.results) - MOST_PRINTED) > 0:
            lines.append(f"and {more} more: see rows(), best() and figure()")
        return "\n".join(map(printable, lines))

    def _measure(self, name: str | None) -> str:
        return measure_named(name) if name else self.plan.measures[0]


def compare(
    world: World | str | PathLike[str],
    *,
    seeds: int = SEEDS,
    seed: int = 0,
    episodes: int | None = None,
    steps: int | None = None,
    measure: str | Iterable[str] | None = None,
    greedy_curve: bool = False,
    threads: int | None = None,
    **options: object,
) -> Comparison:
    """Run every combination of the options' values: `compare("cliff", algo=["q", "sarsa"])`."""
    measures = [measure] if isinstance(measure, str) else list(measure or [])
    measures += ["greedy"] * greedy_curve
    plan = planned(variants_of(world, options), seeds, seed, episodes, steps, measures)
    compared = finish(comparing(plan, threads))
    for warning in report.warnings(compared):
        warn(warning, stacklevel=3)
    return Comparison(**vars(compared))
