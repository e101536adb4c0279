"""Each start at its best: one grid of α and τ for all, searched on seeds of its own."""

import tomllib
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

import numpy as np

from qtui.engine.experiments.lives import Life, Tuning, living
from qtui.engine.experiments.threads import results_of
from qtui.engine.runs.jobs import Job

ALPHAS = (0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 1.0)
TAUS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
GRID = [Tuning(alpha, tau) for alpha in ALPHAS for tau in TAUS]
SEEDS = range(1_000_000, 1_000_010)

STORED = Path(__file__).with_name("tuned.toml")
PREAMBLE = """\
# The best α and τ for each world, reading of a failed action, start and life time.
# `qtui reproduce paper --tune` searches again; add `--save-tuned FILE` to write a file like this.
"""


def tuning(lives: list[Life], threads: int | None = None) -> Job[dict[Life, Tuning]]:
    jobs = [living(life, each, SEEDS) for life in lives for each in GRID]
    scores = yield from results_of(jobs, threads)
    # Rounding lets the grid's order settle ties, and not the last bits of a sum.
    means = np.mean(scores, axis=1).round(9).reshape(len(lives), len(GRID))
    return {life: GRID[best] for life, best in zip(lives, means.argmin(axis=1), strict=True)}


def stored_tunings() -> dict[Life, Tuning]:
    return {
        Life(world, slip_to, init, int(life_time)): Tuning(**best)
        for world, readings in tomllib.loads(STORED.read_text("utf-8")).items()
        for slip_to, inits in readings.items()
        for init, life_times in inits.items()
        for life_time, best in life_times.items()
    }


def as_toml(tunings: Mapping[Life, Tuning]) -> str:
    lines = []
    for table, lives in groupby(tunings, key=lambda life: ".".join(life[:3])):
        lines += ["", f"[{table}]"]
        lines += [
            "{} = {{ alpha = {}, tau = {} }}".format(life.life_time, *tunings[life])
            for life in lives
        ]
    return PREAMBLE + "\n".join(lines) + "\n"
