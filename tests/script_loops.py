"""Training scripts in the styles that people write, and the means to debug them."""

import io
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from textwrap import dedent, indent
from types import ModuleType

from qtui.engine.checking.launching.foreground import run_script
from qtui.engine.checking.launching.process import Launch
from qtui.engine.checking.options import parse_given
from qtui.engine.checking.scripts.debugging import judge_script
from qtui.engine.watching.execution import Execution
from qtui.engine.watching.watcher import Watcher
from qtui.tui.reports.verdict_json import as_json

MAZE = '''
import random

MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]
ENDS = {3: 10, 7: -10}


def moved(state, action):
    row, column = state // 4 + MOVES[action][0], state % 4 + MOVES[action][1]
    inside = 0 <= row < 3 and 0 <= column < 4 and (row, column) != (1, 1)
    return row * 4 + column if inside else state


def pick(values, epsilon=0.3):
    if random.random() < epsilon:
        return random.randrange(len(values))
    return random.choice([a for a in range(len(values)) if values[a] == max(values)])


class Maze:
    """Three rows of four cells, with a goal and a pit."""

    def __init__(self, limit=500):
        self.limit = limit

    def reset(self):
        self.state, self.time = 8, 0
        return self.state, {}

    def step(self, action):
        self.state, self.time = moved(self.state, action), self.time + 1
        ended = self.state in ENDS
        return self.state, ENDS.get(self.state, -1), ended, self.time >= self.limit, {}
'''
HEAD = """\
import random
from collections import defaultdict, deque
from maze import ENDS, Maze, moved, pick

random.seed(1)
env = Maze()
alpha, gamma = 0.5, 0.9
"""
LISTS = "Q = [[0.0] * 4 for _ in range(12)]"
ARRAY = "import numpy as np\nQ = np.zeros((12, 4))"
PLAIN = "Q[s][a] += alpha * (r + gamma * max(Q[s2]) - Q[s][a])"


def loop(update=PLAIN, table=LISTS, choice="pick(Q[s])", each_episode="", at_end=""):
    """The usual loop around an update."""
    update, each_episode, at_end = (dedent(x).strip("\n") for x in (update, each_episode, at_end))
    return f"""{HEAD}{dedent(table)}
for episode in range(40):
    s, _ = env.reset()
    done = False
{indent(each_episode, " " * 4)}
    while not done:
        a = {choice}
        s2, r, ended, cut, _ = env.step(a)
{indent(update, " " * 8)}
        done = ended or cut
        s = s2
{indent(at_end, " " * 4)}
"""


def on_policy(update, table=LISTS, each_episode="", **more):
    """The same, choosing the next action before the update."""
    update = f"a2 = pick(Q[s2])\n{dedent(update).strip()}"
    return loop(update, table, "a2", f"a2 = pick(Q[s])\n{each_episode}", **more)


def by_episode(update, table=LISTS):
    """It keeps each episode's steps, and learns from them at its end."""
    return loop("steps.append((s, a, r, s2))", table, each_episode="steps = []", at_end=update)


SARSA = on_policy("Q[s][a] += alpha * (r + gamma * Q[s2][a2] - Q[s][a])")
IN_PARTS = loop("""
    best = max(Q[s2])
    target = r + gamma * best * (not ended)
    error = target - Q[s][a]
    Q[s][a] = Q[s][a] + alpha * error
""")
BY_HAND = loop("""
    best = float("-inf")
    for value in Q[s2]:
        if value > best:
            best = value
    Q[s][a] = (1 - alpha) * Q[s][a] + alpha * (r + gamma * best)
""")
DOUBLE = loop(
    """
    one, other = (A, B) if random.random() < 0.5 else (B, A)
    best = max(range(4), key=lambda b: one[s2][b])
    one[s][a] += alpha * (r + gamma * other[s2][best] - one[s][a])
    """,
    "A, B = ([[0.0] * 4 for _ in range(12)] for _ in range(2))",
    "pick([x + y for x, y in zip(A[s], B[s])])",
)
MONTE_CARLO = by_episode("""
    G = 0
    for s, a, r, _ in reversed(steps):
        G = r + gamma * G
        Q[s][a] += alpha * (G - Q[s][a])
""")
N_STEP = on_policy(
    """
    recent.append((s, a, r))
    while len(recent) == 3 or (recent and ended):
        G = sum(gamma**i * step[2] for i, step in enumerate(recent))
        if not ended:
            G += gamma**3 * Q[s2][a2]
        x, y, _ = recent.popleft()
        Q[x][y] += alpha * (G - Q[x][y])
    """,
    each_episode="recent = deque()",
)
TRACES = on_policy(
    """
    delta = r + gamma * Q[s2][a2] - Q[s][a]
    E[s, a] += 1
    for x, y in E:
        Q[x][y] += alpha * delta * E[x, y]
        E[x, y] *= gamma * 0.8
    """,
    f"{LISTS}\nE = defaultdict(float)",
    "E.clear()",
)
DYNA = loop(
    f"""
    {PLAIN}
    model[s, a] = r, s2
    for (x, y), (paid, x2) in random.choices(list(model.items()), k=5):
        Q[x][y] += alpha * (paid + gamma * max(Q[x2]) - Q[x][y])
    """,
    f"{LISTS}\nmodel = {{}}",
)
AGENT = f"""{HEAD}
class Agent:
    def __init__(self, lr, discount):
        self.lr, self.discount, self.table = lr, discount, {{}}

    def get(self, state, action):
        return self.table.get((state, action), 0)

    def value(self, state):
        return max(self.get(state, action) for action in range(4))

    def learn(self, state, action, reward, next_state):
        old = self.get(state, action)
        future = self.value(next_state)
        new = old + self.lr * (reward + self.discount * future - old)
        self.table[state, action] = new


agent = Agent(alpha, gamma)
for episode in range(40):
    cell, done = str(divmod(env.reset()[0], 4)), False
    while not done:
        action = pick([agent.get(cell, action) for action in range(4)])
        seen, reward, done, _, _ = env.step(action)
        next_cell = str(divmod(seen, 4))
        agent.learn(cell, action, reward, next_cell)
        cell = next_cell
"""
NO_ENVIRONMENT = f"""{HEAD}{LISTS}
for episode in range(40):
    s = 8
    while s not in ENDS:
        a = pick(Q[s])
        s2 = moved(s, a)
        Q[s][a] += alpha * (ENDS.get(s2, -1) + gamma * max(Q[s2]) - Q[s][a])
        s = s2
"""
BINS = f"""{HEAD}
import numpy as np
Q = np.zeros((3, 4, 4))
for episode in range(40):
    seen, _ = env.reset()
    row, column, done = 2 - seen // 4, seen % 4, False
    while not done:
        a = pick(list(Q[row, column]))
        seen, r, done, _, _ = env.step(a)
        new_row, new_column = 2 - seen // 4, seen % 4
        Q[row, column, a] += alpha * (r + gamma * Q[new_row, new_column].max() - Q[row, column, a])
        row = new_row
        column = new_column
"""

# By name: the source, and the rule that it follows with α 0.5 and γ 0.9.
RIGHT = {
    "lists": (loop(), "q"),
    "in parts": (IN_PARTS, "q"),
    "a max by hand": (BY_HAND, "q"),
    "an agent with a dict of pairs": (AGENT, "q"),
    "no environment": (NO_ENVIRONMENT, "q"),
    "bins": (BINS, "q"),
    "whole numbers at first": (loop(table="Q = [[0] * 4 for _ in range(12)]"), "q"),
    "a defaultdict": (loop(table="Q = defaultdict(lambda: [0.0] * 4)"), "q"),
    "dicts in a dict": (
        loop(
            "Q[s][a] += alpha * (r + gamma * max(Q[s2].values()) - Q[s][a])",
            "Q = {s: dict.fromkeys(range(4), 0) for s in range(12)}",
            "pick(list(Q[s].values()))",
        ),
        "q",
    ),
    "a row kept in a variable": (
        loop("row, ahead = Q[s], Q[s2]\nrow[a] += alpha * (r + gamma * max(ahead) - row[a])"),
        "q",
    ),
    "a running max": (
        loop("""
            best = -1e9
            for b in range(4):
                best = max(best, Q[s2][b])
            Q[s][a] += alpha * (r + gamma * best - Q[s][a])
        """),
        "q",
    ),
    "a branch for the end": (
        loop(f"if ended:\n    Q[s][a] += alpha * (r - Q[s][a])\nelse:\n    {PLAIN}"),
        "q",
    ),
    "a value set at the end": (loop(f"if ended:\n    Q[s][a] = r\nelse:\n    {PLAIN}"), "q"),
    "shaped rewards": (loop(f"r = r / 10 - 0.2 * (s2 == s)\n{PLAIN}"), "q"),
    "a bonus in the target": (
        loop("bonus = 0.1 / (1 + episode)\n" + PLAIN.replace("(r +", "(r + bonus +")),
        "q",
    ),
    "rounded values": (
        loop("Q[s][a] = round(Q[s][a] + alpha * (r + gamma * max(Q[s2]) - Q[s][a]), 3)"),
        "q",
    ),
    "legal actions": (
        loop(
            "Q[s][a] += alpha * (r + gamma * max(Q[s2][b] for b in legal(s2)) - Q[s][a])",
            f"{LISTS}\nlegal = lambda s: [a for a in range(4) if moved(s, a) != s]",
            "random.choice(legal(s))",
        ),
        "q",
    ),
    "costs": (
        loop(
            "cost = -r\nQ[s][a] += alpha * (cost + gamma * min(Q[s2]) - Q[s][a])",
            choice="pick([-value for value in Q[s]])",
        ),
        "q",
    ),
    "rows kept by objects": (
        loop(
            "here, there = cells[s], cells[s2]\n"
            "here.q[a] += alpha * (r + gamma * max(there.q) - here.q[a])",
            "class Cell:\n    def __init__(self):\n        self.q = [0.0] * 4\n"
            "cells = [Cell() for _ in range(12)]",
            "pick(cells[s].q)",
        ),
        "q",
    ),
    "an array, by argmax": (
        loop("Q[s, a] += alpha * (r + gamma * Q[s2, np.argmax(Q[s2])] - Q[s, a])", ARRAY),
        "q",
    ),
    "actions first, in float32": (
        loop(
            "Q[a, s] += alpha * (r + gamma * np.max(Q[:, s2]) - Q[a, s])",
            "import numpy as np\nQ = np.zeros((4, 12), np.float32)",
            "pick(Q[:, s])",
        ),
        "q",
    ),
    "cells that change in place, as a tensor's do": (
        loop("Q[s, [a]] += alpha * (r + gamma * Q[s2].max() - Q[s, [a]])", ARRAY),
        "q",
    ),
    "a second copy to write to": (
        loop(
            PLAIN.replace("Q[s][a] +=", "new_Q[s, a] = Q[s, a] +") + "\nQ = new_Q.copy()",
            f"{ARRAY}\nnew_Q = Q.copy()",
        ),
        "q",
    ),
    "a data frame": (
        loop(
            "Q.loc[s, 'urdl'[a]] += alpha * (r + gamma * Q.loc[s2].max() - Q.at[s, 'urdl'[a]])",
            "import pandas as pd\nQ = pd.DataFrame(0.0, range(12), list('urdl'))",
            "pick(Q.iloc[s].tolist())",
        ),
        "q",
    ),
    "replayed at the end": (
        by_episode(f"for s, a, r, s2 in reversed(steps):\n    {PLAIN}"),
        "q",
    ),
    "sarsa": (SARSA, "sarsa"),
    "expected sarsa": (
        loop("""
            mean = 0.3 * sum(Q[s2]) / 4 + 0.7 * max(Q[s2])
            Q[s][a] += alpha * (r + gamma * mean - Q[s][a])
        """),
        "expected-sarsa",
    ),
    "expected sarsa, by a dot product": (
        loop(
            """
            chances = np.full(4, 0.3 / 4)
            chances[Q[s2].argmax()] += 0.7
            Q[s, a] += alpha * (r + gamma * np.dot(chances, Q[s2]) - Q[s, a])
            """,
            ARRAY,
        ),
        "expected-sarsa",
    ),
    "expected sarsa, by zip": (
        loop("""
            chances = [0.075 + 0.7 * (b == Q[s2].index(max(Q[s2]))) for b in range(4)]
            mean = sum(p * value for p, value in zip(chances, Q[s2]))
            Q[s][a] += alpha * (r + gamma * mean - Q[s][a])
        """),
        "expected-sarsa",
    ),
    "double q": (DOUBLE, "double-q"),
    "double q in one array": (
        loop(
            """
            i = random.randrange(2)
            Q[i, s, a] += alpha * (r + gamma * Q[1 - i, s2, Q[i, s2].argmax()] - Q[i, s, a])
            """,
            "import numpy as np\nQ = np.zeros((2, 12, 4))",
            "pick(Q[:, s].sum(axis=0))",
        ),
        "double-q",
    ),
    "monte carlo": (MONTE_CARLO, "monte-carlo"),
    "n-step sarsa": (N_STEP, "n-step-sarsa"),
    "n-step sarsa, summed backwards": (
        on_policy(
            """
            recent.append((s, a, r))
            G = 0 if ended else Q[s2][a2]
            for i in reversed(range(len(recent)) if len(recent) == 3 or ended else []):
                x, y, reward = recent[i]
                G = gamma * G + reward
                if ended or i == 0:
                    Q[x][y] += alpha * (G - Q[x][y])
            """,
            each_episode="recent = deque(maxlen=3)",
        ),
        "n-step-sarsa",
    ),
    "traces in a loop": (TRACES, "sarsa-lambda"),
    "traces on the whole table": (
        on_policy(
            """
            E[s, a] = 1
            Q += alpha * (r + gamma * Q[s2, a2] - Q[s, a]) * E
            E *= gamma * 0.8
            """,
            ARRAY,
            "E = np.zeros_like(Q)",
        ),
        "sarsa-lambda",
    ),
    "watkins's traces": (
        on_policy(
            """
            delta = r + gamma * np.max(Q[s2]) - Q[s, a]
            greedy = Q[s2, a2] == Q[s2].max()
            E[s, a] += 1
            Q = Q + alpha * delta * E
            E = E * gamma * 0.8 * greedy
            """,
            ARRAY,
            "E = np.zeros_like(Q)",
        ),
        "q-lambda",
    ),
    "dyna": (DYNA, "dyna-q"),
    "state values": (
        loop("V[s] += alpha * (r + gamma * V[s2] - V[s])", "V = [0.0] * 12", "random.randrange(4)"),
        "td",
    ),
    "state values by row and column": (
        loop(
            "(i, j), (k, m) = divmod(s, 4), divmod(s2, 4)\n"
            "V[i][j] += alpha * (r + gamma * V[k][m] - V[i][j])",
            "V = [[0.0] * 4 for _ in range(3)]",
            "random.randrange(4)",
        ),
        "td",
    ),
    "state values kept by objects": (
        loop(
            "here, there = cells[s], cells[s2]\n"
            "here.value += alpha * (r + gamma * there.value - here.value)",
            "class Cell:\n    value = 0.0\ncells = [Cell() for _ in range(12)]",
            "random.randrange(4)",
        ),
        "td",
    ),
}


def watch(script, arguments=(), python=sys.executable, steps=None, output=None):
    return run_script(script, Launch(python, arguments, steps=steps), stdout=output)


def write(folder: Path, source: str, name: str = "train.py") -> Path:
    (folder / "maze.py").write_text(MAZE)
    (folder / name).write_text(source, encoding="utf-8")
    return folder / name


def verdict_on(source: str, steps: int | None = 3000, maze: str = MAZE, **options: object):
    """Watched in this process, which is several times quicker than starting another."""
    execution = Execution(Path("train.py"), "python", sources={"train.py": source, "maze.py": maze})
    watcher, module = Watcher(execution.batches.append, steps), ModuleType("maze")
    sys.modules["maze"] = module
    watcher.install()
    try:
        with suppress(SystemExit), redirect_stdout(io.StringIO()):
            exec(watcher.compile(maze, "maze.py", {}), vars(module))
            exec(watcher.compile(source, "train.py", {}), {"__name__": "__main__"})
    finally:
        del sys.modules["maze"]
        watcher.finish()
        watcher.uninstall()
    return judge_script(execution, parse_given(options))


def slipped(source: str, right: str, wrong: str) -> tuple[str, int]:
    """The script with its one `right` replaced, and the line of that."""
    assert source.count(right) == 1
    return source.replace(right, wrong), source[: source.index(right)].count("\n") + 1


def debugged(source: str, steps: int | None = 3000, **options: object) -> dict:
    """The verdict, as --json gives it."""
    return as_json(verdict_on(source, steps, **options))
