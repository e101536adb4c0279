"""The signals that ask a program to end: Ctrl+C, a dropped link and a kill."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

ENDINGS = [getattr(signal, n) for n in ("SIGINT", "SIGHUP", "SIGTERM") if hasattr(signal, n)]


@contextmanager
def handling_endings(handler: Callable[[int, object], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, handler)
        for number in ENDINGS
        if is_main and signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
