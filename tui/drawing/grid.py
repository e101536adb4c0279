"""A grid world, with whatever a caller wants written in its cells."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from qtui.engine.worlds.layout import CLIFF, DIRECTIONS, GOAL, HOLE, START, WALL, Layout
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.text import Line, Span, line, padded, width_of

ARROWS = dict(zip(DIRECTIONS, "▴▸▾◂", strict=True))
_LANDMARKS = {
    GOAL: Span("G", palette.GOOD),
    HOLE: Span("H", palette.ALERT),
    START: Span("S", palette.STRONG),
}
_SOLID = {WALL: Span("░", palette.FAINT), CLIFF: Span("~", palette.RED)}


class Face(NamedTuple):
    """What a cell shows: a text in the middle, or one for each direction."""

    text: str = ""
    style: str = ""
    sides: Mapping[str, Span] | None = None
    fills: bool = False  # whether the style is a background for the whole cell
    ruled: bool = False  # whether a line parts it from the next, as numbers on all sides need


class Mark(NamedTuple):
    """What singles a cell out: signs on either side, and a style that overrides the face's."""

    left: str
    right: str
    style: str
    fills: bool = True


# Given a state and the most characters that its text may take.
Faces = Callable[[int, int], Face]


@dataclass(frozen=True)
class Window:
    """The part of a grid that is drawn, and how large its cells are."""

    top: int
    left: int
    rows: int
    columns: int
    cell_width: int
    cell_height: int = 1
    plane: int = 0


@dataclass(frozen=True)
class GridPicture:
    layout: Layout
    window: Window
    faces: Faces
    marks: Mapping[int, Mark] = field(default_factory=dict)

    def lines(self) -> list[Line]:
        """Column numbers, then the rows, each after its number. Wind goes underneath."""
        window, margin = self.window, margin_of(self.layout)
        columns = range(window.left, window.left + window.columns)
        lines = [self._ruler(margin, [str(column) for column in columns])]
        for row in range(window.top, window.top + window.rows):
            cells = [self._cell(row, column) for column in columns]
            for y in range(window.cell_height):
                label = str(row) if y == (window.cell_height - 1) // 2 else ""
                number = Span(f"{label:>{margin - 1}} ", palette.FAINT)
                lines.append([number, *(span for cell in cells for span in cell[y])])
        if wind := self.layout.wind:
            lines.append(self._ruler(margin, [f"▴{wind[c]}" if wind[c] else "" for c in columns]))
        return lines

    def state_at(self, x: int, y: int) -> int | None:
        window = self.window
        row, column = (
            (y - 1) // window.cell_height,
            (x - margin_of(self.layout)) // window.cell_width,
        )
        if 0 <= row < window.rows and 0 <= column < window.columns:
            return int(self.layout.states[window.top + row, window.left + column, window.plane])
        return None

    def _ruler(self, margin: int, labels: list[str]) -> Line:
        width = self.window.cell_width
        every = 1 if max(map(len, labels)) < width else 2
        texts = (_centred("" if i % every else label, width) for i, label in enumerate(labels))
        return [Span(" " * margin + "".join(texts), palette.FAINT)]

    def _cell(self, row: int, column: int) -> list[Line]:
        layout, window = self.layout, self.window
        symbol, state = layout.rows[row][column], int(layout.states[row, column, window.plane])
        fenced, mark = (row, column) in layout.fences, self.marks.get(state)
        width, height = window.cell_width - fenced, window.cell_height
        if symbol in _SOLID and not mark:
            return [[_SOLID[symbol]._replace(text=_SOLID[symbol].text * width)]] * height
        face = Face(_SOLID[symbol].text * 2) if symbol in _SOLID else self.faces(state, width - 1)
        ruled = face.ruled and not fenced
        width -= ruled
        letter = next((m[2] for m in layout.marks[window.plane] if m[:2] == (row, column)), "")
        landmark = Span(letter, palette.GOOD) if letter else _LANDMARKS.get(symbol)
        if landmark and not face.text:
            face = face._replace(text=landmark.text, style=landmark.style)
        elif landmark and symbol != START and not face.sides and len(face.text) < width - 1:
            face = face._replace(text=landmark.text + face.text)
        lines = _compass(face, width, height) if face.sides else _plain(face, width, height, mark)
        if mark and mark.fills:
            lines = [[Span(text, mark.style) for text, _ in spans] for spans in lines]
        edge = Span("│" if fenced or ruled else "", palette.STRONG if fenced else palette.FAINT)
        return [[*spans, edge] for spans in lines]


def whole_grid(world: World, faces: Faces, cell_width: int = 4, plane: int = 0) -> list[Line]:
    """All of a grid, one line a row, as the command line prints it."""
    assert world.layout
    window = Window(0, 0, *world.layout.shape, cell_width, plane=plane)
    return GridPicture(world.layout, window, faces).lines()


def margin_of(layout: Layout) -> int:
    """The width that row numbers take."""
    return len(str(layout.shape[0] - 1)) + 1


def arrows(world: World, actions: list[int]) -> str:
    """Actions as arrows, or by their initials where they are not moves."""
    return "".join(ARROWS.get(world.action_names[a], world.action_names[a][:1]) for a in actions)


def _plain(face: Face, width: int, height: int, mark: Mark | None) -> list[Line]:
    text, style = (face.text, face.style) if face.text else ("·", palette.FAINT)
    ground = style if face.fills else ""
    if mark and mark.right and len(text) + 2 <= width:
        text, style = mark.left + text + mark.right, mark.style
    middle = [Span(_centred(text[:width], width), style)]
    if mark and not mark.right and middle[0].text[0] == " ":
        gap = len(middle[0].text) - len(middle[0].text.lstrip()) - 1
        sign = Span(" " * gap + mark.left, ground or mark.style)
        middle = [sign, Span(middle[0].text[gap + 1 :], style)]
    return [
        middle if y == (height - 1) // 2 else [Span(" " * width, ground)] for y in range(height)
    ]


def _compass(face: Face, width: int, height: int) -> list[Line]:
    """Each direction's text on its own side, or packed where the cell is too low for that."""
    up, right, down, left = ((face.sides or {}).get(way, Span(" ")) for way in DIRECTIONS)
    if height == 1:
        rows = [[left, up, down, right]]
    elif height == 2:
        labelled = [
            line(Span(ARROWS[way], palette.FAINT), side)
            for way, side in zip(DIRECTIONS, (up, right, down, left), strict=True)
        ]
        rows = [
            padded(labelled[a], width - width // 2) + padded(labelled[b], width // 2)
            for a, b in ((0, 1), (2, 3))
        ]
    else:
        gap = max(1, min(3, width - 1 - width_of([left, right])))
        middle = Span(
            (face.text or "·").center(gap) if gap == 3 else " " * gap, face.style or palette.FAINT
        )
        rows = [[up], [left, middle, right], [down]] + [[]] * (height - 3)
    spare = [width - width_of(row) for row in rows]
    return [
        line(" " * (n - n // 2), row, " " * (n // 2)) for row, n in zip(rows, spare, strict=True)
    ]


def _centred(text: str, width: int) -> str:
    """Any odd space goes on the left, where a mark may need it."""
    return (text + " " * ((width - len(text)) // 2)).rjust(width)
