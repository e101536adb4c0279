"""Each start at its best: one grid of α and τ for all, searched on seeds of its own."""

import math
import tomllib
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.threads import results_of
from qtui.engine.outputs import Output
from qtui.engine.runs.jobs import Job
from qtui.tui.reproductions.paper_cases import Case, Tuning

ALPHAS = (0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 1.0)
TAUS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
HEAT_SEEDS, FINAL_SEEDS = range(1_000_000, 1_000_006), range(2_000_000, 2_000_040)
DECIMALS = 9  # of a score, so that order settles a tie, and not the last bits of a sum

TUNINGS_FILE = Output("list of tuned settings")
STORED = Path(__file__).with_name("tuned.toml")
PREAMBLE = """\
# The best α and τ for each world, reading of a failed action, start and life time.
# `qtui reproduce paper --tune` searches again; add `--save-tuned FILE` to write a file like this.
"""


def tuning(cases: list[Case], threads: int | None = None) -> Job[dict[Case, Tuning]]:
    found = yield from results_of(list(map(_best, cases)), threads)
    return dict(zip(cases, found, strict=True))


def _best(case: Case) -> Job[Tuning]:
    """A few seeds find the best τ for each α, and then many choose among those."""
    grid = [Tuning(alpha, tau) for alpha in ALPHAS for tau in TAUS]
    scores = yield from case.scoring(grid, HEAT_SEEDS, "trying each α and τ")
    means = scores.round(DECIMALS).mean(axis=1).reshape(len(ALPHAS), len(TAUS))
    finals = [Tuning(alpha, TAUS[row.argmin()]) for alpha, row in zip(ALPHAS, means, strict=True)]
    scores = yield from case.scoring(finals, FINAL_SEEDS, "choosing α")
    return finals[gentlest(scores.round(DECIMALS))]


def gentlest(scores: Floats) -> int:
    """The first row of [α, seed] whose mean is within a standard error of the lowest.

    A large α can end in a looping policy, so seldom that these seeds never show it, and so
    badly that it outweighs a small lead. It has to win clearly.
    """
    means = scores.mean(axis=1)
    error = scores[means.argmin()].std(ddof=1) / math.sqrt(scores.shape[1])
    return int(np.argmax(means <= means.min() + error))


def stored_tunings() -> dict[Case, Tuning]:
    return {
        Case(world, slip_to, init, int(life_time)): Tuning(**best)
        for world, readings in tomllib.loads(STORED.read_text("utf-8")).items()
        for slip_to, inits in readings.items()
        for init, life_times in inits.items()
        for life_time, best in life_times.items()
    }


def as_toml(tunings: Mapping[Case, Tuning]) -> str:
    lines = []
    for table, cases in groupby(tunings, key=lambda case: ".".join(case[:3])):
        lines += ["", f"[{table}]"]
        for case in cases:
            lines.append("{} = {{ alpha = {}, tau = {} }}".format(case.life_time, *tunings[case]))
    return PREAMBLE + "\n".join(lines) + "\n"
