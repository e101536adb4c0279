"""Check a grid's description, and make it into a world."""

import math
from functools import cache, partial
from itertools import product

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.errors import InputError, located
from qtui.engine.worlds import layout
from qtui.engine.worlds.definition import Grid
from qtui.engine.worlds.layout import CLIFF, FLOOR, GOAL, HOLE, START, SYMBOLS, WALL, Layout
from qtui.engine.worlds.moves import DIAGONALS, DIRECTIONS, MOVES
from qtui.engine.worlds.world import SLIPS, World, empty_table, leads_to

LEAST_HOLE_COST, MOST_HOLE_COST = 100.0, 1e300
# Limits on working out what a hole must cost. So many outcomes take about a third of a second.
MOST_OUTCOMES_SEEN, MOST_STEPS = 50_000_000, 20_000

Symbols = NDArray[np.str_]  # of each state's cell


@located("grid.rows")
def check_rows(rows: tuple[str, ...]) -> None:
    if not rows or not rows[0]:
        raise InputError("the grid has no cells")
    layout.check_size(len(rows), len(rows[0]))
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            problem = f"row {number} has {len(row)} cells, but row 0 has {len(rows[0])}"
            raise InputError(f"{problem}. Make them equal")
        if rest := row.lstrip(SYMBOLS):
            problem = f"unknown cell {rest[0]!r} at ({number},{len(row) - len(rest)})"
            raise InputError(f"{problem}. Use {' '.join(SYMBOLS)}")


def check_grid(grid: Grid) -> None:
    check_rows(grid.rows)
    rows, columns = grid.shape
    if not grid.count(START) and not (grid.random_start and grid.count(FLOOR)):
        raise InputError("there is no start. Mark a cell S, or give --start ROW,COL or random")
    if not grid.actions or len(set(grid.actions)) < len(grid.actions):
        raise InputError("grid.actions: list at least one direction, and each only once")
    for key, each in (("wind", grid.wind), ("gusts", grid.column_gusts)):
        if each and len(each) != columns:
            problem = f"{len(each)} numbers for {columns} columns. Give one each"
            raise InputError(f"grid.{key}: {problem}")
    if isinstance(grid.gusts, int) and grid.gusts and not any(grid.wind):
        raise InputError("grid.gusts: no column is windy. Give wind too, or a gust for each column")
    special = [each.cell for each in grid.cell_rewards]
    if len(set(special)) < len(special):
        raise InputError("grid.cell_rewards: list each cell only once")
    for row, column in special:
        if not (0 <= row < rows and 0 <= column < columns):
            problem = f"({row},{column}) is outside the grid of {rows} rows and {columns} columns"
            raise InputError(f"grid.cell_rewards: {problem}")


def grid_world(name: str, grid: Grid, standing: Bools, costs: bool) -> World:
    """It has moves from the `standing` cells: those that are floor at any time in a run."""
    if grid.hole_reward == "auto":
        grid = replace(grid, hole_reward=_hole_reward(grid, standing, costs))
    # Without discounting, only the cost of a move makes a short way better than a long one.
    moves_cost = sum(grid.step_rewards) > 0 if costs else sum(grid.step_rewards) < 0
    table, defaults = _table(grid, standing), {"gamma": 1 if moves_cost else 0.99}
    return World(name, *table, grid.action_names, layout=layout_of(grid), defaults=defaults)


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


def _table(grid: Grid, standing: Bools) -> tuple[Records, Floats, Bools]:
    """The outcomes, the start distribution and the goals."""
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
            is_possible = standing * (index < len(drawn))
            outcome["probability"] = is_possible * chance * blows / len(on_entry)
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


def _cells(grid: Grid) -> Symbols:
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


def _landings(grid: Grid, cells: Symbols, way: str, gust: int) -> Ints:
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


def _own_rewards(grid: Grid, cells: Symbols) -> Floats:
    """What each cell pays in place of a step's reward, or NaN."""
    rewards = np.full(len(cells), np.nan)
    rewards[cells == GOAL] = grid.goal_reward
    rewards[cells == HOLE] = grid.hole_reward
    rewards[cells == CLIFF] = grid.cliff_reward
    for special in grid.cell_rewards:
        rewards[special.cell[0] * len(grid.rows[0]) + special.cell[1]] = special.reward
    return rewards


def _hole_reward(grid: Grid, standing: Bools, costs: bool) -> float:
    """What "auto" stands for: so high a cost that jumping in is never the best way to end."""
    sign = 1 if costs else -1
    if not grid.count(HOLE):
        return sign * LEAST_HOLE_COST
    specials = [special.reward for special in grid.cell_rewards]
    step = max(0, *(sign * reward for reward in (*grid.step_rewards, *specials)))
    steps = grid.count(FLOOR) + 2.0  # longer than any certain way
    if grid.slip or grid.unreliable or any(grid.column_gusts):
        table, _, goals = _table(replace(grid, hole_reward=0.0), standing)
        going_on = table["probability"] * ~table["terminated"]
        step = max(step, float((sign * going_on * table["reward"]).sum(axis=2).max()))  # cliffs
        # Too large to work out: a guess, from how fast a slippery walk gains ground.
        guess = _rounded_up(2 * steps / max(1 - 2 * grid.slip, 1 / steps))
        steps = max(steps, _steps_per_success(table, goals) or guess) if step else 0
    at_goal = max(0, sign * (grid.goal_reward or 0) - step)
    return sign * min(max(LEAST_HOLE_COST, step * steps + at_goal), MOST_HOLE_COST)


def _steps_per_success(table: Records, goals: Bools) -> float | None:
    """The least k/P, where P is the best chance of a goal within k steps from the worst cell.

    Trying for k steps again and again pays for at most k/P steps before it succeeds or falls.
    So if a hole costs more than that many steps, trying beats jumping in from every cell.
    """
    hopeful = leads_to(table, goals) & ~goals
    chances, nexts = table["probability"], table["next_state"].astype(np.intp)
    success, best, best_at = goals.astype(float), math.inf, math.inf
    for k in range(1, min(MOST_STEPS, MOST_OUTCOMES_SEEN // table.size) + 1):
        success = np.maximum(np.einsum("sao,sao->sa", chances, success[nexts]).max(axis=1), goals)
        worst = float(success[hopeful].min(initial=1.0))
        if worst and k / worst < best:
            best, best_at = k / worst, k
        if k > 2 * best_at:
            break
    return _rounded_up(best) if best < MOST_HOLE_COST else None


def _rounded_up(number: float) -> float:
    """To two figures, and never the number itself."""
    unit = 10.0 ** max(0, math.floor(math.log10(number)) - 1)
    return (number // unit + 1) * unit
