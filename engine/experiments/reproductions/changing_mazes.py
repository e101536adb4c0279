"""The blocking and shortcut mazes (Sutton and Barto, examples 8.2 and 8.3): Dyna-Q and Dyna-Q+."""

from qtui.engine.experiments.comparison import Comparison, comparing
from qtui.engine.experiments.estimates import percentage
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.reproductions.claims import BOOK, Claim, Reproduction
from qtui.engine.experiments.variants import variants_of
from qtui.engine.runs.jobs import Job

SEEDS = 500
BLOCKING, SHORTCUT = ("blocking-maze", 0.0001, 3000), ("shortcut-maze", 0.001, 6000)  # κ, steps
LONG_WAY = 16  # steps, in both mazes
MOST = 50  # % of seeds: the book shows their mean, so it speaks of the usual seed


def blocking(seeds: int = SEEDS, threads: int | None = None) -> Job[Reproduction]:
    before, whole = yield from _comparing(*BLOCKING, seeds, threads)
    claims = [
        Claim(
            BOOK,
            f"After the block, {late.variant.label} finds the new opening.",
            "% of seeds that reach the goal more than once after the change",
            percentage(late.final["cumulative"] - early.final["cumulative"] > 1),
            bar=MOST,
        )
        for early, late in zip(before.results, whole.results, strict=True)
    ]
    return Reproduction({"comparison": whole}, [*_leads(before, whole), *claims])


def shortcut(seeds: int = SEEDS, threads: int | None = None) -> Job[Reproduction]:
    before, whole = yield from _comparing(*SHORTCUT, seeds, threads)
    plain, curious = (result.final["steps"] < LONG_WAY for result in whole.results)
    last = f"in the last {whole.plan.last_length:,} steps"
    claims = [
        Claim(
            BOOK,
            "Dyna-Q does not switch to the shortcut.",
            f"% of seeds whose episodes {last} still average {LONG_WAY} steps or more",
            percentage(~plain),
            bar=MOST,
        ),
        Claim(
            BOOK,
            "Dyna-Q+ does.",
            f"% of seeds whose episodes {last} average fewer than the long way's {LONG_WAY} steps",
            percentage(curious),
            bar=MOST,
        ),
    ]
    return Reproduction({"comparison": whole}, [*_leads(before, whole), *claims])


def _comparing(
    world: str, kappa: float, steps: int, seeds: int, threads: int | None
) -> Job[tuple[Comparison, Comparison]]:
    """Up to the change, and to the end."""
    variants = variants_of(world, {"algo": "dyna-q,dyna-q-plus", "kappa": kappa})
    ((change, _),) = variants[0].world.changes
    before = yield from comparing(Plan(variants, range(seeds), change, "step"), threads)
    plan = Plan(variants, range(seeds), steps, "step", ("cumulative",))
    return before, (yield from comparing(plan, threads))


def _leads(before: Comparison, whole: Comparison) -> list[Claim]:
    return [
        Claim(
            BOOK,
            f"Dyna-Q+ has earned more than Dyna-Q {when}.",
            f"its reward less Dyna-Q's after {each.plan.length:,} steps",
            each.results[1].against(each.results[0], "cumulative"),
        )
        for when, each in (("before the change (exercise 8.2)", before), ("at the end", whole))
    ]
