"""How much slower a script runs under `qtui debug`."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

from measuring import QTUI, duration, heading, row

GYMNASIUM = """
import gymnasium as gym
import numpy as np

env, rng = gym.make("{world}"), np.random.default_rng(0)
Q = np.zeros((env.observation_space.n, env.action_space.n))
alpha, gamma, steps = 0.1, 0.99, 0
env.reset(seed=0)
while steps < {steps}:
    state, _ = env.reset()
    done = False
    while not done:
        action = rng.integers(len(Q[state])) if rng.random() < 0.3 else np.argmax(Q[state])
        next_state, reward, terminated, truncated, _ = env.step(action)
        target = reward + gamma * np.max(Q[next_state]) * (not terminated)
        Q[state, action] += alpha * (target - Q[state, action])
        state, done, steps = next_state, terminated or truncated, steps + 1
"""
HOME_MADE = """
import random
{imports}

MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]


class Grid:
    def reset(self):
        self.cell = (0, 0)
        return self.cell

    def step(self, action):
        row = min(max(self.cell[0] + MOVES[action][0], 0), 7)
        column = min(max(self.cell[1] + MOVES[action][1], 0), 7)
        self.cell = (row, column)
        done = self.cell == (7, 7)
        return self.cell, 10 if done else -1, done


random.seed(0)
env, Q = Grid(), {table}
alpha, gamma, steps = 0.1, 0.99, 0
while steps < {steps}:
    state, done = env.reset(), False
    while not done:
        action = {choice}
        next_state, reward, done = env.step(action)
        {cell} += alpha * (reward + gamma * {best} - {cell})
        state, steps = next_state, steps + 1
"""
STEPS = 200_000
EXPLORE = "random.randrange(4) if random.random() < 0.1 else "
SCRIPTS = {
    "FrozenLake": GYMNASIUM.format(world="FrozenLake-v1", steps=STEPS),
    "Taxi": GYMNASIUM.format(world="Taxi-v4", steps=STEPS),
    "home-made, an array": HOME_MADE.format(
        imports="import numpy as np",
        table="np.zeros((8, 8, 4))",
        choice=EXPLORE + "np.argmax(Q[state])",
        cell="Q[state][action]",
        best="np.max(Q[next_state])",
        steps=STEPS,
    ),
    "home-made, an array, ties at random": HOME_MADE.format(
        imports="import numpy as np",
        table="np.zeros((8, 8, 4))",
        choice=EXPLORE + "np.random.choice(np.flatnonzero(Q[state] == Q[state].max()))",
        cell="Q[state[0], state[1], action]",
        best="Q[next_state[0], next_state[1], :].max()",
        steps=STEPS,
    ),
    "home-made, a dict of pairs": HOME_MADE.format(
        imports="from collections import defaultdict",
        table="defaultdict(float)",
        choice=EXPLORE + "max(range(4), key=lambda a: Q[state, a])",
        cell="Q[state, action]",
        best="max(Q[next_state, a] for a in range(4))",
        steps=STEPS,
    ),
    "home-made, a dict of lists": HOME_MADE.format(
        imports="from collections import defaultdict",
        table="defaultdict(lambda: [0.0] * 4)",
        choice=EXPLORE + "Q[state].index(max(Q[state]))",
        cell="Q[state][action]",
        best="max(Q[next_state])",
        steps=STEPS,
    ),
}
# The script times itself, so that the start of qtui and the verdict are counted apart.
TIMED = "\nimport sys, time\nprint(time.process_time(), file=sys.stderr)\n"


def slowdown(folder):
    title = f"A script of {STEPS:,} steps under qtui debug, in CPU time"
    heading(title, "", "alone", "watched", "with start and verdict", "slowdown")
    ratios, script = [], Path(folder, "train.py")
    for name, source in SCRIPTS.items():
        script.write_text(source + TIMED)
        alone, _ = _cpu_seconds(sys.executable, script)
        watched, whole = _cpu_seconds(*QTUI, "debug", script, "--python", sys.executable)
        ratios.append(whole / alone)
        row(name, duration(alone), duration(watched), duration(whole), f"{ratios[-1]:.1f}×")
    row("median", "", "", "", f"{statistics.median(ratios):.1f}×")


def _cpu_seconds(*words):
    """Of the script, and of the whole command: the least of two runs."""
    runs = []
    for _ in range(2):
        began = sum(os.times()[2:4])
        told = subprocess.run(words, capture_output=True, text=True, check=True).stderr
        runs.append((float(told), sum(os.times()[2:4]) - began))
    return min(runs)
