"""The last line of a screen: hints at the likely keys, or a message."""

from collections.abc import Iterable, Sequence

from textual import events

from qtui.tui import palette
from qtui.tui.panes.lines import Lines
from qtui.tui.screens.keys import Hint
from qtui.tui.text import Line, Span, joined, line, width_of


class Foot(Lines):
    """It grows upward, over the panes. A click on a hint presses its key."""

    _lines: Sequence[Line] = ()
    _hints: Sequence[Hint] = ()

    def show(self, lines: list[Line], hints: Sequence[Hint] = ()) -> None:
        self._lines, self._hints, self.styles.height = lines, hints, len(lines)
        self.redraw()

    def show_hints(self, hints: list[Hint], width: int) -> None:
        """As many as fit. The first one and the last two always show."""
        while len(hints) > 3 and width_of(hint_line(hints)) > width:
            del hints[-3]
        self.show([hint_line(hints)], hints)

    def body(self, width: int, height: int) -> list[Line]:
        return list(self._lines)

    def on_click(self, event: events.Click) -> None:
        for count, (key, _) in enumerate(self._hints, 1):
            if event.x < width_of(hint_line(self._hints[:count])):
                self.app.simulate_key(key)
                break


def hint_line(hints: Iterable[Hint]) -> Line:
    return joined("  ", (line(Span(key, palette.KEY), " ", does) for key, does in hints))
