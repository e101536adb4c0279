"""What a comparison's measures are called."""

from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.plan import OF_EPISODES
from qtui.tui.numbers import counted

OWN_SCALES = "each γ has its own scale for this measure"
WHY_LEFT_OUT = {
    "return": "no episode ended",
    "steps": "no episode ended",
    "greedy": "the greedy policy can loop for ever",
    "error": "the values overflowed, or the world has no exact ones",
    "cumulative": "the sum overflowed",
}


def title(comparison: Comparison, measure: str) -> str:
    costs = comparison.plan.variants[0].world.costs
    earned = "cost" if costs else "return"
    return {
        "return": f"{earned} per episode",
        "steps": "steps per episode",
        "greedy": f"exact greedy {earned}",
        "error": "RMS error",
        "cumulative": f"{'cost' if costs else 'reward'} so far",
    }[measure]


def span(comparison: Comparison, measure: str, whole_run: bool) -> str:
    """The part of each run that a score is taken from."""
    plan = comparison.plan
    if whole_run:
        return f"over all {counted(plan.length, plan.unit)}"
    if measure in OF_EPISODES:
        return f"over the last {counted(plan.last_length, plan.unit)}"
    return f"after {counted(plan.length, plan.unit)}"
