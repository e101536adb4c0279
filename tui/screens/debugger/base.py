"""What the debugger's actions stand on: its panes, and moving or replacing its runs."""

from collections.abc import Callable
from typing import Literal

from textual.app import ComposeResult

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.run import Run
from qtui.tui.panes.board import Board
from qtui.tui.panes.catalogue import PANES
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.session import side_by_side
from qtui.tui.session.runner import StoppedError, Turn
from qtui.tui.session.session import Move, Session
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.view import RunView
from qtui.tui.session.workspace import Workspace

Then = Callable[[], object]


def nothing() -> None:
    pass


class RunsScreen(QtuiScreen[None]):
    AUTO_FOCUS = "#grid"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.options)
        self.workspace, self.board = workspace, Board(PANES, workspace.view)
        self.mode: Literal["", "by hand", "quiz"] = ""  # it takes some keys for its own

    @property
    def view(self) -> RunView:
        return self.workspace.view

    def content(self) -> ComposeResult:
        yield self.board

    def action_command(self, start: str = "") -> None:
        raise NotImplementedError

    def act(self, move: Callable[[Session], Move], then: Then = nothing) -> None:
        """Make a move in each session, in the background, and show where it leads."""
        self.make(side_by_side.in_each(self.workspace.sessions, move), then)

    def make(self, move: Move, then: Then = nothing, if_refused: Then = nothing) -> None:
        async def work(turn: Turn) -> None:
            self.attempt(if_refused if await self.perform(turn, move) is None else then)

        self.app.runner.start(work)

    async def perform(self, turn: Turn, move: Move) -> str | None:
        """Returns what the move had to say, or None if it was refused."""
        try:
            said = await turn.run(move) or ""
        except InputError as error:
            self.complain(error)
            return None
        except StoppedError:
            await self._catch_up(turn)
            raise
        await self._catch_up(turn)
        if said:
            self.say(said)
        return said

    def start(
        self,
        make: Callable[[], list[Run]],
        said: str = "",
        *,
        same_map: bool = False,
        then: Then = nothing,
        otherwise: Then = nothing,
    ) -> None:
        """Go on with new runs. `otherwise` is called if the user would rather keep these."""

        def making() -> Job[list[Session]]:
            yield Progress("opening")
            return [Session(run) for run in make()]

        def opened() -> None:
            self.options.caption = self.options.layer = None
            self.workspace.has_unsaved_map &= same_map
            self.workspace.look_as_saved()
            self.say(said)
            then()

        self.leave(lambda: self.replace(making(), opened), same_map=same_map, otherwise=otherwise)

    def leave(self, go_on: Then, *, same_map: bool = False, otherwise: Then = nothing) -> None:
        """Ask first, if leaving the present runs loses work done by hand."""
        if question := self.workspace.loss(same_map=same_map):
            self.ask(question, go_on, otherwise)
        else:
            go_on()

    def replace(self, job: Job[list[Session]], then: Then = nothing) -> None:
        def with_steps() -> Job[tuple[list[Session], list[ShownStep]]]:
            sessions = yield from job
            return sessions, [session.shown() for session in sessions]

        def show(result: tuple[list[Session], list[ShownStep]]) -> None:
            self.workspace.replace(*result)
            self.mode = ""
            then()
            self.board.show(self.view)

        self.do(with_steps(), show)

    async def _catch_up(self, turn: Turn) -> None:
        sessions = self.workspace.sessions
        self.workspace.show(await turn.call(lambda: [session.shown() for session in sessions]))
        self.app.redraw()
