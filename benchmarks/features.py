"""Each feature through Python and the command line, at one size and at ten times that."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from measuring import QTUI, command, duration, heading, random_map, row, timed

import qtui
from qtui.engine.runs import search
from qtui.engine.runs.jobs import finish

SIDES = 158, 500  # 25,000 and 250,000 cells


def short_commands(folder):
    heading("Commands", "", "time", "peak memory")
    for words in (
        "--help",
        "worlds",
        "trace seminar --steps 2",
        "solve cliff",
        "train cliff --steps 1e8",
        "train paper-1 --steps 1e8",
        "train max-bias --steps 1e8",
        "compare cliff --algo q,sarsa --seeds 1000 --episodes 500",
        "reproduce cliff",
        "reproduce max-bias",
        "reproduce paper",
    ):
        cost = command(*words.split())
        row(f"`qtui {words}`", duration(cost.seconds), f"{cost.megabytes:.0f} MB")
    cost = command("train", random_map(folder, SIDES[1]), "--steps", 1e8, "--slip", 0.2)
    row(
        "`qtui train` 500×500 `--slip 0.2 --steps 1e8`",
        duration(cost.seconds),
        f"{cost.megabytes:.0f} MB",
    )


def growth(folder):
    heading("Growth", "", "usual", "ten times", "ratio")

    def report(name, measure, sizes):
        small, large = map(measure, sizes)
        row(name, duration(small), duration(large), f"{large / small:.1f}")

    maps = [random_map(folder, side) for side in SIDES]
    worlds = [qtui.load_world(path) for path in maps]
    runs = [qtui.Run(world) for world in worlds]
    for run in runs:
        run.train(steps=10**7)
    saved = [Path(folder, f"{side}.qtui") for side in SIDES]
    on_maps = {
        "load a map of 25,000 cells": lambda i: timed(lambda: qtui.load_world(maps[i]).live),
        "probe it, `boundaries`": lambda i: timed(lambda: qtui.Run(worlds[i], init="boundaries")),
        "probe it, `probed`": lambda i: timed(lambda: qtui.Run(worlds[i], init="probed")),
        "solve it": lambda i: timed(lambda: qtui.solve(qtui.load_world(maps[i]))),
        "`qtui solve` it": lambda i: command("solve", maps[i]).seconds,
        "save its run": lambda i: timed(lambda: qtui.save_run(runs[i], saved[i])),
        "load its run": lambda i: timed(lambda: qtui.load_run(saved[i]).snapshot()),
        "`qtui train` its saved run": lambda i: command("train", saved[i], "--steps", 0).seconds,
        "its slowest jump": lambda i: slowest_jump(runs[i]),
    }
    for name, measure in on_maps.items():
        report(name, measure, (0, 1))

    long_runs = [qtui.Run("paper-1") for _ in range(2)]
    for run, steps in zip(long_runs, (10**7, 10**8), strict=True):
        run.train(steps=steps)
    report("slowest jump or step back in 10⁷ steps of `paper-1`", slowest_jump, long_runs)
    report("find a value's last 200 updates there", last_updates, long_runs)
    report(
        "compare 100 seeds", lambda n: timed(lambda: qtui.compare("windy", seeds=n)), (100, 1000)
    )
    report("`qtui learn --check` 10 stops", partial(lesson_check, folder), (10, 100))
    logs = [trace_log(folder, rows) for rows in (10**5, 10**6)]
    report(
        "`qtui trace` 10⁵ rows of CSV", lambda n: command(*trace_words(n)).seconds, (10**5, 10**6)
    )
    report("`qtui check` them", lambda log: command("check", log).seconds, logs)


def lesson_check(folder, stops):
    path = Path(folder, "lesson.toml")
    later = '[[stop]]\ngoto = "+500"\nsay = "{step}: {greedy_return}"\n' * (stops - 1)
    path.write_text(f'title = "Long"\n[[stop]]\nopen = "cliff"\nsay = "Start."\n{later}')
    return command("learn", path, "--check").seconds


def slowest_jump(run):
    places = np.random.default_rng(0).integers(1, run.furthest, 30).tolist()
    return max(
        timed(lambda at=at: (run.goto(at), run.snapshot()), time.perf_counter, repeats=1)
        for place in places
        for at in (place, place - 1)
    )


def last_updates(run):
    run.goto(run.furthest)
    step = run.recent[-1]
    return timed(lambda: finish(search.writes(run, step.state, step.action, step.step, 200)))


def trace_words(rows):
    return "trace", "lake-8x8", "--steps", str(rows), "--format", "csv"


def trace_log(folder, rows):
    path = Path(folder, f"{rows}.csv")
    with path.open("w") as file:
        subprocess.run([*QTUI, *trace_words(rows)], stdout=file, check=True)
    return path


def cores(folder):
    heading("Solving and comparing in Python, once compiled", "", "time", "")
    path = Path(folder, "open.txt")
    path.write_text("\n".join(["S" + "." * 99, *["." * 100] * 98, "." * 99 + "G"]))
    worlds = [qtui.load_world(path, slip=0.2) for _ in range(4)]
    solving = timed(lambda: qtui.solve(worlds.pop(), 0.99), repeats=4)
    row("solve an open 100×100 grid, slip 0.2, γ 0.99", duration(solving), "")
    jobs = {"two bare learners on two threads: the ceiling": bare_learners}
    for world, seeds, length in (
        ("cliff", 1000, {"episodes": 500}),
        ("lake-8x8", 32, {"steps": 10**6}),
    ):
        ((unit, count),) = length.items()
        name = f"compare 2 rules × {seeds:,} seeds × {count:,} {unit} of `{world}`"
        jobs[name] = partial(qtui.compare, world, algo=["q", "sarsa"], seeds=seeds, **length)
    for name, job in jobs.items():
        rounds = [
            [timed(partial(job, threads=n), time.perf_counter, 1) for n in (1, 2)] for _ in range(6)
        ]
        one, two = np.min(rounds, axis=0)
        row(name, duration(two), f"{one / two:.2f} × one core")


def bare_learners(threads):
    learners = [qtui.Run("lake-8x8").learner for _ in range(2)]
    learners[0].compile().result()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda learner: learner.advance(2 * 10**7), learners))
