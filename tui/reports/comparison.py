"""A comparison as curves and tables."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.plan import OF_EPISODES
from qtui.engine.experiments.trials import VariantResult
from qtui.engine.experiments.variants import Variant
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.explain.stage import method_summary
from qtui.tui.numbers import counted, number, percent
from qtui.tui.reports.charts import Chart, Picture, chart_lines, mark_of
from qtui.tui.reports.estimates import WHY_LEFT_OUT, interval, title
from qtui.tui.reports.sweeps import SweepView, sweep_of
from qtui.tui.text import Line, Part, Span, columns, line, padded, paragraph, width_of

MOST_CURVES = 6  # of a sweep
HEIGHT, SWEEP_HEIGHT = 18, 15
VERDICTS = {"better": palette.GOOD, "worse": palette.ALERT}


def heading(comparison: Comparison) -> str:
    """The world, what all the variants have in common, and how much was run."""
    plan = comparison.plan
    first, *others = map(_settings_shown, plan.variants)
    shared = [part for part in first if all(part in other for other in others)]
    size = f"{counted(len(plan.seeds), 'seed')} × {counted(plan.length, plan.unit)}"
    return " · ".join([plan.variants[0].world.name, *shared, size])


def pictures(comparison: Comparison) -> list[Picture]:
    """For each of the plan's measures, in each world."""
    found: list[Picture] = []
    if comparison.plan.has_several_worlds:
        for world, part in comparison.worlds.items():
            found += [replace(p, title=f"{world}, {p.title}".strip(", ")) for p in pictures(part)]
        return found
    for measure in comparison.plan.measures:
        found += [_learning_curves(comparison, measure)] if _has_few_curves(comparison) else []
        found += [each for view in _sweep_views(comparison, measure) for each in view.pictures()]
    return found


def lines(comparison: Comparison, width: int) -> list[Line]:
    """The whole report on one world."""
    plan, few = comparison.plan, _has_few_curves(comparison)
    shown = paragraph(width, Span(heading(comparison), palette.STRONG))
    for measure in plan.measures:
        if few:
            shown += [[], *curves(comparison, measure, width, HEIGHT + len(plan.variants) // 2)]
            shown += [[], *table(comparison, measure, width)]
        for view in _sweep_views(comparison, measure):
            shown += [[], *view.lines(width, SWEEP_HEIGHT, with_numbers=not few)]
            shown += view.verdict(width)
    if not few and (probing := [each for each in comparison.results if each.probes.any()]):
        spent = (f"{each.variant.label}: {each.probes.mean():,.0f}" for each in probing)
        shown += [[], *paragraph(width, Span("probes ", palette.STRONG), "; ".join(spent))]
    return shown


def _learning_curves(comparison: Comparison, measure: str) -> Chart:
    plan, best = comparison.plan, _optimum(comparison, measure)
    drawn = [(result.variant.label, result.curves[measure]) for result in comparison.results]
    changes = [step for step, _ in plan.variants[0].world.changes if step < plan.length]
    floor, means = _floor(comparison, measure), [curve.means for _, curve in drawn]
    is_smooth = measure in ("error", "cumulative")  # or else outliers may run off the axis
    missed = max(curve.left_out.max() for _, curve in drawn)
    return Chart(
        f"without up to {counted(missed, 'seed')}, where {WHY_LEFT_OUT[measure]}" if missed else "",
        plan.unit,
        title(comparison.plan, measure) + (floor and f", capped at {floor}"),
        drawn,
        level=None if best is None else ("the optimum", best),
        x=Axis(0, plan.length),
        y=Axis.over(means, keep=[0 if is_smooth else best]) if is_smooth or floor else None,
        events=dict.fromkeys(changes if plan.unit == "step" else [], "the world changes"),
    )


def curves(comparison: Comparison, measure: str, width: int, height: int) -> list[Line]:
    """A title, the mean curves with their bands, and a key, in `height` lines.

    A sweep with too many curves to tell apart is drawn along its options instead.
    """
    if not _has_few_curves(comparison):
        view = _sweep_views(comparison, measure)[-1]
        verdict = view.verdict(width)
        drawn = view.lines(width, height - len(verdict))
        return [*drawn[: max(0, height - len(verdict))], *verdict, *[[]] * height][:height]
    return chart_lines(_learning_curves(comparison, measure), width, height)


def table(comparison: Comparison, measure: str, width: int) -> list[Line]:
    """A header, a line for each variant in order, their gaps to the first, and any notes."""
    scores, gaps = list[list[Part]](), list[list[Part]]()
    for index, result in enumerate(comparison.results):
        headings, cells, differences = zip(*_cells(comparison, result, measure), strict=True)
        scores.append([line(mark_of(index), " ", result.variant.label), *cells])
        if any(differences):
            gaps.append([line(mark_of(index), " − ", mark_of(0)), *differences])
    header = [Span(heading, palette.FAINT) for heading in headings]
    rows: list[Sequence[Part]] = [[Span(title(comparison.plan, measure), palette.STRONG), *header]]
    rows += scores + gaps
    figures = columns([row[1:] for row in rows], ">" * len(header))
    names = columns([row[:1] for row in rows], "<")  # they give way if there is too little room
    room = min(width_of(names[0]), max(8, width - width_of(figures[0]) - 2))
    pairs = zip(names, figures, strict=True)
    lines = [padded(line(padded(name, room), "  ", row), width) for name, row in pairs]
    for note in _notes(comparison, measure, is_tested=bool(gaps)):
        lines += paragraph(width, note, indent=2)
    return lines


def warnings(comparison: Comparison) -> list[str]:
    seeds = counted(len(comparison.plan.seeds), "seed")
    diverged = []
    for result in (result for result in comparison.results if result.diverged):
        count = f"{len(result.diverged):,} of {seeds}, first in seed {result.diverged[0]}"
        advice = "its means include them. Lower α or λ"
        diverged.append(f"{result.variant.label}: values diverged in {count}; {advice}")
    notes = (note for result in comparison.results for note in result.notes)
    return [*diverged, *dict.fromkeys(notes)]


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


def _sweep_views(comparison: Comparison, measure: str) -> list[SweepView]:
    sweep = sweep_of(comparison)
    return [SweepView(comparison, sweep, measure, s) for s in comparison.spans(measure) if sweep]


def _floor(comparison: Comparison, measure: str) -> str:
    """What the curves count for a greedy policy that loops. Empty if there was none so bad."""
    floors = sorted({r.floor for r in comparison.results if r.floor is not None})
    return " to ".join(dict.fromkeys(map(number, floors[:1] + floors[-1:]))) * (measure == "greedy")


def _cells(
    comparison: Comparison, result: VariantResult, measure: str
) -> Iterator[tuple[str, Part, str]]:
    """For each column: its heading, this variant's cell, and its difference from the first."""
    last = f"last {comparison.plan.last_length:,}" if measure in OF_EPISODES else "at the end"
    for whole_run in comparison.spans(measure):
        mean = result.estimate(measure, whole_run)
        gap, verdict = comparison.gap(result, measure, whole_run) or (None, "")
        cell = line(Span("*" * bool(mean.left_out), palette.ALERT), interval(mean))
        yield "whole run" if whole_run else last, cell, interval(gap, signed=True) if gap else ""
        yield "", Span(verdict, VERDICTS.get(verdict, "")), ""
    if any(each.probes.any() for each in comparison.results):
        yield "probes", f"{result.probes.mean():,.0f}", ""
    if measure == "greedy":
        is_known = not math.isnan(result.optimum)
        if _optimum(comparison, measure) is None:  # or else the chart has it
            yield "optimum", number(result.optimum) if is_known else "–", ""
        yield "optimal", percent(result.optimal / len(result.optima)) if is_known else "–", ""


def _notes(comparison: Comparison, measure: str, is_tested: bool) -> list[Part]:
    seeds, notes = comparison.plan.seeds, list[Part]()
    if is_tested and len(seeds) > 1:
        level = f"{100 * comparison.confidence(measure):.4g} %"
        about = f"Verdicts are against A. Differences have {level} intervals"
        notes.append(Span(about + ", or 95 % together" * (level != "95 %") + ".", palette.FAINT))
    if floor := _floor(comparison, measure):
        about = f"In the curve and the whole run, a looping or worse policy counts as {floor}."
        notes.append(Span(about, palette.FAINT))
    for index, result in enumerate(comparison.results):
        scores = result.final[measure]
        if len(odd := np.flatnonzero(~np.isfinite(scores))):
            worth = f", for {number(scores[odd[0]])}" if measure == "greedy" else ""
            count = f"{len(odd):,} of {counted(len(seeds), 'seed')}, first seed {seeds[odd[0]]}"
            why = f" leaves out {count}: {WHY_LEFT_OUT[measure]}{worth}"
            notes.append(line(Span("* ", palette.ALERT), mark_of(index), why))
    return notes
