"""Playing: the engine keeps to the clock, and the screen shows as many frames as it can."""

from time import monotonic
from typing import TYPE_CHECKING

from qtui.tui.numbers import counted
from qtui.tui.session import side_by_side
from qtui.tui.session.session import Move, Session
from qtui.tui.widgets.driver import Turn

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

FLAT_OUT = 0
SPEEDS = (1, 2, 5, 10, 30, 100, 300, 1000, 10_000, 100_000, 1_000_000, FLAT_OUT)  # steps a second
FRAME_SECONDS = 1 / 30
BULK_SECONDS = 0.1  # of learning between frames, when flat out
WORTH_COMPILING = 0.3  # seconds of not keeping up


class Player:
    def __init__(self, debugger: "Debugger") -> None:
        self._debugger, self._options = debugger, debugger.options
        self._gear = SPEEDS.index(5)
        self.continuing = False  # flat out, until a breakpoint or any key

    @property
    def speed(self) -> int:
        return FLAT_OUT if self.continuing else SPEEDS[self._gear]

    @property
    def status(self) -> str:
        return f"playing {self.speed:,}/s" if self.speed else "flat out"

    def toggle(self) -> None:
        if self._options.playing:
            self.pause()
        else:
            self.start()

    def start(self, *, continuing: bool = False) -> None:
        self._debugger.driver.start(self._play)
        self.continuing, self._options.playing = continuing, True

    def pause(self) -> None:
        self._debugger.driver.stop()

    def stopped(self) -> None:
        """The driver's work was stopped, by a pause or by other work."""
        self._options.playing = self.continuing = False

    def shift(self, gears: int) -> None:
        self._gear = min(max(self._gear + gears, 0), len(SPEEDS) - 1)
        if self._options.playing:
            self.start()
        else:
            speed = f"{counted(self.speed, 'step')} a second" if self.speed else "flat out"
            self._debugger.say(f"p plays {speed}")

    async def _play(self, turn: Turn) -> None:
        debugger, speed = self._debugger, self.speed
        owed, most, behind, clock = 1.0, 16, 0.0, monotonic()
        try:
            while True:
                steps, began = min(most, int(owed)) if speed else most, monotonic()
                move = _advance(debugger.sessions, steps, compiled=behind > WORTH_COMPILING)
                if await debugger.perform(turn, move) != "":
                    return  # a breakpoint, or the end of a log
                debugger.paint()
                took = monotonic() - began
                if steps == most:
                    behind += took
                    most = max(1, int(most * min(4.0, BULK_SECONDS / took)))
                elif took > 2 * BULK_SECONDS:
                    most = max(1, steps // 2)
                if speed:
                    await turn.rest(max(FRAME_SECONDS, (1 - owed + steps) / speed) - took)
                    earned, clock = (monotonic() - clock) * speed, monotonic()
                    owed = min(max(1.0, owed - steps + earned), speed)
        finally:
            if not turn.stopping.is_set():
                self.pause()
            debugger.paint()


def _advance(sessions: list[Session], steps: int, compiled: bool) -> Move:
    for session in sessions if compiled else ():
        yield from session.timeline.speed_up()
    return (yield from side_by_side.advance(sessions, steps))
