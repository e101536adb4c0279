"""Writing on a grid's tiles: as much of each state as their size allows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from qtui.engine.worlds.layout import GOAL, HOLE, START
from qtui.engine.worlds.moves import MOVES
from qtui.tui import palette
from qtui.tui.drawing import paints, shapes
from qtui.tui.drawing.contents import (
    AGENT,
    BOOTSTRAPPED,
    DESTINATION,
    PASSENGER,
    PICKED,
    Contents,
    Face,
    Label,
    Mark,
    Overlay,
    Way,
)
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.places import WIDEST_NUMBER, Place, places_on
from qtui.tui.drawing.sheet import LIGHT, Sheet
from qtui.tui.drawing.terrain import NAMES, PAINTS, payment
from qtui.tui.drawing.tiling import Box, Tiling
from qtui.tui.numbers import decimals_for, table_number
from qtui.tui.text import spelled_text

_WAYS = (0, -1), (-1, -1), (1, -1), (-1, 0), (0, 0), (1, 0), (-1, 1), (1, 1), (0, 1)
ARROWS: dict[Way, str] = dict(zip(_WAYS, "◀↖↙▲○▼↗↘▶", strict=True))
WEDGES_FROM = 15, 5  # columns and rows; smaller ones are ragged

Corner = tuple[Sequence[str], str, Paint | None]  # its wordings, their style and their paint


def arrows(names: Sequence[str], room: int) -> str:
    """Moves as arrows and other actions by name, as many as fit."""
    if len(names) == 1 and names[0] not in MOVES:
        return names[0][:room]
    ways = [MOVES.get(name) for name in names]
    signs = [arrow for way, arrow in ARROWS.items() if way in ways]
    signs += [name[0] for name in names if name not in MOVES]
    while len(spelled_text("".join(signs))) > room:
        signs.pop()
    return "".join(signs)


class TileWriter:
    """It decides once, for all the tiles in sight, which things have a place."""

    def __init__(
        self,
        sheet: Sheet,
        tiling: Tiling,
        actions: Sequence[str],
        contents: Contents,
        overlay: Overlay,
        faces: Mapping[int, Face],
    ) -> None:
        self._sheet, self._tiling, self._actions = sheet, tiling, actions
        self._contents, self._overlay, self._faces = contents, overlay, faces
        self._moves = {MOVES[name]: action for action, name in enumerate(actions) if name in MOVES}
        (_, _, width, rows), ways = tiling.tile, set(self._moves)
        edge = len(spelled_text("↗")) if any(map(all, ways)) else 1
        if contents.by_action and contents.has_values:
            edge = min(6, max(4, (width - 3) // 2) if len(ways) <= 4 else (width - 2) // 3)
        self._edge = edge
        self._places = places = places_on(width, rows, edge, ways, by_action=contents.by_action)

        self.shows_values = contents.has_values and not contents.by_action
        if contents.has_arrows:
            self.shows_values &= places.middle != places.arrows and places.middle.width >= 3
        # A small tile with no number takes a colour all over, and a larger one only in one place.
        self._is_solid = rows == 1 or bool(places.arrows and not self.shows_values)
        self.shows_guesses = any(face.is_guess for face in faces.values())
        longest = max((len(f.corner) for f in faces.values() if f.corner.isdigit()), default=0)
        self.shows_boundaries = rows > 2 and 0 < longest <= places.corners[0].width
        self._room = places.middle.width - (places.middle.width == WIDEST_NUMBER and rows > 1)
        self._decimals = self._decimals_for((face.value for face in faces.values()), self._room)

    def write(self, state: int, paint: Paint, is_lit: bool) -> None:
        """`is_lit` says that the route passes through, and cannot be drawn in the gaps."""
        box, face = self._tiling.box_of(state), self._faces[state]
        assert box
        places, symbol = self._places, self._tiling.layout.symbol(state)
        text = self._value(face) if self.shows_values else ""
        if self._contents.counts_moves and text and self._write_large(box, state, text, paint):
            self._write_corners(box, state, least=True)
            return
        if symbol in (GOAL, HOLE):
            self._write_end(box, state, text)
        elif self._contents.by_action:
            self._write_labels(box, state)
        else:
            arrowed = self._write_arrows(box, face, paints.ROUTE if is_lit else None)
            if not (text or (arrowed and box.rows == 1)):
                text = self._filler(box, state, arrowed)
            self._put(box, places.middle, [text], LIGHT if face.is_guess else "")
        self._tint(box, state)
        self._write_corners(box, state)

    def _value(self, face: Face) -> str:
        if math.isnan(face.value):
            return ""
        if face.is_guess and self._room > 3:
            decimals = 0 if face.value.is_integer() else self._decimals
            return table_number(face.value, self._room - 1, decimals) + "?"
        return table_number(face.value, self._room, self._decimals if face.value else 0)

    def _filler(self, box: Box, state: int, arrowed: bool) -> str:
        """For a tile with nothing in its middle."""
        if state == self._overlay.agent and self._sheet.display.colours and not arrowed:
            return AGENT.sign
        if box.rows == 1 and self._tiling.layout.symbol(state) == START:
            return "S"
        return "·" if self._sheet.display.needs_texture and not arrowed else ""

    def _write_arrows(self, box: Box, face: Face, on: Paint | None) -> bool:
        places, names = self._places, [self._actions[action] for action in face.actions]
        style = LIGHT if face.is_guess else ""
        if places.arrows:
            self._paint(box, places.arrows, on)
            is_overview = box.rows == 1 and self._contents.has_values  # ties would be a thicket
            text = arrows(names[:1] if is_overview else names, places.arrows.width)
            self._put(box, places.arrows, [text], style)
        for way in (MOVES.get(name, (0, 0)) for name in names) if not places.arrows else ():
            if any(way):
                self._put(box, places.edges[way], [ARROWS[way]], style, on)
        return bool(names)

    def _write_end(self, box: Box, state: int, boundary: str) -> None:
        """A goal or a hole says what it is, and what it pays."""
        layout, middle = self._tiling.layout, self._places.middle
        sign, name = NAMES[layout.symbol(state)]
        name, paid = "EXIT" if layout.exits else name, payment(layout, state, self._contents.costs)
        titles = [f"{sign} {name}", name, sign]
        if self._contents.counts_moves:
            self._put(box, middle, [f"{sign} {boundary}", sign + boundary, boundary])
        elif box.rows == 1:
            with_pay = [f"{sign} {paid}", sign + paid, paid] if paid else []
            whole = middle._replace(width=box.width) if state != self._overlay.agent else middle
            self._put(box, whole, [*with_pay, *titles])
        elif box.rows == 2 or self._places.arrows:
            self._put(box, self._places.arrows or middle, [name, sign] if paid else [sign])
            self._put(box, Place(0, 1, box.width), [paid or name])
        else:
            self._put(box, Place(0, middle.row, box.width), titles)
            self._put(box, Place(1, middle.row + 1, box.width - 2), [paid])

    def _write_large(self, box: Box, state: int, text: str, paint: Paint) -> bool:
        """Digits of pixels, if they fit. The same number is hidden in a corner, as real text."""
        sheet, size = self._sheet, len(self._widest)
        scale = min((box.width - 2 * size) // (4 * size - 1), (2 * box.rows - 1) // 5, 2)
        is_plain = state == self._overlay.agent or not text.isdigit()
        if scale < 1 or is_plain or not (self._tiling.has_gaps and sheet.display.has_half_blocks):
            return False
        shape = shapes.digits(text, scale)
        x, y = box.middle - (shape.shape[1] - 1) // 2, 2 * box.row + box.rows - len(shape) // 2
        sheet.stamp(x, y - len(shape) % 2, shape, paints.ink_on(paint, sheet.display))
        sheet.stroke(box.x, box.row, text, paint)
        return True

    @cached_property
    def _widest(self) -> str:
        return max(map(self._value, self._faces.values()), key=len)

    def _write_labels(self, box: Box, state: int) -> None:
        """Each move's label on its own edge: its value, or an arrow to where it led."""
        sheet, places, labels = self._sheet, self._places, self._labels[state]
        is_large = box.width >= WEDGES_FROM[0] and box.rows >= WEDGES_FROM[1]
        has_wedges = is_large and self._contents.has_values and sheet.display.has_half_blocks
        if has_wedges and labels:
            which = shapes.wedges(box.width, 2 * box.rows, tuple(labels))
            sheet.paste(box.x, 2 * box.row, np.array([one.paint for one in labels.values()])[which])
        if self._contents.has_arrows and (0, 0) not in labels:
            names = [self._actions[action] for action in self._faces[state].actions]
            self._put(box, places.middle, [arrows(names, places.middle.width)])
        for way in labels.keys() & places.edges.keys():
            place, label = places.edges[way], labels[way]
            if label.led_to is not None:
                here, there = (self._tiling.layout.place(each) for each in (state, label.led_to))
                down, right = np.sign(np.subtract(there, here)[:2]).tolist()
                text = ARROWS[down, right]
            elif not math.isnan(label.value):
                text = table_number(label.value, place.width, self._label_decimals)
            else:
                continue
            on = label.paint if has_wedges or label.paint == paints.MISHAP else None
            self._put(box, place, [text], "" if label.strong else LIGHT, on)

    @cached_property
    def _labels(self) -> dict[int, dict[Way, Label]]:
        label = self._contents.label
        return {
            state: {way: found for way, a in self._moves.items() if (found := label(state, a))}
            for state in self._faces
        }

    @cached_property
    def _label_decimals(self) -> int:
        labels = (label for own in self._labels.values() for label in own.values())
        return self._decimals_for((label.value for label in labels), self._edge)

    def _tint(self, box: Box, state: int) -> None:
        """The middle takes the agent's colour, or that of a frame for which there is no room."""
        mark, place = self._overlay.marks.get(state), self._places.middle
        if state == self._overlay.agent:
            self._paint(box, place, paints.AGENT)
        elif mark and mark.framed and not self._tiling.has_gaps:
            self._paint(box, place, mark.paint)

    def _write_corners(self, box: Box, state: int, least: bool = False) -> None:
        """Where two things share a corner, the later one has it."""
        layout, face, places = self._tiling.layout, self._faces[state], self._places
        upper_left, upper_right, lower_left, lower_right = places.corners
        corners: dict[Place, Corner] = {}
        if face.corner and (self.shows_boundaries or not face.corner.isdigit()):
            corners[upper_left] = [face.corner], palette.FAINT * face.corner.isdigit(), None
        if layout.symbol(state) == START and box.rows > 1:
            corners[lower_left] = ["start", "S"][least:], LIGHT, None
        is_special = layout.cell_rewards and layout.symbol(state) not in PAINTS and not least
        if is_special and (paid := payment(layout, state, self._contents.costs)):
            corners[lower_right] = [paid, "r"], "", paints.REWARD
        others = [
            self._actions[a] for a in face.actions if not any(MOVES.get(self._actions[a], ()))
        ]
        if others and not places.arrows and layout.symbol(state) not in NAMES:
            corners[lower_right] = [arrows(others, lower_right.width)], "", None
        if stop := self._stop(state):
            corners[upper_left] = stop
        if mark := self._sign(state):
            corners[upper_right] = [f" {mark.sign} ", mark.sign, mark.sign[0]], "", mark.paint
        for place, (wordings, style, paint) in corners.items():
            self._put(box, place, wordings, style, paint)

    def _sign(self, state: int) -> Mark | None:
        """A state's mark, or the agent, unless a frame or the colour of the middle shows it."""
        mark, has_agent = self._overlay.marks.get(state), state == self._overlay.agent
        has_colours = bool(self._sheet.display.colours)
        is_tinted = has_colours and not (has_agent and mark == PICKED)
        if mark and mark.framed and (self._tiling.has_gaps or is_tinted):
            mark = None
        return AGENT if has_agent and not has_colours and mark in (None, BOOTSTRAPPED) else mark

    def _stop(self, state: int) -> Corner | None:
        """One of Taxi's stops, its passenger or their destination."""
        layout = self._tiling.layout
        if not layout.marks[0] or not (trip := layout.trip(self._tiling.plane)):
            return None
        cell = layout.place(state)[:2]
        letter = next((letter for letter, stop in layout.stops.items() if stop == cell), "")
        has_passenger = cell == trip.passenger if trip.passenger else state == self._overlay.agent
        mark = PASSENGER if has_passenger else DESTINATION if cell == trip.destination else None
        if mark:
            return [f"{letter} {mark.sign}".strip(), mark.sign], "", mark.paint
        return ([letter], "", None) if letter else None

    def _decimals_for(self, values: Iterable[float], room: int) -> int:
        """One precision for all, so that they can be compared at a glance."""
        if self._contents.decimals is not None:
            return self._contents.decimals
        finite = [value for value in values if math.isfinite(value)]
        if all(value.is_integer() for value in finite):
            return 0
        largest = max(map(abs, finite))
        return min(decimals_for([largest]) - (largest >= 3), max(1, room - 2 - (min(finite) < 0)))

    def _put(
        self,
        box: Box,
        place: Place,
        wordings: Iterable[str],
        style: str = "",
        on: Paint | None = None,
    ) -> None:
        """The first wording that fits its place. In a corner, it keeps a space from the edge."""
        for text in map(spelled_text, wordings):
            if (spare := place.width - len(text)) >= 0:
                inset = spare > 0 and box.width > 8 and on is None
                x = (inset, spare // 2, spare - inset)[place.side + 1]
                self._sheet.write(box.x + place.x + x, box.row + place.row, text, style, on)
                return

    def _paint(self, box: Box, place: Place, paint: Paint | None) -> None:
        if paint is None:
            return
        x, row, width, rows = box.x + place.x, box.row + place.row, place.width, 1
        if self._places.arrows:
            x, row, width, rows = box if self._is_solid else (box.x, row, box.width, 1)
        self._sheet.fill(x, 2 * row, width, 2 * rows, paint)
