"""Showing a run in a notebook, and judging a class's folder."""

import os
import subprocess
import sys
import time
from pathlib import Path

from measuring import QTUI, duration, heading, row, timed

import qtui

SUBMISSION = """
import random

Q = [[0.0, 0.0] for _ in range(6)]
for episode in range(20):
    s = 0
    while s < 5:
        a = random.randrange(2)
        s2 = max(0, s + 2 * a - 1)
        Q[s][a] += 0.5 * (float(s2 == 5) + 0.9 * max(Q[s2]) - Q[s][a])
        s = s2
"""


def notebook(folder):
    heading("In a notebook, after 100,000 steps", "world", "show()", "play(50)", "its size")
    for world in ("cliff", "taxi", "blackjack", "paper-2"):
        run = qtui.Run(world)
        run.train(steps=100_000)
        size = len(run.play(50).bundle["text/html"])
        row(world, duration(timed(run.show)), duration(timed(run.play)), f"{size / 1e6:.1f} MB")


def marking(folder):
    heading("A class of small scripts", "submissions", "time", "CPU time")
    for size in (20, 200):
        (hand_ins := Path(folder, f"class-{size}")).mkdir()
        for number in range(size):
            (hand_ins / f"{number}.py").write_text(SUBMISSION)
        began, before = time.perf_counter(), sum(os.times()[2:4])
        words = "debug", hand_ins, "--python", sys.executable
        subprocess.run([*QTUI, *words], capture_output=True, check=True)
        row(
            str(size),
            duration(time.perf_counter() - began),
            duration(sum(os.times()[2:4]) - before),
        )
