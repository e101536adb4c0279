"""Pictures of a world that has no grid: a row of states, a list of branches, or two charts."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from qtui.engine.arrays import Bools
from qtui.engine.worlds import definition
from qtui.engine.worlds.definition import NumberLine, Tables
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.axis import Axis
from qtui.tui.drawing.contents import AGENT, Scene
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.sheet import Box, chip
from qtui.tui.drawing.tiles import draw_tables, suits_tables
from qtui.tui.drawing.tiling import following
from qtui.tui.numbers import number, percent, signed, table_number
from qtui.tui.text import Line, Span, first_fitting, joined, line, padded, shortened, width_of

LONGEST_NAME, LONGEST_IN_ROW = 16, 6  # of a state
MOST_OUTCOMES = 12  # of one action; more would never fit on its line
COLUMN_FROM = 5  # actions, whose labels then have one width
CLOSEST = 11  # columns from one state to the next, unless the world asks for a row
NUMERIC = set("−.0123456789")  # a shaft just before one of these would read as a minus
MARGIN, LEAST_CHART_ROWS = 5, 7  # the margin is for the numbers up the side of a chart


def draw_diagram(scene: Scene, world: World, centre: int, tried: Bools | None) -> None:
    """The kind that suits the world and fits. Of a log's world, only `tried` pairs are known."""
    sheet, hint = scene.sheet, None if scene.contents.by_action else world.picture
    states = _row_of(world, sheet.width) if tried is None else None
    if isinstance(hint, Tables) and suits_tables(hint, sheet.width, sheet.height):
        draw_tables(scene, hint)
    elif isinstance(hint, NumberLine) and sheet.height >= LEAST_CHART_ROWS:
        _draw_charts(scene, world, hint)
    elif not (states and Chain(scene, world).draw(states)):
        Branches(scene, world).draw(centre, world.available if tried is None else tried)


class Diagram:
    """What the pictures of states and arrows have in common."""

    def __init__(self, scene: Scene, world: World) -> None:
        (self.sheet, self.contents, self.overlay), self.world = scene, world

    def paint(self, state: int) -> Paint:
        """An end has no value, so it is painted as what it is."""
        if self.world.acting[state]:
            return int(self.contents.grounds(np.array([state]))[0])
        return paints.GOAL if self.world.goals[state] else paints.WALL

    def reward(self, outcome: np.void, room: int) -> Span:
        """It is named as a reward where there is room, so that it is not taken for a value."""
        paid = self.world.convert(float(outcome["reward"]))
        name, amount = ("cost", number(paid)) if self.world.costs else ("reward", signed(paid))
        noisy = f"{amount} ± {number(float(outcome['noise']))}" if outcome["noise"] else amount
        texts = f"{name} {noisy}", f"{name[0]} {noisy}", f"{name[0]} {amount}", amount
        return Span(first_fitting(texts, room), palette.PURPLE)

    def label(self, state: int, action: int, room: int) -> Line:
        """An action's label, in the colours of the Q-table while the update reads or writes it."""
        if (label := (labels := self.contents.labels(state)).get(action)) is None or room < 2:
            return []
        digits, lines_up = min(5 + (room > 9), room), len(labels) >= COLUMN_FROM and room > 5
        value = table_number(label.value, digits).rjust(digits * lines_up)
        text = f"{label.symbol} {value}" if room >= 7 else value
        text = text if label.led_to is None else f"to {self.world.state_name(label.led_to)}"
        paint = paints.BOOTSTRAP if (state, action) in self.overlay.read else label.paint
        paint = paints.UPDATED if (state, action) == self.overlay.updated else paint
        paint = label.paint if self.contents.is_mean else paint
        text = shortened(f" {text} " if room >= 9 else text, room)
        return [Span(text, paints.ground(paint, self.sheet.display))]


class Branches(Diagram):
    """Each state with its actions branching below it. This suits any world."""

    def draw(self, centre: int, known: Bools) -> None:
        """Every state if all fit; else `centre`, and as many as fit of those that it leads to."""
        world, height, row = self.world, self.sheet.height, 0
        states, outcomes = world.acting_states, world.outcomes[centre]
        if len(states) > height or len(states) + world.available[states].sum() > height:
            states = np.append(centre, outcomes["next_state"][outcomes["probability"] > 0])
        for state in dict.fromkeys(states.tolist()):
            actions = np.flatnonzero(known[state]).tolist()
            if not row or (world.acting[state] and row + len(actions) < height):
                self._state(row, state)
                self._actions(row + 1, state, actions)
                row += 1 + len(actions)

    def _state(self, row: int, state: int) -> None:
        face, mark = self.contents.face(state), self.overlay.marks.get(state)
        value = "" if math.isnan(face.value) else table_number(face.value, 7)
        about = joined("  ", [value, face.corner and f"boundary {face.corner}"])
        about = about if self.world.acting[state] else [Span("an end", palette.FAINT)]
        sign = chip(mark.sign, mark.paint, self.sheet.display) if mark else ""
        self._put(0, row, state, joined(" ", [self._node(state), about, sign]))

    def _actions(self, top: int, state: int, actions: list[int]) -> None:
        names, greedy = self.world.action_names, self.contents.face(state).actions
        lit = next((i for i, a in enumerate(actions) if (state, a) == self.overlay.updated), 0)
        room = max(1, self.sheet.height - 1)
        shown = actions[following(0, room, len(actions), lit) :][:room]
        labels = {action: self.label(state, action, 10) for action in shown}
        wide = min(self.sheet.width // 4, max((cell_len(names[a]) for a in shown), default=0))
        for row, action in enumerate(shown, top):
            style = palette.STRONG if action in greedy else palette.FAINT
            branch = Span(" ╰─ " if action == actions[-1] else " ├─ ", palette.FAINT)
            name = padded([Span(names[action], style)], wide)
            label = padded(labels[action], max(map(width_of, labels.values())))
            x = self._put(0, row, state, line(branch, name, " ", label, Span(" ─▶", style)))
            self._outcomes(x, row, state, action)

    def _outcomes(self, x: int, row: int, state: int, action: int) -> None:
        """Where an action leads, the likeliest first, with the mean reward of going there."""
        outcomes = self.world.outcomes[state, action]
        outcomes = outcomes[outcomes["probability"] > 0]
        targets, firsts, which = np.unique(outcomes["next_state"], True, True)
        chances, means = np.bincount(which, outcomes["probability"]), outcomes[firsts]
        means["reward"] = np.bincount(which, outcomes["probability"] * outcomes["reward"]) / chances
        for index in np.argsort(-chances, kind="stable")[:MOST_OUTCOMES]:
            target, mean = int(targets[index]), means[index]
            odds = Span(percent(chances[index]), palette.FAINT) if len(chances) > 1 else ""
            reward = self.reward(mean, 12) if mean["reward"] or mean["noise"] else ""
            x = self._put(x + 1, row, target, joined(" ", [self._node(target), odds, reward])) + 1

    def _put(self, x: int, row: int, state: int, spans: Line) -> int:
        """Half of a number would be another number, so what does not fit is left out."""
        fits = x + width_of(spans) <= self.sheet.width or not x
        end = self.sheet.put(x, row, spans if fits else [Span("…".ljust(self.sheet.width))])
        self.sheet.link(Box(x, row, end - x, 1), state)
        return end

    def _node(self, state: int) -> Span:
        name, display = shortened(self.world.state_name(state), LONGEST_NAME), self.sheet.display
        if state == self.overlay.agent:
            return chip(f"●{name} ", paints.AGENT, display)
        return Span(f" {name} ", paints.ground(self.paint(state), display) or palette.STRONG)


class Arrow(NamedTuple):
    state: int
    action: int
    outcome: int
    tail: int  # places in the row
    head: int
    is_taken: bool
    is_greedy: bool

    def clears(self, other: "Arrow") -> bool:
        (a, b), (c, d) = (sorted((arrow.tail, arrow.head)) for arrow in (self, other))
        return b <= c or d <= a


def _row_of(world: World, width: int) -> list[int] | None:
    """The states from left to right, if the world says so or is small and has no chance in it."""
    if isinstance(world.picture, definition.Chain):
        states = [world.find_state(name) for name in world.picture.order]
        return states if 4 * len(states) <= width else None
    if (world.shape[0] - 1) * CLOSEST > width - 9:
        return None
    states, heads = list(range(world.shape[0])), world.outcomes["next_state"]
    is_plain = (heads == heads[..., :1]).all(axis=2) & (heads[..., 0] != np.c_[states])
    short = all(cell_len(world.state_name(state)) <= LONGEST_IN_ROW for state in states)
    return states if short and is_plain[world.available].all() else None


class Chain(Diagram):
    """A small world as a row of states, with an arrow for each way between them."""

    def draw(self, states: list[int]) -> bool:
        """Returns whether there was room. An end may stand in several places of the row."""
        width, height, count = self.sheet.width, self.sheet.height, len(states)
        arrows = sorted(self._arrows(states), key=lambda arrow: abs(arrow.head - arrow.tail))
        bundles: dict[int, list[Arrow]] = defaultdict(list)  # by the place on their left
        lanes: list[list[Arrow]] = []  # above and below the row by turns
        for arrow in arrows:
            if abs(arrow.head - arrow.tail) == 1:
                bundles[min(arrow.tail, arrow.head)].append(arrow)
            elif free := [lane for lane in lanes if all(map(arrow.clears, lane))]:
                free[0].append(arrow)
            else:
                lanes.append([arrow])

        has_choices = self.world.available.sum(axis=1).max() > 1
        least = 3 if has_choices and width <= 10 * count else 5
        node = max(least, (width - 1) // (count * (5 if has_choices else 3) // 2)) | 1
        node, spacing = min(node, 23, (width + 1) // count - 1), 1 + (height > 8 + 4 * len(lanes))
        above, below = (n and 1 + n * spacing for n in (len(lanes[::2]), len(lanes[1::2])))
        thickest = max(map(len, bundles.values()), default=1)
        if (rows := min(height - above - below, max(thickest + 3, node, 5))) < 2:
            return False
        pitch, top = (width - node) // max(1, count - 1), (height + above - below - rows) // 2
        left = (width - node - pitch * (count - 1)) // 2
        boxes = [Box(left + place * pitch, top, node, rows) for place in range(count)]

        for index, lane in reversed(list(enumerate(lanes))):
            for arrow in lane:
                self._arch(arrow, boxes, (index // 2 + 1) * spacing, 1 if index % 2 else -1)
        for place, bundle in bundles.items():
            self._bundle(bundle, boxes[place], boxes[place + 1])
        heads = [a.head for a in arrows if a.is_taken and states[a.head] == self.overlay.agent]
        for place, (state, box) in enumerate(zip(states, boxes, strict=True)):
            self.sheet.link(Box(box.middle - pitch // 2, 0, pitch + 1, height), state)
            self._node(state, box, place in heads if heads else state == self.overlay.agent)
        return True

    def _arrows(self, states: list[int]) -> list[Arrow]:
        """Each goes to the nearest place of its next state."""
        move, arrows = self.overlay.move, []
        for tail, state in enumerate(states):
            outcomes, greedy = self.world.outcomes[state], self.contents.face(state).actions
            for action, outcome in np.argwhere(outcomes["probability"] > 0).tolist():
                target = outcomes[action, outcome]["next_state"]
                heads = [place for place, there in enumerate(states) if there == target]
                is_tried = move is not None and (move.state, move.action) == (state, action)
                is_taken = bool(move and is_tried and move.next_state in (None, target))
                if heads and target != state:
                    ends = tail, min(heads, key=lambda place: abs(place - tail))
                    arrows.append(Arrow(state, action, outcome, *ends, is_taken, action in greedy))
        return arrows

    def _node(self, state: int, box: Box, has_agent: bool) -> None:
        sheet, paint, face = self.sheet, self.paint(state), self.contents.face(state)
        sheet.fill(box, paint)
        if not paints.ground(paint, sheet.display) and box.rows > 3:
            sheet.outline(box, paints.PAPER)
        row, inset = box.row + max(0, (box.rows - 2) // 2), int(box.width > 6)
        name = AGENT.sign * (has_agent and not sheet.display.colours) + self.world.state_name(state)
        if has_agent:
            sheet.fill(Box(box.x + inset, row, box.width - 2 * inset, 1), paints.AGENT)
        sheet.centre(box.middle, row, shortened(name, box.width), palette.STRONG)
        if not math.isnan(face.value):
            value = table_number(face.value, min(6, box.width))
            named = f"{self.contents.symbol} {value}"
            sheet.centre(box.middle, row + 1, named if len(named) < box.width > 5 else value)
        sheet.write(box.x, box.bottom - 1 if box.rows > 3 else box.row, face.corner)
        if (mark := self.overlay.marks.get(state)) and box.rows > 3:
            sheet.write(box.right - len(mark.sign), box.row, mark.sign, on=mark.paint)

    def _bundle(self, arrows: list[Arrow], left: Box, right: Box) -> None:
        """The arrows between two neighbours, one under another."""
        x, room, middle = left.right, right.x - left.right, (left.right + right.x) // 2
        row, rows, is_packed = left.row, left.rows, 2 * len(arrows) > left.rows
        rewards = {self.reward(self.world.outcomes[arrow[:3]], room) for arrow in arrows}
        if shared := is_packed and len(rewards) == 1 and rows > 2:
            self._put(middle, row, [*rewards])
            row, rows = row + 1, rows - 1
        if len(arrows) > rows:
            read, rows = self.overlay.read, rows - 1
            ranked = sorted(arrows, key=lambda a: (a.is_taken, a[:2] in read, a.is_greedy))[::-1]
            more = f"+{len(arrows) - rows}{' more' * (room > 7)}"
            self._put(middle, row + rows, [Span(more, palette.FAINT)])
            arrows = sorted(ranked[:rows])
        each = min(rows // len(arrows), 4)
        captions = [self._caption(arrow, room - 2, paid=not shared) for arrow in arrows]
        for index, arrow in enumerate(arrows):
            y = row + (rows - each * len(arrows)) // 2 + each // 2 + index * each
            shaft = "─" * (room - 2)
            self._draw(arrow, x, y, f" {shaft}▶" if arrow.head > arrow.tail else f"◀{shaft}")
            if is_packed:
                self._put(middle, y, captions[index], max(map(width_of, captions)))
            else:
                self._put(middle, y - 1, self._caption(arrow, room, valued=False))
                self._put(middle, y, self._label(arrow, room - 3))

    def _arch(self, arrow: Arrow, boxes: list[Box], reach: int, outward: int) -> None:
        """An arrow that leaves the row, passes other states, and comes back."""
        tail, head = boxes[arrow.tail], boxes[arrow.head]
        edge, way = tail.bottom if outward > 0 else tail.row - 1, 1 if head.x > tail.x else -1
        ends = tail.middle + way * (tail.width // 4), head.middle - way * (head.width // 4)
        (left, right), row = sorted(ends), edge + outward * reach
        self._draw(arrow, left, row, ("─" * (right - left - 1)).join("╰╯" if outward > 0 else "╭╮"))
        for between in range(edge, row, outward):
            self._draw(arrow, left, between, "│")
            self._draw(arrow, right, between, "│")
        self._draw(arrow, ends[1], edge, "▲" if outward > 0 else "▼")
        self._put((left + right) // 2, row, self._caption(arrow, right - left - 3))

    def _draw(self, arrow: Arrow, x: int, row: int, glyphs: str) -> None:
        glyphs = glyphs.replace("─", "━") if arrow.is_taken or arrow.is_greedy else glyphs
        move, usual = self.overlay.move, "" if arrow.is_greedy else palette.FAINT
        self.sheet.write(x, row, glyphs, move.paint if move and arrow.is_taken else usual)

    def _caption(self, arrow: Arrow, room: int, paid: bool = True, valued: bool = True) -> Line:
        """The action, its chance, its reward and its label, in the fullest words that fit."""
        is_sure = (outcome := self.world.outcomes[arrow[:3]])["probability"] == 1
        names = {a: self.world.action_names[a] for a in self.world.offered(arrow.state)}
        widest = min(max(map(len, names.values())), 3)  # so that labels line up, as in b9 and b10
        name = names[arrow.action].ljust(widest) * (len(names) > 1)
        odds = "" if is_sure else Span(percent(outcome["probability"]), palette.FAINT)
        for words, named in (40, name), (8, name), (4, name), (2, name), (4, ""):
            reward = self.reward(outcome, words * (paid and bool(is_sure or outcome["reward"])))
            label = self._label(arrow, words + 2) if valued else []
            spans = joined(" ", [named, odds if words > 5 else "", reward.text and reward, label])
            if width_of(spans) <= room - (not is_sure):
                return line(" ", spans, " ") if valued and width_of(spans) + 4 <= room else spans
        return []

    def _label(self, arrow: Arrow, room: int) -> Line:
        has_choice = len(self.world.offered(arrow.state)) > 1  # or else its state shows the same
        return self.label(arrow.state, arrow.action, room) if has_choice else []

    def _put(self, middle: int, row: int, spans: Line, width: int = 0) -> None:
        """Centred, or at the left of a centred column of some `width`."""
        gap = " " * any(first.text[:1] in NUMERIC for first in spans[:1])
        left = middle - max(width, width_of(spans)) // 2
        self.sheet.put(left - len(gap), row, line(gap, spans))


def _draw_charts(scene: Scene, world: World, axes: NumberLine) -> None:
    """Each state's value above, and its smallest greedy action below."""
    (sheet, contents, overlay), states = scene, np.arange(world.shape[0])
    width, faces = max(1, sheet.width - MARGIN), contents.faces(states)
    firsts = np.arange(width) * len(states) // width  # of several states, the highest shows
    values = [face.value for face in faces]
    actions = [min(face.actions, default=math.nan) for face in faces]
    hottest = np.maximum.reduceat(contents.grounds(states), firsts)
    heat = hottest if sheet.display.colours else paints.WALL
    charts = [(f"value by {axes.states}", values, heat)] * contents.has_values
    charts += [(f"smallest greedy {axes.actions}", actions, paints.WALL)] * contents.has_arrows
    rows = (sheet.height - 2) // max(1, len(charts))
    for index, (name, numbers, paint) in enumerate(charts):
        axis, top, tall = Axis.over(numbers, keep=[0]), index * rows, 2 * (rows - 1)
        heights = np.ceil(axis.shares(np.fmax.reduceat(numbers, firsts)) * tall)
        bars = np.where(np.arange(tall)[::-1, None] < heights, paint, paints.PAPER)
        sheet.paste(MARGIN, 2 * top + 2, bars)
        sheet.write(MARGIN, top, name, palette.STRONG)
        for limit, row in (axis.high, top + 1), (axis.low, top + rows - 1):
            sheet.write(0, row, table_number(limit, MARGIN - 1).rjust(MARGIN - 1), palette.FAINT)

    foot = rows * max(1, len(charts))
    places = MARGIN + (2 * states + 1) * width // (2 * len(states))
    sheet.link(Box(MARGIN, 0, width, sheet.height), firsts)
    sheet.write(MARGIN, foot, "─" * width, palette.FAINT)
    for state in np.linspace(0, states[-1], 5).round().astype(int).tolist():
        name = world.state_name(state)
        sheet.centre(min(places[state], sheet.width - len(name)), foot + 1, name, palette.FAINT)
    for marked, mark in (*overlay.marks.items(), (overlay.agent, AGENT)):
        if marked is not None:
            sheet.write(places[marked], foot, mark.sign[0], on=mark.paint)
