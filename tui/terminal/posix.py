"""Textual's terminal driver, with receipts for its frames and a clean way out."""

import codecs
import os
import re
import signal
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from contextvars import copy_context
from select import select
from time import sleep
from typing import Any

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from qtui.tui.terminal.frame import CLEAR

CLICKS_AND_DRAGS = "\x1b[?1000{0}\x1b[?1002{0}\x1b[?1006{0}"  # Textual would hear every movement
ASK_BACKGROUND = "\x1b]11;?\x07"
BACKGROUND = re.compile(
    r"\x1b\]11;rgba?:([\da-f]{2})\w*/([\da-f]{2})\w*/([\da-f]{2})[\w/]*(?:\x07|\x1b\\)"
)
POLL_SECONDS = 0.1
STDERR = 2  # where Textual paints
# Over SSH, Esc and the next key often arrive together. Textual would lose the Esc.
ESCAPE_KEY = re.compile(r"\x1b(?=[^\[O])")


class PosixDriver(LinuxDriver):
    def __init__(self, app: Any, **options: Any) -> None:
        super().__init__(app, **options)
        self._listener, self._link, self._context = app, app.link, copy_context()
        self._parser = XTermParser()
        self._decode = codecs.getincrementaldecoder(sys.stdin.encoding)("replace").decode
        self._unheard: deque[Message] = deque()  # read, and waiting for the event loop
        self._unasked = 0  # bytes written since the last request for a receipt
        self._begun = ""
        self._is_gone = False

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        options = self._listener.options
        self.write(ASK_BACKGROUND * (options.colours > 16) + self._link.greeting())
        self._unasked = 0

    def stop_application_mode(self) -> None:
        self.write(CLEAR)  # for terminals that have no second screen to switch back from
        self.disable_input()
        # Answers still on their way would otherwise be typed into the user's shell.
        while not self._is_gone and (patience := self._link.patience()):
            if not self._unheard:
                self._unheard += self._read(patience)
            elif isinstance(event := self._unheard.popleft(), events.CursorPosition):
                self._link.answered(event.x + 1)
        self._unheard.clear()
        super().stop_application_mode()

    def write(self, data: str) -> None:
        if not self._is_gone:
            self._unasked += len(data.encode(errors="replace"))
            super().write(data)

    def end_frame(self) -> None:
        if self._unasked:
            self.write(self._link.sent(self._unasked))
            self._unasked = 0

    def is_jammed(self) -> bool:
        """Whether a write would block."""
        return not select([], [STDERR], [], 0)[1]

    def stop_process(self) -> None:
        """Stop as any program does on Ctrl+Z, and return once in the foreground again."""
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)  # with no shell to come back from, the system ignores it
        with suppress(OSError):
            while os.tcgetpgrp(self.fileno) != os.getpgrp():
                sleep(POLL_SECONDS)
        signal.signal(signal.SIGTSTP, handler)

    def run_input_thread(self) -> None:
        while not (self.exit_event.is_set() or self._is_gone):
            for event in self._read(POLL_SECONDS):
                self._unheard.append(event)
                self._loop.call_soon_threadsafe(self._deliver, context=self._context)

    def _deliver(self) -> None:
        if self._unheard:
            self._listener.hear(self._unheard.popleft())

    def _read(self, timeout: float) -> Iterator[Message]:
        if not select([self.fileno], [], [], timeout)[0]:
            yield from self._parser.tick()
            return
        data = b""
        with suppress(OSError):
            data = os.read(self.fileno, 1 << 16)
        if not data:  # a program under nohup or sudo may get no signal to say so
            self._is_gone = True
            os.kill(os.getpid(), signal.SIGHUP)
        text, self._begun = self._begun + self._decode(data), ""
        if answer := BACKGROUND.search(text):
            text = BACKGROUND.sub("", text)
            is_light = sum(bytes.fromhex("".join(answer.groups()))) > 3 * 128
            self._loop.call_soon_threadsafe(self._listener.hear_background, is_light)
        elif begun := re.search(r"\x1b\]11;[\w:/]*\Z", text):  # the rest of it is still to come
            text, self._begun = text[: begun.start()], begun[0]
        for index, piece in enumerate(ESCAPE_KEY.split(text)):
            if index:
                yield events.Key("escape", "\x1b")
            yield from self._parser.feed(piece) if piece else ()

    def _get_terminal_size(self) -> tuple[int, int]:
        """Of the terminal itself, wherever standard output goes."""
        with suppress(OSError):
            if all(size := os.get_terminal_size(self.fileno)):
                return size.columns, size.lines
        return 80, 24

    def _enable_mouse_support(self) -> None:
        self.write(CLICKS_AND_DRAGS.format("h"))

    def _disable_mouse_support(self) -> None:
        self.write(CLICKS_AND_DRAGS.format("l"))

    def _query_in_band_window_resize(self) -> None:
        """The signal serves, and this would leave some terminals reporting the mouse in pixels."""

    def _sigtstp_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._listener.to_shell, context=self._context)

    def _sigcont_application(self, *_: object) -> None:
        """Textual would start over, though a hang-up sends this signal too."""
