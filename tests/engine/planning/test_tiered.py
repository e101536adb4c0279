import math
import subprocess
import sys
from collections import defaultdict

from qtui.engine import compiling
from qtui.engine.planning import best_first, elimination, induction, iteration, ordering, structure
from qtui.engine.planning.evaluation import expected_steps, greedy_policy
from qtui.engine.planning.solver import solve
from qtui.engine.worlds.load import load_world

LOOPS = (
    ordering._dissect,
    elimination._eliminate,
    induction._induct,
    iteration._sweep,
    best_first._search,
    structure._label,
)


def answers():
    for name in ("paper-2", "lake-8x8", "maze"):
        world = load_world(name)
        solution = solve(world, 1)
        yield solution.q.tobytes(), expected_steps(world, greedy_policy(world, solution.q), 30)


def test_compiled_and_plain_give_the_same_bits(monkeypatch):
    monkeypatch.setattr(ordering, "NARROW", 10)  # so that some of these worlds are dissected
    monkeypatch.setattr(compiling, "WORTH_COMPILING", -1)
    from_compiled = list(answers())
    assert all(loop._compiled for loop in LOOPS)

    monkeypatch.setattr(compiling, "WORTH_COMPILING", math.inf)
    for loop in LOOPS:
        monkeypatch.setattr(loop, "_compiled", None)
    assert list(answers()) == from_compiled


def test_a_loop_does_not_wait_again_once_another_has_loaded_numba(monkeypatch):
    monkeypatch.setattr(compiling, "_work_so_far", defaultdict(float))
    monkeypatch.setattr(compiling, "compiled", lambda loop, example: lambda: "compiled")
    big, small = (compiling.Tiered(lambda: "plain") for _ in range(2))
    assert small(operations=1) == "plain"
    assert big(operations=1e9) == small(operations=1) == "compiled"


def test_no_built_in_world_needs_numba():
    script = """
import sys
from qtui.engine import compiling
from qtui.engine.planning.solver import solve
from qtui.engine.worlds.load import BUILT_IN, load_world
for name in BUILT_IN:
    compiling._work_so_far.clear()
    solve(load_world(name))
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
