"""Draw the README's picture from the real app: `make screenshot`."""

import asyncio
import os
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from textual.geometry import Region

from qtui import Run
from qtui.tui.app import QtuiApp
from qtui.tui.session.session import Session
from qtui.tui.widgets.canvas import Canvas

COLUMNS, ROWS = 96, 28
INK, PAPER = "#dddddd", "#14161a"


async def screen():
    run = Run("maze")
    run.train(episodes=60)
    next(
        s
        for s in run.events(steps=500)
        if s.slip and s.episode_step > 4 and s.next_state != s.state
    )
    app = QtuiApp([Session(run)])
    async with app.run_test(size=(COLUMNS, ROWS)) as pilot:
        while not app.debugger.scene.exact.solution:
            await pilot.pause(0.1)
        return app.query_one(Canvas).render_lines(Region(0, 0, COLUMNS, ROWS))


def picture(strips):
    figure = Figure(((COLUMNS + 2) / 12, (ROWS + 1) / 6), dpi=132, facecolor=PAPER)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, COLUMNS + 1), ylim=(ROWS + 0.5, -0.5))
    axes.set_axis_off()
    for y, strip in enumerate(strips):
        for x, (character, style) in enumerate((c, s.style) for s in strip for c in s.text):
            ink = style.color.get_truecolor().hex if style.color else INK
            if style.reverse:
                axes.add_patch(Rectangle((x, y), 1, 1, color=ink, linewidth=0))
                ink = PAPER
            if style.underline:
                axes.hlines(y + 0.92, x, x + 1, color=ink, linewidth=0.6)
            font = {"family": ["DejaVu Sans Mono", "DejaVu Sans"], "size": 10}
            weight = "bold" if style.bold else "normal"
            axes.text(x + 0.5, y + 0.78, character, color=ink, weight=weight, ha="center", **font)
    return figure


if __name__ == "__main__":
    os.environ.update(TERM="xterm-256color", NO_COLOR="")
    picture(asyncio.run(screen())).savefig(Path(__file__).with_suffix(".png"))
