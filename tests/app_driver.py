"""The app under Textual's pilot, driven as a user drives it and read as a user reads it."""

import asyncio
import re
from contextlib import AsyncExitStack
from time import monotonic

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Size
from textual.keys import _character_to_key, key_to_character
from textual.strip import Strip

from qtui.engine.trust import Named
from qtui.tui.app import QtuiApp
from qtui.tui.session.run_options import opened
from qtui.tui.session.session import Session
from qtui.tui.session.view import ViewOptions
from qtui.tui.session.workspace import Workspace
from qtui.tui.text import charset

HANG_SECONDS = 30


class AppDriver:
    """Opens a world, as after `:open`, or timelines. Each input returns once its work is done.

    Events are posted as the terminal posts them, since the pilot's own `press` idles after each.
    """

    def __init__(self, *what, size=(80, 24), lesson=None, resumed="", ascii_only=False, **options):
        sessions = [
            opened(Named(each)) if isinstance(each, str) else each for each in what or ["maze"]
        ]
        sessions = [each if isinstance(each, Session) else Session(each) for each in sessions]
        self._runner, self._stack = asyncio.Runner(), AsyncExitStack()

        self._stack.enter_context(charset.set_to(is_ascii=ascii_only))

        async def start():
            workspace = Workspace(sessions, ViewOptions(**options))
            self.app = QtuiApp(workspace, lesson, resumed=resumed)
            asyncio.get_running_loop().set_exception_handler(
                lambda loop, report: self.app.crash(report["exception"])
            )
            await self._stack.enter_async_context(self.app.run_test(size=size))

        self._runner.run(start())
        self.send()

    def close(self):
        """Raises whatever crashed the app."""

        async def stop():
            self.app.runner.stop()
            await self._stack.aclose()

        stack, runner = self._stack, self._runner
        if stack:
            with runner:
                try:
                    runner.run(stop())
                finally:
                    self._stack = None

    @property
    def run(self):
        return self.app.workspace.sessions[0].timeline

    @property
    def runs(self):
        return [session.timeline for session in self.app.workspace.sessions]

    @property
    def view(self):
        return self.app.workspace.view

    @property
    def has_quit(self):
        return self.app.return_code is not None

    def send(self, *messages, wait=True):
        """Post events in one burst. Unless told to `wait`, leave their work under way."""
        try:
            self._runner.run(asyncio.wait_for(self._send(messages, wait), HANG_SECONDS))
        except TimeoutError:
            state = vars(self.app.input), vars(self.app.runner), self.app.screen_stack
            raise AssertionError(f"the app never came to rest: {state}\n{self.text}") from None
        if self.app._exception:
            self.close()
        return self

    def press(self, *keys, wait=True):
        return self.send(*map(key_event, keys), wait=wait)

    def enter(self, text, wait=True):
        """Type a line, and press Enter."""
        return self.press(*text, "enter", wait=wait)

    def command(self, text, wait=True):
        """Pasted, which is several times quicker than typed."""
        return self.send(key_event(":"), events.Paste(text), key_event("enter"), wait=wait)

    def click(self, x, y):
        return self.send(mouse_event(events.MouseDown, x, y), mouse_event(events.MouseUp, x, y))

    def drag(self, *places):
        first, *rest = places
        moves = (mouse_event(events.MouseMove, *place) for place in rest)
        return self.send(mouse_event(events.MouseDown, *first), *moves)

    def wheel(self, x, y, down=True):
        return self.send(
            mouse_event(events.MouseScrollDown if down else events.MouseScrollUp, x, y)
        )

    def resize(self, width, height, wait=True):
        size = self.app._driver._size = Size(width, height)
        self.send(events.Resize(size, size), wait=wait)
        return self.until(lambda: self.app.screen.outer_size == size)  # Textual's is on a timer

    def until(self, condition):
        """Let the app work on, until a text shows or a function is true."""
        holds = condition if callable(condition) else lambda: condition in self.prose
        deadline = monotonic() + HANG_SECONDS
        while not holds():
            assert monotonic() < deadline, f"waited in vain for {condition}:\n{self.text}"
            self._runner.run(asyncio.sleep(0.02))
            self.send(wait=False)
        return self

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self._strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def prose(self):
        """The screen on one line, for sentences that wrap."""
        return " ".join(self.text.split())

    @property
    def header(self):
        return self.lines[0].lstrip()

    @property
    def foot(self):
        return self.lines[-1].lstrip()

    @property
    def step(self):
        """As the header shows it."""
        return int(re.search(r"step ([\d,]+)", self.header)[1].replace(",", ""))

    def pane(self, name):
        """One pane's lines, without its side borders, and with each run of spaces as one."""
        x, y, width, height = self._place(name)
        texts = (strip.crop(x, x + width).text for strip in self._strips()[y : y + height])
        return [" ".join(text.removeprefix("│").removesuffix("│").split()) for text in texts]

    @property
    def chosen(self):
        """The row of the menu that has the cursor."""
        return self.row("menu", "▸").removeprefix("▸ ")

    @property
    def menu(self):
        """Its rows, with no frame and no cursor."""
        return [row.removeprefix("▸ ") for row in self.pane("menu")[1:-1]]

    def cell(self, name):
        """A place in the grid, or on the editor's map, where a state is drawn."""
        pane = self.app.page.query_one("#grid, #map")
        state, area = self.run.world.find_state(name), pane.content_region
        places = [(x, y) for y in range(area.height) for x in range(area.width)]
        found = [place for place in places if pane.sheet.state_at(*place) == state]
        return tuple(area.offset + found[len(found) // 2])

    def row(self, name, start):
        """The first of a pane's lines that starts so."""
        found = [line for line in self.pane(name) if line.startswith(start)]
        assert found, f"no line of {name} starts with {start!r}:\n{self.text}"
        return found[0]

    def find(self, text, pane=None):
        """Where a text first shows."""
        left, top, width, height = self._place(pane) if pane else (0, 0, *self.app.size)
        for y, strip in enumerate(self._strips()[top : top + height], top):
            before, found, _ = strip.crop(left, left + width).text.partition(text)
            if found:
                return left + cell_len(before), y
        raise AssertionError(f"{text!r} does not show:\n{self.text}")

    def styled(self, name, attribute):
        """The texts in a pane that are drawn `reverse`, with an `underline`, and so on."""
        x, y, width, height = self._place(name)
        return [
            segment.text.strip()
            for strip in self._strips()[y : y + height]
            for segment in strip.crop(x, x + width).simplify()
            if getattr(segment.style, attribute, None)
        ]

    def _place(self, name):
        widget = self.app.page.query_one(f"#{name}")
        assert widget.display, f"{name} does not show:\n{self.text}"
        return widget.region

    def _strips(self):
        return [
            Strip([Segment(text, Style.parse(style or "none")) for text, style in spans])
            for spans in self.app.frame.lines()
        ]

    async def _send(self, messages, wait):
        for message in messages:
            self.app.post_message(message)
        taking = asyncio.ensure_future(self.app.at_rest() if wait else self._taken())
        while not self.has_quit and (self.app.is_leaving or not taking.done()):
            await asyncio.sleep(0.001)
        taking.cancel()

    async def _taken(self):
        await self.app.settle()
        while self.app.input.released or (self.app.input.waiting and not self.app.runner.is_long):
            await asyncio.sleep(0.001)


def key_event(name):
    if len(name) == 1:
        return events.Key(_character_to_key(name), name)
    return events.Key(name, key_to_character(name))


def mouse_event(kind, x, y):
    return kind(None, x, y, 0, 0, 1, False, False, False, x, y)
