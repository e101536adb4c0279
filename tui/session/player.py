"""Playing: the engine keeps to the clock, and the screen shows as many frames as it can."""

from collections.abc import Awaitable, Callable
from time import monotonic

from qtui.tui.numbers import counted
from qtui.tui.session import side_by_side
from qtui.tui.session.runner import Work
from qtui.tui.session.session import Move, Session

FULL_SPEED = 0
SPEEDS = (1, 2, 5, 10, 30, 100, 300, 1000, 10_000, 100_000, 1_000_000, FULL_SPEED)  # steps a second
USUAL_SPEED = 5
FRAME_SECONDS = 1 / 30
BULK_SECONDS = 0.1  # of learning between frames, at full speed


def speed_in_words(speed: int) -> str:
    return f"{counted(speed, 'step')} a second" if speed else "at full speed"


async def play(
    sessions: list[Session], speed: int, work: Work, show: Callable[[Move], Awaitable[str]]
) -> None:
    """`show` makes a move and shows it. Play ends when a move has something to say."""
    owed, most, clock = 1.0, 16, monotonic()
    while True:
        steps, began = min(most, int(owed)) if speed else most, monotonic()
        if await show(side_by_side.advance(sessions, steps)):
            return
        took = monotonic() - began
        if steps == most:
            most = max(1, int(most * min(4.0, BULK_SECONDS / took)))
        elif took > 2 * BULK_SECONDS:
            most = max(1, steps // 2)
        if speed:
            await work.rest(max(FRAME_SECONDS, (1 - owed + steps) / speed) - took)
            earned, clock = (monotonic() - clock) * speed, monotonic()
            owed = min(max(1.0, owed - steps + earned), speed)
