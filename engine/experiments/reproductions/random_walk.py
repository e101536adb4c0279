"""The random walk (Sutton and Barto, example 6.2): TD(0) against constant-α Monte Carlo."""

from dataclasses import replace

from qtui.engine.experiments.comparison import comparing
from qtui.engine.experiments.estimates import point_of
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.reproductions.claims import BOOK, Claim, Reproduction, claim_of_all
from qtui.engine.experiments.variants import Variant, variants_of
from qtui.engine.runs.jobs import Job

SEEDS, EPISODES = 2000, 100
EARLY = 25  # episodes
TD = {"algo": "q", "alpha": "0.05,0.1,0.15"}  # with one action, Q-learning is TD(0)
MONTE_CARLO = {"algo": "monte-carlo", "visits": "every", "alpha": "0.01,0.02,0.03,0.04"}


def reproducing(seeds: int = SEEDS, threads: int | None = None) -> Job[Reproduction]:
    td, monte_carlo = _variants(TD, "TD"), _variants(MONTE_CARLO, "MC")
    plan = Plan(td + monte_carlo, range(seeds), EPISODES, measures=("error",))
    comparison = yield from comparing(plan, threads)
    (early,) = (yield from comparing(Plan(td[-1:], range(seeds), EARLY), threads)).results

    errors = {result.variant: result.final["error"] for result in comparison.results}
    gaps = {
        f"{slow.label} against {quick.label}": point_of(errors[slow] - errors[quick])
        for quick in td
        for slow in monte_carlo
    }
    claims = [
        claim_of_all(
            BOOK,
            "TD is consistently better than Monte Carlo on this task.",
            f"Monte Carlo's error less TD's after {EPISODES} episodes",
            gaps,
        ),
        Claim(
            BOOK,
            "With a high α, TD's error goes down and then up again (exercise 6.5).",
            f"the rise from episode {EARLY} to {EPISODES} for {td[-1].label}",
            comparison.results[len(td) - 1].against(early, "error"),
        ),
    ]
    return Reproduction({"comparison": comparison}, claims)


def _variants(options: dict[str, str], name: str) -> list[Variant]:
    """Called as the book calls them, and set apart by rule as well as by α."""
    return [
        replace(each, own=each.choices, nickname=f"{name}, {each.label}", nicknamed=each.choices)
        for each in variants_of("random-walk", options)
    ]
