"""What a user waits for with an empty compile cache, and with a full one."""

import os
import resource
import subprocess
import sys
import time
from tempfile import TemporaryDirectory, mkdtemp

from measuring import QTUI, duration, heading, row
from terminal import Terminal

from qtui.tui.lessons import LESSONS
from qtui.tui.lessons.script import load_lesson

READING_SECONDS = 5
COMMANDS = (
    "train cliff --steps 1e4",
    "train cliff --episodes 500",
    "train cliff --steps 1e5",
    "train cliff --steps 1e7",
    "train dyna-maze --algo dyna-q --episodes 50",
    "trace lake --steps 1e4 --format csv",
    "worksheet lake-8x8 --output sheet.md --force",
    "compare cliff --seeds 2 --episodes 50",
    "solve paper-1",
)


def cold_and_warm(folder):
    heading("First use", "", "empty cache", "full cache", "ratio")

    for words in COMMANDS:
        with TemporaryDirectory(dir=folder) as cache:
            cold, *warm = (whole_command(words, folder, cache) for _ in range(3))
        row(f"`qtui {words}`", duration(cold), duration(min(warm)), f"{cold / min(warm):.1f}")


def whether_to_compile(folder):
    """CPU time at sizes on both sides of each decision, against both ways when they are forced."""
    heading("`train cliff`", "steps", "cache", "qtui", "plain", "compiled", "against the better")

    def seconds(steps, cache, worth=None):
        forced = f"compiling.WORTH_COMPILING = {worth}" * (worth is not None)
        program = f"from qtui.engine import compiling\n{forced}\nimport qtui.__main__"
        argv = [sys.executable, "-c", program, "train", "cliff", "--steps", str(steps)]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        env = os.environ | {"NUMBA_CACHE_DIR": mkdtemp(dir=folder) if cache == "empty" else full}
        subprocess.run(argv, env=env, stdout=subprocess.DEVNULL, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    full = mkdtemp(dir=folder)
    seconds(1000, "full", 0)
    for cache, sizes in {"empty": (100_000, 340_000, 350_000), "full": (40_000, 45_000)}.items():
        compiled = seconds(sizes[0], cache, 0)  # its steps take no time beside its start
        for steps in sizes:
            chosen, plain = seconds(steps, cache), seconds(steps, cache, 1e99)
            times = map(duration, (chosen, plain, compiled))
            row(f"{steps:,}", cache, *times, f"{chosen / min(plain, compiled):.2f}")


def whole_command(words, folder, cache):
    began, env = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run(
        [*QTUI, *words.split()], stdout=subprocess.DEVNULL, check=True, cwd=folder, env=env
    )
    return time.perf_counter() - began


def lessons(folder, names=LESSONS):
    """From Enter to the next caption on a real terminal. It takes four minutes."""
    heading(
        f"Lessons, with an empty cache and {READING_SECONDS} s a stop",
        "",
        "longest wait",
        "at stop",
    )
    for name in names:
        count, waits = len(load_lesson(name).stops), {}
        with TemporaryDirectory(dir=folder) as cache:
            env = {"NUMBA_CACHE_DIR": cache, "XDG_STATE_HOME": cache}
            with Terminal([*QTUI, "learn", name], env=env) as terminal:
                terminal.wait_for(f"1 of {count} ")
                for stop in range(2, count + 1):
                    terminal.pump(READING_SECONDS)
                    began = time.perf_counter()
                    terminal.press("enter")
                    terminal.wait_for(f"Lesson +{stop} of {count} ")
                    waits[stop] = time.perf_counter() - began
        row(f"`{name}`", duration(max(waits.values())), str(max(waits, key=waits.get)))
