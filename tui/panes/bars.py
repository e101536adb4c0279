"""The one-line panes: the header and the timeline."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich.cells import cell_len

from qtui.tui import palette
from qtui.tui.explain.stage import method_summary
from qtui.tui.panes.pane import Pane
from qtui.tui.session.side_by_side import LETTERS
from qtui.tui.text import Line, Span, joined, line, padded, printable, spelled, width_of

PHASE_WIDTH = 13  # columns of the timeline for each phase before learning, if there is room


class Header(Pane):
    """The world and the method; or, for one of two sides, its letter and what sets it apart."""

    NAME = "header"

    def body(self, width: int, height: int) -> list[Line]:
        width -= 2 * (self.view is not self.view.sides[-1])  # clear of the other side's
        for about, clock in self._wordings(width):
            left, room = spelled(about), width - width_of(clock) - 1
            if width_of(left) < room:
                break
        return [line(padded(left, max(0, room)), " ", clock)]

    def _wordings(self, width: int) -> Iterator[tuple[Line, Line]]:
        """What to say on the left and on the right, from the fullest to the briefest."""
        snapshot, checked = self.view.snapshot, self.view.shown.checked
        plans = snapshot.plan or (checked and checked.run.plans)
        longer, shorter = ("sweep", "backup") if plans else ("episode", "step")
        episode = snapshot.before.phase if snapshot.before else f"{longer} {snapshot.episode:,}"
        status = self.options.status if self.options.interactive else ""
        brief_episode = episode.replace("episode", "ep")
        step = Span(f"{shorter} {snapshot.step:,}", palette.STRONG)
        clock = joined("  ", [episode, step, status])
        if self.view.letter:
            letter = Span(
                f"run {self.view.letter}", f"bold {palette.SERIES[LETTERS.index(self.view.letter)]}"
            )
            clock = clock if width > 56 else joined("  ", [brief_episode, step])
            about = [*self.view.label.split(", "), snapshot.world.name]
            for kept in range(len(about), 0, -1):
                yield line(letter, "  ", " · ".join(about[:kept])), clock
            return
        world = snapshot.world.name
        rule, *exploration, factors = method_summary(snapshot.settings, snapshot.level)
        if snapshot.settings.init == "boundaries":  # Choi's name for Q-learning from that start
            rule = f"Speedup {rule}" if snapshot.settings.algo == "q" else f"{rule} from boundaries"
        if checked:
            world = " · ".join(dict.fromkeys([Path(checked.verdict.source).name, world]))
            rule = checked.run.loop.rule.label if checked.verdict.rule else "rule unknown"
        whole = " · ".join([world, rule, *exploration, factors])
        yield line(Span("qtui", palette.KEY), "  ", whole), clock
        yield line(whole), clock
        clock = joined("  ", [brief_episode, step, status])
        yield line(whole), clock
        brief = [each.replace("-greedy", "") for each in exploration]
        for about in [world, rule, *brief, factors], [world, rule, factors], [world, rule], [world]:
            yield line(" · ".join(about)), clock


class TimelineBar(Pane):
    """From the first phase to the furthest step. A click goes there."""

    NAME, SIDE_BY_SIDE = "timeline", "hidden"
    _width = 1

    def body(self, width: int, height: int) -> list[Line]:
        shown, position = self.view.shown, self.view.snapshot.position
        if shown.furthest > max(0, position):
            end = f" {shown.furthest:,}"
        else:
            end = " now" if position >= 0 else ""
        self._width = width = max(8, width - 12)
        here = self._column(position)
        cells = [
            Span("━", palette.BLUE) if x < here else Span("─", palette.FAINT) for x in range(width)
        ]
        prelude = self.view.snapshot.prelude
        phases = [*prelude.phases, "learning"] if prelude else [""]
        firsts = [self._column(start) for start in shown.phase_starts]
        for name, first, last in zip(phases, firsts, [*firsts[1:], width], strict=False):
            word = name.rpartition(" ")[2]
            label = "├" + (word if len(word) < last - first else "")
            cells[first : first + len(label)] = [Span(letter, palette.FAINT) for letter in label]
        marks = sorted((self._column(at), name) for name, at in shown.bookmarks.items())
        for column, name in marks:
            label = "".join(c if cell_len(c) == 1 else "?" for c in printable(name)[:12])
            first = column + 1 if column + len(label) < width else column - len(label)
            for x, character in enumerate(label, max(0, first)):
                cells[min(x, width - 1)] = Span(character)
        for column, _ in marks:
            cells[column] = Span("◆", palette.STRONG)
        cells[here] = Span("•", f"reverse {palette.UPDATED}")
        return [[*cells, Span(end, palette.FAINT)]]

    def click(self, x: int, y: int) -> None:
        shown, (positions, columns) = self.view.shown, self._scale()
        marked = [at for at in (*shown.bookmarks.values(), *positions) if self._column(at) == x]
        position = marked[0] if marked else round(float(np.interp(x, columns, positions)))
        self.request("seek", position)

    def _column(self, position: int) -> int:
        return round(float(np.interp(position, *self._scale())))

    def _scale(self) -> tuple[list[int], list[float]]:
        """Where each phase starts, and the end. Those before learning are drawn equally long."""
        starts, last = self.view.shown.phase_starts, self._width - 1
        columns = [
            min(PHASE_WIDTH, last / (len(starts) + 2)) * index for index in range(len(starts))
        ]
        return [*starts, max(1, self.view.shown.furthest)], [*columns, last]
