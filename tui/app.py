"""The app: it opens the debugger, and hands each key to the screen on top."""

import asyncio
from collections.abc import Callable

from textual import events

from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.session import Session
from qtui.tui.terminal.app import TerminalApp
from qtui.tui.terminal.patch import Patch
from qtui.tui.widgets.display import Display
from qtui.tui.widgets.driver import Driver
from qtui.tui.widgets.keys import key_name
from qtui.tui.widgets.page import Page


class QtuiApp(TerminalApp, inherit_bindings=False):
    def __init__(
        self,
        sessions: list[Session],
        ascii_only: bool = False,
        then: Callable[[Debugger], None] = lambda debugger: None,
    ) -> None:
        super().__init__(ascii_only)
        self.debugger = Debugger(sessions)
        self.pages: list[Page] = []
        self._then = then
        self._surface = Display()
        self._cancelled_before = 0.0

    def get_default_screen(self) -> Display:
        return self._surface

    def on_mount(self) -> None:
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

    @property
    def is_playing(self) -> bool:
        return bool(self.pages) and self.pages[-1].is_playing

    def draw(self) -> Patch | None:
        return self._surface.show(self.pages[-1], self.ascii_only) if self.pages else None

    def halt(self) -> None:
        for page in self.pages:
            page.driver.stop()

    def fall_back_to_ascii(self) -> None:
        super().fall_back_to_ascii()
        self.debugger.on_open()

    async def on_event(self, event: events.Event) -> None:
        # Input is taken here, strictly in order, and not through bindings: over SSH keys come
        # in bursts, and those after a ':' must not outrun the prompt that it opens.
        if isinstance(event, events.Key) and event.key == "ctrl+c":
            self.leave()
        elif isinstance(event, events.Key) and event.key == "ctrl+z":
            self.to_shell()
        elif isinstance(event, events.InputEvent | events.Paste):
            await self._take(event)
        else:
            await super().on_event(event)

    async def _take(self, event: events.InputEvent | events.Paste) -> None:
        if not self.is_playing:
            for page in list(self.pages):
                await self._wait_for(page.driver)
        if self._leaving or not self.pages or event.time < self._cancelled_before:
            return
        page = self.pages[-1]
        if isinstance(event, events.Key):
            page.press(key_name(event))
        elif isinstance(event, events.Paste):
            page.paste(event.text)
        elif isinstance(event, events.MouseEvent) and self._surface.point(page, event):
            self.paint()

    async def _wait_for(self, driver: Driver) -> None:
        """Keys typed ahead wait for work. One pressed while its progress shows cancels them."""
        is_typed_ahead = not driver.progress
        await driver.settle()
        if is_typed_ahead and (latest := self.latest_key_at):
            while driver.busy and not self.is_playing:
                if self.latest_key_at > latest:
                    self._cancelled_before = self.latest_key_at
                    return
                await asyncio.sleep(0.02)
