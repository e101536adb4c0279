"""A world with no grid, as a row of states with an arrow for each action."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.grid import Faces, Mark
from qtui.tui.text import Line, Span, fitted

CLOSEST, FURTHEST = 11, 26  # columns from one state to the next
MOST_PARALLEL = 2  # more arrows than this between two states are drawn as one


class Arrow(NamedTuple):
    tail: int  # places in the row
    head: int
    label: Span


@dataclass(frozen=True)
class GraphPicture:
    world: World
    states: Sequence[int]
    width: int
    faces: Faces
    labels: Callable[[int, int], Span]  # for a state and an action
    marks: Mapping[int, Mark]
    lit: tuple[int, int] | None = None  # the pair whose arrow comes first

    @property
    def _spacing(self) -> int:
        return min(FURTHEST, (self.width - 9) // max(1, len(self.states) - 1))

    def _x(self, place: int) -> int:
        return 4 + place * self._spacing

    def state_at(self, x: int, y: int) -> int | None:
        return self.states[min(len(self.states) - 1, max(0, round((x - 4) / self._spacing)))]

    def lines(self) -> list[Line]:
        """What each state shows, the states, the arrows' heads, and a line for each lane."""
        sheet = _Sheet(self.width)
        straight, lanes = self._lanes()
        for y, lane in reversed(list(enumerate(lanes, start=3))):
            for arrow in lane:
                self._hang(sheet, arrow, y)
        for arrow in straight:
            sheet.arrow(self._x(arrow.tail), self._x(arrow.head), 1, arrow.label, margin=3)
        for place, state in enumerate(self.states):
            name, mark = self.world.state_name(state), self.marks.get(state)
            name = fitted(name, min(cell_len(name), 7))
            node = Span(f"({name})", palette.GOOD if self.world.goals[state] else palette.STRONG)
            if mark and mark.fills:
                node = Span(
                    f"{mark.left}{name}{mark.right}" if mark.right else node.text, mark.style
                )
            left = self._x(place) - cell_len(node.text) // 2
            sheet.put(left, 1, node)
            if incoming := next((a for a in straight if a.head == place), None):
                sheet.put(left - 1, 1, Span("▸", incoming.label.style))
            face = self.faces(state, 8)
            sheet.put(self._x(place) - cell_len(face.text) // 2, 0, Span(face.text, face.style))
        return sheet.lines()

    def _hang(self, sheet: "_Sheet", arrow: Arrow, y: int) -> None:
        """An arrow that drops from its tail, runs along a lane, and rises to its head."""
        out, back, style = self._x(arrow.tail) + 1, self._x(arrow.head) - 1, arrow.label.style
        for x in (out, back):
            for above in range(2, y):
                sheet.put(x, above, Span("│", style or palette.FAINT))
        sheet.put(back, 2, Span("▴", style))
        left, right = sorted((out, back))
        corners = (
            ("├" if sheet.at(left, y) == "│" else "╰"),
            ("┤" if sheet.at(right, y) == "│" else "╯"),
        )
        if arrow.tail == arrow.head:
            sheet.put(left + 1, y, Span("─", style or palette.FAINT))
            sheet.put(right + 2, y, arrow.label)
        else:
            sheet.arrow(left, right, y, arrow.label, margin=1)
        for x, corner in zip((left, right), corners, strict=True):
            sheet.put(x, y, Span(corner, style or palette.FAINT))

    def _lanes(self) -> tuple[list[Arrow], list[list[Arrow]]]:
        """The arrows that run straight to a neighbour, and the others, packed into lanes."""
        straight: dict[int, Arrow] = {}
        lanes: list[list[Arrow]] = []
        for arrow in sorted(self._arrows(), key=lambda a: abs(a.head - a.tail)):
            if arrow.head == arrow.tail + 1 and arrow.tail not in straight:
                straight[arrow.tail] = arrow
                continue
            lane = next((n for n in lanes if all(_apart(arrow, other) for other in n)), None)
            lanes += [[arrow]] if lane is None else []
            if lane is not None:
                lane.append(arrow)
        return list(straight.values()), lanes

    def _arrows(self) -> list[Arrow]:
        arrows = []
        for tail, state in enumerate(self.states):
            outcomes = self.world.outcomes[state]
            for head, target in enumerate(self.states):
                chances = (outcomes["probability"] * (outcomes["next_state"] == target)).sum(axis=1)
                actions = np.flatnonzero(chances).tolist()
                labels = [self._label(state, action, chances[action]) for action in actions]
                if len(actions) > MOST_PARALLEL:
                    first, last = (self.world.action_names[actions[end]] for end in (0, -1))
                    lit = [
                        label
                        for a, label in zip(actions, labels, strict=True)
                        if (state, a) == self.lit
                    ]
                    labels = [Span(f"{first}…{last}"), *lit]
                arrows += [Arrow(tail, head, label) for label in labels]
        return arrows

    def _label(self, state: int, action: int, chance: float) -> Span:
        text, style = self.labels(state, action)
        text += f" {chance:.0%}" if chance < 0.995 else ""
        return Span(text, palette.UPDATED if (state, action) == self.lit else style)


def states_around(world: World, centre: int, width: int) -> list[int]:
    """Every state if they fit in a row; else one, and as many as fit of those it leads to."""
    room = max(2, (width - 9) // CLOSEST + 1)
    if world.shape[0] <= room:
        return list(range(world.shape[0]))
    outcomes = world.outcomes[centre]
    onward = outcomes["next_state"][outcomes["probability"] > 0].tolist()
    return list(dict.fromkeys([centre, *onward]))[:room]


def _apart(one: Arrow, other: Arrow) -> bool:
    def reach(arrow: Arrow) -> tuple[float, float]:
        if arrow.tail == arrow.head:
            return arrow.tail - 0.1, arrow.tail + 0.8
        low, high = sorted((arrow.tail + 0.1, arrow.head - 0.1))
        return low, high

    return reach(one)[1] < reach(other)[0] or reach(other)[1] < reach(one)[0]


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

    def arrow(self, left: int, right: int, y: int, label: Span, margin: int) -> None:
        self.put(left, y, Span("─" * (right - left), label.style or palette.FAINT))
        text = (
            f" {label.text} "
            if cell_len(label.text) + 2 * margin + 3 <= right - left
            else label.text
        )
        text = fitted(text, min(cell_len(text), right - left - 2 * margin + 1))
        self.put((left + right + 1 - cell_len(text)) // 2, y, Span(text, label.style))

    def lines(self) -> list[Line]:
        height = max(y for _, y in self._cells) + 1
        return [
            [self._cells.get((x, y), Span(" ")) for x in range(self._width)] for y in range(height)
        ]
