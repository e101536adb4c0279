"""Moving along the runs: stepping, jumping and playing."""

from collections.abc import Callable
from functools import partial

from qtui.tui.screens.debugger.screen import Debugger, Playback
from qtui.tui.screens.keys import Action
from qtui.tui.session import bootstrap_trail, player, side_by_side
from qtui.tui.session.player import FULL_SPEED, SPEEDS
from qtui.tui.session.session import Move, Session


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


async def follow_bootstrap(debugger: Debugger) -> None:
    await debugger.move(bootstrap_trail.follow_bootstrap(debugger.workspace.alone()))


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
        debugger.say(f"p plays {player.speed_in_words(debugger.speed)}")


async def _play(debugger: Debugger, speed: int, stops_at_any_key: bool = False) -> None:
    status = f"playing {speed:,}/s" if speed else "full speed"
    debugger.playback = Playback(status, stops_at_any_key)
    async with debugger.app.runner.working(playing=True) as work:
        show = partial(debugger.move, work=work)
        await player.play(debugger.workspace.sessions, speed, work, show)
