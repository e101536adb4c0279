"""A comparison as curves and tables."""

import math
import re

import numpy as np

from qtui.engine.experiments.comparison import Comparison, VariantResult
from qtui.engine.experiments.estimates import Curve, Estimate, curve_of, estimate
from qtui.engine.experiments.plan import MEASURES, OF_EPISODES
from qtui.engine.experiments.sweeps import is_comparable, more_is_better, sweep_of
from qtui.engine.experiments.variants import Variant
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.explain.stage import method_summary
from qtui.tui.numbers import counted, number, percent
from qtui.tui.reports.charts import Chart, chart_lines, key_lines, mark_of, plot_lines
from qtui.tui.reports.estimates import interval
from qtui.tui.reports.heat_maps import HeatMap
from qtui.tui.reports.measures import WHY_LEFT_OUT, title
from qtui.tui.reports.sweeps import SweepView, views_of
from qtui.tui.text import Line, Part, Span, columns, line, padded, paragraph, width_of

MOST_CURVES = 6  # of a sweep
ALWAYS_TABLED = (*OF_EPISODES, "greedy")
HEIGHT, GREEDY_HEIGHT = 18, 22  # the greedy curve may have a second, of seeds left out
LEFT_OUT_HEIGHT, SWEEP_HEIGHT = 5, 15


def heading(comparison: Comparison) -> str:
    """The world, what all the variants have in common, and how much was run."""
    plan = comparison.plan
    first, *others = map(_settings_shown, plan.variants)
    shared = [part for part in first if all(part in other for other in others)]
    size = f"{counted(len(plan.seeds), 'seed')} × {counted(plan.length, plan.unit)}"
    return " · ".join([plan.variants[0].world.name, *shared, size])


def pictures(comparison: Comparison) -> list[Chart | HeatMap]:
    """For each of the plan's measures."""
    sweep, found = sweep_of(comparison), list[Chart | HeatMap]()
    for measure in comparison.plan.measures:
        found += learning_curves(comparison, measure) if _has_few_curves(comparison) else []
        for view in views_of(comparison, sweep, measure) if sweep else []:
            found += view.pictures()
    return found


def lines(comparison: Comparison, width: int) -> list[Line]:
    """The whole report."""
    plan, sweep, few = comparison.plan, sweep_of(comparison), _has_few_curves(comparison)
    shown = paragraph(width, Span(heading(comparison), palette.STRONG))
    for measure in plan.measures if few else ():
        height = (GREEDY_HEIGHT if measure == "greedy" else HEIGHT) + len(plan.variants) // 2
        shown += [[], *curves(comparison, measure, width, height)]
    for measure in MEASURES if few else ():
        if measure in (*ALWAYS_TABLED, *plan.measures):
            shown += [[], *table(comparison, measure, width)]
    if not sweep:
        return shown
    for measure in plan.measures:
        for view in views_of(comparison, sweep, measure):
            shown += [[], *view.lines(width, SWEEP_HEIGHT)]
            shown += [] if few or sweep.rows else [[], *view.figures(width)]
            shown += view.verdict(width)
    return shown


def learning_curves(comparison: Comparison, measure: str) -> list[Chart]:
    """A measure's means, followed by the share of seeds that they leave out, if any."""
    plan, best = comparison.plan, _optimum(comparison, measure)
    unit, span = plan.unit, (0, plan.length)
    drawn = [(result.variant.label, result.curves[measure]) for result in comparison.results]
    changes = [step for step, _ in plan.variants[0].world.changes if step < plan.length]
    means = Chart(
        "",
        unit,
        title(comparison, measure),
        drawn,
        level=None if best is None else ("the optimum", best),
        x_range=span,
        y_range=_from_zero(drawn) if measure in ("error", "cumulative") else None,
        events=dict.fromkeys(changes if unit == "step" else [], "the world changes"),
    )
    if not any(curve.left_out.any() for _, curve in drawn):
        return [means]
    shares = [(name, curve_of(c.x, 100 * c.left_out[None] / c.seeds)) for name, c in drawn]
    top = 10 * math.ceil(max(share.means.max() for _, share in shares) / 10)
    why = f"left out, since {WHY_LEFT_OUT[measure]}"
    return [means, Chart(why, unit, "% of seeds", shares, None, span, (0, top))]


def curves(comparison: Comparison, measure: str, width: int, height: int) -> list[Line]:
    """A title, the mean curves with their bands, and a key, in `height` lines.

    A sweep with too many curves to tell apart is drawn along its options instead.
    """
    if (sweep := sweep_of(comparison)) and not _has_few_curves(comparison):
        view = SweepView(comparison, sweep, measure, whole_run=False)
        verdict = view.verdict(width)
        drawn = view.lines(width, height - len(verdict))
        return [*drawn[: max(0, height - len(verdict))], *verdict, *[[]] * height][:height]
    means, *left_out = learning_curves(comparison, measure)
    foot = key_lines(means, width)[: height // 3]
    for chart in left_out:
        note = paragraph(width, Span(f"{chart.y_label} {chart.title}", palette.ALERT))
        foot = [*note, *plot_lines(chart, width, LEFT_OUT_HEIGHT)[:-1], *foot]
    return [*chart_lines(means, width, height - len(foot)), *foot][:height]


def table(comparison: Comparison, measure: str, width: int) -> list[Line]:
    """A header, a line for each variant in order, and notes on whatever a mean leaves out."""
    plan, results = comparison.plan, comparison.results
    if measure == "greedy":
        header = ["at the end", "optimum", "optimal"]
    elif measure in OF_EPISODES:
        header = ["whole run", f"last {plan.last_length:,}"]
    else:
        header = ["at the end"]
    if len(results) > 1:
        header.append("against A")
    rows: list[list[Part]] = [
        [Span(text, palette.FAINT) for text in header],
        *(_cells(comparison, result, measure) for result in results),
    ]
    figures = columns(rows, ">" * len(rows[0]))
    labels = [line(mark_of(i), " ", result.variant.label) for i, result in enumerate(results)]
    named: list[Part] = [Span(title(comparison, measure), palette.STRONG), *labels]
    names = columns([[name] for name in named], "<")
    room = min(width_of(names[0]), max(8, width - width_of(figures[0]) - 2))
    pairs = zip(names, figures, strict=True)
    lines = [padded(line(padded(name, room), "  ", row), width) for name, row in pairs]
    for note in _left_out(comparison, measure):
        lines += paragraph(width, note, indent=2)
    return lines


def warnings(comparison: Comparison) -> list[str]:
    seeds = counted(len(comparison.plan.seeds), "seed")
    diverged = [
        f"{result.variant.label}: values diverged in {len(result.diverged):,} of {seeds}, first "
        f"in seed {result.diverged[0]}; its means include them. Lower α or λ"
        for result in comparison.results
        if result.diverged
    ]
    return diverged + comparison.notes


def _settings_shown(variant: Variant) -> list[str]:
    rule, *exploration, numbers = method_summary(variant.settings)
    has_choice = variant.world.shape[1] > 1
    return [rule, *exploration * has_choice, *re.split(" (?=γ)", numbers)]


def _optimum(comparison: Comparison, measure: str) -> float | None:
    """The best that a curve could reach, if the variants share one."""
    best = {result.optimum for result in comparison.results}
    discounted = any(variant.settings.gamma < 1 for variant in comparison.plan.variants)
    # Training returns are not discounted, so a discounted optimum is no yardstick for them.
    has_one = measure == "greedy" or (measure == "return" and not discounted)
    return next(filter(math.isfinite, best), None) if has_one and len(best) == 1 else None


def _has_few_curves(comparison: Comparison) -> bool:
    """Whether to draw a learning curve for each variant. Only a sweep has another picture."""
    sweep = sweep_of(comparison)
    return not sweep or (not sweep.rows and len(comparison.results) <= MOST_CURVES)


def _from_zero(drawn: list[tuple[str, Curve]]) -> tuple[float, float]:
    """For smooth curves: all of them, however wild."""
    means = np.concatenate([np.zeros(1), *(curve.means for _, curve in drawn)])
    return Axis.over(means)[:2]


def _cells(comparison: Comparison, result: VariantResult, measure: str) -> list[Part]:
    first, final = comparison.results[0], _starred(result.estimate(measure))
    cells: list[Part]
    if measure in OF_EPISODES:
        cells = [_starred(estimate(result.overall[measure])), final]
    elif measure != "greedy":
        cells = [final]
    elif math.isnan(result.optimum):
        cells = [final, "–", "–"]
    else:
        cells = [
            final,
            number(result.optimum),
            percent(result.optimal / len(result.final[measure])),
        ]
    if result is first:
        return [*cells, " "] if len(comparison.results) > 1 else cells

    gap = result.against(first, measure)
    if gap.left_out or not is_comparable(comparison, measure):
        return [*cells, "–"]
    if not (gap.low > 0 or gap.high < 0):
        verdict = Span("      ")
    elif measure == "steps":  # fewer steps need not be better: a fall into a hole is quick
        verdict = Span("  more" if gap.mean > 0 else " fewer")
    else:
        better = (gap.mean > 0) == more_is_better(comparison, measure)
        verdict = Span("better", palette.GOOD) if better else Span(" worse", palette.ALERT)
    return [*cells, line(interval(gap, signed=True), " ", verdict)]


def _starred(mean: Estimate) -> Line:
    return line(Span("*" if mean.left_out else "", palette.ALERT), interval(mean))


def _left_out(comparison: Comparison, measure: str) -> list[Line]:
    notes, seeds = [], comparison.plan.seeds
    for index, result in enumerate(comparison.results):
        scores = result.final[measure]
        if len(odd := np.flatnonzero(~np.isfinite(scores))):
            worth = f", for {number(scores[odd[0]])}" if measure == "greedy" else ""
            count = f"{len(odd):,} of {counted(len(seeds), 'seed')}, first seed {seeds[odd[0]]}"
            why = f" leaves out {count}: {WHY_LEFT_OUT[measure]}{worth}"
            notes.append(line(Span("* ", palette.ALERT), mark_of(index), why))
    return notes
