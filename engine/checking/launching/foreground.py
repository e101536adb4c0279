"""Run one script with the user's terminal. Ctrl+C reaches it once, and it ends in its own time."""

import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import sleep
from typing import IO, Any

from qtui.engine.checking.launching.process import (
    GRACE_SECONDS,
    Launch,
    ScriptProcess,
    check_script,
)
from qtui.engine.watching.execution import INTERRUPTED, Execution

ENDINGS = [getattr(signal, n) for n in ("SIGINT", "SIGHUP", "SIGTERM") if hasattr(signal, n)]
TOGETHER_SECONDS = 0.3  # signals this close count as one: `timeout` sends two at once

OnProgress = Callable[[ScriptProcess], None]


def run_script(
    script: Path,
    launch: Launch = Launch(),  # noqa: B008
    on_progress: OnProgress = lambda running: None,
    **streams: IO[Any] | None,
) -> Execution:
    """What the script did until it ended, however it ended. `streams` are as for `Popen`."""
    check_script(script)
    with _noting_signals() as received, _witness() as reached_group:
        running = ScriptProcess(script, launch, {}, **streams)
        while not running.has_ended() or received:
            if received:
                sleep(TOGETHER_SECONDS)
                number, received[:] = received[0], []
                if not reached_group():
                    running.process.send_signal(number)
                if number == signal.SIGINT and not running.ending:
                    running.end_as(INTERRUPTED)  # it may be saving, for however long that takes
                else:
                    running.end_as(INTERRUPTED, kill_in=GRACE_SECONDS)
            on_progress(running)
        return running.finish()


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """They raise nothing meanwhile, so no number of them can leave the script unattended."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, lambda number, frame: received.append(number))
        for number in ENDINGS
        if is_main and signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _witness() -> Iterator[Callable[[], bool]]:
    """Tells whether a signal went to the whole process group, and so to the script too.

    A terminal sends Ctrl+C to the group, but `kill` sends it to qtui alone. No system says which
    it was, so an idle process waits in the group, and dies of a signal that reaches it.
    """
    if sys.platform == "win32":  # the console tells all its processes
        yield lambda: True
        return
    with subprocess.Popen(["/bin/sh", "-c", "read line"], stdin=subprocess.PIPE) as idle:
        yield lambda: idle.poll() is not None
