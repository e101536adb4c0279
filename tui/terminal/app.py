"""A Textual app that paces its frames, and leaves the terminal as it found it."""

import os
import traceback
from asyncio import TimerHandle, get_running_loop
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from rich.text import Text
from textual import events
from textual._compositor import CompositorUpdate
from textual.app import App
from textual.driver import Driver
from textual.filter import LineFilter
from textual.message import Message
from textual.screen import Screen

from qtui.tui.terminal.colours import filters_for
from qtui.tui.terminal.link import Link
from qtui.tui.terminal.patch import Patch
from qtui.tui.text import printable

if TYPE_CHECKING:
    from qtui.tui.terminal.posix import PosixDriver

CRASHED = 1
JAMMED_SECONDS = 0.05


class TerminalApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False

    def __init__(self, ascii_only: bool) -> None:
        super().__init__(ansi_color=True)
        self.ascii_only = ascii_only
        self.link = Link()
        self.latest_key_at = 0.0  # of those from the terminal, though it may still be queued
        self._colours = filters_for(self.console.color_system)
        self._paint_due = self._whole_due = self._leaving = False
        self._last_sent = ""
        self._retry: TimerHandle | None = None

    @property
    def is_playing(self) -> bool:
        """Whether frames come by the clock, and not in answer to keys."""
        raise NotImplementedError

    def draw(self) -> Patch | None:
        """Bring the widgets up to date. Returns what changed, unless they ask to be repainted."""
        raise NotImplementedError

    def halt(self) -> None:
        """Stop all work."""
        raise NotImplementedError

    def fall_back_to_ascii(self) -> None:
        self.ascii_only = True

    def paint(self) -> None:
        """Draw now, or as soon as the link has room."""
        self._paint_due = True
        self._paint_if_due()

    def leave(self) -> None:
        self._leaving = True
        self.halt()
        self.exit(return_code=self.return_code or 0)

    def crash(self, error: Exception) -> None:
        self._handle_exception(error)

    def to_shell(self) -> None:
        """Ctrl+Z."""
        if self._terminal and not self._leaving:
            with self.suspend():
                self._terminal.stop_process()
            self._last_sent, self._whole_due = "", True
            self.paint()

    def hear(self, event: Message) -> None:
        """Input as it arrives. Receipts and Ctrl+C must not queue behind keys typed ahead."""
        if isinstance(event, events.CursorPosition):
            self.link.answered(event.x + 1)
            if self.link.garbles and not self.ascii_only:
                self.fall_back_to_ascii()
                self._paint_due = self._whole_due = True
            self._paint_if_due()
        elif isinstance(event, events.Key) and event.key == "ctrl+c":
            self.leave()
        else:
            if isinstance(event, events.Key):
                self.link.key_pressed()
                self.latest_key_at = event.time
            self.post_message(event)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Resize) and event.size != self.size:
            self._last_sent = ""  # the terminal may have cut or rewrapped it
        if not isinstance(event, events.AppBlur | events.AppFocus):  # these would repaint all
            await super().on_event(event)

    def on_resize(self) -> None:
        self.call_next(self.paint)  # Textual takes in the new size after this handler

    def get_line_filters(self) -> Sequence[LineFilter]:
        return self._colours

    def get_driver_class(self) -> type[Driver]:
        if os.name != "posix":
            return super().get_driver_class()
        from qtui.tui.terminal.posix import PosixDriver

        return PosixDriver

    @property
    def _terminal(self) -> "PosixDriver | None":
        is_ours = self._driver and os.name == "posix" and not self.is_headless
        return cast("PosixDriver", self._driver) if is_ours else None

    def _delay(self) -> float:
        jammed = self._terminal and self._terminal.is_jammed()
        return self.link.delay(self.is_playing) or (JAMMED_SECONDS if jammed else 0.0)

    def _paint_if_due(self) -> None:
        if self._retry:
            self._retry.cancel()
        if not self._paint_due or self._leaving:
            return
        if delay := self._delay():
            self._retry = get_running_loop().call_later(delay, self._paint_if_due)
            return
        patch, whole_due = self.draw(), self._whole_due
        self._paint_due = self._whole_due = False
        if update := self.screen._compositor.render_full_update() if whole_due else patch:
            self._send(update)

    def _send(self, update: CompositorUpdate) -> None:
        if self._driver and self._running and not self._batch_count:
            text = update.render_segments(self.console)
            if text != self._last_sent:
                self._last_sent = text
                self._begin_update()
                self._driver.write(text)
                self._end_update()
            if self._terminal:
                self._terminal.end_frame()

    def _display(self, screen: Screen[Any], renderable: object) -> None:
        """Textual's own repaints, three for each resize, wait their turn and go as one."""
        if renderable and not self.is_headless:
            self._whole_due = True
            self.paint()

    def _handle_exception(self, error: Exception) -> None:
        self._leaving = True
        super()._handle_exception(error)

    def _fatal_error(self) -> None:
        # Textual's own report prints every local variable, which takes seconds with our arrays.
        lines = "".join(traceback.format_exception(self._exception)).splitlines()
        self.panic(Text("\n".join(printable(line, self.ascii_only) for line in lines)))
