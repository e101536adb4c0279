import math
import subprocess
import sys

from qtui.engine.planning import dissection, elimination, induction, iteration, tiered
from qtui.engine.planning.evaluation import expected_steps, greedy_policy
from qtui.engine.planning.solver import solve
from qtui.engine.worlds.load import load_world

LOOPS = dissection._dissect, elimination._eliminate, induction._induct, iteration._sweep_in_place


def answers():
    for name in ("paper-2", "lake-8x8"):
        world = load_world(name)
        solution = solve(world, 1)
        yield solution.q.tobytes(), expected_steps(world, greedy_policy(world, solution.q), 30)


def test_compiled_and_plain_give_the_same_bits(monkeypatch):
    monkeypatch.setattr(tiered, "PATIENCE", -1)
    from_compiled = list(answers())
    assert all(loop._compiled for loop in LOOPS)

    monkeypatch.setattr(tiered, "PATIENCE", math.inf)
    for loop in LOOPS:
        monkeypatch.setattr(loop, "_compiled", None)
    assert list(answers()) == from_compiled


def test_no_built_in_world_needs_numba():
    script = """
import sys
from qtui.engine.planning import tiered
from qtui.engine.planning.solver import solve
from qtui.engine.worlds.load import BUILT_IN, load_world
tiered.thread_time = lambda: 0  # judge each world by its size, not by this machine's speed
for name in BUILT_IN:
    solve(load_world(name))
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
