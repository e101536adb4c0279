"""`qtui.compare`: a comparison that also prints, tabulates and draws itself."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from warnings import warn

import numpy as np

from qtui.engine.errors import InputError, not_installed
from qtui.engine.experiments import comparison
from qtui.engine.experiments.plan import SEEDS, measure_named, planned
from qtui.engine.experiments.trials import VariantResult
from qtui.engine.experiments.variants import variants_in
from qtui.engine.runs.jobs import finish
from qtui.engine.worlds.load import BUILT_IN, WorldLike
from qtui.engine.worlds.world import World
from qtui.tui.reports import comparison as report
from qtui.tui.reports.estimates import OWN_SCALES, WHY_LEFT_OUT
from qtui.tui.text import plain, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PRINTED = 6  # variants

Row = dict[str, float | str | None]


@dataclass(frozen=True, eq=False)
class Comparison(comparison.Comparison):
    """Where a method takes a measure, it is by default the first that was asked for."""

    def rows(self) -> list[Row]:
        """One for each variant and seed, with its options and scores."""
        rows = []
        for result in self.results:
            overall = {f"{measure}_overall": each for measure, each in result.overall.items()}
            columns = {"seed": self.plan.seeds, **result.final, **overall, "probes": result.probes}
            rows += self._rows(result, columns)
        return rows

    def curve_rows(self, measure: str | None = None) -> list[Row]:
        """One for each variant and point of its curve, with the mean and its interval."""
        measure, rows = self._measure(measure), []
        for result in self.results:
            curve = result.curves[measure]
            low, high = curve.intervals()
            columns = {self.plan.unit: curve.x, measure: curve.means, "low": low, "high": high}
            rows += self._rows(result, {**columns, "seeds": curve.counts})
        return rows

    def best(self, measure: str | None = None) -> VariantResult:
        """The variant with the best mean final score."""
        if self.plan.has_several_worlds:
            raise InputError("each world has its own best. Ask .worlds[NAME].best()")
        if ranked := self.ranking(measure := self._measure(measure)):
            return ranked[0]
        left_out = f"in some seeds of each, {WHY_LEFT_OUT[measure]}"
        why = left_out if self.is_comparable(measure) else OWN_SCALES
        raise InputError(f"no variant is the best: {why}")

    def figure(self) -> "Figure":
        """What `--plot` draws."""
        if not find_spec("matplotlib"):
            raise not_installed("a figure", "matplotlib")
        from qtui.tui.reports.figures import figure_of

        return figure_of(report.pictures(self))

    def __repr__(self) -> str:
        if self.plan.has_several_worlds:
            return "\n\n".join(map(repr, self.worlds.values()))
        table = report.table(self, self._measure(None), 100)[: 1 + len(self.results)]
        lines = [report.heading(self), *(plain(row).rstrip() for row in table[: 1 + MOST_PRINTED])]
        if (more := len(self.results) - MOST_PRINTED) > 0:
            lines.append(f"and {more} more: see rows(), best() and figure()")
        return "\n".join(map(printable, lines))

    def _rows(self, result: VariantResult, columns: Mapping[str, object]) -> list[Row]:
        named = self.plan.names_of(result.variant) | self.plan.options_of(result.variant)
        rows = zip(*(np.asarray(each).tolist() for each in columns.values()), strict=True)
        return [named | dict(zip(columns, row, strict=True)) for row in rows]

    def _measure(self, name: str | None) -> str:
        return measure_named(name) if name else self.plan.measures[0]


def compare(
    world: WorldLike | Sequence[WorldLike],
    *others: WorldLike,
    seeds: int = SEEDS,
    seed: int = 0,
    episodes: int | None = None,
    steps: int | None = None,
    measure: str | Iterable[str] | None = None,
    labels: Sequence[str] = (),
    threads: int | None = None,
    **options: object,
) -> Comparison:
    """Run every combination of the options' values: `compare("cliff", algo=["q", "sarsa"])`."""
    is_listed = isinstance(world, list | tuple) and any(map(_is_whole_world, world))
    worlds: list[Any] = [*(world if is_listed else [world]), *others]  # type: ignore[misc]
    variants = variants_in(worlds, options, [labels] if isinstance(labels, str) else labels)
    plan = planned(variants, seeds, seed, episodes, steps, measure)
    compared = finish(comparison.comparing(plan, threads))
    for warning in report.warnings(compared):
        warn(warning, stacklevel=3)
    return Comparison(**vars(compared))


def _is_whole_world(item: object) -> bool:
    """A list may hold worlds, or be one: a map's rows, or transitions."""
    if isinstance(item, str):
        return item in BUILT_IN or "-v" in item or os.path.isfile(item)  # noqa: PTH113 (never raises)
    return isinstance(item, World | os.PathLike) or hasattr(item, "unwrapped")
