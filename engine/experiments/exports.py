"""A comparison for other programs to read."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np

from qtui.engine.experiments.comparison import Comparison, VariantResult
from qtui.engine.experiments.estimates import Curve
from qtui.engine.experiments.plan import MEASURES, Plan
from qtui.engine.experiments.sweeps import ranking
from qtui.engine.experiments.trials import Trial
from qtui.engine.experiments.variants import Variant
from qtui.engine.learning.settings import Settings
from qtui.engine.options import options_of
from qtui.engine.outputs import Output
from qtui.engine.separated import as_text

EPISODES_FILE = Output("table of episodes")
ROWS_AT_ONCE = 50_000
OPTIONAL_COLUMNS = {"greedy": "greedy_return", "error": "error", "cumulative": "cumulative"}

Row = dict[str, float | str | None]


def csv_header(plan: Plan) -> bytes:
    asked = [column for measure, column in OPTIONAL_COLUMNS.items() if measure in plan.measures]
    run = [*_names(plan, plan.variants[0]), "seed"]
    names = [*run, "episode", "return", "steps", *asked, *plan.varied]
    return f"{_fields(names)}\n".encode()


def csv_rows(plan: Plan, trial: Trial) -> Iterator[bytes]:
    """A line for each episode. `greedy_return` is empty where the policy was not scored."""
    run = _fields([*_names(plan, trial.variant).values(), trial.seed])
    options = [_fields(_options(plan, trial.variant).values())] if plan.varied else []
    greedy = dict(zip(trial.scored_after.tolist(), trial.greedy.tolist(), strict=True))
    numbers = {"error": trial.errors, "cumulative": trial.returns.cumsum()}
    for first in range(0, len(trial.returns), ROWS_AT_ONCE):
        part = slice(first, first + ROWS_AT_ONCE)
        episodes = range(1, len(trial.returns) + 1)[part]
        columns: list[Iterable[object]] = [repeat(run), episodes, trial.returns[part].tolist()]
        columns.append(trial.steps[part].astype(int).tolist())
        if "greedy" in plan.measures:
            columns.append([greedy.get(episode, "") for episode in episodes])
        columns += [each[part].tolist() for name, each in numbers.items() if name in plan.measures]
        columns += map(repeat, options)
        yield "".join(map((",".join(["{}"] * len(columns)) + "\n").format, *columns)).encode()


def _fields(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(
        as_text(value) if isinstance(value, str) else value for value in values
    )
    return line.getvalue()


def _names(plan: Plan, variant: Variant) -> Row:
    world: Row = {"world": variant.source} if plan.has_several_worlds else {}
    return world | {"variant": variant.name}


def _options(plan: Plan, variant: Variant) -> Row:
    """Each option that varies; None where this variant does not use it."""
    return dict.fromkeys(plan.varied) | {choice.key: choice.value for choice in variant.own}


def seed_rows(comparison: Comparison) -> list[Row]:
    """For each variant and seed: its final score by each measure, and its means over the run."""
    plan, rows = comparison.plan, []
    for result in comparison.results:
        named = _names(plan, result.variant) | _options(plan, result.variant)
        scores = {**result.final, **{f"{m}_overall": each for m, each in result.overall.items()}}
        scores["probes"] = result.probes.astype(float)
        for seed, values in zip(plan.seeds, np.transpose([*scores.values()]).tolist(), strict=True):
            rows.append(named | {"seed": seed} | dict(zip(scores, values, strict=True)))
    return rows


def curve_rows(comparison: Comparison, measure: str) -> list[Row]:
    """For each variant and each point of its curve: the mean and its interval."""
    plan, rows = comparison.plan, []
    names = plan.unit, measure, "low", "high", "seeds"
    for result in comparison.results:
        named = _names(plan, result.variant) | _options(plan, result.variant)
        curve = result.curves[measure]
        columns = (
            each.tolist() for each in (curve.x, curve.means, *curve.intervals(), curve.counts)
        )
        rows += [
            named | dict(zip(names, point, strict=True)) for point in zip(*columns, strict=True)
        ]
    return rows


def summary(comparison: Comparison) -> dict[str, object]:
    """What --json prints."""
    plan = comparison.plan
    if plan.has_several_worlds:
        return {"worlds": list(map(summary, comparison.worlds.values()))}
    ranked = {measure: ranking(comparison, measure) for measure in MEASURES}
    return {
        "world": plan.variants[0].world.name,
        "costs": plan.variants[0].world.costs,
        "seeds": len(plan.seeds),
        "first_seed": plan.seeds[0],
        f"{plan.unit}s": plan.length,
        "last": plan.last_length,
        "best": {measure: each and each.best.variant.name for measure, each in ranked.items()},
        "variants": [_variant_summary(comparison, result) for result in comparison.results],
    }


def curve_summary(curve: Curve) -> dict[str, object]:
    low, high = curve.intervals()
    interval = {"margin": curve.margins, "low": low, "high": high}
    return {"x": curve.x, "mean": curve.means, **interval, "left_out": curve.left_out}


def _variant_summary(comparison: Comparison, result: VariantResult) -> dict[str, object]:
    variant, first = result.variant, comparison.results[0]
    described: dict[str, object] = {
        "variant": variant.name,
        "label": variant.label,
        "command": variant.command(comparison.plan.seeds[0]),
        "settings": {
            option.key: _plain(getattr(variant.settings, name))
            for name, option in options_of(Settings).items()
            if name != "seed" and not variant.settings.why_ignored(name)
        },
        "probes": result.probes.mean(),
        "greedy_floor": result.floor,
        "optimum": result.optimum,
        "optimal_seeds": result.optimal,
        "diverged_seeds": result.diverged,
    }
    for measure in MEASURES:
        scores: dict[str, object] = {"curve": curve_summary(result.curves[measure])}
        for whole_run, name, ending in ((True, "overall", "_overall"), (False, "final", "")):
            is_scored = whole_run in comparison.spans(measure)
            gap = comparison.gap(result, measure, whole_run) if is_scored else None
            against = (
                is_scored and result is not first and result.against(first, measure, whole_run)
            )
            scores[name] = result.estimate(measure, whole_run).summary() if is_scored else None
            scores[f"against_first{ending}"] = against.summary() if against else None
            scores[f"verdict{ending}"] = (gap and gap.verdict) or None
        described[measure] = scores
    return described


def _plain(value: object) -> object:
    """A user's rule is a text that also holds its code."""
    return str.__str__(value) if isinstance(value, str) else value
