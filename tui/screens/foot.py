"""The last line of a screen: a message, or else hints at the likely keys."""

from collections.abc import Iterable, Sequence

from textual import events

from qtui.tui import palette
from qtui.tui.panes.board import SMALLEST
from qtui.tui.panes.lines import Lines
from qtui.tui.screens.keys import Hint
from qtui.tui.text import Line, Span, joined, line, paragraph, width_of

TOO_SMALL = "Too small: qtui needs {}×{}. q quits".format(*SMALLEST)


class Foot(Lines):
    """It grows upward, over the panes. A click on a hint presses its key."""

    _lines: Sequence[Line] = ()
    _hints: Sequence[Hint] = ()  # those on show

    def show(self, message: Line, hints: list[Hint]) -> None:
        """Of the hints, as many show as fit, and always the first one and the last two."""
        width, height = self.app.size
        room, self._hints = width - self.gutter.width, ()
        if width < SMALLEST[0] or height < SMALLEST[1]:
            self._lines = (paragraph(room, TOO_SMALL) + [[]] * height)[:height]
        elif message:
            self._lines = paragraph(room, message)[: height // 2]
        else:
            while len(hints) > 3 and width_of(hint_line(hints)) > room:
                del hints[-3]
            self._lines, self._hints = [hint_line(hints)], hints
        self.styles.height = len(self._lines)
        self.redraw()

    def body(self, width: int, height: int) -> list[Line]:
        return list(self._lines)

    def on_click(self, event: events.Click) -> None:
        for count, (key, _) in enumerate(self._hints, 1):
            if event.x - self.gutter.left < width_of(hint_line(self._hints[:count])):
                self.app.simulate_key(key)
                break


def hint_line(hints: Iterable[Hint]) -> Line:
    return joined("  ", (line(Span(key, palette.KEY), " ", does) for key, does in hints))
