"""Open the app on the user's terminal, and lose nothing however it ends."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError
from qtui.engine.runs.run import Run
from qtui.engine.runs.timeline import Timeline
from qtui.tui.cli.output import complain, needs_ascii
from qtui.tui.session.session import Annotate, Session

if TYPE_CHECKING:
    from qtui.tui.app import QtuiApp
    from qtui.tui.screens.debugger.screen import Debugger


def launch(
    *timelines: Timeline,
    ascii_only: bool = False,
    annotate: Annotate | None = None,
    on_open: Callable[["Debugger"], None] = lambda debugger: None,
) -> int:
    """Show one timeline, or two side by side. Returns the exit status."""
    _claim_terminal()
    from qtui.tui.app import QtuiApp
    from qtui.tui.terminal.link import tolerate_odd_input

    tolerate_odd_input()
    app = QtuiApp([Session(t, annotate) for t in timelines], ascii_only or needs_ascii(), on_open)
    last_words: list[str] = []

    def end(number: int, frame: FrameType | None) -> None:
        for each in _ending_signals():
            signal.signal(each, signal.SIG_IGN)
        last_words.extend(_rescue(app))
        if number == getattr(signal, "SIGHUP", None):
            os._exit(128 + number)  # the terminal is gone, and writing to it could block
        app.leave_soon(128 + number)

    for number in _ending_signals():
        signal.signal(number, end)
    app.run()
    if app.return_code == 1:  # a crash
        last_words.extend(_rescue(app))
    for words in last_words:
        complain(words)
    if threading.active_count() > 1:  # a compile or a solve that nobody is waiting for
        sys.stderr.flush()
        os._exit(app.return_code or 0)
    return app.return_code or 0


def _claim_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        raise InputError(
            "the app needs an interactive terminal (over SSH, try ssh -t). "
            "For plain text, use qtui trace WORLD"
        )
    for stale in ("COLUMNS", "LINES"):  # they would override the real size
        os.environ.pop(stale, None)
    os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"  # it breaks input methods
    os.environ.setdefault("TEXTUAL_FPS", "240")  # we pace frames; this only cuts the wait
    sys.setswitchinterval(0.0005)  # so that a compiling thread cannot hold up keys for long


def _ending_signals() -> list[signal.Signals]:
    return [getattr(signal, n) for n in ("SIGHUP", "SIGTERM", "SIGINT") if hasattr(signal, n)]


def _rescue(app: "QtuiApp") -> list[str]:
    from qtui.tui.terminal.rescue import rescue

    run = app.halt()
    try:
        return [f"saved in {rescue(run)}; qtui --resume reopens it"] if isinstance(run, Run) else []
    except InputError as error:
        return [f"the run could not be saved: {error}"]
