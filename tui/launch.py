"""Open the app on the user's terminal, and lose nothing however it ends."""

import asyncio
import gc
import os
import re
import signal
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from qtui.engine.errors import InputError
from qtui.engine.runs.timeline import Timeline
from qtui.engine.signals import ENDINGS
from qtui.tui.console import complain, is_notebook_cell
from qtui.tui.session.session import Session
from qtui.tui.session.view import ViewOptions
from qtui.tui.session.workspace import Workspace
from qtui.tui.text import charset

if TYPE_CHECKING:
    from qtui.tui.app import QtuiApp
    from qtui.tui.lessons.script import Lesson

RESTORE_SECONDS = 8.0  # after a signal, a terminal that takes no output is waited for this long
CRASHED = 1  # Textual's return code, and our exit status


def launch(
    *timelines: Timeline, lesson: "Lesson | None" = None, resumed: str = "", status: int = 0
) -> NoReturn:
    """Show one timeline, or two side by side. Quitting ends the process with `status`.

    `resumed` names the rescue file that they came from.
    """
    _claim_terminal()
    gc.disable()  # all that is loaded stays, so no collection need look at it
    from qtui.tui import themes
    from qtui.tui.app import QtuiApp
    from qtui.tui.terminal.colours import colour_depth

    if re.match(r"linux|vt\d", os.environ.get("TERM", "")):  # these lack the symbols
        charset.is_ascii = True
    charset.letters = "ascii"  # Textual writes in UTF-8, whatever the locale
    options = ViewOptions(colours=colour_depth())
    workspace = Workspace([Session(timeline) for timeline in timelines], options)
    app = QtuiApp(workspace, lesson, themes.remembered(options.colours), resumed)
    gc.freeze()
    gc.enable()
    Ending(app).run(status)


def _claim_terminal() -> None:
    if is_notebook_cell():
        raise InputError(
            "the app needs a terminal, and cannot run in a notebook's cell. "
            'Here, use Python: import qtui; qtui.Run("cliff").play()'
        )
    attached = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    if not attached or os.environ.get("TERM") in ("dumb", "unknown"):
        raise InputError(
            "the app needs an interactive terminal (over SSH, try ssh -t). "
            "For plain text, use qtui trace WORLD"
        )
    for stale in ("COLUMNS", "LINES"):  # they would override the real size
        os.environ.pop(stale, None)
    os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"  # it breaks input methods
    sys.setswitchinterval(0.0005)  # so that a compiling thread cannot hold up keys for long


class Ending:
    """However the app ends, its runs are kept, the terminal is restored and the process goes."""

    def __init__(self, app: "QtuiApp") -> None:
        self._app, self._loop = app, asyncio.new_event_loop()
        self._signal = 0
        self._restored = threading.Event()
        self._once = threading.Lock()

    def run(self, status: int) -> NoReturn:
        """Run the app. `status` is the exit status if the user quits."""
        for number in ENDINGS:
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
            try:
                words = self._app.rescue.finish(keep=bool(self._signal or crashed))
            except InputError as error:
                words = f"the run could not be saved: {error}"
            if self._restored.wait(RESTORE_SECONDS):
                with suppress(OSError):  # the terminal may be gone
                    if words:
                        complain(words)
                    sys.stdout.flush()
        finally:
            # Python's own exit would wait for a compile or a solve that nobody needs now.
            os._exit(128 + self._signal if self._signal else CRASHED if crashed else status)
