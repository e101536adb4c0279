"""The low panes above and below the others: the header, the timeline and a lesson's caption."""

from itertools import pairwise, product
from pathlib import Path

import numpy as np
from rich.cells import cell_len

from qtui.tui import palette
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.explain.stage import method_summary
from qtui.tui.panes.pane import Pane
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Span, joined, line, padded, paragraph, width_of

PHASE_WIDTH = 13  # columns of the timeline for each phase before learning, if there is room
WIDEST_CAPTION = 110


def run_name(view: RunView) -> Span:
    """For one of two runs, in the colour of its curves."""
    name = f"run {view.letter}  " * bool(view.letter)
    return Span(name, f"bold {palette.SERIES[view.sides.index(view)]}")


class Header(Pane):
    """The world and the method; or, for one of two sides, its letter and what sets it apart."""

    NAME = "header"

    def body(self, width: int, height: int) -> list[Line]:
        view, names = self.view, self._names()
        width -= 2 * (view is not view.sides[-1])  # clear of the other side's
        parts = (" · ".join(names[:kept]) for kept in range(len(names), 0, -1))
        texts = " · ".join(names), *(part.replace("ε-greedy 0", "ε 0") for part in parts)
        abouts, clocks = [line(run_name(view), text) for text in texts], self._clocks(width)
        fullest = line(Span("qtui  " * (not view.letter), palette.KEY), abouts[0]), clocks[0]
        for about, clock in fullest, *product(abouts, clocks):
            if width_of(about) < (room := width - width_of(clock) - 1):
                break
        return [line(padded(about, max(0, room)), " ", clock)]

    def _names(self) -> list[str]:
        snapshot, checked, world = self.view.snapshot, self.view.shown.checked, self.view.world.name
        if self.view.letter:
            return [*self.view.label.split(", "), world]
        rule, *exploration, factors = method_summary(snapshot.settings, snapshot.level)
        if snapshot.prelude and snapshot.settings.init == "boundaries":  # Speedup is Choi's name
            rule = f"Speedup {rule}" if snapshot.settings.algo == "q" else f"{rule} from boundaries"
        if checked:
            world = " · ".join(dict.fromkeys([Path(checked.verdict.source).name, world]))
            rule = checked.run.loop.rule.label if checked.verdict.rule else "rule unknown"
            factors = f"γ {snapshot.settings.gamma:g}" if checked.run.plans else factors
        return [world, rule, *exploration, factors]

    def _clocks(self, width: int) -> list[Line]:
        """In full, and in short."""
        snapshot = self.view.snapshot
        longer, shorter = ("sweep", "backup") if self.view.shown.plans else ("episode", "step")
        episode = snapshot.before.phase if snapshot.before else f"{longer} {snapshot.episode:,}"
        step = Span(f"{shorter} {snapshot.step:,}", palette.STRONG)
        has_status = self.options.interactive and (width > 52 or not self.view.letter)
        rest = joined("  ", [step, self.options.status if has_status else ""])
        clocks = [line(each, "  ", rest) for each in (episode, episode.replace("episode", "ep"))]
        return clocks[width < 64 :]  # two sides are then worded alike


class TimelineBar(Pane):
    """From the first phase to the furthest step. A click goes there."""

    NAME, SIDE_BY_SIDE = "timeline", "hidden"
    _width = 1

    def body(self, width: int, height: int) -> list[Line]:
        shown, position = self.view.shown, self.view.snapshot.position
        sheet, prelude = Sheet(width, 1, self.options.display), self.view.snapshot.prelude
        self._width = width = max(8, width - 12)
        here, firsts = self._column(position), [*map(self._column, shown.phase_starts), width]
        phases = [*prelude.phases, "learning"] if prelude else [""]
        if prelude and position >= 0:  # their own names mean nothing to one who has not seen them
            phases, firsts = ["first guesses", "learning"], [0, *firsts[-2:]]
        end = f"{shown.furthest:,}" if shown.furthest > max(0, position) else "history"
        start = firsts[-2] if position >= 0 else 0
        sheet.write(0, 0, f"{'─' * width} {end}", palette.FAINT)
        sheet.write(start, 0, "━" * (here - start), palette.KEY)
        for name, (first, last) in zip(phases, pairwise(firsts), strict=False):
            word = name if len(name) < last - first else name.rpartition(" ")[2]
            sheet.write(first, 0, "├" + word * (len(word) < last - first), palette.FAINT)
        marks = sorted((self._column(at), name[:12]) for name, at in shown.bookmarks.items())
        for x, name in marks:
            sheet.write(x + 1 if x + cell_len(name) < width else x - cell_len(name), 0, name)
        for x, _ in marks:
            sheet.write(x, 0, "◆", palette.STRONG)
        sheet.write(here, 0, "•", f"reverse {palette.KEY}")
        return sheet.lines()

    def click(self, x: int, y: int) -> None:
        shown, (positions, columns) = self.view.shown, self._scale()
        marked = [at for at in (*shown.bookmarks.values(), *positions) if self._column(at) == x]
        position = marked[0] if marked else round(float(np.interp(x, columns, positions)))
        self.call_later(self.run_action, ("screen", "seek", (position,)))

    def _column(self, position: int) -> int:
        return round(float(np.interp(position, *self._scale())))

    def _scale(self) -> tuple[list[int], list[float]]:
        """Where each phase starts, and the end. Those before learning are drawn equally long."""
        starts, last = self.view.shown.phase_starts, self._width - 1
        each = min(PHASE_WIDTH, last / (len(starts) + 2))
        columns = [each * index for index in range(len(starts))]
        return [*starts, max(1, self.view.shown.furthest)], [*columns, last]


class CaptionPane(Pane):
    NAME, TITLE = "caption", "Lesson"
    SIDE_BY_SIDE, TAKES_FOCUS = "shared", False

    def body(self, width: int, height: int) -> list[Line]:
        if not (caption := self.options.caption):
            return []
        self.about = caption.about
        return paragraphs(min(width, WIDEST_CAPTION), caption.text)


def paragraphs(width: int, text: Line, indent: int = 0) -> list[Line]:
    """Wrapped, with its own line breaks kept."""
    parts: list[Line] = [[]]
    for words, style in text:
        first, *later = words.split("\n")
        parts[-1].append(Span(first, style))
        parts += [[Span(" " * indent + each, style)] for each in later]
    return [row for part in parts for row in paragraph(width, part, indent=indent)]
