"""A sweep: over one option a chart with that option on the x axis, over two a heat map."""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.estimates import curve_of, estimate
from qtui.engine.experiments.plan import OF_EPISODES
from qtui.engine.experiments.trials import VariantResult
from qtui.engine.experiments.variants import OptionChoice, OptionChoices
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis, Scale
from qtui.tui.numbers import counted
from qtui.tui.reports.charts import Chart, HeatMap, Picture, chart_lines, heat_map_lines, tick_of
from qtui.tui.reports.estimates import OWN_SCALES, WHY_LEFT_OUT, interval, title
from qtui.tui.text import Line, Span, paragraph

MOST_NAMED = 3
FEWEST_VALUES = 3  # of a lone option: two are better seen as two learning curves


class Dimension(NamedTuple):
    label: str
    choices: list[OptionChoice]  # by ascending value
    values: Floats


class Sweep(NamedTuple):
    columns: Dimension
    rows: Dimension | None  # without it, a group has one row
    # The variants that differ only along the axes: their label, and their results by [row, column].
    groups: list[tuple[str, list[list[VariantResult]]]]


def sweep_of(comparison: Comparison) -> Sweep | None:
    """Along the numeric options with the most values. A variant that ignores one is repeated."""
    varied, numeric = {choice for each in comparison.plan.variants for choice in each.own}, []
    for key in comparison.plan.varied:
        choices = [choice for choice in varied if choice.key == key]
        if not any(isinstance(choice.value, str) for choice in choices):
            choices.sort(key=lambda choice: choice.value)
            values = np.array([choice.value for choice in choices], float)
            numeric.append(Dimension(choices[0].label, choices, values))
    axes = sorted(numeric, key=lambda axis: -len(axis.choices))[:2]
    if sum(len(axis.choices) for axis in axes) < FEWEST_VALUES:
        return None

    on_axes = {choice for axis in axes for choice in axis.choices}
    members: dict[OptionChoices, list[VariantResult]] = {}
    for result in comparison.results:
        rest = tuple(choice for choice in result.variant.own if choice not in on_axes)
        members.setdefault(rest, []).append(result)

    columns, rows = axes[0], axes[1] if len(axes) > 1 else None
    groups = []
    for rest, results in members.items():
        places = {frozenset(on_axes.intersection(r.variant.own)): r for r in results}
        cells = [
            [result for x in columns.choices for own, result in places.items() if own <= {x, y}]
            for y in (rows.choices if rows else [None])
        ]
        if any(len(row) != len(columns.choices) for row in cells):
            return None  # the variants were not made as every combination
        groups.append((results[0].variant.label_of(rest), cells))
    return Sweep(columns, rows, groups)


class SweepView:
    """One score of every variant, along a sweep's axes."""

    def __init__(self, comparison: Comparison, sweep: Sweep, measure: str, whole_run: bool) -> None:
        self._comparison, self._sweep, self._measure = comparison, sweep, measure
        plan, self._score = comparison.plan, title(comparison.plan, measure)
        self._span = f"{'over all' if whole_run else 'after'} {counted(plan.length, plan.unit)}"
        if measure in OF_EPISODES and not whole_run:
            self._span = f"over the last {counted(plan.last_length, plan.unit)}"
        self._scores = {each: each.scores(measure, whole_run) for each in comparison.results}
        self._estimates = {each: estimate(scores) for each, scores in self._scores.items()}
        ranked = comparison.ranking(measure, whole_run)
        self._best, self._close = ranked[0] if ranked else None, ranked[1:]
        # With the best one's interval on the scale, mere noise cannot fill the picture.
        best = self._estimates[self._best][:3] if self._best else ()
        self._scale = Axis.around([each.mean for each in self._estimates.values()], keep=best)

    def pictures(self) -> list[Picture]:
        sweep = self._sweep
        if not sweep.rows:
            return [self._chart()]
        ticks, several = list(map(tick_of, sweep.rows.values)), len(sweep.groups) > 1
        return [
            self._heat_map(results, sweep.rows.label, ticks, label * several)
            for label, results in sweep.groups
        ]

    def lines(self, width: int, height: int, *, with_numbers: bool = False) -> list[Line]:
        """`height` is that of a chart with its key. A heat map takes what it needs."""
        lines: list[Line] = []
        for picture in self.pictures():
            if isinstance(picture, Chart):
                labels, grids = zip(*self._sweep.groups, strict=True)
                numbers = self._heat_map([row for (row,) in grids], "", list(labels))
                lines += [[], *chart_lines(picture, width, height)]
                lines += [[], *heat_map_lines(numbers, width)] if with_numbers else []
            else:
                head = paragraph(width, Span(picture.score, palette.STRONG), f", {picture.title}")
                lines += [[], *head, *heat_map_lines(picture, width)]
        return lines[1:]

    def verdict(self, width: int) -> list[Line]:
        """The best setting, and those that these seeds cannot tell from it."""
        lines, best, close = [], self._best, self._close
        if best:
            names = [result.variant.label for result in close[:MOST_NAMED]]
            names += [f"{len(close) - MOST_NAMED} more"] * (len(close) > MOST_NAMED)
            rivals = f"Not clearly worse: {'; '.join(names)}." if close else "It leads clearly."
            word = Span("fewest steps: " if self._measure == "steps" else "best: ", palette.GOOD)
            name, score = Span(best.variant.label, palette.STRONG), interval(self._estimates[best])
            lines += paragraph(width, word, name, f", with {score}. {rivals}", indent=2)
        if not self._comparison.is_comparable(self._measure):
            lines += paragraph(width, f"None is named the best: {OWN_SCALES}.")
        if partial := sum(bool(each.left_out) for each in self._estimates.values()):
            note = f"{counted(partial, 'variant')} cannot be the best, since in some seeds "
            star = Span("* ", palette.ALERT)
            lines += paragraph(width, star, note, WHY_LEFT_OUT[self._measure], indent=2)
        return lines

    def _chart(self) -> Chart:
        axis, curves, best = self._sweep.columns, [], None
        for label, (results,) in self._sweep.groups:
            samples = np.transpose([self._scores[result] for result in results])
            curves.append((label, curve_of(axis.values, samples)))
            if self._best and self._best in results:
                best = axis.values[results.index(self._best)], self._estimates[self._best].mean
        x = Axis(axis.values[0], axis.values[-1], log=_is_geometric(axis.values))
        labels = self._span, axis.label, self._score
        return Chart(*labels, curves, x=x, y=self._scale, discrete=True, best=best)

    def _heat_map(
        self, results: list[list[VariantResult]], y_label: str, y_ticks: list[str], name: str = ""
    ) -> HeatMap:
        cells = {(y, x): each for y, row in enumerate(results) for x, each in enumerate(row)}
        return HeatMap(
            f"{self._span}: {name}" if name else self._span,
            self._sweep.columns.label,
            y_label,
            self._score,
            list(map(tick_of, self._sweep.columns.values)),
            y_ticks,
            [[self._estimates[result] for result in row] for row in results],
            Scale(self._scale, inverted=not self._comparison.more_is_better(self._measure)),
            next((place for place, result in cells.items() if result is self._best), None),
        )


def _is_geometric(values: Floats) -> bool:
    """Whether they would lie more evenly on a logarithmic axis."""
    if values[0] <= 0:
        return False
    linear, logarithmic = np.diff(values), np.diff(np.log(values))
    return bool(logarithmic.max() / logarithmic.min() < linear.max() / linear.min())
