"""However the app ends, its runs are kept, the terminal is restored and the process goes."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from qtui.tui.console import complain
from qtui.tui.terminal.app import CRASHED, TerminalApp

SIGNALS = [getattr(signal, n) for n in ("SIGHUP", "SIGTERM", "SIGINT") if hasattr(signal, n)]
RESTORE_SECONDS = 8.0  # after a signal, a terminal that takes no output is waited for this long


class Ending:
    """`rescue` is told whether the app was cut off, on any thread, and returns what to say."""

    def __init__(self, app: TerminalApp, rescue: Callable[[bool], str]) -> None:
        self._app, self._rescue = app, rescue
        self._loop = asyncio.new_event_loop()
        self._signal = 0
        self._restored = threading.Event()
        self._once = threading.Lock()

    def run(self, status: int) -> NoReturn:
        """Run the app. `status` is the exit status if the user quits."""
        for number in SIGNALS:
            # A signal may land on any thread, and only the first call makes it wake an idle
            # loop. The second lets it through a loop that is blocked on a dead link.
            with suppress(NotImplementedError):  # on Windows
                self._loop.add_signal_handler(number, self._on_signal, number, None)
            signal.signal(number, self._on_signal)
        # Textual would swallow these, and leave a screen that no longer updates.
        self._loop.set_exception_handler(lambda _, report: self._on_error(report.get("exception")))
        threading.excepthook = lambda report: self._on_error(report.exc_value)
        self._app.run(loop=self._loop)
        self._restored.set()
        self._exit(status)

    def _on_signal(self, number: int, frame: object) -> None:
        if not self._signal:
            self._signal = number
            self._loop.call_soon_threadsafe(self._app.leave)
            # On a thread of its own, since a dead link can block the event loop.
            threading.Thread(target=self._exit, args=(0,)).start()

    def _on_error(self, error: BaseException | None) -> None:
        if isinstance(error, Exception):
            self._loop.call_soon_threadsafe(self._app.crash, error)

    def _exit(self, status: int) -> NoReturn:
        self._once.acquire()
        crashed = self._app.return_code == CRASHED
        try:
            words = self._rescue(bool(self._signal or crashed))
            if self._restored.wait(RESTORE_SECONDS):
                with suppress(OSError):  # the terminal may be gone
                    if words:
                        complain(words)
                    sys.stdout.flush()
        finally:
            # Python's own exit would wait for a compile or a solve that nobody needs now.
            os._exit(128 + self._signal if self._signal else CRASHED if crashed else status)
