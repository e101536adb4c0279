import asyncio

from qtui.engine.runs.run import Run
from qtui.tui.headless import headless_app, screen_of
from qtui.tui.session.session import Session
from qtui.tui.text import plain


def test_a_screen_is_drawn_under_a_clock_as_coarse_as_that_of_windows(interpreted):
    async def drawn():
        loop = asyncio.get_running_loop()
        loop._clock_resolution = 1 / 64
        async with headless_app([Session(Run("cliff"))], (80, 24)) as app:
            for tick in range(2, 12):  # while it waits for the exact answer
                loop.call_later(tick / 64, app.debugger.board.refresh)
                loop.call_later(tick / 64, app.redraw)
            return await asyncio.wait_for(screen_of(app), 20)

    assert "Ready to learn" in "\n".join(map(plain, asyncio.run(drawn())))
