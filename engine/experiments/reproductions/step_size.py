"""The cliff by step size (Sutton and Barto, figure 6.3): Expected SARSA, SARSA and Q-learning."""

from qtui.engine.arrays import Floats
from qtui.engine.experiments.comparison import Comparison, comparing
from qtui.engine.experiments.estimates import difference, point_of
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.reproductions.claims import BOOK, Claim, Reproduction, claim_of_all
from qtui.engine.experiments.variants import variants_of
from qtui.engine.runs.jobs import Job

SEEDS, EPISODES = 500, 100
LONG_EPISODES, LONG_SHARE = 100_000, 100  # one seed in so many also has a long run
ALPHAS = [tenths / 10 for tenths in range(1, 11)]
NO_WORSE = 1.0  # in return per episode: one step


def reproducing(seeds: int = SEEDS, threads: int | None = None) -> Job[Reproduction]:
    variants = variants_of("cliff", {"algo": "expected-sarsa,sarsa,q", "alpha": ALPHAS})
    interim = yield from comparing(Plan(variants, range(seeds), EPISODES), threads)
    long_seeds = range(max(2, seeds // LONG_SHARE))
    asymptotic = yield from comparing(Plan(variants, long_seeds, LONG_EPISODES), threads)

    early, late = _returns(interim), _returns(asymptotic)
    claims = [
        claim_of_all(
            BOOK,
            f"Expected SARSA does better than {label} at every step size.",
            f"its return less {label}'s over the first {EPISODES} episodes",
            {f"α {a:g}": point_of(early["expected-sarsa", a] - early[algo, a]) for a in ALPHAS},
        )
        for algo, label in (("sarsa", "SARSA"), ("q", "Q-learning"))
    ]
    over = f"over {LONG_EPISODES:,} episodes"
    claims += [
        Claim(
            BOOK,
            "In the long run, Expected SARSA loses nothing by α 1.",
            f"its return at α 1 less that at α 0.1, {over}",
            difference(late["expected-sarsa", 1], late["expected-sarsa", 0.1]),
            bar=-NO_WORSE,
        ),
        Claim(
            BOOK,
            "In the long run, SARSA does well only with a small α.",
            f"its return at α 0.1 less that at α 1, {over}",
            difference(late["sarsa", 0.1], late["sarsa", 1]),
            bar=NO_WORSE,
        ),
    ]
    return Reproduction({"interim": interim, "asymptotic": asymptotic}, claims)


def _returns(comparison: Comparison) -> dict[tuple[str, float], Floats]:
    return {
        (result.variant.settings.algo, result.variant.settings.alpha): result.overall["return"]
        for result in comparison.results
    }
