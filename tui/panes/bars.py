"""The one-line panes: the header and the timeline."""

from collections.abc import Callable, Iterator

import numpy as np
from rich.cells import cell_len

from qtui.tui import palette
from qtui.tui.explain.stage import method_summary
from qtui.tui.session.scene import Scene
from qtui.tui.session.sides import LETTERS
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
        for about, clock in self._wordings(width):
            left, room = spelled(about, self.scene.look.ascii_only), width - width_of(clock) - 1
            if width_of(left) < room:
                break
        return [line(padded(left, max(0, room)), " ", clock)]

    def _wordings(self, width: int) -> Iterator[tuple[Line, Line]]:
        """What to say on the left and on the right, from the fullest to the briefest."""
        snapshot = self.scene.snapshot
        episode = snapshot.before.phase if snapshot.before else f"episode {snapshot.episode:,}"
        brief_episode = episode.replace("episode", "ep")
        step = Span(f"step {snapshot.step:,}", palette.STRONG)
        clock = joined("  ", [episode, step, self._status()])
        if self._side:
            letter = Span(self._side, f"bold {palette.SERIES[LETTERS.index(self._side)]}")
            clock = clock if width > 56 else joined("  ", [brief_episode, step])
            about = [*self._name.split(", "), snapshot.world.name]
            for kept in range(len(about), 0, -1):
                yield line(letter, "  ", " · ".join(about[:kept])), clock
            return
        world = snapshot.world.name
        rule, *exploration, factors = method_summary(snapshot.settings, snapshot.level)
        whole = " · ".join([world, rule, *exploration, factors])
        yield line(Span("qtui", palette.KEY), "  ", whole), clock
        yield line(whole), clock
        clock = joined("  ", [brief_episode, step, self._status()])
        yield line(whole), clock
        for about in [world, rule, factors], [world, rule], [world]:  # Stats has the exploration
            yield line(" · ".join(about)), clock


class TimelineBar(Pane):
    """From the first phase to the furthest step. A click goes there."""

    def __init__(self, scene: Scene, goto: Callable[[int], None]) -> None:
        self.scene, self._goto = scene, goto
        self._width = 1

    def draw(self, width: int, height: int) -> list[Line]:
        moment, position = self.scene.moment, self.scene.snapshot.position
        if moment.furthest > max(0, position):
            end = f" {moment.furthest:,}"
        else:
            end = " now" if position >= 0 else ""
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
