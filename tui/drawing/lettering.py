"""Writing on a grid's tiles: as much of each face as their size allows."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from qtui.engine.worlds.moves import DIAGONALS, MOVES
from qtui.tui import palette
from qtui.tui.drawing import paints, shapes
from qtui.tui.drawing.faces import Contents, Face, Label
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.shapes import Offset
from qtui.tui.drawing.sheet import LIGHT, Sheet
from qtui.tui.drawing.tiling import Box, Tiling
from qtui.tui.numbers import compact, decimals_for
from qtui.tui.text import spelled_text

ARROWS: dict[Offset, str] = {
    (0, -1): "◀",
    (-1, -1): "↖",
    (1, -1): "↙",
    (-1, 0): "▲",
    (0, 0): "○",
    (1, 0): "▼",
    (-1, 1): "↗",
    (1, 1): "↘",
    (0, 1): "▶",
}
TIE = "◇"
LARGE = 5  # rows of a tile, from which its arrow is drawn in pixels


def arrow_for(down: int, right: int) -> str:
    return ARROWS[(down > 0) - (down < 0), (right > 0) - (right < 0)]


def arrows(names: Sequence[str], room: int, has_diagonals: bool) -> str:
    """Moves as arrows, and other actions by name. Two that tie may share the arrow between them."""
    ways = [way for name in names if (way := MOVES.get(name))]
    if len(ways) < len(names):
        return names[0][:room] if len(names) == 1 else TIE
    if len(ways) <= room:
        return "".join(arrow for way, arrow in ARROWS.items() if way in ways)
    down, right = map(sum, zip(*ways, strict=True))
    return (
        arrow_for(down, right) if len(ways) == 2 and down and right and not has_diagonals else TIE
    )


class Lettering:
    """Decides once, for all the faces in sight, what goes where on a tile."""

    def __init__(
        self,
        sheet: Sheet,
        tiling: Tiling,
        actions: Sequence[str],
        faces: Mapping[int, Face],
        contents: Contents,
    ) -> None:
        self._sheet, self.actions, self._faces = sheet, actions, faces
        arrowed, self.is_crowded = contents.has_arrows, contents.by_action
        box = tiling.box((tiling.rows.start, tiling.columns.start))
        digits = max((len(face.boundary) for face in faces.values()), default=0)
        values = [face.value for face in faces.values() if not math.isnan(face.value)]
        self._is_headline = bool(digits) and not (arrowed or values)
        self._digits = digits if digits < box.width + self._is_headline else 0
        self._arrowed, self._has_diagonals = arrowed, bool(DIAGONALS.keys() & actions)

        self._arrow_x, self._value_x = box.middle - box.x, 0
        if self._digits and not self._is_headline:
            self._arrow_x = max(self._arrow_x, self._digits)
        self._value_room = min(7, box.width - 1 - (box.width > 6) + tiling.gap)
        if box.rows == 1:
            beside = self._digits * (not self._is_headline) + (box.width > 6 + self._digits)
            self._value_x = beside + 1
            self._value_room = min(6, box.width - self._value_x - arrowed)
            if self._is_headline or (values and (self._value_room >= 3 or not arrowed)):
                self._arrow_x = beside
        self.shows_values = bool(values) and self._value_room >= (3 if arrowed else 2)
        self.shows_ties = False  # in signs that need a key
        self._decimals = _decimals(values, self._value_room)
        self._arrow_room = 1 if box.rows == 1 else max(1, box.width - 2 * self._digits - 2)
        self._arrow_room = 1 if self.is_crowded else self._arrow_room
        if box.rows == 1 and not (self._digits or self._value_room >= 3):
            self._arrow_room = max(1, box.width - 1)

    def anchor(self, box: Box) -> tuple[int, int]:
        """The column and row of a tile's arrow, where paths meet and the agent stands."""
        return box.x + self._arrow_x, box.arrow_row

    def free_beside(self, box: Box) -> tuple[bool, bool]:
        """Whether nothing is written to the left, and to the right, of a tile's arrow."""
        if self.is_crowded and box.width <= 14:
            return False, False
        if box.rows == 1 and self._is_headline:
            return False, False
        has_value = box.rows == 1 and self.shows_values
        return self._arrow_x > self._digits, self._arrow_x + 1 < box.width and not has_value

    def arrow(self, state: int, room: int) -> str:
        face = self._faces.get(state, Face())
        text = arrows([self.actions[a] for a in face.actions], room, self._has_diagonals)
        text = text if len(spelled_text(text)) <= room else TIE
        self.shows_ties |= len(text) < len(face.actions)
        return text

    def write(self, box: Box, state: int, paint: Paint, has_agent: bool) -> None:
        face, sheet = self._faces[state], self._sheet
        if face.boundary and self._digits:
            if self._is_headline and (box.rows == 1 or not has_agent):
                self._headline(box, face.boundary, paint)
            else:
                text = face.boundary.rjust(self._digits * (box.rows == 1))
                sheet.write(box.x + (box.width > 12), box.row, text, palette.STRONG)
        if face.actions and not has_agent:
            self._arrow(box, state, paint)
        elif (
            not paints.colour(paint, sheet.display) and not face.boundary and math.isnan(face.value)
        ):
            sheet.write(*self.anchor(box), "·", palette.FAINT)  # there is no tile to see
        if self.shows_values and not math.isnan(face.value):
            text = compact(face.value, self._value_room, self._decimals)
            style = palette.FAINT if paint == paints.BLANK else ""
            if box.rows == 1:
                sheet.write(box.x + self._value_x, box.row, text.rjust(self._value_room), style)
            else:
                row = box.value_row if self._arrowed or has_agent or box.rows < 3 else box.arrow_row
                sheet.write(max(box.x, box.middle - len(text) // 2), row, text, style, paint)

    def way(self, state: int) -> Offset | None:
        """The one move of a state's face, if it has just one."""
        actions = self._faces.get(state, Face()).actions
        way = MOVES.get(self.actions[actions[0]]) if len(actions) == 1 else None
        return way if way and any(way) else None

    def _arrow(self, box: Box, state: int, paint: Paint) -> None:
        sheet, (x, row) = self._sheet, self.anchor(box)
        is_large = box.rows >= LARGE and sheet.display.has_half_blocks and not self.is_crowded
        if is_large and (way := self.way(state)):
            size = min(box.rows, box.width // 2 - 1, 11) | 1
            shape, ink = shapes.arrowhead(size, way), paints.ink_on(paint, sheet.display)
            sheet.stamp(x - size // 2, 2 * row - size // 2, shape, ink)
        else:
            sheet.centre(x, row, self.arrow(state, self._arrow_room))

    def _headline(self, box: Box, text: str, paint: Paint) -> None:
        sheet = self._sheet
        scale = min((box.width - 1) // (4 * self._digits - 1), (2 * box.rows - 1) // 5, 2)
        if scale and sheet.display.has_half_blocks and text.replace("!", "0").isdigit():
            shape = shapes.digits(text, scale)
            x, y = box.middle - (shape.shape[1] - 1) // 2, 2 * box.row + box.rows - 1
            sheet.stamp(x, y - shape.shape[0] // 2, shape, paints.ink_on(paint, sheet.display))
        else:
            x = box.x + (box.width - self._digits + 1) // 2 + self._digits - len(text)
            sheet.write(x, box.arrow_row, text, palette.STRONG)


def write_labels(
    sheet: Sheet,
    tiling: Tiling,
    actions: Sequence[str],
    contents: Contents,
    boxes: Mapping[int, Box],
) -> None:
    """Each move's label on its own side of its tile: a wedge with a number, or an arrow."""
    moves = {MOVES[name]: action for action, name in enumerate(actions) if name in MOVES}
    labelled = {
        state: {way: label for way, a in moves.items() if (label := contents.label(state, a))}
        for state in boxes
    }
    values = [label.value for labels in labelled.values() for label in labels.values()]
    decimals = min(2, _decimals(values, 6)) if max(map(abs, values), default=0) > 0.1 else 4
    for state, labels in labelled.items():
        _write_sides(sheet, tiling, boxes[state], state, labels, decimals)


def _write_sides(
    sheet: Sheet,
    tiling: Tiling,
    box: Box,
    state: int,
    labels: Mapping[Offset, Label],
    decimals: int,
) -> None:
    numbered = all(label.led_to is None for label in labels.values())
    if numbered and labels:
        top = tiling.gap and sheet.display.has_half_blocks
        which = shapes.wedges(box.width, 2 * box.rows + top, tuple(labels))
        sheet.paste(box.x, 2 * box.row - top, np.array([*map(_wedge, labels.values())])[which])
    row, column, _ = tiling.layout.place(state)
    for (down, right), label in labels.items():
        if label.led_to is not None:
            there = tiling.layout.place(label.led_to)
            text = arrow_for(there[0] - row, there[1] - column)
        elif box.rows >= 3 and box.width >= 9 and not math.isnan(label.value):
            room = min(6, (box.width - 2) // 2 if len(labels) <= 4 else (box.width - 3) // 3)
            text = compact(label.value, room, decimals)
        else:
            continue
        inset = int(box.width > 14) if numbered else max(1, box.width // 6)
        x, y = _side(
            box._replace(width=box.width - (numbered and not tiling.gap)),
            down,
            right,
            len(text),
            inset,
        )
        paint = _wedge(label) if numbered else label.paint if label.paint == paints.MISHAP else None
        if not numbered and right and not down and box.rows > 2:  # a shaft, from the middle
            sheet.write(min(x + 1, box.middle), y, "─" * abs(x - box.middle), LIGHT)
        sheet.write(x, y, text, palette.STRONG if label.strong else LIGHT, paint)


def _wedge(label: Label) -> Paint:
    return label.paint if label.strong else paints.faded(label.paint)


def _side(box: Box, down: int, right: int, length: int, inset: int) -> tuple[int, int]:
    """Where a text stands that belongs to one way out of a tile."""
    if box.rows == 1:  # left, up, down, right, as in a text editor's keys
        return box.x + {(0, -1): 0, (-1, 0): 1, (1, 0): 2}.get((down, right), 3), box.row
    across = box.x + inset, box.middle - (length - 1) // 2, box.right - length - inset
    return across[right + 1], (box.row, box.arrow_row, box.row + box.rows - 1)[down + 1]


def _decimals(values: Sequence[float], room: int) -> int:
    """One precision for all, so that they can be compared at a glance."""
    finite = [value for value in values if math.isfinite(value)]
    if all(value.is_integer() for value in finite):
        return 0
    largest = max(map(abs, finite))
    return max(0, min(decimals_for([largest]) - (largest >= 3), room - 1))
