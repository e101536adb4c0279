"""Turn a grid's description into its transition table."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.worlds.definition import Grid
from qtui.engine.worlds.layout import CLIFF, DIRECTIONS, FLOOR, GOAL, HOLE, START, WALL
from qtui.engine.worlds.world import SLIPS, empty_table, leads_to

Cells = NDArray[np.str_]  # one symbol per state


def grid_table(grid: Grid) -> tuple[Records, Floats, Bools]:
    """The outcomes, the start distribution and the goals."""
    slippery = grid.slip > 0 or grid.unreliable is not None
    ways = [[move, *_slips(grid, move)] if slippery else [move] for move in grid.actions]
    states = len(grid.rows) * len(grid.rows[0])
    table = empty_table(states, len(ways), len(ways[0]) * len(grid.step_rewards))

    cells: Cells = np.array(list("".join(grid.rows)))
    floor, goals = np.isin(cells, [FLOOR, START]), cells == GOAL
    starts = floor if grid.random_start else cells == START
    home = np.argmax(cells == START if START in cells else floor)  # where a fall leads
    ends = (cells == HOLE) | (goals & (not grid.act_in_goal))
    success = _success_rates(grid, floor)
    landings = {way: _landings(grid, cells, way) for way in SLIPS[1:]}
    rewards = [_entry_rewards(grid, cells, reward) for reward in grid.step_rewards]

    for action, moves in enumerate(ways):
        for index, (way, reward) in enumerate(product(moves, rewards)):
            outcome, entered, intended = table[:, action, index], landings[way], way == moves[0]
            chance = success[:, action] if intended else (1 - success[:, action]) / (len(moves) - 1)
            outcome["probability"] = floor * chance / len(rewards)
            outcome["next_state"] = np.where(cells[entered] == CLIFF, home, entered)
            outcome["reward"] = reward[entered]
            outcome["terminated"] = ends[entered]
            outcome["slip"] = 0 if intended else SLIPS.index(way)
    if grid.act_in_goal:
        for goal in np.flatnonzero(goals):
            paid = grid.step_rewards[0] if grid.goal_reward is None else grid.goal_reward
            table[goal, :, 0] = (1.0, paid, 0.0, goal, True, 0)
    if grid.random_start and (hopeful := starts & leads_to(table, goals)).any():
        starts = hopeful  # an episode that began in a walled-off pocket would never end
    return table, starts / starts.sum(), goals


def _slips(grid: Grid, move: str) -> list[str]:
    """The ways that a failed move can go."""
    clockwise = list(DIRECTIONS)
    right, back, left = (clockwise[(clockwise.index(move) + turn) % 4] for turn in (1, 2, 3))
    choices = {"sideways": [left, right], "other": [left, right, back], "stay": ["in place"]}
    return choices[grid.slip_to]


def _success_rates(grid: Grid, floor: Bools) -> Floats:
    success = np.full((len(floor), len(grid.actions)), 1 - grid.slip)
    if grid.unreliable:
        pairs = np.flatnonzero(np.repeat(floor, len(grid.actions)))
        # RandomState's stream is frozen, so the world stays the same in every NumPy.
        np.random.RandomState(grid.unreliable.seed).shuffle(pairs)
        each = min(grid.unreliable.actions_each, len(pairs))
        rates = np.repeat(grid.unreliable.success, each)[: len(pairs)]
        success.flat[pairs[: len(rates)]] = rates
    return success


def _landings(grid: Grid, cells: Cells, way: str) -> Ints:
    """The cell that a move enters, from each cell. Walls and edges stop move and wind."""
    rows, columns = len(grid.rows), len(grid.rows[0])
    here = np.arange(rows * columns)

    def shifted(origin: Ints, down: Ints | int, right: int) -> Ints:
        row = np.clip(origin // columns + down, 0, rows - 1)
        target = row * columns + np.clip(origin % columns + right, 0, columns - 1)
        return np.where(cells[target] == WALL, origin, target)

    down, right = DIRECTIONS.get(way, (0, 0))
    if not grid.wind:
        return shifted(here, down, right)
    lift = np.tile(grid.wind, rows) - down  # wind and move add up before the edge clips them
    entered = shifted(here, (lift < 0).astype(int), right)
    for blown in range(min(rows, lift.max())):
        entered = shifted(entered, -(lift > blown).astype(int), 0)
    return entered


def _entry_rewards(grid: Grid, cells: Cells, step_reward: float) -> Floats:
    """What entering each cell pays."""
    rewards = np.full(len(cells), step_reward, float)
    if grid.goal_reward is not None and not grid.act_in_goal:
        rewards[cells == GOAL] = grid.goal_reward
    rewards[cells == HOLE] = grid.hole_reward
    rewards[cells == CLIFF] = grid.cliff_reward
    for special in grid.cell_rewards:
        rewards[special.cell[0] * len(grid.rows[0]) + special.cell[1]] = special.reward
    return rewards
