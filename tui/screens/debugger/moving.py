"""Moving along the runs: stepping, jumping and playing."""

from collections.abc import Callable
from time import monotonic

from qtui.tui.numbers import counted
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.screens.keys import Action
from qtui.tui.session import side_by_side
from qtui.tui.session.session import Move, Session

FULL_SPEED = 0
SPEEDS = (1, 2, 5, 10, 30, 100, 300, 1000, 10_000, 100_000, 1_000_000, FULL_SPEED)  # steps a second
FRAME_SECONDS = 1 / 30
BULK_SECONDS = 0.15  # of learning between frames at full speed, so that a key seldom meets one


def forward(move: Callable[[Session], Move]) -> Action:
    """The action that makes this move in each session that is not waiting for the other."""
    return lambda debugger: debugger.move(side_by_side.onward(debugger.workspace.sessions, move))


def back(move: Callable[[Session], Move]) -> Action:
    return lambda debugger: debugger.move_each(move)


async def goto(debugger: Debugger, place: str) -> None:
    await debugger.move_each(lambda session: session.goto_named(place))


async def restart(debugger: Debugger) -> None:
    debugger.options.layer = None
    await debugger.move_each(lambda session: session.goto(session.timeline.phase_starts[0]))


async def play_or_pause(debugger: Debugger) -> None:
    if debugger.app.runner.is_playing:
        debugger.app.runner.stop()
    else:
        await _play(debugger, debugger.speed)


async def to_breakpoint(debugger: Debugger) -> None:
    await _play(debugger, FULL_SPEED, stops_at_any_key=True)


async def change_speed(debugger: Debugger, by: int) -> None:
    debugger.speed = SPEEDS[min(max(SPEEDS.index(debugger.speed) + by, 0), len(SPEEDS) - 1)]
    if debugger.app.runner.is_playing:
        await _play(debugger, debugger.speed)
    else:
        pace = f"{counted(debugger.speed, 'step')} a second" if debugger.speed else "at full speed"
        debugger.say(f"p plays {pace}")


async def _play(debugger: Debugger, speed: int, stops_at_any_key: bool = False) -> None:
    """The engine keeps to the clock, and the screen shows as many frames as it can."""
    debugger.pace = f"playing {speed:,}/s" if speed else "full speed"
    debugger.stops_at_any_key = stops_at_any_key
    runner, sessions = debugger.app.runner, debugger.workspace.sessions
    owed, most, clock = 1.0, 16, monotonic()
    async with runner.working(playing=True):
        while True:
            steps, began = min(most, int(owed)) if speed else most, monotonic()
            if await debugger.move(side_by_side.advance(sessions, steps)):
                return  # at a breakpoint, or at the end
            took = monotonic() - began
            if steps == most:
                most = max(1, int(most * min(4.0, BULK_SECONDS / took)))
            elif took > 2 * BULK_SECONDS:
                most = max(1, steps // 2)
            if speed:
                await runner.rest(max(FRAME_SECONDS, (1 - owed + steps) / speed) - took)
                earned, clock = (monotonic() - clock) * speed, monotonic()
                owed = min(max(1.0, owed - steps + earned), speed)
