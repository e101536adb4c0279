"""A watched script does what it does alone."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from script_loops import AGENT, DYNA, HEAD, LISTS, PLAIN, RIGHT, TRACES, loop, watch, write

from qtui.engine import watching
from qtui.engine.checking.options import Given
from qtui.engine.checking.scripts.debugging import judge_script
from qtui.engine.watching.watcher import Watcher

SHOW_ALL = "\nprint(random.random(), globals().get('Q'), vars(globals().get('agent', env)))\n"
ODD_PYTHON = f'''"""Its docstring stays."""
from __future__ import annotations
import copy, enum, json, pickle, sys
{loop(table="Q = [[0] * 4 for _ in range(12)]")}
def noisy(value):
    print("asked for", value)
    return value

class Side(enum.Enum):
    LEFT = 1 + 0
    RIGHT = max(2, 1)

class Box:
    sizes = [n * 2 for n in range(3)]
    def __init__(self):
        self.__kept = [0.5, 1.5]
    def grow(self):
        self.__kept[noisy(0)] += noisy(2) * self.__kept[noisy(1)]
        return self.__kept

def count():
    total = 0
    while True:
        total += (yield total) * 2

noisy(Q)[noisy(3)][noisy(0)] += noisy(0) * noisy(1) - noisy(0)
noisy(Q)[noisy(3)][noisy(1):noisy(3)] = noisy([0, 0])
counter = count(); next(counter)
shared = alias = [1]; alias += [2]
lazy = defaultdict(lambda: noisy(0.0)); lazy["a"] = 1.5 * 2; lazy["b"] += 1
print(__doc__, __name__, sys.argv[1:], list(Side), Box.sizes, Box().grow(), counter.send(3), shared)
untouched = Q[3][3]
print(json.dumps([untouched]), type(pickle.loads(pickle.dumps(untouched))))
print(repr(copy.deepcopy(untouched)), Q, dict(lazy))
print([y for x in [Q[0][0] * 2] for y in [x + max(v for v in Q[0])]], (n := 3 * 2) + n)
'''
CRASH = loop(f"if episode == 9:\n    {PLAIN.replace('Q[s2]', 'Q[s2 + 99]')}\n{PLAIN}")


def both_ways(folder, source, capfd, python=sys.executable):
    script = write(folder, source)
    subprocess.run([python, script, "-x", "1"], check=False)
    alone = capfd.readouterr()
    watched = watch(script, ["-x", "1"], python)
    return alone, capfd.readouterr(), watched


@pytest.mark.parametrize(
    "source",
    [ODD_PYTHON, AGENT, DYNA, TRACES, RIGHT["watkins's traces"][0]],
    ids=["odd Python", "agent", "dyna", "traces", "arrays"],
)
def test_it_prints_what_it_prints_alone(tmp_path, capfd, source):
    alone, under_watch, watched = both_ways(tmp_path, source + SHOW_ALL, capfd)
    assert alone.out and not alone.err
    assert under_watch == alone
    assert updates_seen(watched) > 300


def test_a_traceback_has_only_the_scripts_own_lines(tmp_path, capfd):
    alone, under_watch, watched = both_ways(tmp_path, CRASH, capfd)
    assert under_watch.err == alone.err
    assert watched.error == "IndexError: list index out of range"


def test_it_leaves_no_rewritten_bytecode_behind(tmp_path):
    watch(write(tmp_path, loop()), python=sys.executable)
    assert not list(tmp_path.rglob("*.pyc"))


def updates_seen(watched):
    return judge_script(watched, Given()).script.updates


def test_steps_stops_even_a_script_that_catches_everything(tmp_path):
    source = f"""{HEAD}{LISTS}
while True:
    try:
        s, _ = env.reset()
        a = 0
        s2, r, _, _, _ = env.step(a)
        {PLAIN}
    except:
        pass
"""
    watched = watch(write(tmp_path, source), python=sys.executable, steps=50)
    assert (watched.ending, updates_seen(watched)) == ("stopped", 50)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_copy_adds_nothing(tmp_path):
    once = updates_seen(watch(write(tmp_path, loop()), python=sys.executable))
    training = loop().removeprefix(HEAD + LISTS).replace("\n", "\n    ")
    forks = f"{loop()}import os\nif os.fork() == 0:{training}\nelse:\n    os.wait()\n"
    assert updates_seen(watch(write(tmp_path, forks), python=sys.executable)) == once


HAZARDS = {
    "a key that its own right-hand side changes": """
state, V = 0, [0.0] * 7
def move():
    global state
    state = (state + 1) % 7
    return float(state)
for i in range(20):
    V[state] += 0.1 * move()
print(V)
""",
    "a generator as an argument": """
def mean(items):
    return (next(items) + sum(items)) / 12
print(mean(max(row) for row in Q))
""",
    "the names in scope": """
def show(alpha=0.5):
    n = max(len(Q) * 2, Q[0][0] + 1)
    return locals()
print(show(), [name for name in globals() if not name.isidentifier()])
""",
    "a file that is closed by its last reference": """
def save():
    file = open("saved", "w")
    pair = file, max(Q[0])
    pair[0].write(str(Q[0][0] * 2))
import os; os.chdir(os.path.dirname(__file__))
save(); print(open("saved").read())
""",
    "an exception in the middle of a sum": """
def value(row):
    try:
        return 2 * Q[row][0] + Q[99][0]
    except IndexError:
        return 0
print(1 + value(0) * max(value(row) for row in range(3)))
""",
    "arrays": """
import numpy as np
table = np.array(Q); table[0, 1] += 0.5 * table[1].max()
table.resize((14, 4))
print(table.shape, (np.ones(2, np.float32) * Q[3][0]).dtype)
""",
}


def test_the_rewriting_changes_nothing_that_a_script_can_see(tmp_path, capfd):
    source = loop(table="Q = [[0] * 4 for _ in range(12)]") + "".join(HAZARDS.values())
    alone, under_watch, _ = both_ways(tmp_path, source, capfd)
    assert (under_watch, alone.err) == (alone, "")


def test_a_function_that_numba_is_given_has_no_hooks(tmp_path):
    source = "import numba\ndef best(Q):\n    return max(Q[0]) * 0.9\nif False: numba.njit(best)"
    plain, watched = compile(source, "f", "exec"), Watcher(print, None).compile(source, "f", {})
    best = [next(c for c in code.co_consts if hasattr(c, "co_code")) for code in (plain, watched)]
    assert best[0].co_code == best[1].co_code


def test_the_watcher_needs_only_the_standard_library_of_python_39():
    for file in Path(watching.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"), feature_version=(3, 9))):
            if isinstance(node, ast.Import):
                assert {
                    each.name.partition(".")[0] for each in node.names
                } <= sys.stdlib_module_names
            elif isinstance(node, ast.ImportFrom) and not node.level:
                assert node.module.partition(".")[0] in sys.stdlib_module_names


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_other_pythons(tmp_path, capfd, version):
    installed = map(str, Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    if not (python := next(installed, None) or shutil.which(f"python{version}")):
        pytest.skip(f"needs Python {version}")
    alone, under_watch, watched = both_ways(tmp_path, ODD_PYTHON, capfd, python)
    assert under_watch == alone
    assert updates_seen(watched) > 300
