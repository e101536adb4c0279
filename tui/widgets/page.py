"""What every screen has: panes in their places, keys, work in the background, and a foot line."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from textual.geometry import Region

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import Job
from qtui.tui import palette
from qtui.tui.text import Line, Part, Span, line, spelled, wrapped
from qtui.tui.widgets.driver import Driver, Turn
from qtui.tui.widgets.keys import JAMO, Key, hints
from qtui.tui.widgets.pane import Pane
from qtui.tui.widgets.prompt import Consent, Prompt

if TYPE_CHECKING:
    from qtui.tui.app import QtuiApp

T = TypeVar("T")


class Page:
    KEYS: ClassVar[Sequence[Key[Any]]] = ()
    app: "QtuiApp"  # set as it opens

    def __init__(self, panes: dict[str, Pane]) -> None:
        self.panes = panes
        self.prompt: Prompt | None = None
        self.message: Line = []  # shown until the next key
        self.driver = Driver(self.paint, lambda error: self.app.crash(error))

    def on_open(self) -> None:
        """The page has come to the screen, and may start work."""

    def arrange(self, width: int, height: int) -> dict[str, Region]:
        """Where each pane that shows goes, above the foot line."""
        return dict.fromkeys(self.panes, Region(0, 0, width, height))

    def key_hints(self) -> list[tuple[str, str]]:
        return [(key.label, key.does) for key in self.KEYS if key.does]

    def standing_message(self) -> Line:
        """What takes the hints' place for as long as it holds."""
        return []

    def on_other_key(self, key: str) -> None:
        """A key that KEYS does not list."""

    def on_pane_click(self, name: str) -> None:
        """Called before the pane hears of a click."""

    @property
    def is_playing(self) -> bool:
        """Whether the work under way is open-ended, and goes on while keys are pressed."""
        return False

    def press(self, key: str) -> None:
        self.message = []
        if self.driver.busy and not self.is_playing:
            if key != "enter":  # which starts work, and is pressed again when that seems slow
                self.driver.stop()
                self.say("stopped")
        elif prompt := self.prompt:
            if not prompt.press(key):
                self.prompt = None
                self.attempt(partial(prompt.finish, key))
        else:
            self.attempt(partial(self.obey, JAMO.get(key, key)))
        if not self.driver.busy or self.is_playing:  # work paints when it ends
            self.paint()

    def obey(self, key: str) -> None:
        known = next((known for known in self.KEYS if key in known.names.split()), None)
        if known:
            known.action(self)
        else:
            self.on_other_key(key)

    def click(self, name: str, x: int, y: int) -> None:
        if not self.prompt:
            self.message = []
            self.on_pane_click(name)
            pane, title = self.panes[name], bool(getattr(self.panes[name], "TITLE", ""))
            if y >= title:
                self.attempt(partial(pane.click, x, y - title))

    def paste(self, text: str) -> None:
        if self.prompt:
            self.prompt.insert(" ".join(text.split()))
            self.paint()

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something that bad input may refuse."""
        try:
            action()
        except InputError as error:
            self.complain(str(error))

    def do(self, job: Job[T], then: Callable[[T], object] = lambda result: None) -> None:
        """Run a job in the background, in place of any other."""

        async def work(turn: Turn) -> None:
            try:
                then(await turn.run(job))
            except InputError as error:
                self.complain(str(error))
            self.paint()

        self.driver.start(work)

    def say(self, *parts: Part) -> None:
        self.message = line(*filter(None, parts))

    def complain(self, text: str) -> None:
        self.say(Span(text, palette.ALERT))

    def ask(self, question: str, agreed: Callable[[], None]) -> None:
        self.prompt = Consent(question, agreed)

    def confirm_overwrite(self, path: Path, write: Callable[[], None]) -> None:
        if os.path.lexists(path):
            self.ask(f"{path} exists. Overwrite it?", write)
        else:
            write()

    def open(self, page: "Page") -> None:
        self.driver.stop()
        self.app.open(page)

    def close(self) -> None:
        self.driver.stop()
        self.app.close(self)

    def paint(self) -> None:
        self.app.paint()

    def foot(self, width: int) -> list[Line]:
        """A message too long for the line grows upward, over the panes."""
        if self.prompt and not isinstance(self.prompt, Consent):
            return [self.prompt.draw(width)]
        text = self.prompt.draw(10**6) if self.prompt else self.message
        if progress := self.driver.progress:
            share = "" if progress.share is None else f" {progress.share:.0%}"
            stops = "" if self.is_playing else "  escape stops"
            text = line(
                Span(f"{progress.doing}...{share}", palette.KEY), Span(stops, palette.FAINT)
            )
        text = text or self.standing_message() or hints(self.key_hints(), width)
        return wrapped(spelled(text, self.app.ascii_only), width)
