"""What is sent to terminals that lack colours or symbols."""

import re

import pytest
from rich.style import Style

from qtui.tui import palette
from qtui.tui.drawing.paints import TRUE_COLOUR
from qtui.tui.terminal.colours import colour_depth, pen_for

STYLES = {0, 1, 4, 7, 39, 49}  # plain, bold, underlined, reversed, and the default colours
BASIC = STYLES | {*range(30, 38), *range(40, 48), *range(90, 98), *range(100, 108)}


def tour(app):
    """Past the equations, a heat map, the plots and help. Returns the style codes sent."""
    app.press(":goto 300", "enter", ":layer values", "enter")
    app.wait_for(r"step 300 (?s:.*)state values")
    app.press("?")
    app.wait_for("Forward")
    app.press("ctrl+c")
    assert app.leaves_cleanly() == 0
    codes = b";".join(re.findall(rb"\x1b\[([\d;]+)m", app.raw))
    return set(map(int, codes.split(b";")))


@pytest.mark.parametrize(
    ("words", "env", "allowed", "is_ascii"),
    [
        ([], {"TERM": "linux"}, BASIC, True),
        ([], {"TERM": "vt100"}, STYLES, True),
        ([], {"NO_COLOR": "1"}, STYLES, False),
        (["--ascii"], {"TERM": "screen"}, BASIC, True),
    ],
    ids=["linux", "vt100", "NO_COLOR", "--ascii on screen"],
)
def test_a_terminal_is_sent_only_what_it_can_show(start, words, env, allowed, is_ascii):
    app = start(*words, env=env)
    codes = tour(app)
    assert codes <= allowed
    assert bool(codes - STYLES) == (allowed is BASIC)
    assert app.raw.isascii() == is_ascii


@pytest.mark.parametrize(
    "env", [{"LC_ALL": "C"}, {"LANG": "C"}, {"LANG": "de_DE.ISO-8859-1"}], ids=str
)
def test_a_locale_that_is_not_utf_8_means_ascii(start, env):
    app = start(env=env | {"TERM": "tmux-256color"})
    app.wait_for(r"alpha 0.5(?s:.*)help")
    assert app.raw.isascii()
    assert b"38;5;" in app.raw


def test_a_terminal_that_draws_symbols_two_cells_wide_gets_ascii(start):
    app = start(answers=False)
    app.wait_for("α 0.5")
    app.send(b"\x1b[1;3R")  # where its cursor stood after one α
    app.wait_for(r"\A[ -~\n]*alpha 0.5[ -~\n]*\Z")


def test_the_terms_of_an_update_stay_apart_in_16_colours():
    styles = palette.UPDATED, palette.BOOTSTRAP, palette.REWARD, palette.GOOD, palette.ALERT
    numbers = {Style.parse(pen_for(Style.parse(s), 16).style).color.number for s in styles}
    assert len(numbers) == len(styles)
    assert numbers <= set(range(16)) - {0, 7, 8, 15}  # those vanish on some background


@pytest.mark.parametrize(
    ("env", "colours"),
    [
        ({"TERM": "vte-256color"}, 256),
        ({"TERM": "vt220"}, 0),
        ({"TERM": "xterm"}, 16),
        ({"TERM": "xterm", "COLORTERM": "truecolor"}, TRUE_COLOUR),
        ({"TERM": "screen-256color", "COLORTERM": "truecolor", "STY": "1.pts"}, 256),
    ],
)
def test_the_colour_depth(monkeypatch, env, colours):
    monkeypatch.setattr("os.environ", env)
    assert colour_depth() == colours


@pytest.mark.parametrize(("features", "colours"), [("256,RGB", TRUE_COLOUR), ("focus", 256)])
def test_inside_tmux_it_is_that_of_the_terminal_behind(monkeypatch, tmp_path, features, colours):
    (tmp_path / "tmux").write_text(f"#!/bin/sh\necho {features}")
    (tmp_path / "tmux").chmod(0o755)
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in {
        "PATH": tmp_path,
        "TMUX": "x",
        "TERM": "screen",
        "COLORTERM": "truecolor",
    }.items():
        monkeypatch.setenv(name, str(value))
    assert colour_depth() == colours


def test_vte_is_no_vt100_and_a_light_background_is_noticed(start):
    app = start("cliff", env={"TERM": "vte-256color"})
    app.wait_for("α 0.5")
    app.settle()
    assert b"38;5;" in app.raw and b"\x1b]11;?" in app.raw
    on_dark = len(app.raw)
    app.send(b"\x1b]11;rgb:ffff/ff")  # in two parts, and none of it is a key
    app.pump(0.2)
    app.send(b"ff/ffff\x1b\\")
    app.wait_until(lambda: len(app.raw) > on_dark)
    app.press("space")
    app.wait_for("step 1 ")
