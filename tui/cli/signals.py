"""Ctrl+C, a dropped link and a kill all end a command the same way: quietly, with nothing lost."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from qtui.engine.signals import handling_endings


class Signals:
    """While it is entered, each of them raises KeyboardInterrupt, so that clean-up code runs."""

    _entered: ClassVar["Signals | None"] = None

    def __init__(self) -> None:
        self.received = 0  # the number of the first
        self._holding = False

    def __enter__(self) -> "Signals":
        self._handling = handling_endings(self._on_signal)
        self._handling.__enter__()
        self._unraisable_hook, sys.unraisablehook = sys.unraisablehook, self._on_unraisable
        Signals._entered = self
        return self

    def __exit__(self, *error: object) -> None:
        self._handling.__exit__(None, None, None)
        sys.unraisablehook, Signals._entered = self._unraisable_hook, None

    @classmethod
    @contextmanager
    def held(cls) -> Iterator["Signals"]:
        """Put the interruption off until the block ends. A second Ctrl+C does not wait."""
        signals = cls._entered or cls()
        signals._holding = True
        try:
            yield signals
        finally:
            signals._holding = False
        if signals.received:
            raise KeyboardInterrupt

    def _on_signal(self, number: int, frame: object) -> None:
        is_first, self.received = not self.received, self.received or number
        # A hang-up often comes twice, and the second must not cut the clean-up short.
        if (is_first and not self._holding) or (not is_first and number == signal.SIGINT):
            raise KeyboardInterrupt

    def _on_unraisable(self, report: Any) -> None:
        """Python would print and drop an interruption that lands in a finalizer."""
        if isinstance(report.exc_value, KeyboardInterrupt):
            again = threading.Timer(0.01, signal.raise_signal, [signal.SIGINT])
            again.daemon = True
            again.start()
        else:
            self._unraisable_hook(report)
