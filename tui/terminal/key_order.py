"""Input is obeyed strictly in order.

Over SSH keys come in bursts, and those after a ':' would outrun the dialog that it opens. So each
waits here until the widgets have settled, and until the work that the last one began has ended.
"""

import asyncio
from collections import deque
from collections.abc import Callable

from textual import events
from textual.app import App
from textual.widgets import Input

from qtui.tui.session.runner import JobRunner
from qtui.tui.text import printable

Entry = events.InputEvent | events.Paste

# With a Korean input method on, letter keys arrive as jamo.
_JAMO = "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ"
LETTERS = dict(zip(_JAMO, "qwertyuiopasdfghjklzxcvbnm", strict=True))
ALIASES = {"ctrl+h": "backspace", "ctrl+j": "enter"}  # Enter is Ctrl+J until the app has started
BEGINS_A_LINE, ENDS_A_LINE = ("colon", "ctrl+p"), ("enter", "escape")


class InputQueue:
    def __init__(self, app: App[None], runner: JobRunner, interrupt: Callable[[], None]) -> None:
        self._app, self._runner, self._interrupt = app, runner, interrupt
        self.waiting: deque[Entry] = deque()
        self.released: Entry | None = None  # the one that the widgets have now
        self.changed = asyncio.Event()

    def put(self, event: Entry) -> None:
        """While long work shows its progress, a key stops it, unless it is part of a command."""
        if isinstance(event, events.Key) and event.key in ALIASES:
            event = events.Key(ALIASES[event.key], None)
        if not self._runner.is_long or _key(event) in BEGINS_A_LINE or self._is_in_a_line():
            self.waiting.append(event)
            self.changed.set()
        elif _key(event) not in ("", "enter"):  # Enter is pressed again when its work seems slow
            self.waiting.clear()
            self._interrupt()
            if self._is_typing():  # the rest of that line has just been cancelled
                self.waiting.append(events.Key("escape", None))

    def take(self) -> Entry | None:
        """The next input, if it may pass now. The widgets are done with the one before."""
        may_pass = self.waiting and self._may_pass(self.waiting[0])
        self.released = self._as_meant(self.waiting.popleft()) if may_pass else None
        self.changed.clear()
        return self.released

    def _may_pass(self, entry: Entry) -> bool:
        if self._runner.is_long:  # a command can be typed meanwhile
            return _key(entry) in BEGINS_A_LINE or self._is_typing()
        return not self._runner.holds_keys

    def _is_typing(self) -> bool:
        return isinstance(self._app.focused, Input)

    def _is_in_a_line(self) -> bool:
        """Whether a line of text will be open once the waiting keys have been obeyed."""
        for key in map(_key, reversed([self.released, *self.waiting])):
            if key in (*BEGINS_A_LINE, *ENDS_A_LINE):
                return key in BEGINS_A_LINE
        return self._is_typing()

    def _as_meant(self, entry: Entry) -> Entry:
        if isinstance(entry, events.Paste):
            return events.Paste(printable(" ".join(entry.text.split())))
        if isinstance(entry, events.Key) and (letter := LETTERS.get(entry.character or "")):
            field = self._app.focused
            if not (field and field.check_consume_key(entry.key, entry.character)):
                return events.Key(letter, letter)
        return entry


def _key(entry: Entry | None) -> str:
    return entry.key if isinstance(entry, events.Key) else ""
