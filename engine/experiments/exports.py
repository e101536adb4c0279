"""A comparison for other programs to read."""

import csv
import io
from collections.abc import Iterator

from qtui.engine.experiments.comparison import Comparison, VariantResult
from qtui.engine.experiments.estimates import Curve, estimate
from qtui.engine.experiments.plan import MEASURES, Plan
from qtui.engine.experiments.trials import Trial
from qtui.engine.learning.settings import Settings
from qtui.engine.options import options_of
from qtui.engine.separated import as_text

ROWS_AT_ONCE = 50_000


def csv_header(plan: Plan) -> bytes:
    greedy = b",greedy_return" if plan.greedy_curve else b""
    return b"variant,seed,episode,return,steps" + greedy + b"\n"


def csv_rows(plan: Plan, trial: Trial) -> Iterator[bytes]:
    """A line for each episode. `greedy_return` is empty where the policy was not scored."""
    quoted = io.StringIO()
    csv.writer(quoted, lineterminator="").writerow([as_text(trial.variant.name), trial.seed])
    run, blank = quoted.getvalue(), "," if plan.greedy_curve else ""
    scored = zip(trial.scored_after, trial.greedy.tolist(), strict=True)
    greedy = {episode: f",{value!r}" for episode, value in scored if plan.greedy_curve}
    for first in range(0, len(trial.returns), ROWS_AT_ONCE):
        part = slice(first, first + ROWS_AT_ONCE)
        rows = zip(
            trial.returns[part].tolist(), trial.steps[part].astype(int).tolist(), strict=True
        )
        yield "".join(
            f"{run},{episode},{earned!r},{steps}{greedy.get(episode, blank)}\n"
            for episode, (earned, steps) in enumerate(rows, first + 1)
        ).encode()


def summary(comparison: Comparison) -> dict[str, object]:
    """What --json prints."""
    plan = comparison.plan
    return {
        "world": plan.variants[0].world.name,
        "costs": plan.variants[0].world.costs,
        "seeds": len(plan.seeds),
        "first_seed": plan.seeds[0],
        f"{plan.unit}s": plan.length,
        "last": plan.last_length,
        "variants": [_variant_summary(comparison, result) for result in comparison.results],
    }


def curve_summary(curve: Curve) -> dict[str, object]:
    return {"x": curve.x, "mean": curve.means, "margin": curve.margins, "left_out": curve.left_out}


def _variant_summary(comparison: Comparison, result: VariantResult) -> dict[str, object]:
    variant, first = result.variant, comparison.results[0]
    described: dict[str, object] = {
        "variant": variant.name,
        "label": variant.label,
        "command": variant.command(comparison.plan.seeds[0]),
        "settings": {
            option.key: getattr(variant.settings, name)
            for name, option in options_of(Settings).items()
            if name != "seed" and not variant.settings.why_ignored(name)
        },
        "optimum": result.optimum,
        "optimal_seeds": result.optimal,
        "diverged_seeds": result.diverged,
    }
    for measure in MEASURES:
        overall = result.overall.get(measure)
        described[measure] = {
            "overall": None if overall is None else estimate(overall)._asdict(),
            "final": result.estimate(measure)._asdict(),
            "against_first": None if result is first else result.against(first, measure)._asdict(),
            "curve": curve_summary(result.curves[measure]),
        }
    return described
