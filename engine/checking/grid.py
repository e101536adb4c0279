"""Draw a run that has no known world on a grid, if its states are cells."""

import re
from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.checking.run import JudgedRun
from qtui.engine.logs.log import END, Log, Numbering
from qtui.engine.logs.world import sketched_world
from qtui.engine.worlds.layout import FLOOR, GOAL, HOLE, START, WALL, Layout
from qtui.engine.worlds.moves import MOVES, move_named

LARGEST_GRID = 40_000  # cells
NAMED_MOVES = {offset: name for name, offset in MOVES.items()}


def with_actions(run: JudgedRun) -> JudgedRun:
    """A script's sweeps on a grid, with the value of each action, as qtui's own are shown.

    Its rows tell where the actions lead: action 0 in the first sweep, 1 in the next, and so on.
    """
    run = run if run.world else run.in_world(None)
    log, world = run.log, run.world
    if run.sums is None or log.costs or (world and world.shape[1] != run.sums.shape[1]):
        return on_a_grid(run)
    best, count = run.sums.argmax(axis=1), run.sums.shape[1]
    action, names = log.episode % count, tuple(map(str, range(count)))
    if world:
        reached = world.outcomes["next_state"][log.state, action] == log.next_state[:, None]
        if not (reached.any(axis=1) | (log.next_state == log.state)).all():
            return run  # the script has the world's actions in another order
        names = world.action_names
    log = replace(log, action=action, actions=names, updates=replace(log.updates, action=best))
    run = on_a_grid(replace(run, log=replace(log, state_values=False)))
    return replace(run, log=replace(run.log, action=best))


def on_a_grid(run: JudgedRun) -> JudgedRun:
    """The same run, if its states are not cells or it has a world of its own."""
    log = run.log
    cells = None if run.world else _cells(log)
    if cells is None or np.prod(shape := cells.max(axis=0) + 1) > LARGEST_GRID:
        return run
    if END in log.states:
        ended = log.next_state == log.states.index(END)
        log = replace(log, next_state=np.where(ended, log.state, log.next_state))
    moves = _usual_moves(log, cells)
    named = [MOVES.get(move_named(name) or "") for name in log.actions]
    crossed = [move == name[::-1] != name for move, name in zip(moves, named, strict=True) if name]
    if all(named) and np.mean(crossed) > 0.5:
        cells, shape, moves = cells[:, ::-1], shape[::-1], [move[::-1] for move in moves]  # (x, y)
    actions = tuple(move_named(name) or name for name in log.actions)
    if not any(named) and 1 < len(set(moves)) == len(moves) and set(moves) <= set(NAMED_MOVES):
        actions = tuple(NAMED_MOVES[move] for move in moves)
    numbers = cells[:, 0] * shape[1] + cells[:, 1]
    names = [""] * int(np.prod(shape))
    for number, name in reversed(list(zip(numbers.tolist(), log.states, strict=True))):
        names[number] = name
    states = tuple(name or f"(unseen {number})" for number, name in enumerate(names))
    same_order = Numbering(np.arange(len(actions)), actions)
    run = replace(run, log=log).renumbered(Numbering(numbers, states), same_order)
    floor = Layout((FLOOR * shape[1],) * shape[0])  # sweeps show no walls, start or ends
    return replace(run, layout=floor if run.plans else _terrain(run.log, int(shape[1])))


def _cells(log: Log) -> Ints | None:
    """[state, (row, column)], for states such as (2,3), or for numbers that run row by row."""
    names = [name for name in log.states if name != END]
    numbers = [re.findall(r"-?\d+(?:\.\d*)?", name) for name in names]
    if {len(each) for each in numbers} not in ({1}, {2}) or len(names) < 4:
        return None
    if len(numbers[0]) == 1 and re.search(r"[^\W\d]", "".join(names)):  # such as s1, s2
        return None
    places = np.array(numbers, float)
    if (places % 1).any() or len(np.unique(places, axis=0)) < len(places):
        return None
    cells = np.vstack([places, places[:1]])[: len(log.states)].astype(int)
    moved = log.next_state < len(names)
    if cells.shape[1] == 1:
        jumps = np.abs(cells[log.next_state] - cells[log.state])[moved, 0]
        width = np.bincount(jumps[(jumps > 1) & (jumps <= 1000)], minlength=1).argmax()
        if not width or cells.min() < 0:
            return None
        cells = np.hstack(np.divmod(cells, width))
    else:
        cells -= np.minimum(cells.min(axis=0), 0)
        cells //= np.maximum(np.gcd.reduce(cells - cells.min(axis=0)), 1)  # they may be pixels
    distances = np.abs(cells[log.next_state] - cells[log.state])[moved].max(axis=1, initial=0)
    if not distances.any():  # as in planning, where nothing moves
        return cells
    return cells if np.mean(distances <= 3) > 0.8 and np.mean(distances == 1) > 0.3 else None


def _usual_moves(log: Log, cells: Ints) -> list[tuple[int, int]]:
    """By action: the way that it most often goes, where it goes anywhere."""
    offsets = (cells[log.next_state] - cells[log.state]).clip(-2, 2) + 2
    codes = offsets[:, 0] * 5 + offsets[:, 1]
    counts = np.zeros((len(log.actions), 25))
    np.add.at(counts, (log.action, codes), 1)
    counts[:, 12] = 0.5  # staying put counts only where the action never moves
    usual = counts.argmax(axis=1)
    return [(code // 5 - 2, code % 5 - 2) for code in usual.tolist()]


def _terrain(log: Log, columns: int) -> Layout:
    """A cell is taken for a wall if it was aimed at and never entered."""
    symbols = np.full(len(log.states), FLOOR)
    offsets = np.array([MOVES.get(name, (0, 0)) for name in log.actions])[log.action]
    row, column = np.array(np.divmod(log.state, columns)) + offsets.T
    inside = (row >= 0) & (column >= 0) & (column < columns) & (row < len(symbols) // columns)
    symbols[(row * columns + column)[inside]] = WALL
    symbols[log.state] = symbols[log.next_state] = FLOOR
    if len(starts := np.unique(log.state[log.episode_starts])) <= 3:
        symbols[starts] = START
    ends = np.unique(log.next_state[log.terminated & ~log.acted_in[log.next_state]])
    symbols[ends] = np.where(sketched_world(log).goals[ends], GOAL, HOLE)
    return Layout(tuple(map("".join, symbols.reshape(-1, columns))))
