"""The app: the debugger's screen over a workspace, its theme, and the way out."""

from functools import partial
from typing import TYPE_CHECKING

from textual.app import App

from qtui.engine.errors import InputError
from qtui.tui import palette, themes
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.debugger.commands import lessons
from qtui.tui.screens.debugger.keys import Browsing, editor
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.rescue import Rescue
from qtui.tui.session.workspace import Workspace
from qtui.tui.terminal.app import TerminalApp
from qtui.tui.text import Span

if TYPE_CHECKING:
    from qtui.tui.lessons.script import Lesson


class QtuiApp(TerminalApp):
    CSS_PATH = "app.tcss"

    def __init__(
        self,
        workspace: Workspace,
        lesson: "Lesson | None" = None,
        theme: str = themes.TERMINAL.name,
        resumed: str = "",  # the name of the rescue file that the runs came from
    ) -> None:
        super().__init__(workspace.options)
        self.register_theme(themes.TERMINAL)
        self.set_reactive(App.theme, theme)  # to assign it would parse and apply all styles twice
        self.stylesheet.set_variables(self.get_css_variables())
        self.workspace, self.debugger = workspace, Debugger(workspace, Browsing)
        if resumed:
            workspace.resume()
        self.debugger.say(f"resumed {resumed}" if resumed else workspace.notes)
        self.rescue = Rescue(workspace)
        self._first_lesson = lesson
        self._is_asking_to_quit = False

    @property
    def page(self) -> QtuiScreen[object]:
        """The screen on top, or the one under the dialogs."""
        return next(s for s in reversed(self.screen_stack) if isinstance(s, QtuiScreen))

    def get_default_screen(self) -> Debugger:
        return self.debugger

    def on_mount(self) -> None:
        if not self.is_headless:
            self.rescue.begin()
        if self.workspace.editing:
            self.debugger.attempt(partial(editor.edit, self.debugger))
        elif self._first_lesson:
            self.debugger.attempt(partial(lessons.teach, self.debugger, self._first_lesson))

    def redraw(self) -> None:
        self.rescue.notice()
        super().redraw()

    def draw(self) -> None:
        if self.rescue.failure and self.workspace.loss() and not self.page.message:
            words = f"{self.rescue.failure}. Use :save, or a crash will lose your work"
            self.page.say(Span(words, palette.ALERT))
        theme = self.current_theme
        self.options.dark = not self.has_light_background if theme.ansi else theme.dark
        for view in self.workspace.views:
            view.solve_soon(self.redraw, self.between_frames)
        self.page.draw()

    def before_input(self, is_deliberate: bool) -> None:
        super().before_input(is_deliberate)
        if is_deliberate and self.screen is self.page:
            self.page.say("")

    def interrupt(self) -> None:
        super().interrupt()
        self.page.say("stopped")

    async def action_quit(self) -> None:
        """Work done by hand is kept first. If it cannot be, ask; a second Ctrl+C says yes."""
        self.runner.stop()
        try:
            if self.workspace.loss() and not self._is_asking_to_quit:
                self.rescue.finish(keep=True)
        except InputError as error:
            question = f"Your unsaved work could not be kept: {error}. Quit and lose it?"
            self._is_asking_to_quit = True
            with self.page.refusals_shown():
                await self.page.confirm(question, palette.ALERT)
                self.leave()
            self._is_asking_to_quit = False
        else:
            self.leave()
