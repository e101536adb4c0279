"""The Stats pane answers "has it converged?": a verdict, the reason, and curves over the run."""

from functools import reduce
from time import monotonic

from qtui.tui import palette
from qtui.tui.panes.pane import Pane
from qtui.tui.panes.stats_curves import charts, plotted, sparklines
from qtui.tui.panes.stats_words import Wordings, exploring, facts, headline, reasons, standing_of
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, beside, line, spelled, width_of, wrapped

WORDS_WIDTH = 38, 56  # the least and the most
PLOT_WIDTH = 34  # the least
LOW, TALL = 4, 20  # rows: up to the first, curves are one line each; from the second, two rows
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
        self._details = []
        if len(self.view.sides) > 1:
            return self._side_by_side(width, height)
        if height >= TALL or width < WORDS_WIDTH[0] + PLOT_WIDTH:
            words = self._words(self.view, width, min(height, max(3, height // 3), 8))
            words += [[]] * (min(height // 3, 8) - len(words)) + [[]] * (height >= TALL)
            return words + self._cached_curves(width, height - len(words))
        left = min(max(WORDS_WIDTH[0], width // 3 + 4), WORDS_WIDTH[1])
        if height > LOW + 1:
            words = self._words(self.view, left - 2, height)
            return beside(words, self._cached_curves(width - left, height), left)

        # The verdict moves up into the title, and the reason takes a whole line.
        self._details = [headline(self.view), exploring(self.view)]  # a narrow header drops ε
        why = [self._fitted(wordings, width) for wordings in reasons(self.view)[: height > 1]]
        rows = height - len(why)
        words = [self._fitted(wordings, left - 1) for wordings in facts(self.view)[:rows]]
        block = beside(words, self._cached_curves(width - left, rows), left)
        return block + [[]] * (rows - len(block)) + why

    def _side_by_side(self, width: int, height: int) -> list[Line]:
        """Each run's words stand under its grid, and the curves share their axes."""
        rows = max(1, height - 1) if height <= LOW + 1 else min((height - 2) // 2, 7)
        left, right = (self._words(view, width // 2 - 2, rows) for view in self.view.sides)
        words = beside(left, right, width // 2)
        words += [[]] * (rows - len(words) + (height >= TALL))
        return words + self._cached_curves(width, height - len(words))

    def _words(self, view: RunView, width: int, height: int) -> list[Line]:
        """The verdict, then facts and reasons: as many as fit, with the first reason kept."""
        colour = palette.SERIES[view.sides.index(view)]
        name = Span(f"run {view.letter}  " if view.letter else "", f"bold {colour}")
        top, stated = line(name, headline(view)), [self._fitted(w, width) for w in facts(view)]
        if height >= 6:
            top += _gauge(view, min(width, WORDS_WIDTH[1]) - width_of(top), min(24, width - 29))
        why: list[Line] = []
        for wordings in reasons(view):
            room = height - 1 - len(why) - (len(stated) if why else min(2, height - 2, len(stated)))
            why += self._wrapped(wordings, width, room if height > 2 else 0)
        gap: list[Line] = [[]] if why and 2 + len(stated) + len(why) <= height else []
        return [top, *stated[: height - 1 - len(why)], *gap, *why]

    def _fitted(self, wordings: Wordings, width: int) -> Line:
        return (self._wrapped(wordings, width, 1) or wordings[-1:])[0]

    def _wrapped(self, wordings: Wordings, width: int, rows: int) -> list[Line]:
        """The longest wording that fits, or nothing."""
        blocks = (wrapped(spelled(each), width) for each in wordings)
        return next((block for block in blocks if len(block) <= rows), [])

    def _cached_curves(self, width: int, height: int) -> list[Line]:
        views = self.view.sides
        shown = [
            (
                v.exact,
                standing_of(v),
                v.snapshot.episodes.count,
                v.snapshot.episodes.curve[-1:].tobytes(),
            )
            for v in views
        ]
        resting = self.options.playing and monotonic() < self._drawn_at + REPLOT_SECONDS
        if (width, height) != self._drawn[0] or (shown != self._drawn[1] and not resting):
            self._curves = self._draw_curves(width, height) if height > 0 else []
            self._drawn, self._drawn_at = ((width, height), shown), monotonic()
        return self._curves

    def _draw_curves(self, width: int, height: int) -> list[Line]:
        views = self.view.sides
        found = charts(views)
        if height == 1 and len(views) > 1:
            left, right = (sparklines(found[:1], view, width // 2 - 2) for view in views)
            return beside(left, right, width // 2)
        if height <= LOW and len(views) == 1:
            return sparklines(found[: min(height, 2)], self.view, width)
        rows = 2 if height >= TALL - 6 and len(found) > 2 else 1
        fitting = width // (PLOT_WIDTH + 4 * (len(views) - 1))
        across = max(1, min(fitting, len(found) // rows, 3 if width > 130 else 2))
        wide, tall, lines = width // across, (height + 1) // rows - 1, []
        for row in range(rows):
            blocks = [plotted(c, views, wide - 2, tall) for c in found[row * across :][:across]]
            block = reduce(lambda right, left: beside(left, right, wide), reversed(blocks))
            lines += block + [[]] * (tall + 1 - len(block))
        return lines[:height]


def _gauge(view: RunView, room: int, width: int) -> Line:
    """The share of states whose best move is known, as a bar at the right of `room`."""
    standing = standing_of(view)
    if not (standing and standing.choices) or not 6 <= width < room:
        return []
    full = width * standing.known // standing.choices
    bar = line(Span("━" * full, palette.GREEN), Span("─" * (width - full), palette.FAINT))
    return line(" " * (room - width), bar)
