"""Open the app on the user's terminal, and lose nothing however it ends."""

import gc
import os
import re
import sys
from typing import TYPE_CHECKING, NoReturn

from qtui.engine.errors import InputError
from qtui.engine.runs.timeline import Timeline
from qtui.tui.console import is_notebook_cell
from qtui.tui.session.session import Session
from qtui.tui.session.view import ViewOptions
from qtui.tui.session.workspace import Workspace
from qtui.tui.text import charset

if TYPE_CHECKING:
    from qtui.tui.lessons.script import Lesson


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
    from qtui.tui.terminal.ending import Ending

    if re.match(r"linux|vt\d", os.environ.get("TERM", "")):  # these lack the symbols
        charset.is_ascii = True
    charset.letters = "ascii"  # Textual writes in UTF-8, whatever the locale
    options = ViewOptions(colours=colour_depth())
    workspace = Workspace([Session(timeline) for timeline in timelines], options)
    app = QtuiApp(workspace, lesson, themes.remembered(options.colours), resumed)
    gc.freeze()
    gc.enable()

    def last_words(is_cut_off: bool) -> str:
        try:
            return app.rescue.finish(keep=is_cut_off)
        except InputError as error:
            return f"the run could not be saved: {error}"

    Ending(app, last_words).run(status)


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
