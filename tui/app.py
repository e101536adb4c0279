"""The app: it opens the debugger, and hands each key to the screen on top."""

import asyncio
import traceback
from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.app import App

from qtui.engine.runs.timeline import Timeline
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.session import Session
from qtui.tui.terminal.link import Link
from qtui.tui.widgets.display import Display
from qtui.tui.widgets.driver import ENGINE_LOCK
from qtui.tui.widgets.keys import key_name
from qtui.tui.widgets.page import Page


class QtuiApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False

    def __init__(
        self,
        sessions: list[Session],
        ascii_only: bool = False,
        then: Callable[[Debugger], None] = lambda debugger: None,
    ) -> None:
        super().__init__(ansi_color=True)
        self.ascii_only = ascii_only
        self.debugger = Debugger(sessions)
        self.pages: list[Page] = []
        self._then = then
        self._surface = Display()
        self._link = Link(self, on_clear=self._paint_if_due)
        self._paint_due = False
        self._leaving: asyncio.Task[None] | None = None

    def get_default_screen(self) -> Display:
        return self._surface

    def on_mount(self) -> None:
        self._link.open()
        self.open(self.debugger)
        self._then(self.debugger)
        self.paint()

    def open(self, page: Page) -> None:
        page.app = self
        self.pages.append(page)
        page.on_open()

    def close(self, page: Page) -> None:
        self.pages.remove(page)
        self.paint()

    async def on_event(self, event: events.Event) -> None:
        # Input is taken here, strictly in order, and not through bindings: over SSH keys come
        # in bursts, and those after a ':' must not outrun the prompt that it opens.
        if isinstance(event, events.Key) and event.key == "ctrl+c":
            self.leave()
        elif isinstance(event, events.InputEvent | events.Paste) and self.pages:
            await self._take(event)
        elif not isinstance(event, events.AppBlur | events.AppFocus):  # these would repaint all
            await super().on_event(event)

    async def _take(self, event: events.InputEvent | events.Paste) -> None:
        if not self.pages[-1].is_playing:
            for page in list(self.pages):
                await page.driver.settle()
        page = self.pages[-1]
        if isinstance(event, events.Key):
            page.press(key_name(event))
        elif isinstance(event, events.Paste):
            page.paste(event.text)
        elif isinstance(event, events.MouseEvent) and self._surface.point(page, event):
            self.paint()

    def on_resize(self) -> None:
        self.call_next(self.paint)  # Textual takes in the new size after this handler

    def paint(self) -> None:
        self._paint_due = True
        self._paint_if_due()

    def _paint_if_due(self) -> None:
        """Draw the page on top, unless the link is still busy with earlier frames."""
        page = self.pages[-1] if self.pages and self._paint_due else None
        if page and self._link.has_room(1 if page.is_playing else 2):
            self._paint_due = False
            self._surface.show(page, self.ascii_only)

    def post_display_hook(self) -> None:
        self._link.painted()

    def on_cursor_position(self) -> None:
        self._link.answered()

    def crash(self, error: Exception) -> None:
        self._handle_exception(error)

    def _fatal_error(self) -> None:
        # Textual's own report prints every local variable, which takes seconds with our arrays.
        self.panic(Text(traceback.format_exc()))

    def leave(self, status: int = 0) -> None:
        async def drain_and_exit() -> None:
            await self._link.close()
            self.exit(return_code=status)

        for page in self.pages:
            page.driver.stop()
        self._leaving = self._leaving or asyncio.create_task(drain_and_exit())

    def leave_soon(self, status: int) -> None:
        """`leave`, for a signal handler."""
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.leave, status)

    def halt(self) -> Timeline:
        """Stop all work on the timeline, between two slices, and return it."""
        for page in self.pages:
            page.driver.stop()
        with ENGINE_LOCK:
            return self.debugger.sessions[0].timeline
