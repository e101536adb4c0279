"""Moving along the runs: stepping, jumping and playing."""

from collections.abc import Callable

from textual import events

from qtui.tui.screens.debugger.base import RunsScreen
from qtui.tui.session import side_by_side
from qtui.tui.session.bootstrap_trail import follow_bootstrap
from qtui.tui.session.player import FULL_SPEED, SPEEDS, play, speed_in_words
from qtui.tui.session.runner import Turn
from qtui.tui.session.session import Move, Session


class Moving(RunsScreen):
    _gear = SPEEDS.index(5)
    _to_breakpoint = False

    @property
    def is_continuing(self) -> bool:
        """At full speed, until a breakpoint or any key."""
        return self._to_breakpoint and self.app.runner.is_playing

    @property
    def speed(self) -> int:
        return FULL_SPEED if self.is_continuing else SPEEDS[self._gear]

    def on_key(self, event: events.Key) -> None:
        if self.is_continuing:
            self.app.runner.stop()
            event.stop(event.key not in ("q", "colon", "ctrl+p"))  # these begin something longer

    def action_step(self) -> None:
        self._onward(Session.step)

    def action_stage(self) -> None:
        self._onward(Session.stage)

    def action_episode(self) -> None:
        self._onward(Session.finish_episode)

    def action_step_back(self) -> None:
        self.act(Session.step_back)

    def action_stage_back(self) -> None:
        self.act(Session.stage_back)

    def action_episode_back(self) -> None:
        self.act(Session.episode_back)

    def action_continue_back(self) -> None:
        self.act(Session.reverse_continue)

    def action_restart(self) -> None:
        self.options.layer = None
        self.act(lambda session: session.goto(session.timeline.phase_starts[0]))

    def action_goto(self, place: str) -> None:
        self.act(lambda session: session.goto_named(place))

    def action_seek(self, position: int) -> None:
        self.act(lambda session: session.goto(position))

    def action_follow_bootstrap(self) -> None:
        self.make(follow_bootstrap(self.workspace.alone()))

    def action_play(self) -> None:
        if self.app.runner.is_playing:
            self.app.runner.stop()
        else:
            self._play(to_breakpoint=False)

    def action_continue(self) -> None:
        self._play(to_breakpoint=True)

    def action_faster(self) -> None:
        self._shift(1)

    def action_slower(self) -> None:
        self._shift(-1)

    def _onward(self, move: Callable[[Session], Move]) -> None:
        self.make(side_by_side.onward(self.workspace.sessions, move))

    def _shift(self, gears: int) -> None:
        self._gear = min(max(self._gear + gears, 0), len(SPEEDS) - 1)
        if self.app.runner.is_playing:
            self._play(to_breakpoint=False)
        else:
            self.say(f"p plays {speed_in_words(self.speed)}")

    def _play(self, to_breakpoint: bool) -> None:
        async def work(turn: Turn) -> None:
            async def goes_on(move: Move) -> bool:
                return await self.perform(turn, move) == ""

            await play(self.workspace.sessions, self.speed, turn, goes_on)

        self._to_breakpoint = to_breakpoint
        self.app.runner.start(work, playing=True)
