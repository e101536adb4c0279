"""The Grid pane: the world, the agent and its move, and one layer of what it knows."""

from bisect import bisect
from contextlib import suppress

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.speedup.events import Probe
from qtui.engine.worlds.definition import Tables
from qtui.engine.worlds.layout import CLIFF, HOLE
from qtui.engine.worlds.moves import MOVES
from qtui.tui import palette
from qtui.tui.drawing import contents, paints
from qtui.tui.drawing.contents import Mark, Move, Overlay, Scene
from qtui.tui.drawing.diagrams import draw_diagram
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import Sheet, chip
from qtui.tui.drawing.tile import TileWriter, arrows
from qtui.tui.drawing.tiles import draw_grid, suits_tables
from qtui.tui.drawing.tiling import fits, tile_size
from qtui.tui.explain.move import mishaps
from qtui.tui.numbers import counted
from qtui.tui.panes.layers import LAYERS, Layer, layer_of
from qtui.tui.panes.pane import MORE, Pane
from qtui.tui.session.typed import cell_condition
from qtui.tui.session.view import RunView, ViewOptions
from qtui.tui.text import Line, Part, Span, first_fitting, joined, line, padded, width_of

WIND = Mark("↑", paints.WIND, "wind")
ROUTE = Mark("━", paints.PAPER, "greedy route")
GUESS = Mark("?", paints.PAPER, "first guess")
BOUNDARY = Mark("corner:", paints.PAPER, "guessed distance")
TITLE_MARGIN = 10  # columns that the pane's name and border take
RAMP_FROM = 36  # columns for keys; in fewer, those of signs come before the colours
LONGEST_ROUTE = 1200  # steps; a longer one is not followed at each frame
TRACE_STEPS = 0.05, 0.25, 0.6  # the strengths at which a trace takes the next shade


class GridPane(Pane):
    NAME, TITLE = "grid", "Grid"
    sheet = Sheet(0, 0, Display())
    tiles: TileWriter | None = None  # if the world is a grid

    def body(self, width: int, height: int) -> list[Line]:
        view, grid = self.view, self.view.world.layout
        kind, shows_plan = layer_of(view), view.shown.plans and not self.options.layer
        if shows_plan and grid and not fits(grid, width, height, (4, 2)):
            kind = LAYERS["values"]  # planning is about numbers, so it is the arrows that go
        layer = kind(view)
        overlay = _overlay(view, layer.shows_route)
        is_tight = self._fit(layer, width, height) > self._fit(layer, width, height - 1)
        has_legend = height >= 5 and not is_tight
        self.sheet = Sheet(width, height - has_legend, self.options.display)
        scene = Scene(self.sheet, layer, overlay)
        if grid:
            last = self.tiles.tiling if self.tiles else None
            self.tiles = draw_grid(scene, grid, view.centre, last)
        else:
            is_picked = self.options.picked is not None
            centre = view.centre if is_picked or not overlay.updated else overlay.updated[0]
            tried = None if view.snapshot.knows_world else view.snapshot.visits > 0
            draw_diagram(scene, view.world, centre, tried)
        self.about = self._details(layer, overlay, width, has_legend)
        return self.sheet.lines() + ([self._legend(layer, overlay, width)] if has_legend else [])

    def click(self, x: int, y: int) -> None:
        self.options.pick(self.sheet.state_at(x, y))

    def move(self, down: int, right: int) -> None:
        """The first arrow picks the agent's own cell."""
        world, state = self.view.world, self.view.centre
        if self.options.picked is None:
            self.options.pick(state)
        elif world.layout:
            self.options.pick(world.layout.neighbour(state, down, right))
        else:
            row = -world.picture.shape[2] if isinstance(world.picture, Tables) else 1
            self.options.pick((state + down * row + right) % world.shape[0])

    def scroll(self, lines: int) -> None:
        self.move(lines, 0)

    def _fit(self, layer: Layer, width: int, height: int) -> tuple[int, bool]:
        """The rows of a tile, up to 4, if the world fits; and whether columns can be numbered."""
        grid, hint = self.view.world.layout, self.view.world.picture
        if grid and fits(grid, width, height, layer.least_tile):
            rows = tile_size(grid, width, height)[1]
            return min(4, rows), rows * grid.shape[0] + bool(grid.wind) < height
        return isinstance(hint, Tables) and suits_tables(hint, width, height), False

    def _details(self, layer: Layer, overlay: Overlay, width: int, has_legend: bool) -> list[Part]:
        if layer.needs_exact and not self.view.exact.solution:
            return ["no optimum" if self.view.exact.problem else "solving...", layer.title]
        if not self.tiles:
            return [Span(layer.title, palette.FAINT)]
        tiling, titles = self.tiles.tiling, layer.titles(self.tiles.shows_values)
        if self.view.letter:
            steps = counted(len(overlay.route) - 1, "step")
            return [f"greedy route {steps}" if overlay.route else "", titles[-1]]
        part = "" if tiling.is_whole else "part of {}×{}".format(*tiling.layout.shape)
        can_grow = part and self.options.crowded and self.has_focus and self.options.interactive
        move = [] if has_legend else self._move_in_words(overlay)
        rest: list[Part] = [move, MORE if can_grow else "", tiling.layout.plane_names[tiling.plane]]
        room = width - TITLE_MARGIN - width_of(joined("   ", [" ", *rest])) + 1
        has_signs = bool(overlay.signs) and not has_legend  # their key needs the title's room
        title = first_fitting(titles[-has_signs:], room) or ("" if move else titles[-1])
        room -= len(f"{title} · {part}")
        has_keys = has_signs or (room >= RAMP_FROM and not has_legend)
        keys = self._keys(layer, overlay, room) if has_keys else []
        return [Span(title, palette.FAINT), keys, *rest, Span(part, palette.FAINT)]

    def _move_in_words(self, overlay: Overlay) -> Line:
        """What was unusual about it; and the choice, where no gap has an arrow for that."""
        if not ((move := overlay.move) and self.tiles):
            return []
        chosen = arrows([self.view.words.action(move.action)], 12)
        words = [Span(word, palette.ALERT) for word in move.mishaps]
        if move.paint == paints.EXPLORED:
            words.insert(0, Span(f"explored {chosen}", palette.EXPLORED))
        elif not self.tiles.tiling.has_gaps:
            words.insert(0, Span(f"chose {chosen}", palette.UPDATED))
        return joined(", ", words)

    def _keys(self, layer: Layer, overlay: Overlay, width: int) -> Line:
        """As many whole keys to the picture as fit."""
        signs, display = set(overlay.signs.values()), self.options.display
        keys, traces = line(), [] if signs.isdisjoint(contents.TRACES) else _trace_key(display)
        marks = [*sorted(signs - {*contents.TRACES}), *layer.keys]
        marks += [contents.AGENT] * (overlay.agent is not None)
        if tiles := self.tiles:
            guess = GUESS if tiles.shows_values else GUESS._replace(sign="faded:")
            is_windy = bool(tiles.tiling.layout.wind)  # the route then jumps, and has no line
            route = ROUTE._replace(sign="bold arrows:") if is_windy else ROUTE
            marks += [guess] * tiles.has_guesses + [route] * bool(overlay.route)
            marks += [BOUNDARY] * tiles.shows_boundaries + [WIND] * is_windy
        ramp = layer.ramp() if width >= RAMP_FROM or not signs else []
        for key in ramp, traces, *(mark.key(display) for mark in marks):
            keys = longer if width_of(longer := joined("  ", [keys, key])) <= width else keys
        return keys

    def _legend(self, layer: Layer, overlay: Overlay, width: int) -> Line:
        """The keys on the left, and the move on the right."""
        room = width - width_of(move := self._move_in_words(overlay))
        keys = self._keys(layer, overlay, room - 2 * bool(move))
        return padded(line(padded(keys, room), move), width)


def signs(options: ViewOptions) -> list[Line]:
    """The key to the pictures, for the help."""
    marks = (
        Mark("▲▶", paints.PAPER, "greedy moves"),
        Mark("*", paints.PAPER, "in the Q-table: greedy"),
        *(ROUTE._replace(meaning="the greedy route, with no slips"), GUESS, contents.AGENT),
        Mark("▶", paints.UPDATED, "the move that it chose"),
        Mark("▶", paints.EXPLORED, "a move that explored"),
        Mark("▶", paints.MISHAP, "where it slipped"),
        *(contents.UPDATED, contents.BOOTSTRAPPED, contents.FURTHER, contents.WAITING),
        *(contents.BREAKPOINT, contents.PICKED, WIND),
        contents.STRANDED._replace(meaning="stranded: no probes lead to the goal"),
    )
    return [*(mark.key(options.display) for mark in marks), _trace_key(options.display)]


def _trace_key(display: Display) -> Line:
    shades = [chip(mark.sign, mark.paint, display) for mark in contents.TRACES]
    return line(shades, Span(" trace, weak to strong", palette.FAINT))


def _overlay(view: RunView, with_route: bool) -> Overlay:
    shown, route = view.shown, _greedy_route(view.snapshot) if with_route else []
    frames = dict.fromkeys(shown.read_states, contents.BOOTSTRAPPED)
    singled = {shown.updated_state: contents.UPDATED, view.options.picked: contents.PICKED}
    for state, mark in singled.items():
        if state is not None:
            frames.pop(state, None)  # so that it is drawn last
            frames[state] = mark
    marks = {state: contents.WAITING for state, _, _ in view.snapshot.waiting} | _further(view)
    marks |= dict.fromkeys(_stops(view), contents.BREAKPOINT) | _trip(view)
    pairs = shown.updated, shown.bootstrapped
    return Overlay(shown.agent, frames, marks, _move(view), route, *pairs)


def _greedy_route(snapshot: Snapshot) -> list[int]:
    """From the start to a goal, if every move goes as it is meant to. Empty if there is none."""
    world, starts = snapshot.world, np.flatnonzero(snapshot.world.starts)
    if not world.layout or len(starts) != 1:
        return []
    state = int(starts[0])
    route = {state: None}  # an ordered set
    while not world.goals[state] and len(route) < LONGEST_ROUTE:
        values = (snapshot.actions(state) if snapshot.plan else snapshot.q[state]).tolist()
        best = max(values)
        if not world.acting[state] or values.count(best) in (0, max(2, len(values))):
            return []
        outcomes = world.outcomes[state, values.index(best)].tolist()
        meant = [each for each in outcomes if each[0] > 0 and not each[5]] or outcomes
        if (state := meant[len(meant) // 2][3]) in route:
            return []
        route[state] = None
    return list(route) if world.goals[state] else []


def _move(view: RunView) -> Move | None:
    step, event, grid = view.shown.step, view.snapshot.event, view.world.layout
    if view.shown.plans or not (made := step or (event if isinstance(event, Probe) else None)):
        return None
    had_choice = len(view.world.offered(made.state)) > 1
    paint = paints.EXPLORED if step and step.explored and had_choice else paints.UPDATED
    if step and not view.shown.shows("observe"):
        return Move(made.state, made.action, paint)
    if not grid:
        return Move(made.state, made.action, paint, made.next_state)
    words = [mishap.split()[0] for mishap in mishaps(made, view.world)]
    slip = MOVES.get(made.slip, (0, 0)) if made.slip else None
    aimed = grid.neighbour(made.state, *(slip or view.world.moves[made.action] or (0, 0)))
    fell_at = aimed if "fell" in words and grid.symbol(aimed) == CLIFF else None
    words += ["fell"] * (not grid.exits and grid.symbol(made.next_state) == HOLE)
    return Move(made.state, made.action, paint, made.next_state, words, slip, fell_at)


def _trip(view: RunView) -> dict[int, Mark]:
    """Taxi's destination, and its passenger, who may be aboard."""
    grid = view.world.layout
    if not grid or not (trip := grid.trip((here := grid.place(view.centre))[2])):
        return {}
    cells = trip.destination, trip.passenger or here[:2]
    destination, passenger = (int(grid.states[*cell, here[2]]) for cell in cells)
    return {destination: contents.DESTINATION, passenger: contents.PASSENGER}


def _further(view: RunView) -> dict[int, Mark]:
    """The states that the step has also updated. A trace is shaded by its strength."""
    step, written = view.shown.step, view.shown.further_pairs
    updates = [update for update in step.updates[1:] if update.pair in written] if step else []
    if all(update.trace == 1 for update in updates):
        return {update.state: contents.FURTHER for update in updates}
    strongest_last = sorted(updates, key=lambda update: update.trace)
    return {u.state: contents.TRACES[bisect(TRACE_STEPS, u.trace)] for u in strongest_last}


def _stops(view: RunView) -> list[int]:
    """The states that have a breakpoint of their own."""
    states = []
    for condition, is_on in view.shown.breakpoints.items():
        with suppress(InputError):
            state = view.world.find_state(condition.partition(" == ")[2].strip("'\""))
            states += [state] * (is_on and cell_condition(view.world, state) == condition)
    return states
