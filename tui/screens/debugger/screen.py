"""The debugger: one session, or two side by side, with their panes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

from textual.geometry import Region

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.timeline import Timeline
from qtui.tui import palette
from qtui.tui.panes.bars import Header, TimelineBar
from qtui.tui.panes.grid import GridPane
from qtui.tui.panes.pane import Pane
from qtui.tui.panes.q_table import QTablePane
from qtui.tui.panes.stats import StatsPane
from qtui.tui.panes.update import UpdatePane
from qtui.tui.screens.debugger import commands, layout
from qtui.tui.screens.debugger.keys import KEYS, hints_for
from qtui.tui.screens.debugger.play import Player
from qtui.tui.session import side_by_side
from qtui.tui.session.session import Move, Session
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.view import RunView, ViewOptions, views_of
from qtui.tui.text import Line, Span
from qtui.tui.widgets import pane as widgets
from qtui.tui.widgets.driver import StoppedError, Turn
from qtui.tui.widgets.page import Page
from qtui.tui.widgets.pane import Drawn
from qtui.tui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.lesson import Tutor


class Mode(Protocol):
    """Driving by hand, or the quiz: it takes some keys for its own."""

    @property
    def name(self) -> str: ...
    def press(self, key: str) -> bool: ...
    def hints(self) -> list[tuple[str, str]]: ...


class Debugger(Page):
    KEYS = KEYS

    def __init__(self, sessions: list[Session]) -> None:
        self.options = ViewOptions()
        self.player = Player(self)
        self.mode: Mode | None = None
        self.tutor: Tutor | None = None
        self.has_unsaved_map = False
        self._history: list[str] = []  # of the command line
        super().__init__(self._take(sessions, [session.shown() for session in sessions]))
        self.driver.on_stop = self.player.stopped

    @property
    def view(self) -> RunView:
        return self.views[0]

    @property
    def focused_pane(self) -> Pane:
        pane = self.panes[self.options.focus]
        assert isinstance(pane, Pane)
        return pane

    @property
    def is_playing(self) -> bool:
        return self.options.playing

    def alone(self) -> Session:
        """The session, for what makes sense only when there is one."""
        if len(self.sessions) > 1:
            raise InputError("that works on one run at a time. Press s to leave side by side")
        return self.sessions[0]

    def act(
        self, move: Callable[[Session], Move], then: Callable[[], object] = lambda: None
    ) -> None:
        """Make a move in each session, in the background, and show where it leads."""
        self._make(side_by_side.in_each(self.sessions, move), then)

    def go_on(self, move: Callable[[Session], Move]) -> None:
        """`act`, for a move forward."""
        self._make(side_by_side.onward(self.sessions, move), lambda: None)

    def edit(self, change: Callable[[Timeline], object], said: str) -> None:
        """Change each timeline's marks, once it has come to rest."""

        async def work(turn: Turn) -> None:
            for session in self.sessions:
                change(session.timeline)
            await self._refresh(turn)
            self.say(said)
            self.paint()

        self.driver.start(work)

    async def perform(self, turn: Turn, move: Move) -> str | None:
        """Returns what the move had to say, or None if it was refused."""
        try:
            said = await turn.run(move) or ""
        except InputError as error:
            self.complain(str(error))
            return None
        except StoppedError:
            await self._refresh(turn)
            raise
        await self._refresh(turn)
        if said:
            self.say(said)
        return said

    def replace(self, job: Job[list[Session]], then: Callable[[], object] = lambda: None) -> None:
        """Go on with other sessions, once the job has made them.

        The page that asked stays open until then, so that a refusal loses nothing typed there.
        """
        page = self.app.pages[-1]

        def with_moments() -> Job[tuple[list[Session], list[ShownStep]]]:
            sessions = yield from job
            return sessions, [session.shown() for session in sessions]

        def show(result: tuple[list[Session], list[ShownStep]]) -> None:
            if result[0][0].timeline.world is not self.view.world:
                self.options.pick(None)
            self.panes |= self._take(*result)
            self.mode = None
            self.on_open()
            if page is not self:
                page.close()
            then()

        page.do(with_moments(), show)

    def type_command(self, start: str) -> None:
        obey, offers = partial(commands.obey, self), partial(commands.offers, self)
        is_whole = bool(start) and not start.endswith(" ")
        advice = "enter runs it" if is_whole else ""
        self.prompt = Prompt(":", obey, start, self._history, offers, advice=advice)

    def on_open(self) -> None:
        self.options.ascii_only = self.app.ascii_only
        for view in self.views:
            view.show(view.shown)

    def arrange(self, width: int, height: int) -> dict[str, Region]:
        self.options.status = self._status()
        caption = min(len(self._draw_caption(width, height)), height // 2)
        grid, room = (
            self.view.world.layout,
            (width, height - caption, self.options.zoomed, self.options.focus),
        )
        if len(self.views) > 1:
            places = layout.side_by_side(grid, *room)
        else:
            places = layout.single(grid, self._table.least_width, *room)
        self.options.crowded = "grid" in places and bool(places.keys() & {"update", "stats"})
        return places | (
            {"caption": Region(0, height - caption, width, caption)} if caption else {}
        )

    def obey(self, key: str) -> None:
        if self.player.continuing and key != "q":
            self.player.pause()
        elif not (self.mode and self.mode.press(key)) and not (
            self.tutor and self.tutor.press(key)
        ):
            super().obey(key)

    def on_other_key(self, key: str) -> None:
        if len(key) == 1:
            self.say(f"{key} does nothing here; ? lists the keys")

    def on_pane_click(self, name: str) -> None:
        if isinstance(pane := self.panes[name], Pane) and pane.TITLE:
            self.options.focus = pane.NAME

    def key_hints(self) -> list[tuple[str, str]]:
        return self.mode.hints() if self.mode else hints_for(self)

    def standing_message(self) -> Line:
        warnings = [warning for view in self.views for warning in view.snapshot.warnings]
        return [Span(warnings[0], palette.ALERT)] if warnings else []

    def _make(self, move: Move, then: Callable[[], object]) -> None:
        async def work(turn: Turn) -> None:
            if await self.perform(turn, move) is not None:
                self.attempt(then)
            self.paint()

        self.driver.start(work)

    async def _refresh(self, turn: Turn) -> None:
        moments = await turn.call(lambda: [session.shown() for session in self.sessions])
        if _phase(moments[0]) != _phase(self.view.shown):
            self.options.layer = None  # each phase has the layer that shows it
        for view, shown in zip(self.views, moments, strict=True):
            view.show(shown)

    def _take(
        self, sessions: list[Session], moments: Sequence[ShownStep]
    ) -> dict[str, widgets.Pane]:
        self.sessions = sessions
        self.views = views_of(moments, self.options, self.paint)
        first, last = self.views[0], self.views[-1]
        self._table = QTablePane(first)
        timeline = TimelineBar(first)
        timeline.request = lambda action, position: self.act(lambda s: s.goto(position))
        if first is not last and self.options.focus == "table":
            self.options.focus = "grid"
        return {
            "header": Header(first),
            "grid": GridPane(first),
            "table": self._table,
            "update": UpdatePane(first),
            "header-b": Header(last),
            "grid-b": GridPane(last),
            "update-b": UpdatePane(last),
            "stats": StatsPane(first),
            "timeline": timeline,
            "caption": Drawn(self._draw_caption),
        }

    def _status(self) -> Span:
        if self.is_playing:
            return Span(self.player.status, palette.GOOD)
        return Span(self.mode.name, palette.REWARD) if self.mode else Span("paused", palette.FAINT)

    def _draw_caption(self, width: int, height: int) -> list[Line]:
        return self.tutor.caption(width) if self.tutor else []


def _phase(shown: ShownStep) -> str | None:
    return shown.snapshot.before.phase if shown.snapshot.before else None
