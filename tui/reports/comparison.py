"""A comparison as curves and tables."""

import math

import numpy as np

from qtui.engine.experiments.comparison import Comparison, VariantResult
from qtui.engine.experiments.estimates import Estimate, curve_of, estimate
from qtui.tui import palette
from qtui.tui.explain.stage import Words, method_summary
from qtui.tui.numbers import counted, number, percent
from qtui.tui.reports.charts import Chart, chart_lines, key_lines, mark_of, plot_lines
from qtui.tui.reports.estimates import interval
from qtui.tui.text import Line, Part, Span, columns, line, padded, paragraph, width_of

LEFT_OUT_HEIGHT = 5


def heading(comparison: Comparison) -> str:
    """The world, what all the variants have in common, and how much was run."""
    plan = comparison.plan
    first, *others = (method_summary(variant.settings) for variant in plan.variants)
    shared = [part for part in first if all(part in other for other in others)]
    size = f"{counted(len(plan.seeds), 'seed')} × {counted(plan.length, plan.unit)}"
    return " · ".join([plan.variants[0].world.name, *shared, size])


def title(comparison: Comparison, measure: str) -> str:
    earned = Words(comparison.plan.variants[0].world).return_
    titles = {"return": f"{earned} per episode", "steps": "steps per episode"}
    return titles.get(measure, f"exact greedy {earned}")


def charts(comparison: Comparison, measures: list[str]) -> list[Chart]:
    """Each measure's means, followed by the share of seeds that they leave out, if any."""
    unit, span, found = comparison.plan.unit, (0, comparison.plan.length), []
    for measure in measures:
        best = _optimum(comparison, measure)
        drawn = [(result.variant.label, result.curves[measure]) for result in comparison.results]
        level = None if best is None else ("the optimum", best)
        found.append(Chart("", unit, title(comparison, measure), drawn, level, span))
        if any(curve.left_out.any() for _, curve in drawn):
            shares = [
                (label, curve_of(curve.x, 100 * curve.left_out[None] / curve.seeds))
                for label, curve in drawn
            ]
            why = f"left out, since {_why_left_out(measure)}"
            top = 10 * math.ceil(max(share.means.max() for _, share in shares) / 10)
            found.append(Chart(why, unit, "% of seeds", shares, None, span, (0, top)))
    return found


def curves(
    comparison: Comparison, measure: str, width: int, height: int, ascii_only: bool = False
) -> list[Line]:
    """A title, the mean curves with their bands, and a key, in `height` lines."""
    means, *left_out = charts(comparison, [measure])
    foot = key_lines(means, width, ascii_only)[: height // 3]
    for chart in left_out:
        note = paragraph(width, ascii_only, Span(f"{chart.y_label} {chart.title}", palette.ALERT))
        foot = [*note, *plot_lines(chart, width, LEFT_OUT_HEIGHT)[:-1], *foot]
    return [*chart_lines(means, width, height - len(foot), ascii_only), *foot][:height]


def table(comparison: Comparison, measure: str, width: int, ascii_only: bool = False) -> list[Line]:
    """A header, a line for each variant in order, and notes on whatever a mean leaves out."""
    plan, results = comparison.plan, comparison.results
    if measure == "greedy":
        header = ["at the end", "optimum", "optimal"]
    else:
        header = ["whole run", f"last {plan.last_length:,}"]
    if len(results) > 1:
        header.append("against A")
    rows: list[list[Part]] = [
        [Span(text, palette.FAINT) for text in header],
        *(_cells(comparison, result, measure) for result in results),
    ]
    figures = columns(rows, ">" * len(rows[0]), ascii_only)
    labels = [line(mark_of(i), " ", result.variant.label) for i, result in enumerate(results)]
    named: list[Part] = [Span(title(comparison, measure), palette.STRONG), *labels]
    names = columns([[name] for name in named], "<", ascii_only)
    room = min(width_of(names[0]), max(8, width - width_of(figures[0]) - 2))
    pairs = zip(names, figures, strict=True)
    lines = [padded(line(padded(name, room), "  ", row), width) for name, row in pairs]
    for note in _left_out(comparison, measure):
        lines += paragraph(width, ascii_only, note, indent=2)
    return lines


def warnings(comparison: Comparison) -> list[str]:
    seeds = counted(len(comparison.plan.seeds), "seed")
    return [
        f"{result.variant.label}: values diverged in {len(result.diverged):,} of {seeds}, first "
        f"in seed {result.diverged[0]}; its means include them. Lower α or λ"
        for result in comparison.results
        if result.diverged
    ]


def _optimum(comparison: Comparison, measure: str) -> float | None:
    """The best that a curve could reach, if the variants share one."""
    best = {result.optimum for result in comparison.results}
    discounted = any(variant.settings.gamma < 1 for variant in comparison.plan.variants)
    # Training returns are not discounted, so a discounted optimum is no yardstick for them.
    if measure == "steps" or (measure == "return" and discounted) or len(best) > 1:
        return None
    return next(filter(math.isfinite, best), None)


def _why_left_out(measure: str) -> str:
    return "the greedy policy can loop for ever" if measure == "greedy" else "no episode ended"


def _cells(comparison: Comparison, result: VariantResult, measure: str) -> list[Part]:
    first, final = comparison.results[0], _starred(result.estimate(measure))
    cells: list[Part]
    if measure != "greedy":
        cells = [_starred(estimate(result.overall[measure])), final]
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
    more_is_better = measure != "steps" and not result.variant.world.costs
    if gap.left_out or not (gap.low > 0 or gap.high < 0):
        verdict = Span("      ")
    elif measure == "steps":  # fewer steps need not be better: a fall into a hole is quick
        verdict = Span("  more" if gap.mean > 0 else " fewer")
    else:
        better = (gap.mean > 0) == more_is_better
        verdict = Span("better", palette.GOOD) if better else Span(" worse", palette.ALERT)
    return [*cells, line(_starred(gap, signed=True), " ", verdict)]


def _starred(mean: Estimate, *, signed: bool = False) -> Line:
    return line(Span("*" if mean.left_out else "", palette.ALERT), interval(mean, signed=signed))


def _left_out(comparison: Comparison, measure: str) -> list[Line]:
    notes, seeds = [], comparison.plan.seeds
    for index, result in enumerate(comparison.results):
        scores = result.final[measure]
        if len(odd := np.flatnonzero(~np.isfinite(scores))):
            worth = f", for {number(scores[odd[0]])}" if measure == "greedy" else ""
            count = f"{len(odd):,} of {counted(len(seeds), 'seed')}, first seed {seeds[odd[0]]}"
            why = f" leaves out {count}: {_why_left_out(measure)}{worth}"
            notes.append(line(Span("* ", palette.ALERT), mark_of(index), why))
    return notes
