"""The app: the debugger's screen over a workspace, its theme, and the way out."""

from collections.abc import Callable, Mapping

from textual.actions import ActionParseResult
from textual.app import App
from textual.dom import DOMNode

from qtui.engine.errors import InputError
from qtui.tui import palette, themes
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.screens.dialogs import Confirm
from qtui.tui.session.workspace import Workspace
from qtui.tui.terminal.app import TerminalApp
from qtui.tui.text import Span


class QtuiApp(TerminalApp):
    CSS_PATH = "app.tcss"

    def __init__(
        self,
        workspace: Workspace,
        on_open: Callable[[Debugger], object] = lambda debugger: None,
        theme: str = themes.TERMINAL.name,
    ) -> None:
        super().__init__(workspace.options)
        self.register_theme(themes.TERMINAL)
        self.set_reactive(App.theme, theme)  # to assign it would parse and apply all styles twice
        self.stylesheet.set_variables(self.get_css_variables())
        self.workspace, self.debugger, self._on_open = workspace, Debugger(workspace), on_open
        workspace.on_change = self.redraw
        self.parting_words = ""
        self._warning: Confirm | None = None  # that quitting would lose work

    @property
    def page(self) -> QtuiScreen[object]:
        """The screen on top, or the one under the dialogs."""
        return next(s for s in reversed(self.screen_stack) if isinstance(s, QtuiScreen))

    def get_default_screen(self) -> Debugger:
        return self.debugger

    def on_mount(self) -> None:
        self.workspace.show()
        self.workspace.look_as_saved()
        self.debugger.attempt(lambda: self._on_open(self.debugger))

    def draw(self) -> None:
        theme = self.current_theme
        self.options.dark = not self.has_light_background if theme.ansi else theme.dark
        if self.runner.was_interrupted:
            self.runner.was_interrupted = False
            self.page.say("stopped")
        self.page.draw()

    def before_input(self, is_deliberate: bool) -> None:
        if is_deliberate and self.screen is self.page:
            self.page.message = []

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Any action may refuse bad input."""
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except InputError as error:
            self.page.complain(error)
            return True

    async def action_quit(self) -> None:
        """Work done by hand is kept first. If it cannot be, ask; a second Ctrl+C says yes."""
        self.runner.stop()
        try:
            if self.workspace.has_unsaved_work and self.screen is not self._warning:
                self.parting_words = self.workspace.rescue()
        except InputError as error:
            question = f"Your unsaved work could not be kept: {error}. Quit and lose it?"
            self._warning = Confirm(self.page.text(Span(question, palette.ALERT)))
            self.push_screen(self._warning, lambda yes: self.leave() if yes else None)
        else:
            self.leave()
