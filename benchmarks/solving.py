"""The exact solver on large and awkward maps, through the command line and beside SciPy."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy_solver
from measuring import command, duration, heading, row, timed

import qtui

SLIP = "--slip", 0.2


def hard_worlds(folder):
    heading("Solving, slip 0.2", "", "CPU time", "peak memory", "ratio")

    def report(name, cost, beside=None, what=""):
        ratio = f"{cost.cpu_seconds / beside.cpu_seconds:.2f} × {what}" if beside else ""
        row(name, duration(cost.cpu_seconds), f"{cost.megabytes:.0f} MB", ratio)
        return cost

    def corridor(side, width, hole):
        # Worth half the walk, so that it is the better end for half of the corridor.
        tempting = ("--hole-reward", -0.3 * side**2 / width) if hole else ()
        return command("solve", serpentine(folder, side, width, hole), *SLIP, *tempting)

    for width, name in ((1, "corridor"), (3, "corridor three cells wide")):
        plain = report(f"500×500 {name}", corridor(500, width, hole=False))
        holed = report("with a tempting hole", corridor(500, width, hole=True), plain, "without")
        report("the same at 1000×1000", corridor(1000, width, hole=True), holed, "500×500")
    half = report("open 512×512", command("solve", open_grid(folder, 512), *SLIP))
    report("open 1024×1024", command("solve", open_grid(folder, 1024), *SLIP), half, "512×512")


def against_scipy(folder):
    heading("Solving at γ 1, in Python", "", "qtui", "SciPy", "ratio", "bound", "they differ by")
    frozen = {"slip": 2 / 3, "step_reward": 0, "goal_reward": 1, "hole_reward": 0}
    for side, holes in (300, 0.02), (120, 0.02), (120, 0.05), (120, 0.1), (120, 0.2):
        name = f"{side}×{side} lake, {holes:.0%} holes"
        _race(name, qtui.load_world(lake(folder, side, holes), **frozen))
    for width in 1, 3, 8:
        world = qtui.load_world(serpentine(folder, 400, width, hole=False), slip=0.2)
        _race(f"400×400 corridor, {width} wide", world)
    _race("open 300×300", qtui.load_world(open_grid(folder, 300), slip=0.2))


def _race(name, world):
    """Each solve gets a copy of the world, so that it builds its own model."""
    solution, values = qtui.solve(world, 1), scipy_solver.solve(world, 1)
    ours = timed(lambda: qtui.solve(replace(world), 1))
    theirs = timed(lambda: scipy_solver.solve(replace(world), 1), repeats=1)
    errors = f"{solution.error_bound:.0e}", f"{np.abs(values - solution.values).max():.0e}"
    row(name, duration(ours), duration(theirs), f"{ours / theirs:.2f}", *errors)


def lake(folder, side, holes):
    cells = np.where(np.random.default_rng(side).random((side, side)) < holes, "H", ".")
    cells[:2, :2] = cells[-2:, -2:] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    return _written(folder, map("".join, cells))


def serpentine(folder, side, width, hole):
    """One corridor that winds from the top to the bottom. The hole is beside its start."""
    lanes = (side + 1) // (width + 1)
    rows = [["." if (r + 1) % (width + 1) else "#"] * side for r in range(lanes * (width + 1) - 1)]
    for turn, wall in enumerate(rows[width :: width + 1]):
        wall[slice(0, width) if turn % 2 else slice(-width, None)] = "." * width
    rows[0][0], rows[-1][-1 if lanes % 2 else 0] = "S", "G"
    rows[width][0] = "H" if hole else "#"
    return _written(folder, map("".join, rows))


def open_grid(folder, side):
    return _written(
        folder, ["S".ljust(side, "."), *["." * side] * (side - 2), "G".rjust(side, ".")]
    )


def _written(folder, rows):
    path = Path(folder, "to-solve.txt")
    path.write_text("\n".join(rows))
    return path
