"""Waiting until the widgets have done all that a key or a redraw gave them to do."""

import asyncio
from typing import Any

from textual.app import App

REPAINT_POLL = 0.001  # seconds


class Settling:
    """Widgets and actions are tasks, so all are at rest when the event loop has none to run."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._one_at_a_time = asyncio.Lock()  # or two waiters would each take the other for work

    async def wait(self) -> None:
        loop: Any = asyncio.get_running_loop()
        async with self._one_at_a_time:
            while loop._ready or self._is_about_to_repaint():
                await asyncio.sleep(0 if loop._ready else REPAINT_POLL)

    def _is_about_to_repaint(self) -> bool:
        """That alone waits for a timer."""
        screens = self._app.screen_stack if self._app.return_code is None else []
        return any(screen._update_timer._active.is_set() for screen in screens)
