"""What a user waits for with an empty compile cache, and with a full one."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from measuring import QTUI, duration, heading, row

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
AFTER_READING = """
import sys, time, qtui
run = qtui.Run("cliff", algo="sarsa")
if sys.argv[1] == "ahead":
    run.prepare(steps=10**6)
    time.sleep(float(sys.argv[2]))
began = time.perf_counter()
run.train(steps=10**6)
print(time.perf_counter() - began)
"""


def cold_and_warm(folder):
    heading("First use", "", "empty cache", "full cache", "ratio")

    def report(name, measure):
        with TemporaryDirectory(dir=folder) as cache:
            options = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "cwd": folder}
            cold, *warm = (measure(options) for _ in range(3))
        row(name, duration(cold), duration(min(warm)), f"{cold / min(warm):.1f}")

    for words in COMMANDS:
        report(f"`qtui {words}`", lambda options, words=words: whole_command(words, options))
    report("10⁶ steps in Python", lambda options: wait_for_steps("at once", options))
    report(
        f"the same, prepared {READING_SECONDS} s before",
        lambda options: wait_for_steps("ahead", options),
    )


def whole_command(words, options):
    began = time.perf_counter()
    subprocess.run([*QTUI, *words.split()], stdout=subprocess.DEVNULL, check=True, **options)
    return time.perf_counter() - began


def wait_for_steps(when, options):
    argv = [sys.executable, "-c", AFTER_READING, when, str(READING_SECONDS)]
    return float(subprocess.check_output(argv, **options))
