"""A sweep: over one option a chart with that option on the x axis, over two a heat map."""

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.estimates import curve_of, estimate
from qtui.engine.experiments.sweeps import Sweep, ranking
from qtui.engine.experiments.trials import VariantResult
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.numbers import counted
from qtui.tui.reports.charts import Chart, chart_lines, tick_of
from qtui.tui.reports.estimates import interval
from qtui.tui.reports.heat_maps import HeatMap, grid_lines
from qtui.tui.reports.measures import OWN_SCALES, WHY_LEFT_OUT, span, title
from qtui.tui.text import Line, Span, paragraph

MOST_NAMED = 3


class SweepView:
    """One score of every variant, along a sweep's axes."""

    def __init__(self, comparison: Comparison, sweep: Sweep, measure: str, whole_run: bool) -> None:
        self._comparison, self._sweep, self._measure = comparison, sweep, measure
        self._score, self._span = title(comparison, measure), span(comparison, measure, whole_run)
        self._scores = {each: each.scores(measure, whole_run) for each in comparison.results}
        self._estimates = {each: estimate(scores) for each, scores in self._scores.items()}
        self._ranking = ranking(comparison, measure, whole_run=whole_run)
        # With the best one's interval on the scale, mere noise cannot fill the picture.
        best = self._estimates[self._ranking.best][:3] if self._ranking else ()
        self._scale = Axis.around([each.mean for each in self._estimates.values()], keep=best)

    def pictures(self) -> list[Chart | HeatMap]:
        sweep = self._sweep
        if not sweep.rows:
            return [self._chart()]
        ticks, several = list(map(tick_of, sweep.rows.values)), len(sweep.groups) > 1
        return [
            self._heat_map(group.results, sweep.rows.label, ticks, group.label * several)
            for group in sweep.groups
        ]

    def lines(self, width: int, height: int) -> list[Line]:
        """`height` is that of a chart with its key. A heat map takes what it needs."""
        lines: list[Line] = []
        for picture in self.pictures():
            if isinstance(picture, Chart):
                return chart_lines(picture, width, height)
            head = paragraph(width, Span(picture.score, palette.STRONG), f", {picture.title}")
            lines += [[], *head, *grid_lines(picture, width)]
        return lines[1:]

    def figures(self, width: int) -> list[Line]:
        """The numbers behind a chart. A heat map shows its own."""
        groups = self._sweep.groups
        table = self._heat_map([g.results[0] for g in groups], "", [g.label for g in groups])
        return [] if self._sweep.rows else [[], *grid_lines(table, width)]

    def verdict(self, width: int) -> list[Line]:
        """The best setting, and those that these seeds cannot tell from it."""
        lines = []
        if self._ranking:
            best, close = self._ranking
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
        axis, best = self._sweep.columns, None
        curves = []
        for group in self._sweep.groups:
            (results,) = group.results
            samples = np.transpose([self._scores[result] for result in results])
            curves.append((group.label, curve_of(axis.values, samples)))
            if place := self._place_of_best(group.results):
                best = float(axis.values[place[1]]), self._estimates[results[place[1]]].mean
        x = Axis(axis.values[0], axis.values[-1], log=_is_geometric(axis.values))
        labels = self._span, axis.label, self._score
        return Chart(*labels, curves, x=x, y=self._scale, discrete=True, best=best)

    def _heat_map(
        self, results: list[list[VariantResult]], y_label: str, y_ticks: list[str], name: str = ""
    ) -> HeatMap:
        estimates = [[self._estimates[result] for result in row] for row in results]
        return HeatMap(
            f"{self._span}: {name}" if name else self._span,
            self._score,
            self._sweep.columns.label,
            y_label,
            list(map(tick_of, self._sweep.columns.values)),
            y_ticks,
            np.array([[each.mean for each in row] for row in estimates]),
            np.array([[each.left_out > 0 for each in row] for row in estimates]),
            self._scale,
            self._comparison.more_is_better(self._measure),
            self._place_of_best(results),
        )

    def _place_of_best(self, results: list[list[VariantResult]]) -> tuple[int, int] | None:
        for row, each in enumerate(results):
            if self._ranking and self._ranking.best in each:
                return row, each.index(self._ranking.best)
        return None


def _is_geometric(values: Floats) -> bool:
    """Whether they would lie more evenly on a logarithmic axis."""
    if values[0] <= 0:
        return False
    linear, logarithmic = np.diff(values), np.diff(np.log(values))
    return bool(logarithmic.max() / logarithmic.min() < linear.max() / linear.min())
