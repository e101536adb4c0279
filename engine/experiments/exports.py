"""A comparison as JSON."""

from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.plan import MEASURES
from qtui.engine.experiments.sweeps import ranking
from qtui.engine.experiments.trials import VariantResult
from qtui.engine.learning.settings import Settings
from qtui.engine.options import options_of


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
        scores: dict[str, object] = {"curve": result.curves[measure].summary()}
        scores |= dict.fromkeys(["overall", "against_first_overall", "verdict_overall"])
        for whole_run in comparison.spans(measure):
            name, ending = ("overall", "_overall") if whole_run else ("final", "")
            gap = comparison.gap(result, measure, whole_run)
            against = result.against(first, measure, whole_run).summary()
            scores[name] = result.estimate(measure, whole_run).summary()
            scores[f"against_first{ending}"] = None if result is first else against
            scores[f"verdict{ending}"] = (gap and gap.verdict) or None
        described[measure] = scores
    return described


def _plain(value: object) -> object:
    """A user's rule is a text that also holds its code."""
    return str.__str__(value) if isinstance(value, str) else value
