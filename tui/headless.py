"""Run the app with no terminal, to see what it would show."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from qtui.tui.app import QtuiApp
from qtui.tui.drawing.paints import TRUE_COLOUR
from qtui.tui.session.session import Session
from qtui.tui.session.view import ViewOptions
from qtui.tui.session.workspace import Workspace
from qtui.tui.text import Line


@asynccontextmanager
async def headless_app(
    sessions: list[Session], size: tuple[int, int], *, light: bool = False
) -> AsyncIterator[QtuiApp]:
    app = QtuiApp(Workspace(sessions, ViewOptions(colours=TRUE_COLOUR)))
    app.workspace.editing = None  # a picture is of the run, and not of the editor
    app.has_light_background = light
    async with app.run_test(size=size):
        app.debugger.say()  # a message would cover the panes
        await app.at_rest()
        yield app


async def screen_of(app: QtuiApp) -> list[Line]:
    """The screen, once the exact answers that it waits for have come in."""
    app.redraw()
    await app.at_rest()
    while app.workspace.awaits_exact:
        await asyncio.sleep(0.01)
    await app.at_rest()
    return app.frame.lines()
