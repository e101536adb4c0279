"""What every screen has: a foot line of hints and messages, dialogs, and work in the background."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import Screen

from qtui.engine.errors import InputError
from qtui.engine.outputs import Output, may_replace
from qtui.engine.runs.jobs import Job
from qtui.tui import palette
from qtui.tui.panes.board import SMALLEST, Board
from qtui.tui.panes.lines import Lines, as_text
from qtui.tui.screens.dialogs import CompletingInput, Confirm, Offers, Prompt
from qtui.tui.screens.foot import Foot, Hint, label_of
from qtui.tui.session.runner import Turn
from qtui.tui.session.view import ViewOptions
from qtui.tui.terminal.app import TerminalApp
from qtui.tui.text import Line, Part, Span, line, paragraph, spelled

T = TypeVar("T")
Result = TypeVar("Result")


class Findable(NamedTuple):
    name: str
    about: str  # its key, or a few words
    do: Callable[[], object]


class QtuiScreen(Screen[Result], inherit_bindings=False):
    """It is given values, and returns a result with `dismiss`, or None if it is cancelled."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+p", "find", show=False)]
    CSS_PATH: ClassVar[Any] = Path(__file__).with_name("screens.tcss")
    app: TerminalApp

    def __init__(self, options: ViewOptions) -> None:
        super().__init__()
        self.options, self.foot = options, Foot(options, "foot")
        self.message: Line = []  # shown until the next key

    def content(self) -> ComposeResult:
        """The widgets above the foot line."""
        raise NotImplementedError

    def hints(self) -> list[Hint]:
        shown = [b for b in self._own_bindings() if b.show and self.check_action(b.action, ())]
        return [(b.key_display or b.key, b.description) for b in shown]

    def warning(self) -> str:
        """What takes the hints' place for as long as it holds."""
        return ""

    def findable(self) -> Iterable[Findable]:
        """What the command palette offers."""
        return [self.finding(b, b.description) for b in self._own_bindings() if b.description]

    def compose(self) -> ComposeResult:
        yield Vertical(*self.content(), id="content")
        yield self.foot

    def draw(self) -> None:
        """Bring the widgets up to date. The app calls it after each key and each piece of work."""
        for widget in self.walk_children():
            if isinstance(widget, Board | Lines) and not isinstance(widget.parent, Board):
                widget.redraw()
        self._draw_foot(*self.app.size)

    def on_resize(self) -> None:
        self.app.redraw()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # only a theme changes them, and that restyles every screen
        self.app.redraw()

    def action_find(self) -> None:
        from qtui.tui.screens.finder import Finder

        if self.app.runner.holds_keys:
            self.app.runner.interrupt()
        things = [t._replace(do=partial(self.attempt, t.do)) for t in self.findable()]
        self.app.push_screen(Finder(things))

    def action_close(self) -> None:
        self.app.runner.stop()
        self.dismiss(None)

    def finding(self, binding: Binding, name: str) -> Findable:
        run = partial(self.call_later, self.run_action, binding.action)
        return Findable(name, label_of(binding), run)

    def text(self, *parts: Part) -> Text:
        return as_text(spelled(line(*parts)))

    def say(self, *parts: Part) -> None:
        self.message = line(*filter(None, parts))

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something that bad input may refuse."""
        try:
            action()
        except InputError as error:
            self.complain(error)
        self.app.redraw()

    def complain(self, error: InputError) -> None:
        self.say(Span(str(error), palette.ALERT))

    def do(self, job: Job[T], then: Callable[[T], object]) -> None:
        """Run a job in the background, in place of any other."""

        async def work(turn: Turn) -> None:
            try:
                then(await turn.run(job))
            except InputError as error:
                self.complain(error)

        self.app.runner.start(work)

    def open(
        self,
        screen: Screen[T],
        then: Callable[[T], object] = lambda result: None,
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        """Show another screen, and pass on its result unless it is cancelled."""

        def take(result: T | None) -> None:
            self.attempt(otherwise if result is None else partial(then, result))

        if not screen.is_modal:
            self.app.runner.stop()
        self.call_next(self.app.push_screen, screen, take)

    def prompt(
        self,
        label: str,
        then: Callable[[str], object],
        text: str = "",
        *,
        offers: Offers = lambda words: (),
        history: list[str] | None = None,
        advice: str = "",
    ) -> None:
        field = CompletingInput(text, offers, history or [], advice)
        self.open(Prompt(self.text(Span(label, palette.KEY)), field), then)

    def ask(
        self,
        question: str,
        agreed: Callable[[], object],
        declined: Callable[[], object] = lambda: None,
    ) -> None:
        dialog = Confirm(self.text(Span(question, palette.KEY)))
        self.open(dialog, lambda yes: agreed() if yes else declined())

    def confirm_overwrite(self, path: Path, kind: Output, write: Callable[[], object]) -> None:
        if may_replace(path, kind):
            write()
        else:
            self.ask(f"{path} exists. Overwrite it?", write)

    def _own_bindings(self) -> list[Binding]:
        """Each with its first key only."""
        return [next(iter(Binding.make_bindings([binding]))) for binding in self.BINDINGS]

    def _draw_foot(self, width: int, height: int) -> None:
        text, runner = self.message, self.app.runner
        if progress := runner.progress:
            share = "" if progress.share is None else f" {progress.share:.0%}"
            stops = Span("" if runner.is_playing else "  escape stops", palette.FAINT)
            text = line(Span(f"{progress.doing}...{share}", palette.KEY), stops)
        elif not text and (warning := self.warning()):
            text = [Span(warning, palette.ALERT)]
        if width < SMALLEST[0] or height < SMALLEST[1]:
            words = "Too small: qtui needs {}×{}. q quits".format(*SMALLEST)
            self.foot.show((paragraph(width, words) + [[]] * height)[:height])
        elif text:
            self.foot.show(paragraph(width, text)[: height // 2])
        else:
            self.foot.show_hints(self.hints(), width)
