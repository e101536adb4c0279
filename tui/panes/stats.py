"""The Stats pane answers "has it converged?": a verdict, the reason, and a curve over the run."""

from time import monotonic

from qtui.tui.panes.bars import run_name
from qtui.tui.panes.pane import MORE, Pane
from qtui.tui.panes.stats_curves import curves_of
from qtui.tui.panes.stats_words import Wordings, facts, standing_of, verdict_of
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, beside, line, spelled, wrapped

WORDS_WIDTH, PLOT_WIDTH = 57, 38  # the second is the least for each of several plots
LOW = 4  # rows, up to which the verdict moves into the title
TALL = 14  # rows, from which all is shown, as when the pane is maximised
REPLOT_SECONDS = 1.0  # while playing, since a plot takes many bytes


class StatsPane(Pane):
    NAME, TITLE = "stats", "Stats"
    SIDE_BY_SIDE = "shared"

    def __init__(self, view: RunView) -> None:
        super().__init__(view)
        self._details: list[Part] = []
        self._curves: list[Line] = []
        self._drawn: tuple[object, object] = None, None  # their size, and what they show
        self._drawn_at = 0.0

    def details(self) -> list[Part]:
        return self._details

    def body(self, width: int, height: int) -> list[Line]:
        self._details, sides = [], self.view.sides
        if len(sides) > 1:  # each run's words stand under its grid, and the curves share their axes
            rows = max(2, min((height - 2) // 2, 6))
            left, right = (_words(view, width // 2 - 2, rows) for view in sides)
            words = beside(left, right, width // 2)
        elif height >= TALL:
            rows = min(8, height - 8)
            words = _words(self.view, width, rows, in_full=True)
        else:
            left_width, is_low = min(width, WORDS_WIDTH), height <= LOW
            words = _words(self.view, left_width - 1, height + is_low)
            hint = self.has_focus and self.options.crowded and self.options.interactive
            self._details = [words.pop(0) if is_low else "", MORE if hint else ""]
            return beside(words, self._cached_curves(width - left_width, height, 1), left_width)
        words += [[]] * (rows - len(words))
        most = 4 if height >= TALL else 2
        return words + self._cached_curves(width, height - len(words), most)

    def _cached_curves(self, width: int, height: int, most: int) -> list[Line]:
        episodes = [(view, view.snapshot.episodes) for view in self.view.sides]
        shown = [(v.exact, standing_of(v), e.count, e.curve[-1:].tobytes()) for v, e in episodes]
        resting = self.options.playing and monotonic() < self._drawn_at + REPLOT_SECONDS
        if (width, height) != self._drawn[0] or (shown != self._drawn[1] and not resting):
            self._curves = self._draw_curves(width, height, most) if height > 0 < width else []
            self._drawn, self._drawn_at = ((width, height), shown), monotonic()
        return self._curves

    def _draw_curves(self, width: int, height: int, most: int) -> list[Line]:
        curves = curves_of(self.view.sides)[:most]
        across = max(1, min(width // (PLOT_WIDTH + 4 * (len(self.view.sides) - 1)), len(curves), 2))
        down = 2 if len(curves) > across and height >= 10 else 1
        wide, tall, lines = width // across, (height + 1) // down - 1, []
        for row in range(down):
            blocks = [draw(wide - across, tall) for draw in curves[row * across :][:across]]
            block = beside(blocks[0], blocks[1], wide) if blocks[1:] else blocks[0]
            lines += block + [[]] * (tall + 1 - len(block))
        return lines[:height]


def _words(view: RunView, width: int, height: int, in_full: bool = False) -> list[Line]:
    """The verdict, the first reason or else all, and as many facts as fit."""
    headline, reasons = verdict_of(view)
    lines = [line(run_name(view), headline)]
    for wordings in reasons[: None if in_full else 1]:
        lines += _wrapped(wordings, width, height - len(lines) - (1 if view.letter else 2))
    known = facts(view, width, height - len(lines), in_full)
    stated = [(_wrapped(each, width, 1) or each[-1:])[0] for each in known]
    gap: list[Line] = [[]] if len(lines) + len(stated) < height and not view.letter else []
    return [*lines, *gap, *stated][:height]


def _wrapped(wordings: Wordings, width: int, rows: int) -> list[Line]:
    """The longest wording that fits, or nothing."""
    blocks = (wrapped(spelled(each), width) for each in wordings)
    return next((block for block in blocks if len(block) <= rows), [])
