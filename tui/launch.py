"""Open the app on the user's terminal, and lose nothing however it ends."""

import gc
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from qtui.engine.errors import InputError
from qtui.engine.runs.run import Run
from qtui.engine.runs.timeline import Timeline
from qtui.tui.cli.output import needs_ascii
from qtui.tui.session.session import Annotate, Session

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

SLICE_PATIENCE = 2.0  # seconds that a rescue waits for the engine to come to rest


def launch(
    *timelines: Timeline,
    ascii_only: bool = False,
    annotate: Annotate | None = None,
    on_open: Callable[["Debugger"], None] = lambda debugger: None,
    status: int = 0,
) -> NoReturn:
    """Show one timeline, or two side by side. Quitting ends the process with `status`."""
    _claim_terminal()
    from qtui.tui.app import QtuiApp
    from qtui.tui.terminal.ending import Ending

    lacks_symbols = os.environ.get("TERM", "").startswith(("linux", "vt"))
    sessions = [Session(timeline, annotate) for timeline in timelines]
    app = QtuiApp(sessions, ascii_only or lacks_symbols or needs_ascii(), on_open)
    gc.freeze()  # all that is loaded stays, so no collection need look at it
    Ending(app, partial(_rescue, app.debugger)).run(status)


def _claim_terminal() -> None:
    attached = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    if not attached or os.environ.get("TERM") in ("dumb", "unknown"):
        raise InputError(
            "the app needs an interactive terminal (over SSH, try ssh -t). "
            "For plain text, use qtui trace WORLD"
        )
    for stale in ("COLUMNS", "LINES"):  # they would override the real size
        os.environ.pop(stale, None)
    os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"  # it breaks input methods
    os.environ.setdefault("TEXTUAL_FPS", "240")  # we pace frames; this only cuts the wait
    sys.setswitchinterval(0.0005)  # so that a compiling thread cannot hold up keys for long


def _rescue(debugger: "Debugger", cut_off: bool) -> str:
    """On quitting, a run is kept only if its world, settings and seed would not bring it back."""
    by_hand = debugger.has_unsaved_map or any(each.has_unsaved_work for each in debugger.sessions)
    if not (cut_off or by_hand):
        return ""
    from qtui.tui.terminal.rescue import rescue
    from qtui.tui.widgets.driver import ENGINE_LOCK

    at_rest = ENGINE_LOCK.acquire(timeout=SLICE_PATIENCE)  # for good: nothing may move a run now
    runs = [each.timeline for each in debugger.sessions if isinstance(each.timeline, Run)]
    if not runs:
        return ""
    try:
        return f"saved in {rescue(runs, may_replay=at_rest)}; qtui --resume reopens it"
    except InputError as error:
        return f"the run could not be saved: {error}"
