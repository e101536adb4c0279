"""The Grid pane: the world, the agent and its move, and one layer of what it knows."""

from qtui.engine.worlds.definition import Tables
from qtui.tui import palette
from qtui.tui.drawing import contents, paints
from qtui.tui.drawing.contents import Mark, Overlay, Scene
from qtui.tui.drawing.paints import Display
from qtui.tui.drawing.sheet import Sheet, chip, keyed
from qtui.tui.drawing.tables import suits_tables
from qtui.tui.drawing.tile import TileWriter, arrows
from qtui.tui.drawing.tiles import draw_grid
from qtui.tui.drawing.tiling import fits, tile_size
from qtui.tui.numbers import counted
from qtui.tui.panes.layers import LAYERS, Layer, layer_of
from qtui.tui.panes.overlay import overlay_of
from qtui.tui.panes.pane import MORE, Pane
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Part, Span, flowed, joined, line, padded, spelled, width_of

MISHAPS = {"blown": paints.WIND, "blocked": paints.WALL}  # the others are red
WIND = Mark("↑", paints.WIND, "wind")
TITLE_MARGIN = 10  # columns that the pane's name and border take


class GridPane(Pane):
    NAME, TITLE = "grid", "Grid"
    sheet = Sheet(0, 0, Display())
    tiles: TileWriter | None = None  # if the world is a grid
    _about: tuple[Part, ...] = ()

    def body(self, width: int, height: int) -> list[Line]:
        view, grid = self.view, self.view.world.layout
        kind = layer_of(view)
        if (
            view.snapshot.plan
            and not self.options.layer
            and grid
            and not fits(grid, width, height, (4, 2))
        ):
            kind = LAYERS["values"]  # planning is about numbers, so it is the arrows that go
        layer = kind(view)
        overlay = overlay_of(view, layer.shows_route)
        is_tight = self._fit(layer, width, height) > self._fit(layer, width, height - 1)
        rows = height if is_tight or height < 5 else height - 1  # the legend may have to go
        self.sheet = sheet = Sheet(width, rows, layer.display)
        scene, before = Scene(sheet, layer, overlay), self.tiles.tiling if self.tiles else None
        if grid:
            self.tiles = draw_grid(scene, grid, view.centre, before)
        else:
            from qtui.tui.panes.diagrams import draw_diagram  # the first frame seldom needs these

            draw_diagram(scene, view)
        self._about = self._details(layer, overlay, width, has_legend=rows < height)
        return sheet.lines() + ([self._legend(layer, overlay, width)] if rows < height else [])

    def details(self) -> list[Part]:
        return list(self._about)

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

    def _details(
        self, layer: Layer, overlay: Overlay, width: int, has_legend: bool
    ) -> tuple[Part, ...]:
        if layer.needs_exact and not self.view.exact.solution:
            return "no optimum" if self.view.exact.problem else "solving...", layer.title
        if not self.tiles:
            return (layer.title,)
        tiling, titles = self.tiles.tiling, layer.titles(self.tiles.shows_values)
        if self.view.letter:
            steps = counted(len(overlay.route) - 1, "step")
            return f"greedy route {steps}" if overlay.route else "", titles[-1]
        part = "" if tiling.is_whole else "part of {}×{}".format(*tiling.layout.shape)
        can_grow = part and self.options.crowded and self.has_focus and self.options.interactive
        keys = self._move_in_words(overlay), *self._mark_keys(overlay)
        move = [] if has_legend else [*flowed(filter(None, keys), width - TITLE_MARGIN), []][0]
        plane = tiling.layout.plane_names[tiling.plane]
        rest = move, MORE if can_grow else "", plane, Span(part, palette.FAINT)
        room = width - TITLE_MARGIN - width_of(joined("   ", [" ", *rest[:3]])) + 1
        title = next((each for each in titles if len(each) <= room), "" if move else titles[-1])
        return Span(title, palette.FAINT), *rest

    def _move_in_words(self, overlay: Overlay) -> Line:
        """What was unusual about it; and the choice, where no gap has an arrow for that."""
        move, display = overlay.move, self.options.display
        if not (move and self.tiles):
            return []
        words = [chip(word, MISHAPS.get(word, paints.MISHAP), display) for word in move.mishaps]
        if move.explored or not self.tiles.tiling.has_gaps:
            chosen = arrows([self.view.words.action(move.action)], 12)
            text = f"{'explored' if move.explored else 'chose'} {chosen} "
            words.insert(0, chip(text, move.paint, display))
        return joined(" ", words)

    def _mark_keys(self, overlay: Overlay) -> list[Line]:
        rare = set(overlay.signs.values())
        traces = [_trace_key(self.options)] * (not rare.isdisjoint(contents.TRACES))
        return traces + [_key(self.options, mark) for mark in sorted(rare - {*contents.TRACES})]

    def _legend(self, layer: Layer, overlay: Overlay, width: int) -> Line:
        """The move on the right, and on the left as many keys to the picture as fit."""
        keys = layer.legend()
        keys[1:1] = self._mark_keys(overlay)
        keys += [_key(self.options, contents.AGENT)] * (overlay.agent is not None)
        if writer := self.tiles:
            guess = "?" if writer.shows_values else "dim:"
            keys += [_said(guess, "first guess")] * writer.shows_guesses
            keys += [_said("━", "greedy route")] * bool(overlay.route)
            keys += [_said("corner:", "guessed distance")] * writer.shows_boundaries
            keys += [_key(self.options, WIND)] * bool(writer.tiling.layout.wind)
        move = spelled(self._move_in_words(overlay))
        room = width - width_of(move) - bool(move)
        first = [*flowed(map(spelled, keys), room), []][0]
        return line(padded(first if width_of(first) <= room else [], width - width_of(move)), move)


def signs(options: ViewOptions) -> list[Line]:
    """The key to the pictures, for the help."""
    marks = (
        contents.AGENT,
        Mark("▶", paints.UPDATED, "the move that it chose"),
        Mark("▶", paints.EXPLORED, "a move that explored"),
        Mark("▶", paints.MISHAP, "where it slipped"),
        *(contents.UPDATED, contents.BOOTSTRAPPED, contents.FURTHER, contents.WAITING),
        *(contents.BREAKPOINT, contents.PICKED, WIND),
        Mark("!", paints.STRANDED, "stranded: no probes lead to the goal"),
    )
    return [
        _said("▲▶", "greedy moves"),
        _said("━", "the greedy route, with no slips"),
        _said("?", "a first guess"),
        *(_key(options, mark) for mark in marks),
        _trace_key(options),
        _said("*", "in the Q-table: greedy"),
    ]


def _key(options: ViewOptions, mark: Mark) -> Line:
    return keyed(options.display, f" {mark.sign} ", mark.paint, mark.meaning)


def _said(sign: str, meaning: str) -> Line:
    return line(Span(sign, palette.STRONG), Span(f" {meaning}", palette.FAINT))


def _trace_key(options: ViewOptions) -> Line:
    shades = [chip(mark.sign, mark.paint, options.display) for mark in contents.TRACES]
    return line(shades, Span(" trace, weak to strong", palette.FAINT))
