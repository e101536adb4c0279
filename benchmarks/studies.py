"""Many short runs, and the experiments of `qtui reproduce`. Run it on an idle machine."""

import re
import time
from functools import partial
from pathlib import Path

import numpy as np
from measuring import command, duration, heading, row, timed

import qtui
from qtui.engine.experiments.many_runs import ManyRuns, stops_at
from qtui.engine.experiments.threads import cores
from qtui.engine.experiments.variants import variants_of
from qtui.engine.runs.jobs import finish

RUNS, STEPS, LONG_RUNS = 20_000, 1000, 4
EXPERIMENTS = "cliff max-bias paper random-walk step-size blocking-maze shortcut-maze"


def short_runs(folder=None):
    heading("Many short runs", "job", "time", "against")
    job = partial(qtui.compare, "cliff", seeds=12_000, episodes=20)
    one, every = (timed(partial(job, threads=n), time.perf_counter, 5) for n in (1, cores()))
    name = f"12,000 runs of 20 episodes of `cliff`, on {cores()} cores"
    row(name, duration(every), f"{one / every:.2f} × as fast as on one")

    for world in ("cliff", "lake-8x8"):
        compare = partial(qtui.compare, world, threads=1)
        long = timed(partial(compare, seeds=LONG_RUNS, steps=RUNS * STEPS // LONG_RUNS), repeats=5)
        for name, work in {
            f"{RUNS:,} runs of {STEPS:,} steps of `{world}`": partial(
                compare, seeds=RUNS, steps=STEPS
            ),
            "the same, with nothing measured": partial(_only_learning, world),
        }.items():
            seconds = timed(work, repeats=5)
            row(
                name, duration(seconds), f"{seconds / long:.2f} × the time of {LONG_RUNS} long runs"
            )


def _only_learning(world):
    """A run's first steps cost more than its later ones: ties make the CPU guess wrong."""
    (variant,) = variants_of(world, {})
    stops = stops_at(np.array([STEPS]), "step", variant.world, tables=STEPS)
    runs = ManyRuns(variant.world, variant.settings, stops, lambda _, q: q[:, 0, 0], RUNS)
    finish(runs.learning(range(RUNS)))


def own_start(folder):
    """The manual's file for Choi's method, over the paper's shortest and longest runs."""
    heading("A start of one's own", "200 seeds of `paper-1`", "built in", "as a file", "ratio")
    manual = (Path(__file__).parents[1] / "docs" / "own-rules.md").read_text(encoding="utf-8")
    path = Path(folder, "choi.py")
    path.write_text(re.search(r'title="choi.py"\n(.*?)```', manual, re.S)[1])
    for steps in (10_000, 300_000):
        words = "compare", "paper-1", "--seeds", 200, "--steps", steps, "--init"
        built_in, own = (command(*words, init).cpu_seconds for init in ("boundaries", path))
        row(f"{steps:,} steps", duration(built_in), duration(own), f"{own / built_in:.2f}")


def reproductions(folder=None):
    heading("The experiments", "command", "time", "CPU time")
    for name in EXPERIMENTS.split():
        cost = command("reproduce", name)
        row(f"`qtui reproduce {name}`", duration(cost.seconds), duration(cost.cpu_seconds))


if __name__ == "__main__":
    short_runs()
    reproductions()
