"""A Textual app that sends only what changed, at the link's pace, and takes its keys in order.

This folder alone uses the parts of Textual that are not public. tests/tui/terminal lists them.
"""

import asyncio
import os
import threading
import traceback
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

import textual.screen
from rich.text import Text
from textual import events
from textual.app import App
from textual.driver import Driver
from textual.filter import LineFilter
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget

from qtui.tui.session.runner import JobRunner
from qtui.tui.session.view import ViewOptions
from qtui.tui.terminal.frame import Frame
from qtui.tui.terminal.key_order import InputQueue
from qtui.tui.terminal.link import Link
from qtui.tui.text import charset, spelled_text

if TYPE_CHECKING:
    from qtui.tui.terminal.posix import PosixDriver

JAMMED_SECONDS = 0.05
BURST_SECONDS = 1 / 30  # between frames, while more keys are waiting
textual.screen.UPDATE_PERIOD = 0.001  # type: ignore[misc]  # frames are paced here instead


class TerminalApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False

    def __init__(self, options: ViewOptions) -> None:
        super().__init__()
        self.options, self.animation_level = options, "none"
        self._disable_tooltips = self._disable_notifications = True  # each screen is built sooner
        self.frame, self.link = Frame(), Link(is_relayed=bool({"TMUX", "STY"} & os.environ.keys()))
        self.runner = JobRunner(self._on_work)
        self.input = InputQueue(self, self.runner, self.interrupt)
        self.has_light_background = self.is_leaving = False
        self._frame_due, self._receipt = asyncio.Event(), asyncio.Event()
        self._asked_to_leave = asyncio.Event()
        self._settling = asyncio.Lock()  # or two waiters would each take the other for work
        self._draw_due = self._owes_an_answer = False
        self.between_frames = threading.Event()  # threads that wait for it do not slow a frame
        self._tasks: set[asyncio.Task[None]] = set()

    def draw(self) -> None:
        """Bring the widgets up to date with the runs."""

    def before_input(self, is_deliberate: bool) -> None:
        """Input is about to be obeyed. Letting go of a mouse button is not deliberate."""
        self._owes_an_answer = True
        self._receipt.set()

    def interrupt(self) -> None:
        """The user will not wait for the work under way."""
        self.runner.stop()

    def spawn(self, coroutine: Coroutine[object, object, None]) -> None:
        """Run it until it or the app ends. An error in it is a crash."""
        # Not create_task: from Python 3.12, Textual has that begin the task before it returns.
        self._tasks.add(task := asyncio.Task(coroutine))
        task.add_done_callback(self._on_task_end)

    def redraw(self) -> None:
        """`draw`, as soon as the link has room for a frame."""
        self._draw_due = True
        self._frame_due.set()

    async def settle(self) -> None:
        """Wait until the widgets have done all that a key or a redraw gave them to do.

        Widgets and actions are tasks, so all are at rest when the event loop has none to run.
        Only a repaint waits for a timer.
        """
        loop: Any = asyncio.get_running_loop()
        async with self._settling:
            while loop._ready or self._is_about_to_repaint():
                await asyncio.sleep(0 if loop._ready else textual.screen.UPDATE_PERIOD)

    async def at_rest(self) -> None:
        """Wait until all input has been obeyed, its work done, and the frame drawn."""
        while not self.is_leaving:
            await self.settle()
            has_input = self.input.waiting or self.input.released
            is_drawing = self._frame_due.is_set() or not self.between_frames.is_set()
            if not (has_input or self.runner.holds_keys or is_drawing):
                return
            await asyncio.sleep(0.001)

    def leave(self) -> None:
        self.is_leaving = True
        self.input.waiting.clear()
        self.runner.stop()
        self._asked_to_leave.set()

    def crash(self, error: Exception) -> None:
        self._handle_exception(error)

    def to_shell(self) -> None:
        """Ctrl+Z."""
        if self._terminal and not self.is_leaving:
            with self.suspend():
                self._terminal.stop_process()
            self.frame.forget()
            self.redraw()

    def hear(self, event: Message) -> None:
        """Input as it arrives. A receipt is never queued, where leaving would overlook it."""
        if isinstance(event, events.CursorPosition):
            self.link.answered(event.x + 1)
            if self.link.garbles and not charset.is_ascii:
                charset.is_ascii = True
                self.frame.forget()
                for widget in self.screen.walk_children(Widget):
                    widget.refresh()
                self.redraw()
            self._receipt.set()
        else:
            if isinstance(event, events.Key):
                self.link.key_pressed()
                self._receipt.set()
            self.post_message(event)

    def hear_background(self, is_light: bool) -> None:
        if is_light != self.has_light_background:
            self.has_light_background = is_light
            self.redraw()

    async def on_event(self, event: events.Event) -> None:
        is_input = isinstance(event, events.InputEvent | events.Paste)
        if isinstance(event, events.Key) and event.key == "ctrl+c":
            self.input.waiting.clear()
            self.spawn(self.action_quit())
        elif isinstance(event, events.Key) and event.key == "ctrl+z":
            self.to_shell()
        elif is_input and not (event.is_forwarded or event is self.input.released):
            self.input.put(cast("events.InputEvent", event))
        elif not isinstance(event, events.AppBlur | events.AppFocus):  # these would repaint all
            if isinstance(event, events.Resize) and event.size != self.size:
                self.frame.forget()  # the terminal may have cut or rewrapped it
            await super().on_event(event)

    def on_ready(self) -> None:
        # asyncio skips a wait that is shorter than a tick of its clock, which is 16 ms on Windows.
        # A task that waits so would keep the event loop busy, and `settle` would never return.
        cast("Any", asyncio.get_running_loop())._clock_resolution = 1e-9
        for loop in self._paint(), self._feed(), self._exit_when_asked():
            self.spawn(loop)

    def on_resize(self) -> None:
        # Textual leaves this to a timer, which a busy machine can make it skip, and for good.
        self.call_next(self._check_resize)

    def on_unmount(self) -> None:
        for task in self._tasks:
            task.cancel()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return ()  # the frame suits each style to the terminal

    def get_driver_class(self) -> type[Driver]:
        if os.name != "posix":
            from qtui.tui.terminal.windows import WindowsDriver

            return WindowsDriver
        from qtui.tui.terminal.posix import PosixDriver

        return PosixDriver

    @property
    def _terminal(self) -> "PosixDriver | None":
        is_ours = self._driver and os.name == "posix" and not self.is_headless
        return cast("PosixDriver", self._driver) if is_ours else None

    async def _feed(self) -> None:
        while True:
            await self.settle()
            if not isinstance(self.input.released, events.Key | None):
                self.redraw()  # a key's action does so itself, when it ends
            if entry := self.input.take():
                self.before_input(not isinstance(entry, events.MouseUp))
                self.post_message(entry)
            else:
                await self.input.changed.wait()

    async def _paint(self) -> None:
        while await self._frame_due.wait() and not self.is_leaving:
            while delay := self._delay():
                self._receipt.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._receipt.wait(), delay)
            self.between_frames.clear()
            await self.settle()
            is_answer, self._owes_an_answer = self._owes_an_answer, False
            if self._draw_due:
                self._draw_due = False
                self.draw()
                await self.settle()  # so that no frame is half drawn
            if not self._draw_due:
                self._frame_due.clear()
            self._send()
            self.between_frames.set()
            await asyncio.sleep(BURST_SECONDS if is_answer and self.input.waiting else 0)

    def _is_about_to_repaint(self) -> bool:
        screens = self.screen_stack if self.return_code is None else []
        return any(screen._update_timer._active.is_set() for screen in screens)

    def _delay(self) -> float:
        jammed = self._batch_count or (self._terminal and self._terminal.is_jammed())
        can_wait = self.runner.is_playing and not self._owes_an_answer
        return self.link.delay(can_wait) or (JAMMED_SECONDS if jammed else 0.0)

    def _send(self) -> None:
        if self._driver and not self.is_leaving and (text := self.frame.changes()):
            self._begin_update()
            self._driver.write(text)
            self._end_update()
            if self._terminal:
                self._terminal.end_frame()

    async def _exit_when_asked(self) -> None:
        """Textual fails in many ways if it is shut down while a screen is half built."""
        await self._asked_to_leave.wait()
        await self.settle()
        self.on_unmount()  # so that no action goes on, and opens another
        self.exit(return_code=self.return_code or 0)

    def _on_work(self) -> None:
        self.input.changed.set()
        self.redraw()

    def _on_task_end(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self.crash(error)

    def _display(self, screen: Screen[Any], renderable: object) -> None:
        if renderable and screen is self.screen:
            self.frame.take(renderable, self.options.colours)
            self._frame_due.set()

    def _handle_exception(self, error: Exception) -> None:
        self.is_leaving = True
        super()._handle_exception(error)

    def _fatal_error(self) -> None:
        # Textual's own report prints every local variable, which takes seconds with our arrays.
        lines = "".join(traceback.format_exception(self._exception)).splitlines()
        self.panic(Text("\n".join(spelled_text(line) for line in lines)))
