"""What every screen has: keys, help, a foot line, and dialogs that an action can await."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen
from textual.widget import Widget

from qtui.engine.errors import InputError
from qtui.engine.outputs import Output, may_replace
from qtui.tui import palette
from qtui.tui.panes.arrangement import is_roomy
from qtui.tui.panes.board import SMALLEST, Board
from qtui.tui.panes.lines import Lines
from qtui.tui.screens.dialogs import CompletingInput, Confirm, Finder, Offers, Prompt
from qtui.tui.screens.keys import (
    Action,
    Controls,
    Findable,
    Hint,
    Key,
    action_for,
    hint_line,
    run_action,
)
from qtui.tui.screens.menu import Page
from qtui.tui.session.runner import StoppedError
from qtui.tui.session.view import ViewOptions
from qtui.tui.terminal.app import TerminalApp
from qtui.tui.text import Line, Part, Span, line, paragraph, width_of

T = TypeVar("T")
Result = TypeVar("Result")
FRAMED_FROM = 64, 18  # on a smaller terminal, a pane has only a line above it
TOO_SMALL = "Too small: qtui needs {}×{}. q quits".format(*SMALLEST)


class QtuiScreen(Screen[Result], Controls, inherit_bindings=False):
    """It is given values, and returns a result with `close`."""

    AUTO_FOCUS = ""
    app: TerminalApp
    content: Sequence[Widget]  # what is above the foot line

    def __init__(self, options: ViewOptions) -> None:
        super().__init__()
        self.options, self._foot = options, Foot(options, "foot")
        self.message: Line = []  # shown until the next key

    def warning(self) -> str:
        """What takes the hints' place for as long as it holds."""
        return ""

    def compose(self) -> ComposeResult:
        yield Vertical(*self.content, id="content")
        yield self._foot

    def draw(self) -> None:
        """Bring the widgets up to date. The app calls it after each key and each piece of work."""
        for widget in self.walk_children():
            if isinstance(widget, Board | Lines) and not isinstance(widget.parent, Board):
                widget.redraw()
        self._foot.show(self._foot_message(), self.hints())

    def on_compose(self) -> None:
        self.on_resize()

    def on_resize(self) -> None:
        width, height = self.app.size
        self.set_class(width >= FRAMED_FROM[0] and height >= FRAMED_FROM[1], "-framed")
        self.set_class(is_roomy(width, height - 1), "-roomy")
        self.app.redraw()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # only a theme changes them, and that restyles every screen
        self.app.redraw()

    def on_key(self, event: events.Key) -> None:
        event.stop()
        self.attempt(lambda: self.press(event))

    def press(self, event: events.Key) -> object:
        keys = *self.keymap(), Key("ctrl+p", self.find), Key("? f1", self.show_help)
        if action := action_for(event, keys):
            return action()
        if event.is_printable and event.key != "space":
            self.say(f"{event.character} does nothing here; ? lists the keys")
        return None

    def attempt(self, action: Action) -> None:
        """Begin an action as a task of its own, so that it can wait for work and for dialogs."""

        async def to_its_end() -> None:
            with self.refusals_shown():
                await run_action(action)
            self.app.redraw()

        self.app.spawn(to_its_end())

    @contextmanager
    def refusals_shown(self) -> Iterator[None]:
        """Bad input ends the block with a message, and so does the user's Esc, with none."""
        try:
            yield
        except InputError as error:
            self.say(Span(str(error), palette.ALERT))
        except StoppedError:
            pass

    def say(self, *parts: Part) -> None:
        self.message = line(*filter(None, parts))

    async def open(self, screen: Screen[T]) -> T:
        """Show another screen, and return its result. If it has none, the action stops here."""
        if isinstance(screen, QtuiScreen):
            self.app.runner.stop()
        screen.set_class(self.has_class("-roomy"), "-roomy")
        results: asyncio.Queue[T | None] = asyncio.Queue()
        self.app.push_screen(screen, results.put_nowait)
        if (result := await results.get()) is None:
            raise StoppedError
        return result

    def close(self, result: Result | None = None) -> None:
        if self.app.screen is self:  # a dialog may have opened while an action was at work
            self.app.runner.stop()
            self.dismiss(result)

    async def prompt(
        self,
        label: str,
        text: str = "",
        *,
        offers: Offers = lambda words: (),
        history: list[str] | None = None,
        advice: str = "",
    ) -> str:
        return await self.open(Prompt(label, CompletingInput(text, offers, history or [], advice)))

    async def confirm(self, question: str, style: str = palette.KEY) -> None:
        """The action goes on only if the user says yes."""
        await self.open(Confirm(Span(question, style)))

    async def confirm_overwrite(self, path: Path, kind: Output) -> None:
        if not may_replace(path, kind):
            await self.confirm(f"{path} exists. Overwrite it?")

    async def choose(self, title: str, things: Iterable[Findable]) -> None:
        """Let the user choose from a list, and run the chosen action."""
        chosen = await self.open(Finder(self.options, title, list(things)))
        await run_action(chosen.action)

    async def find(self) -> None:
        if self.app.runner.holds_keys:
            self.app.runner.stop()
        await self.choose("Find", self.findable())

    async def show_help(self) -> None:
        await self.open(Help(self.options, self.help_page))

    def _foot_message(self) -> Line:
        if progress := self.app.runner.progress:
            share = "" if progress.share is None else f" {progress.share:.0%}"
            stops = Span("" if self.app.runner.is_playing else "  escape stops", palette.FAINT)
            return line(Span(f"{progress.doing}...{share}", palette.KEY), stops)
        if not self.message and (warning := self.warning()):
            return [Span(warning, palette.ALERT)]
        return self.message


class Help(QtuiScreen[None]):
    def __init__(self, options: ViewOptions, page: Callable[[int], list[Line]]) -> None:
        super().__init__(options)
        self._page = Page(options, "Help", page)
        self.content = [self._page]

    def keymap(self) -> list[Key]:
        return [
            Key("space", lambda: self._page.scroll(self._page.size.height - 1), "more"),
            *self._page.keymap("scroll"),
            Key("q escape ? f1 enter", self.close, "close"),
        ]

    def hints(self) -> list[Hint]:
        return super().hints()[:-1]  # but for the way to this screen


class Foot(Lines):
    """A message, or else hints at the likely keys. A click on a hint presses its key."""

    _lines: Sequence[Line] = ()
    _hints: Sequence[Hint] = ()  # those on show

    def show(self, message: Line, hints: list[Hint]) -> None:
        """Of the hints, as many show as fit, and always the first one and the last two."""
        width, height = self.app.size
        room, self._hints = width - self.gutter.width, ()
        if width < SMALLEST[0] or height < SMALLEST[1]:
            self._lines = (paragraph(room, TOO_SMALL) + [[]] * height)[:height]
        elif message:
            self._lines = paragraph(room, message)[: height // 2]
        else:
            while len(hints) > 3 and width_of(hint_line(hints)) > room:
                del hints[-3]
            self._lines, self._hints = [hint_line(hints)], hints
        self.styles.height = len(self._lines)
        self.redraw()

    def body(self, width: int, height: int) -> list[Line]:
        return list(self._lines)

    def on_click(self, event: events.Click) -> None:
        for count, (key, _) in enumerate(self._hints, 1):
            if event.x - self.gutter.left < width_of(hint_line(self._hints[:count])):
                self.app.simulate_key(key)
                break
