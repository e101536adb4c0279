"""A sweep: over one option a chart with that option on the x axis, over two a heat map."""

import math

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.comparison import Comparison, VariantResult
from qtui.engine.experiments.estimates import curve_of, estimate
from qtui.engine.experiments.plan import OF_EPISODES
from qtui.engine.experiments.sweeps import Sweep, is_comparable, more_is_better, ranking
from qtui.tui import palette
from qtui.tui.numbers import counted
from qtui.tui.reports.charts import Chart, chart_lines, key_lines, tick_of
from qtui.tui.reports.estimates import interval
from qtui.tui.reports.heat_maps import HeatMap, grid_lines, heat_map_lines
from qtui.tui.reports.measures import OWN_SCALES, WHY_LEFT_OUT, stretch, title
from qtui.tui.text import Line, Span, paragraph

REACH = 4  # scales span at most this many times the gap from the best score to the median one
MOST_NAMED = 3


class SweepView:
    """One score of every variant, along a sweep's axes."""

    def __init__(self, comparison: Comparison, sweep: Sweep, measure: str, whole_run: bool) -> None:
        self._comparison, self._sweep, self._measure = comparison, sweep, measure
        self._score, self._stretch = (
            title(comparison, measure),
            stretch(comparison, measure, whole_run),
        )
        self._scores = {each: each.scores(measure, whole_run) for each in comparison.results}
        self._estimates = {each: estimate(scores) for each, scores in self._scores.items()}
        self._ranking = ranking(comparison, measure, whole_run=whole_run)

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
            if isinstance(picture, HeatMap):
                lines += [*([[]] if lines else []), *heat_map_lines(picture, width)]
            else:
                key = key_lines(picture, width) if len(picture.curves) > 1 else []
                lines += [*chart_lines(picture, width, height - len(key)), *key]
        return lines

    def figures(self, width: int) -> list[Line]:
        """The numbers behind a sweep over one option."""
        groups = self._sweep.groups
        table = self._heat_map(
            [group.results[0] for group in groups], "", [g.label for g in groups]
        )
        return grid_lines(table, width)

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
        if not is_comparable(self._comparison, self._measure):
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
        return Chart(
            self._stretch,
            axis.label,
            self._score,
            curves,
            y_range=self._y_range(),
            discrete=True,
            log_x=_is_geometric(axis.values),
            best=best,
        )

    def _y_range(self) -> tuple[float, float]:
        """With room for a usual interval, or else mere noise would fill the chart."""
        low, high = sorted(self._scale(at_least=REACH))
        noise = np.median([e.margin for e in self._estimates.values() if e.margin > 0] or [0.0])
        return _rounded_out(float(low - noise), float(high + noise))

    def _heat_map(
        self, results: list[list[VariantResult]], y_label: str, y_ticks: list[str], name: str = ""
    ) -> HeatMap:
        estimates = [[self._estimates[result] for result in row] for row in results]
        return HeatMap(
            f"{self._stretch}: {name}" if name else self._stretch,
            self._score,
            self._sweep.columns.label,
            y_label,
            list(map(tick_of, self._sweep.columns.values)),
            y_ticks,
            np.array([[each.mean for each in row] for row in estimates]),
            np.array([[each.left_out > 0 for each in row] for row in estimates]),
            self._scale(),
            self._place_of_best(results),
        )

    def _place_of_best(self, results: list[list[VariantResult]]) -> tuple[int, int] | None:
        for row, each in enumerate(results):
            if self._ranking and self._ranking.best in each:
                return row, each.index(self._ranking.best)
        return None

    def _scale(self, at_least: float = 0) -> tuple[float, float]:
        """From the worst mean to the best. A few very bad settings must not flatten the rest.

        It leaves none out that is within `at_least` times the size of the best.
        """
        sign = 1 if more_is_better(self._comparison, self._measure) else -1
        means = sign * np.array([e.mean for e in self._estimates.values() if e.count] or [0.0])
        best = means.max()
        reach = max(REACH * (best - np.median(means)), at_least * abs(best)) or np.inf
        return float(sign * max(means.min(), best - reach)), float(sign * best)


def views_of(comparison: Comparison, sweep: Sweep, measure: str) -> list[SweepView]:
    """What learns fastest need not end best, so episodes are scored both ways."""
    stretches = (True, False) if measure in OF_EPISODES else (False,)
    return [SweepView(comparison, sweep, measure, whole_run) for whole_run in stretches]


def _is_geometric(values: Floats) -> bool:
    """Whether they would lie more evenly on a logarithmic axis."""
    if values[0] <= 0:
        return False
    linear, logarithmic = np.diff(values), np.diff(np.log(values))
    return bool(logarithmic.max() / logarithmic.min() < linear.max() / linear.min())


def _rounded_out(low: float, high: float) -> tuple[float, float]:
    """With a little room beyond each."""
    unit = 10.0 ** math.floor(math.log10((high / 4 - low / 4) or abs(high) / 4 or 1.0))
    return (math.ceil(low / unit) - 1) * unit, (math.floor(high / unit) + 1) * unit
