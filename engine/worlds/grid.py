"""Turn a grid's description into its transition table."""

from functools import cache, partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.worlds.definition import Grid
from qtui.engine.worlds.layout import CLIFF, FLOOR, GOAL, HOLE, START, WALL, Layout
from qtui.engine.worlds.moves import DIAGONALS, DIRECTIONS, MOVES
from qtui.engine.worlds.world import SLIPS, empty_table, leads_to

Cells = NDArray[np.str_]  # one symbol per state


def layout_of(grid: Grid) -> Layout:
    """How the grid looks. An automatic hole reward is known only once the world is built."""
    return Layout(
        grid.rows,
        grid.wind,
        gusts=grid.column_gusts,
        goal_reward=grid.goal_pays,
        hole_reward=None if grid.hole_reward == "auto" else grid.hole_reward,
        cliff_reward=grid.cliff_reward,
        cell_rewards=tuple((*special.cell, special.reward) for special in grid.cell_rewards),
        exits=grid.exits,
    )


def floor_of(grid: Grid) -> Bools:
    """The cells that the agent can move from."""
    return np.isin(_cells(grid), [FLOOR, START])


def grid_table(grid: Grid, standing: Bools) -> tuple[Records, Floats, Bools]:
    """The outcomes, the start distribution and the goals, with moves from the `standing` cells.

    Those are the floor, and any cell that is floor before or after a change of the world.
    """
    slippery = grid.slip > 0 or grid.unreliable is not None
    ways = [[move, *_slips(grid, move)] if slippery else [move] for move in grid.actions]
    strongest = max(grid.column_gusts, default=0)
    gusts = range(-strongest, strongest + 1)
    width = max(map(len, ways)) * len(gusts) * len(grid.step_rewards)
    table = empty_table(len(standing), len(grid.action_names), width)

    cells, floor = _cells(grid), floor_of(grid)
    starts = floor if grid.random_start else cells == START
    home = np.argmax(cells == START if START in cells else floor)  # where a fall leads
    goals, ends = cells == GOAL, np.isin(cells, [GOAL, HOLE])
    acted_in = ends if grid.exits else goals & grid.act_in_goal
    own = _own_rewards(grid, cells)
    on_entry = [np.where(np.isnan(own) | acted_in, step, own) for step in grid.step_rewards]
    success, landings = _success_rates(grid, floor), cache(partial(_landings, grid, cells))
    reach = np.resize(grid.column_gusts or 0, len(cells))  # of the gusts, in each cell

    for action, (meant, *slips) in enumerate(ways):
        hit = success[:, action] if slips else 1.0
        drawn = list(product((meant, *slips), gusts, on_entry))
        for index in range(width):  # as in `tabulate`, padding repeats the last real outcome
            way, gust, reward = drawn[min(index, len(drawn) - 1)]
            outcome, entered = table[:, action, index], landings(way, gust)
            chance = hit if way == meant else (1 - hit) / len(slips)
            blows = (abs(gust) <= reach) / (2 * reach + 1)
            outcome["probability"] = (
                standing * (index < len(drawn)) * chance * blows / len(on_entry)
            )
            outcome["next_state"] = np.where(cells[entered] == CLIFF, home, entered)
            outcome["reward"] = reward[entered]
            outcome["terminated"] = (ends & ~acted_in)[entered]
            outcome["slip"] = 0 if way == meant else SLIPS.index(way)

    last = np.flatnonzero(acted_in)
    paid = np.where(np.isnan(own), grid.step_rewards[0], own)
    for action in [-1] if grid.exits else range(len(ways)):
        table[last, action] = np.zeros(1, table.dtype)
        table["probability"][last, action, 0], table["reward"][last, action, 0] = 1, paid[last]
        table["next_state"][last, action, 0], table["terminated"][last, action, 0] = last, True
    if grid.random_start and (hopeful := starts & leads_to(table, goals)).any():
        starts = hopeful  # an episode that began in a walled-off pocket would never end
    return table, starts / starts.sum(), goals


def _cells(grid: Grid) -> Cells:
    return np.array(list("".join(grid.rows)))


def _slips(grid: Grid, move: str) -> list[str]:
    """The ways that a failed move can go. Staying cannot fail."""
    if move == "stay":
        return []
    if grid.slip_to == "stay":
        return ["in place"]
    clockwise = list(DIRECTIONS if move in DIRECTIONS else DIAGONALS)
    right, back, left = (clockwise[(clockwise.index(move) + turn) % 4] for turn in (1, 2, 3))
    if grid.slip_to == "sideways":
        return [left, right]
    kings = DIRECTIONS | DIAGONALS if DIAGONALS.keys() & grid.actions else {}
    return [left, right, back, *(way for way in kings if way not in clockwise)]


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


def _landings(grid: Grid, cells: Cells, way: str, gust: int) -> Ints:
    """The cell that a move enters, from each cell. Walls and edges stop move and wind."""
    rows, columns = grid.shape

    def shifted(origin: Ints, down: Ints, right: int) -> Ints:
        row = np.clip(origin // columns + down, 0, rows - 1)
        target = row * columns + np.clip(origin % columns + right, 0, columns - 1)
        return np.where(cells[target] == WALL, origin, target)

    down, right = MOVES.get(way, (0, 0))
    # Wind and move add up before the edge clips them. The move goes first, then the rest.
    fall = down - gust - np.resize(grid.wind or 0, len(cells))
    own = np.where(np.sign(fall) == down, down, 0)
    entered, rest = shifted(np.arange(len(cells)), own, right), fall - own
    for blown in range(min(rows, np.abs(rest).max())):
        entered = shifted(entered, np.sign(rest) * (np.abs(rest) > blown), 0)
    return entered


def _own_rewards(grid: Grid, cells: Cells) -> Floats:
    """What each cell pays in place of a step's reward, or NaN."""
    rewards = np.full(len(cells), np.nan)
    rewards[cells == GOAL] = grid.goal_reward
    rewards[cells == HOLE] = grid.hole_reward
    rewards[cells == CLIFF] = grid.cliff_reward
    for special in grid.cell_rewards:
        rewards[special.cell[0] * len(grid.rows[0]) + special.cell[1]] = special.reward
    return rewards
