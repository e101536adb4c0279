"""The one-line panes: the header and the timeline."""

from collections.abc import Callable

import numpy as np
from rich.cells import cell_len

from qtui.tui import palette
from qtui.tui.explain.stage import method_summary
from qtui.tui.session.scene import Scene
from qtui.tui.text import Line, Span, joined, line, padded, printable, spelled, width_of
from qtui.tui.widgets.pane import Pane

PHASE_SHARE = 0.07  # of the timeline, for each phase before learning


class Header(Pane):
    """The world and the method; or, for one of two sides, its letter and what sets it apart."""

    def __init__(
        self, scene: Scene, status: Callable[[], Span], side: str = "", name: str = ""
    ) -> None:
        self.scene, self._status, self._side, self._name = scene, status, side, name

    def draw(self, width: int, height: int) -> list[Line]:
        snapshot = self.scene.snapshot
        episode = snapshot.before.phase if snapshot.before else f"episode {snapshot.episode:,}"
        step = Span(f"step {snapshot.step:,}", palette.STRONG)
        about = [snapshot.world.name, *method_summary(snapshot.settings, snapshot.level)]
        title, clock = Span("qtui", palette.KEY), joined("  ", [episode, step, self._status()])
        if self._side:
            title = Span(self._side, f"bold {palette.SERIES['AB'.index(self._side)]}")
            about = [self._name, snapshot.world.name]
            clock = clock if width > 56 else joined("  ", [episode.replace("episode", "ep"), step])
        room = width - width_of(clock) - 1
        choices = [line(title, "  ", " · ".join(about[:kept])) for kept in range(len(about), 0, -1)]
        if not self._side:
            choices[1:1] = [line(" · ".join(about[:kept])) for kept in range(len(about), 0, -1)]
        choices = [spelled(choice, self.scene.look.ascii_only) for choice in choices]
        left = next((choice for choice in choices if width_of(choice) < room), choices[-1])
        return [line(padded(left, max(0, room)), " ", clock)]


class TimelineBar(Pane):
    """From the first phase to the furthest step. A click goes there."""

    def __init__(self, scene: Scene, goto: Callable[[int], None]) -> None:
        self.scene, self._goto = scene, goto
        self._width = 1

    def draw(self, width: int, height: int) -> list[Line]:
        moment, position = self.scene.moment, self.scene.snapshot.position
        end = (
            f" {moment.furthest:,}"
            if moment.furthest > max(0, position)
            else " now" * (position >= 0)
        )
        self._width = width = max(8, width - 12)
        here = self._column(position)
        cells = [
            Span("━", palette.BLUE) if x < here else Span("─", palette.FAINT) for x in range(width)
        ]
        for start in moment.phase_starts:
            cells[self._column(start)] = Span(
                "┼" if start > moment.phase_starts[0] else "├", palette.FAINT
            )
        marks = sorted((self._column(at), name) for name, at in moment.bookmarks.items())
        for column, name in marks:
            label = "".join(c if cell_len(c) == 1 else "?" for c in printable(name)[:12])
            first = column + 1 if column + len(label) < width else column - len(label)
            for x, character in enumerate(label, max(0, first)):
                cells[min(x, width - 1)] = Span(character, palette.PURPLE)
        for column, _ in marks:
            cells[column] = Span("◆", palette.REWARD)
        cells[here] = Span("•", f"reverse {palette.UPDATED}")
        return [[*cells, Span(end, palette.FAINT)]]

    def click(self, x: int, y: int) -> None:
        moment, (positions, columns) = self.scene.moment, self._scale()
        marked = [at for at in (*moment.bookmarks.values(), *positions) if self._column(at) == x]
        self._goto(marked[0] if marked else round(float(np.interp(x, columns, positions))))

    def _column(self, position: int) -> int:
        return round(float(np.interp(position, *self._scale())))

    def _scale(self) -> tuple[list[int], list[float]]:
        """Where each phase starts, and the end. Those before learning are drawn equally long."""
        starts, last = self.scene.moment.phase_starts, self._width - 1
        columns = [last * PHASE_SHARE * index for index in range(len(starts))]
        return [*starts, max(1, self.scene.moment.furthest)], [*columns, last]
