"""A comparison as curves and tables."""

import math
import re
from dataclasses import replace

import numpy as np

from qtui.engine.experiments.comparison import Comparison, VariantResult
from qtui.engine.experiments.estimates import curve_of
from qtui.engine.experiments.plan import OF_EPISODES
from qtui.engine.experiments.sweeps import sweep_of
from qtui.engine.experiments.variants import Variant
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.explain.stage import method_summary
from qtui.tui.numbers import counted, number, percent
from qtui.tui.reports.charts import Chart, chart_lines, key_lines, mark_of, plot_lines
from qtui.tui.reports.estimates import interval
from qtui.tui.reports.heat_maps import HeatMap
from qtui.tui.reports.measures import WHY_LEFT_OUT, title
from qtui.tui.reports.sweeps import SweepView
from qtui.tui.text import Line, Part, Span, columns, line, padded, paragraph, width_of

MOST_CURVES = 6  # of a sweep
HEIGHT, LEFT_OUT_HEIGHT, SWEEP_HEIGHT = 18, 5, 15
VERDICTS = {"better": palette.GOOD, "worse": palette.ALERT}


def heading(comparison: Comparison) -> str:
    """The world, what all the variants have in common, and how much was run."""
    plan = comparison.plan
    first, *others = map(_settings_shown, plan.variants)
    shared = [part for part in first if all(part in other for other in others)]
    size = f"{counted(len(plan.seeds), 'seed')} × {counted(plan.length, plan.unit)}"
    return " · ".join([plan.variants[0].world.name, *shared, size])


def pictures(comparison: Comparison) -> list[Chart | HeatMap]:
    """For each world, and each of the plan's measures."""
    found: list[Chart | HeatMap] = []
    for world, part in comparison.worlds.items():
        for measure in part.plan.measures:
            drawn: list[Chart | HeatMap] = [*_learning_curves(part, measure)] * _has_few_curves(
                part
            )
            drawn += [each for view in _sweep_views(part, measure) for each in view.pictures()]
            name = world * comparison.plan.has_several_worlds
            found += [replace(p, title=", ".join(filter(None, (name, p.title)))) for p in drawn]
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
            shown += [[], *view.lines(width, SWEEP_HEIGHT)]
            shown += [] if few else view.figures(width)
            shown += view.verdict(width)
    spent = [f"{r.variant.label}: {_probes(r)}" for r in comparison.results if r.probes.any()]
    if spent and not few:
        shown += [[], *paragraph(width, Span("probes ", palette.STRONG), "; ".join(spent))]
    return shown


def _learning_curves(comparison: Comparison, measure: str) -> list[Chart]:
    """A measure's means, followed by the share of seeds that they leave out, if any."""
    plan, best = comparison.plan, _optimum(comparison, measure)
    drawn = [(result.variant.label, result.curves[measure]) for result in comparison.results]
    changes = [step for step, _ in plan.variants[0].world.changes if step < plan.length]
    heights = np.concatenate([curve.means for _, curve in drawn])
    floor = _floor(comparison, measure)
    is_smooth = measure in ("error", "cumulative")
    means = Chart(
        "",
        plan.unit,
        title(comparison, measure) + (floor and f", capped at {floor}"),
        drawn,
        level=None if best is None else ("the optimum", best),
        x=Axis(0, plan.length),
        y=Axis.over(heights, keep=[0 if is_smooth else best]) if is_smooth or floor else None,
        events=dict.fromkeys(changes if plan.unit == "step" else [], "the world changes"),
    )
    if not any(curve.left_out.any() for _, curve in drawn):
        return [means]
    shares = [(name, curve_of(c.x, 100 * c.left_out[None] / c.seeds)) for name, c in drawn]
    why, y = WHY_LEFT_OUT[measure], Axis.over([share.means for _, share in shares], keep=[0])
    return [
        means,
        Chart(f"left out, since {why}", plan.unit, "% of seeds", shares, None, means.x, y),
    ]


def curves(comparison: Comparison, measure: str, width: int, height: int) -> list[Line]:
    """A title, the mean curves with their bands, and a key, in `height` lines.

    A sweep with too many curves to tell apart is drawn along its options instead.
    """
    if not _has_few_curves(comparison):
        view = _sweep_views(comparison, measure)[-1]
        verdict = view.verdict(width)
        drawn = view.lines(width, height - len(verdict))
        return [*drawn[: max(0, height - len(verdict))], *verdict, *[[]] * height][:height]
    means, *left_out = _learning_curves(comparison, measure)
    foot = key_lines(means, width)[: height // 3]
    for chart in left_out:
        note = paragraph(width, Span(f"{chart.y_label} {chart.title}", palette.ALERT))
        foot = [*note, *plot_lines(chart, width, LEFT_OUT_HEIGHT)[:-1], *foot]
    return [*chart_lines(means, width, height - len(foot)), *foot][:height]


def table(comparison: Comparison, measure: str, width: int) -> list[Line]:
    """A header, a line for each variant in order, their gaps to the first, and any notes."""
    results, spans = comparison.results, comparison.spans(measure)
    last = f"last {comparison.plan.last_length:,}" if measure in OF_EPISODES else "at the end"
    facts = [_facts(comparison, result, measure) for result in results]
    header = [
        *(text for whole in spans for text in ("whole run" if whole else last, "")),
        *facts[0],
    ]
    names: list[Part] = [Span(title(comparison, measure), palette.STRONG)]
    rows: list[list[Part]] = [[Span(text, palette.FAINT) for text in header]]
    gaps = [[comparison.gap(result, measure, whole) for whole in spans] for result in results]
    for index, result in enumerate(results):
        names.append(line(mark_of(index), " ", result.variant.label))
        rows.append([])
        for whole_run, gap in zip(spans, gaps[index], strict=True):
            mean, verdict = result.estimate(measure, whole_run), gap.verdict if gap else ""
            rows[-1].append(line(Span("*" * bool(mean.left_out), palette.ALERT), interval(mean)))
            rows[-1].append(Span(verdict, VERDICTS.get(verdict, "")))
        rows[-1] += facts[index].values()
    for index in (index for index, each in enumerate(gaps) if any(each)):
        names.append(line(mark_of(index), " − ", mark_of(0)))
        shown = [interval(gap.estimate, signed=True) if gap else "–" for gap in gaps[index]]
        rows.append([*(text for each in shown for text in (each, "")), *[""] * len(facts[0])])

    figures = columns(rows, "><" * len(spans) + ">" * len(facts[0]))
    named = columns([[name] for name in names], "<")
    room = min(width_of(named[0]), max(8, width - width_of(figures[0]) - 2))
    pairs = zip(named, figures, strict=True)
    lines = [padded(line(padded(name, room), "  ", row), width) for name, row in pairs]
    for note in _notes(comparison, measure, is_tested=any(map(any, gaps))):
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


def _sweep_views(comparison: Comparison, measure: str) -> list[SweepView]:
    sweep = sweep_of(comparison)
    return [SweepView(comparison, sweep, measure, s) for s in comparison.spans(measure) if sweep]


def _floor(comparison: Comparison, measure: str) -> str:
    """What the curves count for a greedy policy that loops. Empty if there was none so bad."""
    floors = sorted({r.floor for r in comparison.results if r.floor is not None})
    return " to ".join(dict.fromkeys(map(number, floors[:1] + floors[-1:]))) * (measure == "greedy")


def _probes(result: VariantResult) -> str:
    return f"{result.probes.mean():,.0f}"


def _facts(comparison: Comparison, result: VariantResult, measure: str) -> dict[str, str]:
    """A variant's other cells, by their heading."""
    facts = {"probes": _probes(result)} if any(r.probes.any() for r in comparison.results) else {}
    if measure == "greedy":
        is_known = not math.isnan(result.optimum)
        if _optimum(comparison, measure) is None:  # or else the chart has it
            facts["optimum"] = number(result.optimum) if is_known else "–"
        facts["optimal"] = percent(result.optimal / len(result.optima)) if is_known else "–"
    return facts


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
