"""How often a 95 % interval holds the truth: `python benchmarks/intervals.py [SEEDS]`.

For each case, a large pool of seeds stands for the truth. Sets of as many seeds as the command
uses are drawn from it, and we count the intervals that hold the pool's mean. No published figure
uses the pool's seeds. With the default of 600, it takes about ten minutes of CPU time.
"""

import sys

import numpy as np
from measuring import heading, row

import qtui
from qtui.engine.experiments.estimates import curve_of, student_t
from qtui.engine.experiments.plan import SEEDS
from qtui.engine.experiments.threads import results_of
from qtui.engine.runs.jobs import finish
from qtui.tui.reproductions import paper
from qtui.tui.reproductions.paper_cases import CASES, stored_tunings

FIRST_SEED, DRAWS, COMPARE_POOL = 20_000, 2000, 2000
WORLDS = ("cliff", "lake", "lake-8x8", "maze", "windy", "noisy-grid", "four-by-three", "max-bias")


def students(_, samples):
    margins = student_t(len(samples) - 1) * samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    return samples.mean(axis=0) - margins, samples.mean(axis=0) + margins


def ours(curve_from):
    return lambda x, samples: curve_from(x, samples).intervals()


def report(name, pools, sizes, intervals):
    rng, shares = np.random.default_rng(0), []
    for pool, size in zip(pools, sizes, strict=True):
        lows, highs = intervals(np.zeros(DRAWS), rng.choice(pool, (size, DRAWS)))
        shares.append(100 * np.mean((lows <= pool.mean()) & (pool.mean() <= highs)))
    low = f"{np.count_nonzero(np.less(shares, 90))} of {len(shares)}"
    row(name, f"{np.mean(shares):.1f} %", f"{min(shares):.0f} %", low)


def of_compare():
    pools = []
    for world in WORLDS:
        compared = qtui.compare(world, algo="q,sarsa", seeds=COMPARE_POOL, seed=FIRST_SEED)
        for measure in ("return", "steps", "greedy"):
            q, sarsa = (result.final[measure] for result in compared.results)
            with np.errstate(invalid="ignore"):
                pools += [each[np.isfinite(each)] for each in (q, sarsa, sarsa - q)]
    pools = [pool for pool in pools if len(pool) > COMPARE_POOL / 2 and pool.std() > 1e-9]
    report(f"`compare`, Student's, {SEEDS} seeds", pools, [SEEDS] * len(pools), students)
    report(f"`compare`, {SEEDS} seeds", pools, [SEEDS] * len(pools), ours(curve_of))


def of_paper(count):
    seeds, tunings = range(FIRST_SEED, FIRST_SEED + count), stored_tunings()
    jobs = [case.scoring([None, tunings[case]], seeds) for case in CASES]
    pools, sizes = [], []
    for case, both in zip(CASES, finish(results_of(jobs, None)), strict=True):
        pools += list(both - paper.optimal_steps(case.world, case.slip_to))
        sizes += [paper.seeds_of(case)] * len(both)
    report("`reproduce paper`, Student's, 10 seeds", pools, [10] * len(pools), students)
    report("`reproduce paper`, Student's, its own seeds", pools, sizes, students)
    report("`reproduce paper`", pools, sizes, ours(paper.excess_curve))


if __name__ == "__main__":
    heading("Intervals that hold the truth", "interval", "on average", "worst case", "under 90 %")
    of_compare()
    of_paper(int(sys.argv[1]) if sys.argv[1:] else 600)
