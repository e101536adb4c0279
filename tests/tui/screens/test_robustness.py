"""Small terminals, plain terminals, and names and numbers that might do harm."""

import asyncio

import pytest
from app_driver import key_event
from rich.cells import cell_len

# Every screen and mode, and the way back from it.
TOUR = [
    *(["v"] for _ in range(8)),
    *([key, "escape"] for key in "w?oBel:sxzm"),
    ["i", "space", "v", "escape"],
    ["t", "escape", "t"],
    ["s", "enter", "space", "s"],
    ["r", "space", "]", "space", "]", "space"],
]


def screens(app):
    for keys in TOUR:
        for key in keys:
            yield app.press(key).lines


@pytest.mark.parametrize(("world", "width"), [("maze algo=double-q", 80), ("seminar", 50)])
def test_ascii_screens_are_seven_bit(app, world, width):
    driver = app(world, size=(width, 24), ascii_only=True).command("goto 60").command("mark 한")
    assert [line for lines in screens(driver) for line in lines if not line.isascii()] == []


def test_spelling_symbols_out_does_not_push_the_clock_off_the_screen(app):
    planning = app(ascii_only=True).press("i", "space")
    assert "gamma 1" in planning.header and planning.header.endswith("sweep 1  backup 21  paused")


def test_hostile_names_stay_text(app, hostile):
    driver = app(hostile)
    assert "[b]odd.toml" in driver.header and "[/x]" in driver.text
    assert "?[31mred?" in driver.text
    for lines in screens(driver.command("goto 30")):
        assert all(line.isprintable() and cell_len(line) <= 80 for line in lines)


@pytest.mark.parametrize("state", ["[/x]", "상태 하나", "(1,2)", "reward"])
def test_any_state_can_be_picked_and_broken_on(app, hostile, state):
    driver = app(hostile).command(f"pick {state}").press("b", "c").until("stopped")
    assert driver.run.world.state_name(driver.run.recent[-1].state) == state


@pytest.mark.filterwarnings("error")
def test_overflow_is_reported_and_every_screen_survives_it(app, overflowing):
    driver = app(overflowing).command("goto 100")
    assert "values have diverged" in driver.foot
    driver.command("goto 400")
    assert "values have overflowed" in driver.foot
    assert all(any(lines) for lines in screens(driver))


def test_a_resized_terminal_is_filled_at_once(app):
    maze = app().resize(120, 40)
    assert len(maze.lines[1]) == 120 and len(maze.lines) == 40 and "? help" in maze.foot
    assert "Too small" in maze.resize(20, 5).text
    assert maze.press("space").resize(80, 24).step == 1


PAGING = ["pagedown", "end", "pageup", "down", "home", "up", "left", "right", "tab"]
WAYS_IN = ["l", "o", "o space", "w", "B", "?", "e", "i", "ctrl+p", ":", "t", "m"]


@pytest.mark.parametrize("size", [(80, 2), (1, 1)], ids=str)
def test_every_screen_takes_its_keys_in_a_tiny_window(app, size):
    maze = app().press("space").command("break explored").resize(*size)
    for way_in in WAYS_IN:
        maze.press(*way_in.split(), *PAGING, "escape")
        while len(maze.app.screen_stack) > 1 or maze.app.debugger.mode:
            maze.press("escape")
    assert "Q-table" in maze.resize(80, 24).text


@pytest.mark.parametrize("key", ["o", "l", "w", "e", "?", "ctrl+p", "n"])
def test_the_app_can_be_ended_while_a_screen_is_half_built(app, key):
    async def press_and_leave(maze, turns):
        maze.app.post_message(key_event(key))
        for _ in range(turns):
            await asyncio.sleep(0)
        maze.app.leave()

    for turns in (8, 24):  # of the event loop
        maze = app("seminar", size=(40, 10))
        maze._runner.run(press_and_leave(maze, turns))
        maze.send().close()
        assert maze.app.return_code == 0


def test_a_narrow_terminal_shows_one_pane_at_a_time(app):
    maze = app(size=(50, 12))
    assert "Grid" in maze.text and "Q-table" not in maze.text
    assert "Q-table" in maze.press("tab").text


def test_a_pane_can_be_clicked_before_it_has_been_drawn(app):
    grid = app().app.debugger.board.panes["grid"]
    grid.redraw_later()
    assert grid.render_line(0).text and not grid.render_line(99).text.strip()


def test_keys_still_work_if_the_focus_lands_on_a_pane_that_was_replaced(app):
    """Textual may focus a pane of the old run just as the new run's panes take its place."""
    maze = app()
    replaced = maze.app.debugger.board.panes["grid"]
    maze.command("open cliff")
    maze.app.screen.set_reactive(type(maze.app.screen).focused, replaced)
    maze.app.redraw()
    assert maze.send().press("space", "space").step == 2


def test_waiting_for_a_screen_under_a_dialog_gives_it_no_more_to_repaint(app, monkeypatch):
    """Where repaints are slow, as on a huge terminal, that never ended and no key got through."""
    maze, sent = app().press("ctrl+p"), []
    under = maze.app.debugger

    async def settle_before_its_repaint():
        await maze.app.settle()
        monkeypatch.setattr(under, "post_message", sent.append)
        under._update_timer.resume()
        await maze.app.settle()

    maze._runner.run(settle_before_its_repaint())
    monkeypatch.delattr(under, "post_message")
    assert not sent
    assert "World: cliff" in maze.press(*"cliff").text
