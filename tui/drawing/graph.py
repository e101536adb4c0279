"""A small world with no grid, as a row of states with an arrow for each action."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.grid import Faces, Mark
from qtui.tui.text import Line, Span, fitted

CLOSEST, FURTHEST = 11, 26  # columns from one state to the next
LONGEST_NAME = 6
MOST_PARALLEL = 2  # more arrows than this between two states are drawn as one


@dataclass(frozen=True)
class Lettering:
    """What is written on a world's states and arrows."""

    faces: Faces
    labels: Callable[[int, int], Span]  # for a state and an action
    marks: Mapping[int, Mark]
    lit: tuple[int, int] | None = None  # the pair being updated

    def node(self, world: World, state: int, longest: int) -> Span:
        name, mark = world.state_name(state), self.marks.get(state)
        name = fitted(name, min(cell_len(name), longest))
        if mark and mark.right:
            return Span(f"{mark.left}{name}{mark.right}", mark.style)
        if mark:
            return Span(f"({name}){mark.left}", mark.style)
        return Span(f"({name})", palette.GOOD if world.goals[state] else palette.STRONG)

    def label(self, state: int, action: int) -> Span:
        text, style = self.labels(state, action)
        return Span(text, palette.UPDATED if (state, action) == self.lit else style)


class Arrow(NamedTuple):
    tail: int
    head: int
    label: Span


def suits_a_row(world: World, width: int) -> bool:
    """Whether the states fit side by side, and each action leads to one other state."""
    states = range(world.shape[0])
    if (len(states) - 1) * CLOSEST > width - 9:
        return False
    heads = world.outcomes["next_state"]
    is_plain = (heads == heads[..., :1]).all(axis=2) & (heads[..., 0] != np.c_[states])
    short = all(cell_len(world.state_name(state)) <= LONGEST_NAME for state in states)
    return short and bool(is_plain[world.available].all())


@dataclass(frozen=True)
class GraphPicture:
    world: World
    lettering: Lettering
    width: int

    @property
    def _spacing(self) -> int:
        return min(FURTHEST, (self.width - 9) // max(1, self.world.shape[0] - 1))

    def _x(self, state: int) -> int:
        return 4 + state * self._spacing

    @cached_property
    def _nodes(self) -> list[Span]:
        return [
            self.lettering.node(self.world, s, LONGEST_NAME) for s in range(self.world.shape[0])
        ]

    def _edges(self, state: int) -> tuple[int, int]:
        """The first column of a state's name, and the first after it."""
        left = self._x(state) - (cell_len(self.world.state_name(state)) + 2) // 2
        return left, left + cell_len(self._nodes[state].text)

    def state_at(self, x: int, y: int) -> int | None:
        return min(self.world.shape[0] - 1, max(0, round((x - 4) / self._spacing)))

    def lines(self) -> list[Line]:
        """What each state shows, the states, the arrows' heads, and a line for each lane."""
        sheet = _Sheet(self.width)
        straight, lanes = self._lanes()
        for y, lane in reversed(list(enumerate(lanes, start=3))):
            for arrow in lane:
                self._hang(sheet, arrow, y)
        for tail, head, label in straight:
            sheet.shaft(self._edges(tail)[1], self._edges(head)[0] - 1, 1, label)
            sheet.put(self._edges(head)[0] - 1, 1, Span("▸", label.style))
        for state, node in enumerate(self._nodes):
            sheet.put(self._edges(state)[0], 1, node)
            face = self.lettering.faces(state, 8)
            text = fitted(face.text, min(cell_len(face.text), 8))
            sheet.put(self._x(state) - cell_len(text) // 2, 0, Span(text, face.style))
        return sheet.lines()

    def _hang(self, sheet: "_Sheet", arrow: Arrow, y: int) -> None:
        """An arrow that drops from its tail, runs along a lane, and rises to its head."""
        out, back, style = self._x(arrow.tail) + 1, self._x(arrow.head) - 1, arrow.label.style
        for x in (out, back):
            for above in range(2, y):
                sheet.put(x, above, Span("│", style or palette.FAINT))
        sheet.put(back, 2, Span("▴", style))
        left, right = sorted((out, back))
        sheet.shaft(left + 1, right, y, arrow.label)
        for x, joint, corner in ((left, "├", "╰"), (right, "┤", "╯")):
            sheet.put(
                x, y, Span(joint if sheet.at(x, y) == "│" else corner, style or palette.FAINT)
            )

    def _lanes(self) -> tuple[list[Arrow], list[list[Arrow]]]:
        """The arrows that run straight to a neighbour, and the others, packed into lanes."""
        straight: dict[int, Arrow] = {}
        lanes: list[list[Arrow]] = []
        for arrow in sorted(self._arrows(), key=lambda a: abs(a.head - a.tail)):
            tail, head, label = arrow
            fits = cell_len(label.text) < self._edges(head)[0] - self._edges(tail)[1]
            if head == tail + 1 and tail not in straight and fits:
                straight[tail] = arrow
            elif free := [lane for lane in lanes if all(_apart(arrow, other) for other in lane)]:
                free[0].append(arrow)
            else:
                lanes.append([arrow])
        return list(straight.values()), lanes

    def _arrows(self) -> list[Arrow]:
        world, lettering, arrows = self.world, self.lettering, []
        for tail, heads in enumerate(world.outcomes["next_state"][..., 0]):
            for head in np.unique(heads[world.available[tail]]).tolist():
                actions = np.flatnonzero(world.available[tail] & (heads == head)).tolist()
                if len(actions) > MOST_PARALLEL:
                    first, last = (world.action_names[actions[end]] for end in (0, -1))
                    arrows.append(Arrow(tail, head, Span(f"{first}…{last}")))
                    actions = [action for action in actions if (tail, action) == lettering.lit]
                arrows += [Arrow(tail, head, lettering.label(tail, action)) for action in actions]
        return arrows


def _apart(one: Arrow, other: Arrow) -> bool:
    (a, b), (c, d) = (sorted((arrow.tail + 0.1, arrow.head - 0.1)) for arrow in (one, other))
    return b < c or d < a


class _Sheet:
    """Characters put anywhere, later ones over earlier ones."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._cells: dict[tuple[int, int], Span] = {}

    def at(self, x: int, y: int) -> str:
        return self._cells.get((x, y), Span(" ")).text

    def put(self, x: int, y: int, span: Span) -> None:
        for character in span.text:
            for offset, part in enumerate([character, ""][: cell_len(character)]):
                self._cells[x + offset, y] = Span(part, span.style)
            x += cell_len(character)

    def shaft(self, left: int, right: int, y: int, label: Span) -> None:
        """A line up to column `right`, with a label in its middle."""
        room = right - left
        self.put(left, y, Span("─" * room, label.style or palette.FAINT))
        text = f" {label.text} " if cell_len(label.text) + 4 <= room else label.text
        text = fitted(text, min(cell_len(text), room))
        self.put((left + right + 1 - cell_len(text)) // 2, y, Span(text, label.style))

    def lines(self) -> list[Line]:
        height = max(y for _, y in self._cells) + 1
        return [
            [self._cells.get((x, y), Span(" ")) for x in range(self._width)] for y in range(height)
        ]
