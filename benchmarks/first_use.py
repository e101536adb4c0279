"""What a user waits for with an empty compile cache, and with a full one."""

import os
import subprocess
import time
from tempfile import TemporaryDirectory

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
