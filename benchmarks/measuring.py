"""Clocks, inputs and tables that the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

QTUI = [str(Path(sys.executable).with_name("qtui"))]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def command(*words, ok=(0,)):
    """The least of a few runs, so that the compile cache is warm."""
    costs = []
    while len(costs) < 2 or (len(costs) < 5 and sum(cost.seconds for cost in costs) < 2):
        began = time.perf_counter()
        process = subprocess.Popen([*QTUI, *map(str, words)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in ok:
            raise RuntimeError(f"qtui {words} exited with {process.returncode}")
        cpu = usage.ru_utime + usage.ru_stime
        costs.append(Cost(time.perf_counter() - began, cpu, usage.ru_maxrss / 1000))
    return min(costs)


def timed(work, clock=time.process_time, repeats=2):
    """The least seconds of a few runs."""

    def once():
        began = clock()
        work()
        return clock() - began

    return min(once() for _ in range(repeats))


def random_map(folder, side):
    """A square map, a tenth of it walls, with a clear way along two edges."""
    cells = np.where(np.random.default_rng(side).random((side, side)) < 0.1, "#", ".")
    cells[0], cells[:, -1] = ".", "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    path = Path(folder, f"map-{side}.txt")
    path.write_text("\n".join(map("".join, cells)))
    return path


def heading(title, *columns):
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{float(f'{seconds * 1000:.2g}'):g} ms"


def per_second(rate):
    return f"{rate / 1e6:.3g} M" if rate >= 1e6 else f"{rate / 1e3:.3g} k"
