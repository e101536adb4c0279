"""Experiments from Sutton and Barto's book."""

from dataclasses import replace
from itertools import product

from qtui.engine.experiments.comparison import Comparison, comparing
from qtui.engine.experiments.estimates import difference, percentage, point_of
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.variants import Variant, variants_of
from qtui.engine.runs.jobs import Job
from qtui.tui.reproductions.claims import Claim, Reproduction, claim_of_all

BOOK = "Sutton and Barto"
EARLY, EPISODES, LONG_EPISODES = 25, 100, 100_000
LONG_SHARE = 100  # one seed in so many also has a long run
TD = {"algo": "q", "alpha": "0.05,0.1,0.15"}  # with one action, Q-learning is TD(0)
MONTE_CARLO = {"algo": "monte-carlo", "visits": "every", "alpha": "0.01,0.02,0.03,0.04"}
ALPHAS = [tenths / 10 for tenths in range(1, 11)]
NO_WORSE = 1.0  # in return per episode: one step
LONG_WAY = 16  # steps, in the shortcut maze
MOST = 50  # % of seeds: the book shows their mean, so it speaks of the usual seed


def random_walk(seeds: int = 2000, threads: int | None = None) -> Job[Reproduction]:
    """Example 6.2: TD(0) against constant-α Monte Carlo."""
    td, monte_carlo = _variants(TD, "TD"), _variants(MONTE_CARLO, "MC")
    plan = Plan(td + monte_carlo, range(seeds), EPISODES, measures=("error",))
    comparison = yield from comparing(plan, threads)
    (early,) = (yield from comparing(Plan(td[-1:], range(seeds), EARLY), threads)).results

    errors = {result.variant: result.final["error"] for result in comparison.results}
    pairs = product(td, monte_carlo)
    gaps = {f"{b.label} against {a.label}": point_of(errors[b] - errors[a]) for a, b in pairs}
    says = "TD is consistently better than Monte Carlo on this task."
    measure = f"Monte Carlo's error less TD's after {EPISODES} episodes"
    claims = [claim_of_all(BOOK, says, measure, gaps)]
    says = "With a high α, TD's error goes down and then up again (exercise 6.5)."
    measure = f"the rise from episode {EARLY} to {EPISODES} for {td[-1].label}"
    claims += [Claim(BOOK, says, measure, comparison.results[len(td) - 1].against(early, "error"))]
    return Reproduction(claims, {"comparison": comparison})


def _variants(options: dict[str, str], name: str) -> list[Variant]:
    """Called as the book calls them, and set apart by rule as well as by α."""
    return [
        replace(each, own=each.choices, nickname=f"{name}, {each.label}", nicknamed=each.choices)
        for each in variants_of("random-walk", options)
    ]


def step_size(seeds: int = 500, threads: int | None = None) -> Job[Reproduction]:
    """Figure 6.3: Expected SARSA, SARSA and Q-learning on the cliff."""
    variants = variants_of("cliff", {"algo": "expected-sarsa,sarsa,q", "alpha": ALPHAS})
    interim = yield from comparing(Plan(variants, range(seeds), EPISODES), threads)
    long_seeds = range(max(2, seeds // LONG_SHARE))
    asymptotic = yield from comparing(Plan(variants, long_seeds, LONG_EPISODES), threads)

    early, late = (
        {(r.variant.settings.algo, r.variant.settings.alpha): r.overall["return"] for r in results}
        for results in (interim.results, asymptotic.results)
    )
    claims = []
    for algo, label in (("sarsa", "SARSA"), ("q", "Q-learning")):
        says = f"Expected SARSA does better than {label} at every step size."
        measure = f"its return less {label}'s over the first {EPISODES} episodes"
        gaps = {f"α {a:g}": point_of(early["expected-sarsa", a] - early[algo, a]) for a in ALPHAS}
        claims.append(claim_of_all(BOOK, says, measure, gaps))
    over = f"over {LONG_EPISODES:,} episodes"
    says = "In the long run, Expected SARSA loses nothing by α 1."
    gain = difference(late["expected-sarsa", 1], late["expected-sarsa", 0.1])
    claims += [Claim(BOOK, says, f"its return at α 1 less that at α 0.1, {over}", gain, -NO_WORSE)]
    says = "In the long run, SARSA does well only with a small α."
    loss = difference(late["sarsa", 0.1], late["sarsa", 1])
    claims += [Claim(BOOK, says, f"its return at α 0.1 less that at α 1, {over}", loss, NO_WORSE)]
    return Reproduction(claims, {"interim": interim, "asymptotic": asymptotic})


def blocking_maze(seeds: int = 500, threads: int | None = None) -> Job[Reproduction]:
    """Example 8.2: Dyna-Q and Dyna-Q+."""
    before, result = yield from _changing_maze("blocking-maze", 0.0001, 3000, seeds, threads)
    for early, late in zip(before.results, result.comparisons["comparison"].results, strict=True):
        says = f"After the block, {late.variant.label} finds the new opening."
        measure = "% of seeds that reach the goal more than once after the change"
        arrivals = late.final["cumulative"] - early.final["cumulative"]
        result.claims.append(Claim(BOOK, says, measure, percentage(arrivals > 1), bar=MOST))
    return result


def shortcut_maze(seeds: int = 500, threads: int | None = None) -> Job[Reproduction]:
    """Example 8.3: Dyna-Q and Dyna-Q+."""
    _, result = yield from _changing_maze("shortcut-maze", 0.001, 6000, seeds, threads)
    whole = result.comparisons["comparison"]
    plain, plus = (each.final["steps"] < LONG_WAY for each in whole.results)
    share = f"% of seeds whose episodes in the last {whole.plan.last_length:,} steps"
    for says, measure, happened in (
        ("Dyna-Q does not switch to the shortcut.", f"average {LONG_WAY} steps or more", ~plain),
        ("Dyna-Q+ does.", f"average fewer than the long way's {LONG_WAY} steps", plus),
    ):
        result.claims.append(Claim(BOOK, says, f"{share} {measure}", percentage(happened), MOST))
    return result


def _changing_maze(
    world: str, kappa: float, steps: int, seeds: int, threads: int | None
) -> Job[tuple[Comparison, Reproduction]]:
    """The comparison up to the change, and the whole one with the claims that both mazes share."""
    variants = variants_of(world, {"algo": "dyna-q,dyna-q-plus", "kappa": kappa})
    ((change, _),) = variants[0].world.changes
    before = yield from comparing(Plan(variants, range(seeds), change, "step"), threads)
    plan = Plan(variants, range(seeds), steps, "step", ("cumulative",))
    whole = yield from comparing(plan, threads)
    claims = []
    for when, each in (("before the change (exercise 8.2)", before), ("at the end", whole)):
        says = f"Dyna-Q+ has earned more than Dyna-Q {when}."
        measure = f"its reward less Dyna-Q's after {each.plan.length:,} steps"
        plain, plus = each.results
        claims.append(Claim(BOOK, says, measure, plus.against(plain, "cumulative")))
    return before, Reproduction(claims, {"comparison": whole})
