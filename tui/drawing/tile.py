"""A place for each thing on a tile. No two overlap, so nothing is drawn over anything else.

    5    ▲    r      S ▲▶ r      ▲▶ r
    ◀  −5.5   ▶       −5.5
    start▼   +2

As tiles shrink, the arrows leave the edges for a row of their own, and then the value goes.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.worlds.layout import CLIFF, GOAL, HOLE, START, WALL
from qtui.engine.worlds.moves import MOVES
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import AGENT, PICKED, Face, Mark, Scene, Way
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.sheet import LIGHT, Box, Sheet
from qtui.tui.drawing.tiling import Tiling, payment
from qtui.tui.numbers import decimals_for, table_number
from qtui.tui.text import first_fitting, spelled_text, spelled_width

EDGES_FROM = 7, 3  # columns and rows
MOST_NUMBERS = 150  # an overview of more tiles is only heat, and one arrow each
WEDGES_FROM = 15, 5  # columns and rows; smaller ones are ragged
WIDEST_NUMBER = 7
ENDS = {GOAL: ("★", "GOAL"), HOLE: ("✕", "HOLE")}
_WAYS = (0, -1), (-1, -1), (1, -1), (-1, 0), (0, 0), (1, 0), (-1, 1), (1, 1), (0, 1)
ARROWS: dict[Way, str] = dict(zip(_WAYS, "◀↖↙▲○▼↗↘▶", strict=True))
# From 0 to 9. Each is three pixels by five, a row to an octal digit.
DIGITS = "75557", "26227", "71747", "71717", "55711", "74717", "74757", "71111", "75757", "75717"


class Place(NamedTuple):
    x: int  # from the tile's upper left corner
    row: int
    width: int
    side: int = 0  # where its text goes: −1 on the left, 0 in the middle, 1 on the right


class Places(NamedTuple):
    middle: Place  # for the value
    arrows: Place | None  # for all of them together, if they are not on the edges
    edges: dict[Way, Place]  # for each move's arrow or label
    corners: tuple[Place, Place, Place, Place]  # in reading order; on a small tile, some are one


def places_on(width: int, rows: int, edge: int, ways: set[Way], *, by_action: bool) -> Places:
    """`edge` is the width that each of the `ways` out of the tile needs."""
    if (width >= EDGES_FROM[0] and rows >= EDGES_FROM[1]) or (by_action and rows > 1):
        across, down = (0, (width - edge) // 2, width - edge), (0, (rows - 1) // 2, rows - 1)
        edges = {(y, x): Place(across[x + 1], down[y + 1], edge) for y, x in ways}
        # A number keeps clear of the left arrow, which would take its minus sign for a shaft.
        value = min(WIDEST_NUMBER, width - 2 * edge - (not by_action) * (1 + (width > 8)))
        inset = edge * any(map(all, ways))  # diagonal moves have the very corners
        room, top = across[1] - inset, int(rows == 2)  # of two rows, the upper is for the edges
        left, right = Place(inset, top, room, -1), Place(width - inset - room, top, room, 1)
        corners = left, right, left._replace(row=rows - 1), right._replace(row=rows - 1)
        return Places(Place((width - value + 1) // 2, down[1], value), None, edges, corners)
    if rows > 1:
        arrows, value = max(min(3, width - 1), min(5, width - 2)), min(WIDEST_NUMBER, width - 1)
        x, beside = (width - arrows + 1) // 2, (width - value) // 2
        left = Place(0, 0, x, -1)
        right = Place(x + arrows, 0, width - x - arrows, 1) if x + arrows < width else left
        lower = Place(0, 1, beside, -1), Place(width - beside, 1, beside, 1)
        corners = left, right, *(lower if beside else (left, right))
        return Places(Place(width - value - beside, 1, value), Place(x, 0, arrows), {}, corners)
    middle, corner = Place(0, 0, width - 1), Place(width - 1, 0, 1)
    edges = {way: Place(x, 0, 1) for x, way in enumerate([(0, -1), (-1, 0), (1, 0), (0, 1)])}
    return Places(middle, middle, edges, (corner, corner, corner, corner))


class Corner(NamedTuple):
    texts: list[str]  # longest first
    style: str = ""
    paint: Paint = paints.PAPER


class Tile(NamedTuple):
    sheet: Sheet
    box: Box

    def put(self, at: Place, *texts: str, style: str = "", on: Paint = paints.PAPER) -> None:
        """Write the first text that fits. In a corner, it keeps a space from the edge."""
        if text := first_fitting(texts, at.width):
            spare = at.width - spelled_width(text)
            inset = spare > 0 and self.box.width > 8 and not on
            centred = (spare + (self.box.rows == 1)) // 2  # a corner is on its right
            x = self.box.x + at.x + (inset, centred, spare - inset)[at.side + 1]
            self.sheet.write(x, self.box.row + at.row, text, style, on)

    def put_large(self, number: str, most_digits: int, ground: Paint) -> bool:
        """Digits of pixels, if they fit. The same number is hidden in a corner, as real text."""
        sheet, box = self
        scale = min((box.width - 2 * most_digits) // (4 * most_digits - 1), 2 * box.rows // 5, 2)
        if scale > 0:
            bits = [" ".join(f"{int(DIGITS[int(n)][y]):03b}" for n in number) for y in range(5)]
            shape = (np.array([list(row) for row in bits]) == "1").repeat(scale, 0).repeat(scale, 1)
            x, y = box.middle - shape.shape[1] // 2, 2 * box.row + box.rows - (len(shape) + 1) // 2
            sheet.paste(x, y, np.where(shape, paints.ink_on(ground, sheet.display), ground))
            sheet.write(box.x, box.row, number, ground)
        return scale > 0

    def paint_wedges(self, colours: Mapping[Way, Paint]) -> None:
        which = _wedges(self.box.width, 2 * self.box.rows, tuple(colours))
        self.sheet.paste(self.box.x, 2 * self.box.row, np.array(list(colours.values()))[which])


@cache
def _wedges(width: int, height: int, ways: tuple[Way, ...]) -> Ints:
    """For each pixel, the way that it lies nearest to. More than four ways make nine squares."""
    down, right = np.indices((height, width))
    places = np.stack([(2 * down + 1) / height - 1, (2 * right + 1) / width - 1], axis=-1)
    return np.asarray(np.square(places[:, :, None] - np.array(ways) * 2 / 3).sum(-1).argmin(-1))


def arrows(names: Sequence[str], room: int) -> str:
    """Moves as arrows and other actions by name or initial, with … for those that do not fit."""
    if len(names) == 1 and names[0] not in MOVES and room >= max(4, len(names[0])):
        return names[0]
    ways = sorted((MOVES[name] for name in names if name in MOVES), key=_WAYS.index)
    signs = [ARROWS[way] for way in ways] + [name[0].upper() for name in names if name not in MOVES]
    shortened = ("".join(signs[:count]) + "…" for count in range(len(signs) - 1, 0, -1))
    return first_fitting(["".join(signs), *shortened, *signs[:1]], room)


class TileWriter:
    """It decides once, for all the tiles in sight, which things have a place."""

    def __init__(self, scene: Scene, tiling: Tiling) -> None:
        self._sheet, self._contents, self._overlay = _, contents, overlay = scene
        self.tiling, self._layout, self._actions = tiling, tiling.layout, contents.action_names
        self._lit = set(overlay.route)  # the tiles that must show the route themselves
        is_solid = np.isin(tiling.symbols, (WALL, CLIFF))
        is_written = ~is_solid | np.isin(tiling.states, [*overlay.marks])
        states, symbols = tiling.states[is_written], tiling.symbols[is_written]
        self._symbols = dict(zip(states.tolist(), symbols.tolist(), strict=True))
        self._faces = dict(zip(self._symbols, contents.faces(states), strict=True))
        self._labels = {s: contents.labels(s) for s in self._faces if contents.by_action}

        _, _, width, rows = tiling.tile
        ways = {MOVES[name] for name in self._actions if name in MOVES}
        edge = len(spelled_text("↗")) if any(map(all, ways)) else 1
        if contents.by_action and contents.has_values:
            edge = min(6, max(4, (width - 3) // 2) if len(ways) <= 4 else (width - 2) // 3)
        self._places = places = places_on(width, rows, edge, ways, by_action=contents.by_action)

        self._is_dense = contents.has_values and (rows == 1 or len(states) > MOST_NUMBERS)
        has_room = not contents.has_arrows or (not self._is_dense and places.middle.width >= 3)
        self.shows_values = contents.has_values and has_room and not contents.by_action
        self.has_guesses = any(face.is_guess for face in self._faces.values())
        digits = [len(face.corner) for face in self._faces.values() if face.corner.isdigit()]
        corner = places.corners[0].width if rows > 2 or width > 8 else 0
        self.shows_boundaries = 0 < max(digits, default=0) <= corner

        values = [label.value for own in self._labels.values() for label in own.values()]
        values = values or [face.value for face in self._faces.values()]
        self._room = edge if self._labels else min(places.middle.width, WIDEST_NUMBER - (rows > 1))
        own = contents.decimals
        self._decimals = _decimals_for(values, self._room) if own is None else own
        self._most_digits = len(f"{np.fmax.reduce(values, initial=0):.0f}")

    def write(self, state: int, box: Box, ground: Paint) -> None:
        if not (face := self._faces.get(state)):
            return
        face = Face() if self._symbols[state] in (WALL, CLIFF) else face  # it has only a mark
        tile, overlay, display = Tile(self._sheet, box), self._overlay, self._sheet.display
        text = self._number(face.value, face.is_guess) if self.shows_values else ""
        is_free = self.tiling.has_gaps and state != overlay.agent and state not in overlay.marks
        may_be_large = self._contents.counts_moves and is_free and display.has_half_blocks
        if may_be_large and text and tile.put_large(text, self._most_digits, ground):
            return
        if self._symbols[state] in ENDS:
            self._write_end(tile, state, text)
        elif self._contents.by_action:
            self._write_labels(tile, state)
        else:
            self._write_arrows(tile, face, is_lit=state in self._lit)
            if not text and not (face.actions and box.rows == 1):
                if box.rows == 1 and not face.corner.isdigit():  # its sign can have the middle
                    text, face = face.corner, face._replace(corner="")
                text = text or self._filler(state, face)
            tile.put(self._places.middle, text, style=LIGHT * face.is_guess)

        # The middle takes the agent's colour, or that of a frame for which there are no gaps.
        mark = None if self.tiling.has_gaps else overlay.frames.get(state)
        mark = AGENT if state == overlay.agent and mark != PICKED else mark
        if mark:
            middle = self._places.middle
            area = Box(box.x + middle.x, box.row + middle.row, middle.width, 1)
            if self._places.arrows:  # on a small tile, right across; with no number, all over
                area = area._replace(x=box.x, width=box.width) if self.shows_values else box
            self._sheet.fill(area, mark.paint)
        tag = overlay.frames.get(state) if self.tiling.has_gaps else None
        sign = (None if display.colours else mark) or overlay.signs.get(state) or tag
        for place, (texts, style, paint) in dict(self._corners(state, face, sign)).items():
            tile.put(place, *texts, style=style, on=paint)

    def _number(self, value: float, is_guess: bool = False) -> str:
        if math.isnan(value):
            return ""
        doubt = "?" * (is_guess and self._room > 3)
        decimals = 0 if not value or (doubt and value.is_integer()) else self._decimals
        return table_number(value, self._room - len(doubt), decimals) + doubt

    def _filler(self, state: int, face: Face) -> str:
        """For a tile with nothing else in its middle."""
        if state == self._overlay.agent and self._sheet.display.colours:
            return AGENT.sign
        if (mark := self._overlay.frames.get(state)) and not self.tiling.has_gaps:
            return mark.sign * bool(self._sheet.display.colours)
        is_start = self.tiling.height == 1 and self._symbols[state] == START
        return "S" if is_start else "·" * (self._sheet.display.needs_texture and not face.actions)

    def _write_arrows(self, tile: Tile, face: Face, is_lit: bool) -> None:
        """Where the gaps cannot show the route, its arrows are joined, and the others are dim."""
        places, names = self._places, tuple(self._actions[action] for action in face.actions)
        is_dim = self._lit and not is_lit
        style = palette.FAINT if is_dim else LIGHT * face.is_guess
        if places.arrows:
            text = arrows(names[:1] if self._is_dense else names, places.arrows.width)
            if is_lit and names and not MOVES.get(names[0], (1, 0))[0]:
                whole = Place(0, 0, tile.box.width)
                x, _, width, _ = places.arrows if self.shows_boundaries else whole
                ink = paints.ROUTE if self.tiling.has_gaps or face.is_guess else paints.WHITE
                self._sheet.write(tile.box.x + x, tile.box.row, "━" * width, ink)
            tile.put(places.arrows, text, style=style)
        else:
            for way in filter(any, (MOVES.get(name, (0, 0)) for name in names)):
                tile.put(places.edges[way], ARROWS[way], style=style)

    def _write_end(self, tile: Tile, state: int, boundary: str) -> None:
        """A goal or a hole says what it is, and what it pays."""
        layout, middle, (_, _, width, rows) = self._layout, self._places.middle, tile.box
        sign, name = ENDS[self._symbols[state]]
        name = "EXIT" if layout.exits else name
        paid = payment(layout, state, self._contents.costs)
        if number := boundary if self._contents.counts_moves else paid * (rows == 1):
            tile.put(middle, f"{sign} {number}", sign + number, number, sign)
        elif rows > 1 and self._places.arrows:
            tile.put(self._places.arrows, name if paid else sign, sign)
            tile.put(Place(0, 1, width), paid or name)
        else:
            tile.put(Place(0, middle.row, width), f"{sign} {name}", name, sign)
            tile.put(Place(1, middle.row + 1, width - 2), paid)

    def _write_labels(self, tile: Tile, state: int) -> None:
        """Each move's label on its own edge: its value, or an arrow to where it led."""
        places, names, box = self._places, self._actions, tile.box
        labels = {MOVES[names[a]]: it for a, it in self._labels[state].items() if names[a] in MOVES}
        is_large = box.width >= WEDGES_FROM[0] and box.rows >= WEDGES_FROM[1]
        has_wedges = is_large and self._contents.has_values and self._sheet.display.has_half_blocks
        if has_wedges and labels:
            tile.paint_wedges({way: label.paint for way, label in labels.items()})
        if (0, 0) not in labels:
            greedy = [names[action] for action in self._faces[state].actions]
            filler = AGENT.sign * (state == self._overlay.agent and box.rows > 2)
            tile.put(places.middle, arrows(greedy, places.middle.width) or filler)
        for way in labels.keys() & places.edges.keys():
            label, text = labels[way], self._number(labels[way].value)
            if label.led_to is not None:
                moved = np.subtract(self._layout.place(label.led_to), self._layout.place(state))
                text = ARROWS[tuple(np.sign(moved[:2]).tolist())]
            on = label.paint if has_wedges or label.paint == paints.MISHAP else paints.PAPER
            tile.put(places.edges[way], text, style="" if label.is_greedy else LIGHT, on=on)

    def _corners(self, state: int, face: Face, sign: Mark | None) -> Iterator[tuple[Place, Corner]]:
        """Where a small tile has one place for two things, the later one wins."""
        upper_left, upper_right, lower_left, lower_right = self._places.corners
        layout, is_floor = self._layout, self._symbols[state] not in (*ENDS, WALL, CLIFF)
        if face.corner and (self.shows_boundaries or not face.corner.isdigit()):
            yield upper_left, Corner([face.corner], palette.FAINT * face.corner.isdigit())
        if self._symbols[state] == START and self.tiling.height > 1:
            yield lower_left, Corner(["start", "S"][self._contents.by_action :], LIGHT)
        paid = layout.cell_rewards and payment(layout, state, self._contents.costs)
        if paid and is_floor:
            yield lower_right, Corner([paid, "r"], paint=paints.REWARD)
        names = (self._actions[action] for action in face.actions if not self._places.arrows)
        if is_floor and (others := [name for name in names if not any(MOVES.get(name, ()))]):
            yield lower_right, Corner([arrows(others, lower_right.width - 1)])
        for letter, cell in layout.stops.items() if layout.marks[0] else ():
            if cell == layout.place(state)[:2]:
                yield upper_left, Corner([letter])
        if sign:
            briefest = "" if self._sheet.display.colours else sign.sign[-1]  # the prime of s′
            yield upper_right, Corner([f" {sign.sign:2}", sign.sign, briefest], paint=sign.paint)


def _decimals_for(values: Sequence[float], room: int) -> int:
    """One precision for all, so that they can be compared at a glance."""
    finite = [value for value in values if math.isfinite(value)]
    if all(value.is_integer() for value in finite):
        return 0
    largest = max(map(abs, finite))
    return min(decimals_for([largest]) - (largest >= 3), max(1, room - 2 - (min(finite) < 0)))
