"""The command palette, the hints and the themes: the ways in that need no key to be learned."""

import pytest

from qtui.engine.worlds.load import BUILT_IN
from qtui.tui import themes
from qtui.tui.lessons import LESSONS
from qtui.tui.screens.debugger.commands import COMMANDS


@pytest.mark.parametrize(
    ("typed", "then_shows"),
    [
        ("world cliff", "cliff · Q-learning"),
        ("forward one step", "step 1 "),
        ("visits", "Grid visits"),
        ("lesson bias", "1 of "),
        ("sarsa", "maze · SARSA"),
        ("edit", "Edit maze"),
        ("goto", ":goto episode until"),
        ("undo", "there is no change to undo"),
    ],
)
def test_a_burst_of_keys_finds_a_thing_by_name_and_does_it(app, typed, then_shows):
    app().press("ctrl+p", *typed, "enter").until(then_shows)


def test_every_action_world_and_lesson_can_be_found(app):
    names = "\n".join(thing.name for thing in app().app.debugger.findable())
    wanted = [f"World: {name}" for name in BUILT_IN] + [f"Lesson: {name}" for name in LESSONS]
    assert [name for name in wanted + [f":{name}" for name in COMMANDS] if name not in names] == []


def test_other_screens_offer_their_own_actions(app):
    editor = app().press("e", "right", "ctrl+p", *"hole", "enter").until("maze edited")
    assert editor.press("enter").run.world.layout.rows[3] == "SH...."


@pytest.mark.parametrize("key", "loweB")
def test_every_screen_is_framed_and_has_help_and_the_same_way_out(app, key):
    screen = app().press("space", key)
    assert screen.header.startswith("╭─ ") and screen.foot.endswith("q close  ? help")
    assert "Keys of this screen" in screen.press("?").text
    assert "5 does nothing here" in screen.press("q", "5").foot or key == "o"
    assert "Q-table" in screen.press("escape", "escape").text


def test_the_way_to_the_lessons_stays_in_sight(app):
    maze = app(size=(50, 24))
    for key in ["space", "up", "z", "r", "s", "enter"]:
        assert maze.press(key).foot.endswith("l lessons  ? help") or key == "s"


def test_a_click_on_a_hint_presses_its_key(app):
    maze = app()
    assert maze.click(*maze.find("first step")).step == 1


def test_the_terminals_own_colours_are_the_default_and_a_theme_is_remembered(app):
    maze = app()
    assert not maze.styled("update", "bgcolor") and maze.view.options.dark
    maze.command("theme solarized-light")
    assert maze.styled("update", "bgcolor") and not maze.view.options.dark
    assert (themes.remembered(256), themes.remembered(16)) == ("solarized-light", "terminal")
    assert "need a terminal with 256" in app(colours=16).command("theme nord").foot
