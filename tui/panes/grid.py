"""The Grid pane: the world, the agent, and one layer of what it knows."""

from functools import partial

from qtui.engine.worlds.layout import Layout
from qtui.tui import palette
from qtui.tui.drawing.fans import FanPicture, states_around
from qtui.tui.drawing.graph import GraphPicture, Lettering, suits_a_row
from qtui.tui.drawing.grid import GridPicture, Mark, Window
from qtui.tui.drawing.viewport import window_on
from qtui.tui.numbers import signed
from qtui.tui.panes.layers import Layer, layer_of
from qtui.tui.panes.pane import Pane
from qtui.tui.session.breakpoints import cell_condition
from qtui.tui.text import Line, Part, Span, joined
from qtui.tui.widgets.keys import hint

AGENT = Mark("[", "]", f"reverse {palette.BOOTSTRAP}")
UPDATED = Mark("(", ")", f"reverse {palette.UPDATED}")
PICKED = Mark("<", ">", f"reverse {palette.STRONG}")
BOOTSTRAPPED = Mark("{", "}", palette.BOOTSTRAP)
TRAIL = Mark("•", "", palette.TRAIL, fills=False)
FURTHER = Mark("&", "", f"underline {palette.UPDATED}")
BREAKPOINT = Mark("*", "", palette.ALERT, fills=False)


class GridPane(Pane):
    NAME, TITLE = "grid", "Grid"
    _layer: Layer
    _window: Window | None = None
    _picture: GridPicture | GraphPicture | FanPicture | None = None

    def details(self) -> list[Part]:
        layout, window, layer = self.view.world.layout, self._window, self._layer
        details: list[Part] = [f"{layer.title}, in tenths" if layer.in_tenths else layer.title]
        if not (layout and window):
            return details
        is_cut = (window.rows, window.columns) != layout.shape
        if (is_cut or layer.in_tenths) and self.options.crowded and self.has_focus:
            details.append(hint("z", "shows more"))
        details.append(layout.plane_names[window.plane])
        if is_cut:
            details.append(Span("part of {}×{}".format(*layout.shape), palette.FAINT))
        return details

    def body(self, width: int, height: int) -> list[Line]:
        view = self.view
        self._layer = layer = layer_of(view)(view)
        if layout := view.world.layout:
            self._picture = self._grid(layout, layer, width, height)
        else:
            self._picture = self._graph(layer, width, height)
        lines = self._picture.lines()[:height]
        if len(lines) == height:
            return lines
        gap: list[Line] = [[]] if height - len(lines) > 1 else []
        return [*lines, *gap, self._legend(layer)]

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
            self.options.pick((state + down + right) % world.shape[0])

    def scroll(self, lines: int) -> None:
        self.move(lines, 0)

    def _grid(self, layout: Layout, layer: Layer, width: int, height: int) -> GridPicture:
        size = width, height, layer.cell_sizes
        self._window = window = window_on(layout, self.view.centre, *size, self._window)
        rows, columns = (
            slice(window.top, window.top + window.rows),
            slice(window.left, window.left + window.columns),
        )
        in_sight = layout.states[rows, columns, window.plane].ravel().tolist()
        return GridPicture(layout, window, layer.face, self._marks(in_sight))

    def _graph(self, layer: Layer, width: int, height: int) -> GraphPicture | FanPicture:
        world, lit = self.view.world, self.view.shown.updated
        lettering = partial(Lettering, layer.face, layer.label, lit=lit)
        known = None if self.view.snapshot.knows_world else self.view.snapshot.visits > 0
        if known is None and suits_a_row(world, width):
            row = GraphPicture(world, lettering(self._marks(list(range(world.shape[0])))), width)
            if len(row.lines()) <= height:
                return row
        centre = lit[0] if lit and self.options.picked is None else self.view.centre
        states = states_around(world, centre, height)
        return FanPicture(world, lettering(self._marks(states)), states, width, height, known)

    def _marks(self, in_sight: list[int]) -> dict[int, Mark]:
        """Later ones win."""
        view, shown = self.view, self.view.shown
        marks = dict.fromkeys(shown.trail, TRAIL)
        for state, _, reward in shown.snapshot.waiting:
            sign = signed(view.world.convert(reward))[0]
            marks[state] = Mark(sign, "", f"underline {palette.REWARD}")
        marks |= {state: FURTHER for state, _ in shown.further_pairs}
        if on := {text for text, is_on in shown.breakpoints.items() if is_on}:
            marks |= {s: BREAKPOINT for s in in_sight if cell_condition(view.world, s) in on}
        marks |= {state: BOOTSTRAPPED for state, _ in shown.bootstrapped}
        special = (shown.updated or [None])[0], shown.agent, self.options.picked
        return marks | {
            s: m for s, m in zip(special, (UPDATED, AGENT, PICKED), strict=True) if s is not None
        }

    def _legend(self, layer: Layer) -> Line:
        view, shown = self.view, self.view.shown
        if layer.needs_exact and not view.exact.solution:
            return [Span(view.exact.problem or "solving...", palette.FAINT)]
        lit: list[Part] = []
        if shown.snapshot.waiting:
            lit.append(Span("reward pending", f"underline {palette.REWARD}"))
        if shown.further_pairs:
            lit.append(Span(f"{FURTHER.left} updated too", FURTHER.style))
        return joined(
            "; ", [*lit, [Span(text, style or palette.FAINT) for text, style in layer.legend()]]
        )
