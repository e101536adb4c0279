"""The debugger: its panes, its modes, and the two things that actions do with its runs.

An action either moves the runs along (`move`), or replaces them with others (`start`).
"""

from collections.abc import Callable, Iterable

from textual import events

from qtui.engine.errors import InputError
from qtui.engine.runs.timeline import Timeline
from qtui.tui import palette
from qtui.tui.panes.board import Board
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.keys import Controls, Findable, Hint, Key
from qtui.tui.session import side_by_side
from qtui.tui.session.runner import StoppedError
from qtui.tui.session.session import Move, Session
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.view import RunView
from qtui.tui.session.workspace import Workspace
from qtui.tui.text import Line, Span


class Mode(Controls):
    """A set of keys that lies over the others for a while: a lesson's, or the quiz's."""

    def __init__(self, debugger: "Debugger") -> None:
        self.debugger = debugger

    def status(self) -> str:
        """What the header says in place of "paused"."""
        return ""

    def end(self) -> None:
        self.debugger.mode = None


class Debugger(QtuiScreen[None]):
    AUTO_FOCUS = "#grid"

    def __init__(self, workspace: Workspace, usual_mode: Callable[["Debugger"], Mode]) -> None:
        super().__init__(workspace.options)
        self.workspace, self.board = workspace, Board(workspace.view)
        self.content = [self.board]
        self.speed = 5  # steps a second, at which p plays
        self.pace, self.stops_at_any_key = "", False  # these count only while it is playing
        self.typed_commands: list[str] = []
        self.mode: Mode | None = None  # the quiz, or driving by hand
        self.lesson: Mode | None = None
        self.usual = usual_mode(self)

    @property
    def view(self) -> RunView:
        return self.workspace.view

    def keymap(self) -> list[Key]:
        return [key for mode in self._modes for key in mode.keymap()]

    def hints(self) -> list[Hint]:
        return [("any key", "stops")] if self._is_continuing else self._modes[0].hints()

    def warning(self) -> str:
        return next((text for view in self.view.sides for text in view.snapshot.warnings), "")

    def findable(self) -> Iterable[Findable]:
        return [thing for mode in self._modes for thing in mode.findable()]

    def help_page(self, width: int) -> list[Line]:
        return [row for mode in self._modes for row in mode.help_page(width)]

    def draw(self) -> None:
        self.options.playing = self.app.runner.is_playing
        if self.options.playing:
            self.options.status = Span(self.pace, palette.GOOD)
        elif status := self._modes[0].status():
            self.options.status = Span(status, palette.REWARD)
        else:
            self.options.status = Span("paused", palette.FAINT)
        super().draw()

    def press(self, event: events.Key) -> object:
        if self._is_continuing:
            self.app.runner.stop()
            if event.key not in ("q", "colon", "ctrl+p"):  # these begin something longer
                return None
        return super().press(event)

    def action_seek(self, position: int) -> None:
        """The timeline was clicked."""
        self.attempt(lambda: self.move_each(lambda session: session.goto(position)))

    def on_unmount(self) -> None:
        if self.lesson:
            self.lesson.end()

    async def move(self, move: Move) -> str:
        """Make a move in the background, and show where it leads. Returns what it had to say."""
        async with self.app.runner.working():
            try:
                said = await self.app.runner.run(move)
            except (StoppedError, InputError):  # it may have gone part of the way
                await self._show_sessions()
                raise
            await self._show_sessions()
        if said:
            self.say(said)
        return said or ""

    async def move_each(self, move: Callable[[Session], Move]) -> None:
        await self.move(side_by_side.in_each(self.workspace.sessions, move))

    async def start(self, *makers: Callable[[], Timeline], same_map: bool = False) -> None:
        """Go on with new runs, unless that loses work which the user would rather keep."""
        await self.confirm_leaving(same_map=same_map)
        async with self.app.runner.working():
            sessions = await self.app.runner.call(lambda: [Session(make()) for make in makers])
            await self.replace(sessions)
        if self.lesson:
            self.lesson.end()
        self.options.layer = None
        self.workspace.has_unsaved_map &= same_map
        self.workspace.look_as_saved()
        self.say(self.workspace.notes)

    async def confirm_leaving(self, *, same_map: bool = False) -> None:
        if question := self.workspace.loss(same_map=same_map):
            await self.confirm(question)

    async def replace(self, sessions: list[Session]) -> None:
        """Show other sessions, with no question asked."""
        steps = await self._steps_of(sessions)
        if self.mode:
            self.mode.end()
        self.workspace.replace(sessions, steps)
        self.board.show(self.view)

    @property
    def _modes(self) -> list[Mode]:
        """The topmost first."""
        return [mode for mode in (self.mode, self.lesson, self.usual) if mode]

    @property
    def _is_continuing(self) -> bool:
        return self.app.runner.is_playing and self.stops_at_any_key

    async def _show_sessions(self) -> None:
        self.workspace.show(await self._steps_of(self.workspace.sessions))
        self.app.redraw()

    async def _steps_of(self, sessions: list[Session]) -> list[ShownStep]:
        return await self.app.runner.call(lambda: [session.shown() for session in sessions])
