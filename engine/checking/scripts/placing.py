"""Put a run in the world that it came from, or else on a grid if its states are cells."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.checking.diagnosis.finding import Finding
from qtui.engine.checking.scripts.alignment import commonest, share
from qtui.engine.checking.scripts.transcript import END
from qtui.engine.checking.verdict import Verdict
from qtui.engine.logs.log import Log
from qtui.engine.logs.world import sketched_world, with_world
from qtui.engine.worlds.layout import FLOOR, GOAL, HOLE, START, WALL, Layout
from qtui.engine.worlds.moves import MOVES, move_named
from qtui.engine.worlds.world import World

LARGEST_GRID = 40_000  # cells
OF_THE_END = {"choices-stay-random"}  # findings that the rest of the run might have undone
NAMED_MOVES = {offset: name for name, offset in MOVES.items()}


@dataclass(frozen=True, eq=False, repr=False)
class RunVerdict(Verdict):
    shows_rewards: bool = True  # whether its steps and rewards are sure enough to diagnose
    is_whole: bool = True  # whether the script was watched to its end
    columns: int = 0  # of the grid that its states are numbered along, if they are

    @property
    def findings(self) -> list[Finding]:
        if not self.shows_rewards:
            return [*self.known, *filter(None, [self.table_fault])]
        return [each for each in super().findings if self.is_whole or each.name not in OF_THE_END]

    @property
    def notes(self) -> list[str]:
        return super().notes if self.shows_rewards else list(self.remarks)

    @cached_property
    def shown_world(self) -> World:
        if self.world and not self.log.state_values:
            return self.world
        world = sketched_world(self.log)
        return (
            replace(world, layout=_terrain(self.log, world, self.columns))
            if self.columns
            else world
        )


def in_its_world(verdict: RunVerdict, given: World | None) -> RunVerdict:
    log, world = with_world(verdict.log, given)
    return replace(_renumbered(verdict, log), world=world) if world else verdict


def on_a_grid(verdict: RunVerdict) -> RunVerdict:
    """The same verdict, if its states are not cells or it has a world of its own."""
    log = verdict.log
    cells = None if verdict.world else _cells(log)
    if cells is None or np.prod(shape := cells.max(axis=0) + 1) > LARGEST_GRID:
        return verdict
    if END in log.states:
        ended = log.next_state == log.states.index(END)
        log = replace(log, next_state=np.where(ended, log.state, log.next_state))
    moves = _usual_moves(log, cells)
    named = [MOVES.get(move_named(name) or "") for name in log.actions]
    if (
        all(named)
        and share(np.array([m == n[::-1] != n for m, n in zip(moves, named, strict=True) if n]))
        > 0.5
    ):
        cells, shape, moves = cells[:, ::-1], shape[::-1], [move[::-1] for move in moves]  # (x, y)
    actions = tuple(move_named(name) or name for name in log.actions)
    if not any(named) and len(set(moves)) == len(moves) and set(moves) <= set(NAMED_MOVES):
        actions = tuple(NAMED_MOVES[move] for move in moves)
    numbers = cells[:, 0] * shape[1] + cells[:, 1]
    names = [""] * int(np.prod(shape))
    for number, name in reversed(list(zip(numbers.tolist(), log.states, strict=True))):
        names[number] = name
    states = tuple(name or f"(unseen {number})" for number, name in enumerate(names))
    placed = log.renumbered(numbers, np.arange(len(actions)), (states, actions))
    return replace(_renumbered(replace(verdict, log=log), placed), columns=int(shape[1]))


def _cells(log: Log) -> Ints | None:
    """[state, (row, column)], for states such as (2,3), or for numbers that run row by row."""
    names = [name for name in log.states if name != END]
    numbers = [re.findall(r"-?\d+(?:\.\d*)?", name) for name in names]
    if {len(each) for each in numbers} not in ({1}, {2}) or len(names) < 4:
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
    return cells if share(distances <= 3) > 0.8 and share(distances == 1) > 0.3 else None


def _usual_moves(log: Log, cells: Ints) -> list[tuple[int, int]]:
    """By action: the way that it most often goes, where it goes anywhere."""
    offsets = (cells[log.next_state] - cells[log.state]).clip(-2, 2) + 2
    codes = offsets[:, 0] * 5 + offsets[:, 1]
    moved, usual = codes != 12, np.full(len(log.actions), 12)
    usual[log.action[moved]] = commonest(log.action[moved], codes[moved])
    return [(code // 5 - 2, code % 5 - 2) for code in usual.tolist()]


def _terrain(log: Log, world: World, columns: int) -> Layout:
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
    symbols[ends] = np.where(world.goals[ends], GOAL, HOLE)
    return Layout(tuple(map("".join, symbols.reshape(-1, columns))))


def _renumbered(verdict: RunVerdict, log: Log) -> RunVerdict:
    old, working = verdict.log, verdict.working
    states, actions = np.zeros(len(old.states), int), np.zeros(len(old.actions), int)
    states[old.updates.state] = log.updates.state
    states[old.next_state], states[old.state] = log.next_state, log.state
    actions[old.action], actions[old.updates.action] = log.action, log.updates.action
    moved: dict[str, Any] = {
        name: np.where(column < 0, column, numbers[column.clip(0)])
        for name, numbers in (("next_state", states), ("next_action", actions))
        for column in [getattr(working, name)]
    }
    return replace(verdict, log=log, working=replace(working, **moved))
