"""What `qtui` hands to the app. For want of a terminal, it opens under the pilot."""

import numpy as np
import pytest

from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import save_run
from qtui.tui.text import charset


@pytest.fixture
def qtui(command, app, monkeypatch):
    opened = []

    def launch(*timelines, **how):
        opened.append(app(*timelines, ascii_only=charset.is_ascii, **how))
        return 0

    def run(*words):
        assert command(*words).status == 0
        charset.is_ascii = "--ascii" in " ".join(words)  # the app outlives the command here
        return opened[-1]

    monkeypatch.setattr("qtui.tui.cli.open.launch", launch)
    monkeypatch.setattr("qtui.tui.launch.launch", launch)
    return run


def test_with_no_arguments_the_maze_opens(qtui):
    assert "maze · Speedup Q-learning" in qtui("").header


def test_options_and_breakpoints_reach_both_sides(qtui):
    seminar = qtui("seminar --alpha 0.1 --versus algo=sarsa --ascii --break terminated")
    seminar.press("c").until("stopped at step 3: terminated")
    assert [(r.settings.algo, r.settings.alpha) for r in seminar.runs] == [
        ("q", 0.1),
        ("sarsa", 0.1),
    ]
    assert seminar.text.isascii()


def test_a_saved_run_opens_where_it_was_left(qtui, folder):
    run = Run("seminar")
    run.train(steps=2)
    save_run(run, folder / "class.qtui")
    assert "= 4.35" in qtui("class.qtui").text


def test_learn_opens_on_the_lessons_first_stop(qtui):
    assert "1 of " in qtui("learn cliff").row("caption", "─ Lesson")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("trian", "Did you mean 'train'"),
        ("cliff --break rewrad<0", "Did you mean 'reward'"),
        ("cliff --versus tau=2", "would be ignored"),
        ("cliff --resume", "its own world"),
        ("cliff", "needs an interactive terminal"),
    ],
)
def test_what_cannot_open_is_refused(command, words, cause):
    status, _, err = command(words)
    assert status == 2 and cause in err


@pytest.mark.parametrize(
    ("words", "typed"),
    [
        ("cliff --init q.npy", ""),
        ("cliff --versus init=q.npy", ""),
        ("cliff", "versus init=q.npy"),
        ("maze", "open cliff init=q.npy"),
    ],
)
def test_the_app_says_once_which_order_of_actions_it_assumed(qtui, words, typed):
    np.save("q.npy", np.zeros((48, 4)))
    note = "q.npy names no actions, so their order was taken as up, right, down, left."
    opened = qtui(words).command(typed) if typed else qtui(words)
    assert note in opened.prose and note not in opened.press("space").prose


def test_that_note_does_not_cover_a_snapshot(command, folder):
    np.save("q.npy", np.zeros((48, 4)))
    said = command("snapshot cliff --init q.npy --size 80x24 --output q.txt").err
    assert "names no actions" in said
    assert "names no actions" not in (folder / "q.txt").read_text("utf-8")
