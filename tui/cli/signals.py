"""Ctrl+C, a dropped link and a kill all end a command the same way: quietly, with nothing lost."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qtui.engine.signals import handling_endings


class Signals:
    received = 0  # the number of the first
    _holding = False

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """In this block each of them raises KeyboardInterrupt, so that clean-up code runs."""

        def on_unraisable(report: Any) -> None:
            """Python would print and drop an interruption that lands in a finalizer."""
            if isinstance(report.exc_value, KeyboardInterrupt):
                again = threading.Timer(0.01, signal.raise_signal, [signal.SIGINT])
                again.daemon = True
                again.start()
            else:
                usual_hook(report)

        self.received, usual_hook, sys.unraisablehook = 0, sys.unraisablehook, on_unraisable
        try:
            with handling_endings(self._on_signal):
                yield
        finally:
            sys.unraisablehook = usual_hook

    @contextmanager
    def held(self) -> Iterator[None]:
        """Put the interruption off until the block ends. A second Ctrl+C does not wait."""
        self._holding = True
        try:
            yield
        finally:
            self._holding = False
        if self.received:
            raise KeyboardInterrupt

    def _on_signal(self, number: int, frame: object) -> None:
        is_first, self.received = not self.received, self.received or number
        # A hang-up often comes twice, and the second must not cut the clean-up short.
        if (is_first and not self._holding) or (not is_first and number == signal.SIGINT):
            raise KeyboardInterrupt


signals = Signals()  # a process has only one set of handlers
