"""Run one script with the user's terminal. Ctrl+C reaches it once, and it ends in its own time."""

import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import sleep
from typing import IO, Any

from qtui.engine.checking.launching import process
from qtui.engine.checking.launching.process import GRACE_SECONDS, Launch, ScriptProcess
from qtui.engine.signals import handling_endings
from qtui.engine.watching.execution import INTERRUPTED, Execution

TOGETHER_SECONDS = 0.3  # signals this close count as one: `timeout` sends two at once

OnProgress = Callable[[ScriptProcess], None]


def run_script(
    script: Path,
    launch: Launch = Launch(),  # noqa: B008
    on_progress: OnProgress = lambda running: None,
    **streams: IO[Any] | None,
) -> Execution:
    """What the script did until it ended, however it ended. `streams` are as for `Popen`."""
    process.check_script(script)
    received: list[int] = []  # signals raise nothing here, so that the script is never left alone
    with handling_endings(lambda number, _: received.append(number)), _witness() as reached_group:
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
