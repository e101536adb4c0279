"""Pacing for slow links. This is the one module that reaches into Textual's driver.

Textual keeps writing while SSH's buffers fill, so frames pile up and a pause is felt only
when they have drained. After each paint we ask the terminal where its cursor is, and paint
no more while the answers are outstanding.
"""

import asyncio
import codecs
import sys
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from textual.app import App

ASK_POSITION = "\x1b[6n"
CLICKS_AND_DRAGS_ONLY = "\x1b[?1003l\x1b[?1002h"  # Textual asks to hear every mouse movement
GIVE_UP_SECONDS = 3.0
MOST_UNANSWERED = 8


class Link:
    def __init__(self, app: App[Any], on_clear: Callable[[], None]) -> None:
        self._app, self._on_clear = app, on_clear
        self._unanswered = 0
        self._answers = False  # some terminals never do
        self._heard_at = 0.0
        self._watchdog: asyncio.TimerHandle | None = None
        self._closing = False

    def open(self) -> None:
        self._write(CLICKS_AND_DRAGS_ONLY)

    def painted(self) -> None:
        if self._unanswered < MOST_UNANSWERED and not self._closing:
            self._write(ASK_POSITION)
            self._heard_at = self._heard_at if self._unanswered else monotonic()
            self._unanswered += 1

    def answered(self) -> None:
        self._unanswered = max(0, self._unanswered - 1)
        self._answers, self._heard_at = True, monotonic()
        self._on_clear()

    def has_room(self, frames: int) -> bool:
        """Whether fewer than so many frames are on their way. If not, `on_clear` will follow."""
        if not self._answers or self._unanswered < frames:
            return True
        if self._watchdog:
            self._watchdog.cancel()
        wait = self._heard_at + GIVE_UP_SECONDS - monotonic()
        self._watchdog = asyncio.get_running_loop().call_later(wait, self._give_up)
        return False

    async def close(self) -> None:
        """Wait for the last answers, which would otherwise land in the user's shell."""
        self._closing = True
        while self._answers and self._unanswered and monotonic() < self._heard_at + GIVE_UP_SECONDS:
            await asyncio.sleep(0.01)
        self._write("\x1b[?1002l")

    def _give_up(self) -> None:
        if self._unanswered and monotonic() >= self._heard_at + GIVE_UP_SECONDS - 0.01:
            self._unanswered, self._answers = 0, False
            self._on_clear()

    def _write(self, sequence: str) -> None:
        if self._app._driver and not self._app.is_headless:
            self._app._driver.write(sequence)
            self._app._driver.flush()


def tolerate_odd_input() -> None:
    """Read keys in the terminal's own encoding. One stray byte would kill the input thread."""
    if sys.platform != "win32":
        from textual.drivers import linux_driver

        decoder = partial(codecs.getincrementaldecoder(sys.stdin.encoding), errors="replace")
        linux_driver.getincrementaldecoder = lambda _: decoder  # type: ignore[attr-defined,assignment]
