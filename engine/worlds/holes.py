"""How much a hole must cost, so that jumping in is never the best way to end an episode."""

import math

import numpy as np
from msgspec.structs import replace

from qtui.engine.arrays import Bools, Records
from qtui.engine.worlds.definition import Grid
from qtui.engine.worlds.grid import grid_table
from qtui.engine.worlds.layout import FLOOR, HOLE
from qtui.engine.worlds.world import leads_to

LEAST, MOST = 100.0, 1e300
MOST_WORK = 50_000_000  # outcomes to look at, about a third of a second
MOST_STEPS = 20_000


def hole_reward(grid: Grid, standing: Bools, costs: bool) -> float:
    """The reward, or the cost, that `hole_reward = "auto"` stands for."""
    sign = 1 if costs else -1
    if not grid.count(HOLE):
        return sign * LEAST
    specials = [special.reward for special in grid.cell_rewards]
    step = max(0, *(sign * reward for reward in (*grid.step_rewards, *specials)))
    steps = grid.count(FLOOR) + 2.0  # longer than any certain way
    if grid.slip or grid.unreliable or any(grid.column_gusts):
        table, _, goals = grid_table(replace(grid, hole_reward=0.0), standing)
        going_on = table["probability"] * ~table["terminated"]
        step = max(step, float((sign * going_on * table["reward"]).sum(axis=2).max()))  # cliffs
        # Too large to work out: a guess, from how fast a slippery walk gains ground.
        guess = _rounded_up(2 * steps / max(1 - 2 * grid.slip, 1 / steps))
        steps = max(steps, _steps_per_success(table, goals) or guess) if step else 0
    at_goal = max(0, sign * (grid.goal_reward or 0) - step)
    return sign * min(max(LEAST, step * steps + at_goal), MOST)


def _steps_per_success(table: Records, goals: Bools) -> float | None:
    """The least k/P, where P is the best chance of a goal within k steps from the worst cell.

    Trying for k steps again and again pays for at most k/P steps before it succeeds or falls.
    So if a hole costs more than that many steps, trying beats jumping in from every cell.
    """
    hopeful = leads_to(table, goals) & ~goals
    chances, nexts = table["probability"], table["next_state"].astype(np.intp)
    success, best, best_at = goals.astype(float), math.inf, math.inf
    for k in range(1, min(MOST_STEPS, MOST_WORK // table.size) + 1):
        success = np.maximum(np.einsum("sao,sao->sa", chances, success[nexts]).max(axis=1), goals)
        worst = float(success[hopeful].min(initial=1.0))
        if worst and k / worst < best:
            best, best_at = k / worst, k
        if k > 2 * best_at:
            break
    return _rounded_up(best) if best < MOST else None


def _rounded_up(number: float) -> float:
    """To two figures, and never the number itself."""
    unit = 10.0 ** max(0, math.floor(math.log10(number)) - 1)
    return (number // unit + 1) * unit
