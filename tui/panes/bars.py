"""The one-line panes: the header and the timeline."""

from collections.abc import Callable

from qtui.tui import palette
from qtui.tui.explain.stage import method_summary
from qtui.tui.session.scene import Scene
from qtui.tui.text import Line, Span, joined, line, padded, spelled, width_of
from qtui.tui.widgets.pane import Pane

PRELUDE_SHARE = 0.2  # of the timeline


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
            label = (
                name.encode("ascii", "replace").decode()[:12] if not name.isascii() else name[:12]
            )
            first = column + 1 if column + len(label) < width else column - len(label)
            for x, character in enumerate(label, max(0, first)):
                cells[min(x, width - 1)] = Span(character, palette.PURPLE)
        for column, _ in marks:
            cells[column] = Span("◆", palette.REWARD)
        cells[here] = Span("•", f"reverse {palette.UPDATED}")
        return [[*cells, Span(end, palette.FAINT)]]

    def click(self, x: int, y: int) -> None:
        moment = self.scene.moment
        marked = [
            at for at in (*moment.bookmarks.values(), *moment.phase_starts) if self._column(at) == x
        ]
        zero, first = self._column(0), moment.phase_starts[0]
        if x < zero:
            position = round(first * (1 - x / zero))
        else:
            position = round(moment.furthest * min(1, (x - zero) / (self._width - 1 - zero)))
        self._goto(marked[0] if marked else position)

    def _column(self, position: int) -> int:
        moment = self.scene.moment
        first, last = moment.phase_starts[0], self._width - 1
        zero = round(last * PRELUDE_SHARE) if first else 0
        if position < 0:
            return max(0, int(zero * (1 - position / min(first, -1))))
        return min(last, zero + round((last - zero) * position / max(1, moment.furthest)))
