"""A small world with no grid, as a row of states with an arrow for each way between them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from qtui.engine.worlds.definition import Chain
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.contents import AGENT, Contents, Overlay
from qtui.tui.drawing.diagram_text import label_chip, paint_of, reward_text
from qtui.tui.drawing.sheet import Box, Sheet
from qtui.tui.numbers import percent, table_number
from qtui.tui.text import Line, Span, fitted, joined, line, plain, spelled, width_of

CLOSEST = 11  # columns from one state to the next, unless the world asks for a row
LONGEST_NAME = 6


class Arrow(NamedTuple):
    state: int
    action: int
    outcome: int
    tail: int  # places in the row
    head: int


def row_of(world: World, width: int) -> list[int] | None:
    """The states from left to right, if the world says so or is small and has no chance in it."""
    if isinstance(world.picture, Chain):
        states = [world.find_state(name) for name in world.picture.order]
        return states if 4 * len(states) <= width else None
    if (world.shape[0] - 1) * CLOSEST > width - 9:
        return None
    states, heads = list(range(world.shape[0])), world.outcomes["next_state"]
    is_plain = (heads == heads[..., :1]).all(axis=2) & (heads[..., 0] != np.c_[states])
    short = all(cell_len(world.state_name(state)) <= LONGEST_NAME for state in states)
    return states if short and is_plain[world.available].all() else None


class ChainPicture:
    def __init__(
        self,
        sheet: Sheet,
        world: World,
        states: Sequence[int],
        contents: Contents,
        overlay: Overlay,
    ) -> None:
        self._world, self._states, self._contents, self._overlay = world, states, contents, overlay
        self._sheet, width, height = sheet, sheet.width, sheet.height
        self._faces = dict(zip(states, contents.faces(np.array(states)), strict=True))
        self._bundles: dict[int, list[Arrow]] = defaultdict(list)  # by the place on their left
        self._lanes: list[list[Arrow]] = []  # above and below the row by turns
        for arrow in sorted(self._arrows(), key=lambda arrow: abs(arrow.head - arrow.tail)):
            if abs(arrow.head - arrow.tail) == 1:
                self._bundles[min(arrow.tail, arrow.head)].append(arrow)
            elif free := [lane for lane in self._lanes if all(_apart(arrow, a) for a in lane)]:
                free[0].append(arrow)
            else:
                self._lanes.append([arrow])

        count, has_choices = len(states), world.available.sum(axis=1).max() > 1
        least = 3 if has_choices and width < 10 * count else 5
        node = min(max(least, width // (count * (5 if has_choices else 3) // 2)) | 1, 23)
        node = min(node, (width + 1) // count - 1)
        pitch = (width - node) // max(1, count - 1)
        self._lane_rows = 2 if height > 8 + 4 * len(self._lanes) else 1
        above, below = (self._reach(len(self._lanes[side::2])) for side in (0, 1))
        thickest = max(map(len, self._bundles.values()), default=1)
        rows = min(height - above - below, max(min(3 * thickest + 1, thickest + 3), node, 5))
        self.fits = rows >= 2
        top = above + (height - above - below - rows) // 2
        left = (width - node - pitch * (count - 1)) // 2
        self._boxes = [Box(left + place * pitch, top, node, rows) for place in range(count)]
        if self.fits:
            self._draw_all()

    def state_at(self, x: int, row: int) -> int | None:
        return self._states[int(np.argmin([abs(box.middle - x) for box in self._boxes]))]

    def _draw_all(self) -> None:
        for index, lane in reversed(list(enumerate(self._lanes))):
            for arrow in lane:
                self._arch(arrow, index)
        for place, arrows in self._bundles.items():
            self._bundle(arrows, self._boxes[place], self._boxes[place + 1])
        for place in range(len(self._states)):
            self._node(place)

    def _arrows(self) -> list[Arrow]:
        """Each goes to the nearest place of its next state."""
        world, states, arrows = self._world, list(self._states), []
        for tail, state in enumerate(states):
            for action, outcome in np.argwhere(world.outcomes[state]["probability"] > 0).tolist():
                target = world.outcomes[state, action, outcome]["next_state"]
                heads = [place for place, there in enumerate(states) if there == target]
                if heads and target != state:
                    head = min(heads, key=lambda place: abs(place - tail))
                    arrows.append(Arrow(state, action, outcome, tail, head))
        return arrows

    def _reach(self, lanes: int) -> int:
        return lanes and 1 + lanes * self._lane_rows

    def _is_taken(self, arrow: Arrow) -> bool:
        move = self._overlay.move
        if not move or (move.state, move.action) != arrow[:2]:
            return False
        return move.next_state in (None, self._states[arrow.head])

    def _node(self, place: int) -> None:
        sheet, world, overlay = self._sheet, self._world, self._overlay
        state, box = self._states[place], self._boxes[place]
        paint = paint_of(world, self._contents, state)
        sheet.fill(box, paint)
        if not paints.ground(paint, sheet.display) and box.rows > 3:
            sheet.outline(box, paints.PAPER)
        face, name = self._faces[state], world.state_name(state)
        name = fitted(name, min(cell_len(name), box.width))
        row = box.row + max(0, (box.rows - 2) // 2)
        if state == overlay.agent and self._is_where_it_went(place):
            inset = int(box.width > 6)
            sheet.fill(Box(box.x + inset, row, box.width - 2 * inset, 1), paints.AGENT)
            name = name if sheet.display.colours else AGENT.sign + name
        sheet.centre(box.middle, row, name, palette.STRONG)
        if not math.isnan(face.value):
            value = table_number(face.value, min(6, box.width))
            named = f"{self._contents.symbol} {value}"
            sheet.centre(box.middle, row + 1, named if len(named) < box.width else value)
        sheet.write(box.x, box.bottom - 1 if box.rows > 3 else box.row, face.corner)
        if (mark := overlay.marks.get(state)) and box.rows > 2:
            sheet.write(box.right - len(mark.sign), box.row, mark.sign, on=mark.paint)

    def _is_where_it_went(self, place: int) -> bool:
        """An end may stand in several places, and the agent is in only one."""
        places = [p for p, state in enumerate(self._states) if state == self._states[place]]
        move = self._overlay.move
        start = self._states.index(move.state) if move and move.state in self._states else 0
        return place == min(places, key=lambda each: abs(each - start))

    def _bundle(self, arrows: list[Arrow], left: Box, right: Box) -> None:
        """The arrows between two neighbours, one under another."""
        sheet, x, room = self._sheet, left.right, right.x - left.right
        row, rows, middle = left.row, left.rows, (left.right + right.x) // 2
        is_packed = 2 * len(arrows) > rows
        rewards = {self._reward(arrow, room).text for arrow in arrows}
        if shared := is_packed and len(rewards) == 1 and rows > 2:
            sheet.centre(middle, row, *self._reward(arrows[0], room))
            row, rows = row + 1, rows - 1
        if len(arrows) > rows:
            kept = sorted(arrows, key=self._interest, reverse=True)[: rows - 1]
            more = f"+{len(arrows) - len(kept)}{' more' * (room > 7)}"
            sheet.centre(middle, row + rows - 1, more, palette.FAINT)
            arrows, rows = sorted(kept), rows - 1
        each = min(rows // len(arrows), 4)
        row += (rows - each * len(arrows)) // 2 + each // 2
        for arrow in arrows:
            self._shaft(arrow, x + 1, row, room - 2)  # touching a number, it would read as a minus
            tip = (right.x - 1, "▶") if arrow.head > arrow.tail else (x, "◀")
            self._draw(arrow, tip[0], row, tip[1])
            if is_packed:
                self._caption(arrow, middle, row, room - 2, paid=not shared)
            else:
                self._caption(arrow, middle, row - 1, room, valued=False)
                self._put(middle, row, self._chip(arrow, room - 3))
            row += each

    def _arch(self, arrow: Arrow, lane: int) -> None:
        """An arrow that leaves the row, passes other states, and comes back."""
        tail, head = self._boxes[arrow.tail], self._boxes[arrow.head]
        way, outward = 1 if head.x > tail.x else -1, 1 if lane % 2 else -1
        edge = tail.bottom if outward > 0 else tail.row - 1
        row = edge + outward * (lane // 2 + 1) * self._lane_rows
        ends = tail.middle + way * (tail.width // 4), head.middle - way * (head.width // 4)
        left, right = sorted(ends)
        self._shaft(arrow, left, row, right - left)
        for x, corner in zip((left, right), "╰╯" if outward > 0 else "╭╮", strict=True):
            for between in range(edge, row, outward):
                self._draw(arrow, x, between, "│")
            self._draw(arrow, x, row, corner)
        self._draw(arrow, ends[1], edge, "▲" if outward > 0 else "▼")
        self._caption(arrow, (left + right) // 2, row, right - left - 3)

    def _shaft(self, arrow: Arrow, x: int, row: int, length: int) -> None:
        is_heavy = self._is_taken(arrow) or self._is_greedy(arrow)
        self._draw(arrow, x, row, ("━" if is_heavy else "─") * length)

    def _draw(self, arrow: Arrow, x: int, row: int, glyphs: str) -> None:
        if self._overlay.move and self._is_taken(arrow):
            self._sheet.stroke(x, row, glyphs, self._overlay.move.paint)
        else:
            self._sheet.write(x, row, glyphs, "" if self._is_greedy(arrow) else palette.FAINT)

    def _is_greedy(self, arrow: Arrow) -> bool:
        return arrow.action in self._faces[arrow.state].actions

    def _interest(self, arrow: Arrow) -> tuple[bool, bool, bool]:
        return self._is_taken(arrow), arrow[:2] in self._overlay.read, self._is_greedy(arrow)

    def _caption(
        self, arrow: Arrow, middle: int, row: int, room: int, paid: bool = True, valued: bool = True
    ) -> None:
        """The action, its chance, its reward and its label, in the fullest words that fit."""
        world = self._world
        chance = world.outcomes[arrow[:3]]["probability"]
        name = world.action_names[arrow.action] if len(world.offered(arrow.state)) > 1 else ""
        odds = Span(percent(chance), palette.FAINT) if chance < 1 else ""
        for words, named in (40, name), (8, name), (4, name), (4, ""):
            reward = self._reward(arrow, words) if paid else Span("")
            reward = Span("") if chance < 1 and not world.outcomes[arrow[:3]]["reward"] else reward
            chip = self._chip(arrow, words + 2) if valued else []
            spans = joined(" ", [named, odds if words > 5 else "", reward.text and reward, chip])
            if width_of(spans) <= room - (chance < 1):
                has_gaps = valued and width_of(spans) + 4 <= room
                self._put(middle, row, line(" ", spans, " ") if has_gaps else spans)
                return

    def _reward(self, arrow: Arrow, room: int) -> Span:
        return reward_text(self._world, self._world.outcomes[arrow[:3]], room)

    def _chip(self, arrow: Arrow, room: int) -> Line:
        if len(self._world.offered(arrow.state)) < 2:  # its state shows the same
            return []
        pair, display = (arrow.state, arrow.action), self._sheet.display
        return label_chip(self._world, self._contents, self._overlay, pair, room, display)

    def _put(self, middle: int, row: int, spans: Line) -> None:
        x, is_number = (
            middle - width_of(spelled(spans)) // 2,
            plain(spans)[:1] in set(".0123456789"),
        )
        self._sheet.put(x - is_number, row, line(" " * is_number, spans))


def _apart(one: Arrow, other: Arrow) -> bool:
    (a, b), (c, d) = (sorted((arrow.tail, arrow.head)) for arrow in (one, other))
    return b <= c or d <= a
