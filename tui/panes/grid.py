"""The Grid pane: the world, the agent and its move, and one layer of what it knows."""

from qtui.engine.worlds.definition import Tables
from qtui.tui import palette
from qtui.tui.drawing import faces, paints
from qtui.tui.drawing.faces import Overlay, Picture
from qtui.tui.drawing.lettering import arrows
from qtui.tui.drawing.sheet import chip, keyed
from qtui.tui.drawing.tables import suits_tables
from qtui.tui.drawing.terrain import TRIP
from qtui.tui.drawing.tiles import TilePicture
from qtui.tui.drawing.tiling import Tiling, fits, tile_size
from qtui.tui.numbers import counted
from qtui.tui.panes.happenings import overlay_of
from qtui.tui.panes.layers import Layer, layer_of
from qtui.tui.panes.pane import Pane
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Part, Span, flowed, joined, line, spelled, width_of


class GridPane(Pane):
    NAME, TITLE = "grid", "Grid"
    _picture: Picture | None = None
    _tiling: Tiling | None = None
    _about: tuple[Part, ...] = ()

    def body(self, width: int, height: int) -> list[Line]:
        layer = layer_of(self.view)(self.view)
        overlay = overlay_of(self.view, layer.shows_route)
        # A world that can be read whole is worth more than its legend.
        is_tight = self._fit(layer, width, height) > self._fit(layer, width, height - 1)
        rows = height if is_tight or height < 5 else height - 1
        self._picture = self._picture_of(layer, overlay, (width, rows))
        lines = self._picture.lines()[:rows]
        self._about = self._details(layer, overlay, width, has_legend=rows < height)
        legend = [self._legend(layer, overlay, width)] if rows < height else []
        return [*lines, *[line()] * (rows - len(lines)), *legend]

    def details(self) -> list[Part]:
        return list(self._about)

    def click(self, x: int, y: int) -> None:
        if self._picture:
            self.options.pick(self._picture.state_at(x, y))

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

    def _fit(self, layer: Layer, width: int, height: int) -> int:
        """0 if the world does not fit; 1 if it does; 2 if its tiles also have two rows."""
        grid, hint = self.view.world.layout, self.view.world.picture
        if grid and fits(grid, width, height, layer.least_tile):
            return min(2, tile_size(grid, width, height)[1])
        return int(isinstance(hint, Tables) and suits_tables(hint, width, height))

    def _picture_of(self, layer: Layer, overlay: Overlay, size: tuple[int, int]) -> Picture:
        world, centre = self.view.world, self.view.centre
        if not world.layout:
            from qtui.tui.panes.diagrams import diagram_of  # the first frame seldom needs these

            return diagram_of(layer, overlay, size)
        drawn = layer, overlay, size, layer.display
        tiles = TilePicture(world.layout, world.action_names, centre, *drawn, self._tiling)
        self._tiling = tiles.tiling
        return tiles

    def _details(
        self, layer: Layer, overlay: Overlay, width: int, has_legend: bool
    ) -> tuple[Part, ...]:
        grid, picture = self.view.world.layout, self._picture
        if not (grid and isinstance(picture, TilePicture)):
            return (layer.title,)
        title, tiling = layer.title, picture.tiling
        if title.endswith(", boundary"):  # say which of its numbers the tiles have room for
            title = title if picture.lettering.shows_values else "greedy move, boundary"
            title = title.replace("greedy ", "") if width < 50 else title
        if self.view.letter:
            steps = counted(len(overlay.route) - 1, "step")
            return f"greedy route {steps}" if overlay.route else "", title
        part = "" if tiling.is_whole else "part of {}×{}".format(*grid.shape)
        can_grow = part and self.options.crowded and self.has_focus
        more = line(Span("z", palette.KEY), " shows more") if can_grow else ""
        move = [] if has_legend else joined(" ", self._move_in_words(overlay))
        return title, move, more, grid.plane_names[tiling.plane], Span(part, palette.FAINT)

    def _move_in_words(self, overlay: Overlay) -> list[Span]:
        """Small tiles have no room to tell of it themselves."""
        picture, move = self._picture, overlay.move
        if not (move and isinstance(picture, TilePicture) and picture.course) or picture.tiling.gap:
            return []
        chosen, events = (
            arrows([self.view.words.action(move.action)], 12, False),
            picture.course.events,
        )
        words = {f"{'explored' if move.explored else 'chose'} {chosen}": move.paint}
        words |= {word: paint for word, paint in events.items() if word != "explored"}
        return [chip(word, paint, self.options.display) for word, paint in words.items()]

    def _legend(self, layer: Layer, overlay: Overlay, width: int) -> Line:
        """As many of the keys to what is on the screen as fit on one line."""
        exact, picture, options = self.view.exact, self._picture, self.options
        if layer.needs_exact and not exact.solution:
            return [Span(exact.problem or "solving...", palette.FAINT)]
        first, *others = layer.legend() or [[]]
        grid = self.view.world.layout
        has_ties = isinstance(picture, TilePicture) and picture.lettering.shows_ties
        rare = {mark for mark in overlay.marks.values() if not mark.framed}
        move = joined(" ", self._move_in_words(overlay))
        keys = [
            first if width_of(spelled(first + move)) + 3 <= width or not move else [],
            move,
            *(keyed(options.display, mark.sign, mark.paint, mark.meaning) for mark in sorted(rare)),
            keyed(options.display, "●", paints.AGENT, "agent") if overlay.agent is not None else [],
            *others,
            *(keyed(options.display, *key) for key in TRIP if grid and grid.stops),
            keyed(options.display, "↑", paints.WIND, "wind") if grid and grid.wind else [],
            line("━", Span(" greedy route", palette.FAINT)) if overlay.route else [],
            line("↗ ◇", Span(" ties", palette.FAINT)) if has_ties else [],
        ]
        legend = flowed((spelled(key) for key in keys if key), width, "   ")
        return line(" " * ((width - width_of(legend[0])) // 2), legend[0]) if legend else []


def signs(options: ViewOptions) -> list[Line]:
    """The key to the pictures, for the help."""
    marks = faces.UPDATED, faces.BOOTSTRAPPED, faces.FURTHER, faces.WAITING, faces.BREAKPOINT
    return [
        keyed(options.display, "●", paints.AGENT, "the agent, and its greedy move"),
        keyed(options.display, "▶", paints.UPDATED, "the move that it chose"),
        keyed(options.display, "▶", paints.EXPLORED, "a move that explored"),
        keyed(options.display, "▶", paints.MISHAP, "where it slipped or fell"),
        keyed(options.display, "↑", paints.WIND, "wind"),
        line("━", Span(" the greedy route, with no slips", palette.FAINT)),
        line("↗ ◇", Span(" greedy moves that tie: up or right; others", palette.FAINT)),
        keyed(options.display, "!", paints.STRANDED, "stranded: no probes lead to the goal"),
        *(
            keyed(options.display, mark.sign, mark.paint, mark.meaning)
            for mark in (*marks, faces.PICKED)
        ),
        line("*", Span(" in the Q-table: greedy", palette.FAINT)),
    ]
