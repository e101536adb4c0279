"""The main screens as text. After a wanted change, redraw them with --update-snapshots."""

import re
from pathlib import Path

import pytest

SCREENS = {
    "maze-80x24": ("maze", (80, 24), ["goto 20"]),
    "maze-120x40": ("maze", (120, 40), ["goto 20"]),
    "cliff-fall-120x40": ("cliff", (120, 40), ["goto until reward <= -100"]),
    "cliff-two-runs-80x24": ("cliff", (80, 24), ["versus algo=sarsa", "goto episode 150"]),
    "seminar-80x24": ("seminar", (80, 24), ["goto 1"]),
}


@pytest.mark.parametrize("name", SCREENS)
def test_a_screen_is_as_it_was_last_approved(name, app, request, interpreted):
    words, size, commands = SCREENS[name]
    screen = app(words, size=size)
    for command in commands:
        screen.command(command)
    screen.until(lambda: not screen.app.workspace.awaits_exact).send()
    screen.until(lambda: not re.search("Working it out|Ready to learn", screen.text))
    approved = Path(__file__).parent / "snapshots" / f"{name}.txt"
    if request.config.getoption("--update-snapshots"):
        approved.write_text(screen.text + "\n", encoding="utf-8")
    assert screen.lines == approved.read_text(encoding="utf-8").splitlines()
