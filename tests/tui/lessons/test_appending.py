from pathlib import Path

import pytest

from qtui import InputError
from qtui.engine.runs.interventions import Change
from qtui.engine.runs.jobs import finish
from qtui.tui.lessons.appending import append_stop
from qtui.tui.lessons.script import load_lesson
from qtui.tui.lessons.staging import staged
from qtui.tui.session.run_options import opened
from qtui.tui.session.session import Session
from qtui.tui.session.view import ViewOptions

pytestmark = pytest.mark.usefixtures("folder", "interpreted")
LESSON = Path("mine.toml")


def at(words, position):
    (run := opened(words)).goto(position)
    return Session(run)


def moment(session):
    now = session.shown().snapshot
    return now.position, now.settings, now.tables.tobytes(), session.revealed


def changed_by_hand():
    session = at("cliff", 9)
    session.run.intervene(Change(9, "alpha", 0.25))
    session.run.goto(30)
    return [session]


def in_mid_step():
    session = at("dyna-maze algo=sarsa-lambda lambda=0.5", 7)
    session.revealed = 6
    return [session]


@pytest.mark.parametrize(
    ("sessions", "saves"),
    [
        (in_mid_step, 0),
        (lambda: [at("maze", -30)], 0),
        (lambda: [at("maze", 40), at("maze algo=sarsa init=0", 55)], 0),
        (lambda: [at("maze slip=0.1", 20)], 1),
        (changed_by_hand, 1),
    ],
)
def test_a_stop_that_was_added_shows_the_same_moment(sessions, saves):
    append_stop(LESSON, [at("seminar", 1)], ViewOptions(), "First.")
    assert append_stop(LESSON, shown := sessions(), ViewOptions(), 'A "quote" \\ here') == 2
    stop = finish(staged(load_lesson("mine.toml"), 1))
    assert list(map(moment, stop.sessions)) == list(map(moment, shown))
    assert stop.caption == ['A "quote" \\ here'] and len(list(Path().glob("*.qtui"))) == saves


@pytest.mark.parametrize(
    ("text", "caption"),
    [('[grid]\nrows = ["SG"]', "Look."), ('title = "A"\n[[stop]]\nopen = "maze"\nsay = ""', "{x}")],
)
def test_another_kind_of_file_or_a_wrong_fact_is_refused(text, caption):
    LESSON.write_text(text)
    with pytest.raises(InputError):
        append_stop(LESSON, [at("seminar", 1)], ViewOptions(), caption)
    assert LESSON.read_text() == text


def test_the_command_keeps_the_layer_and_the_pick(app):
    shown = app("cliff").command("goto 50").command("layer visits").command("pick (2,0) up")
    assert "stop 1 of mine.toml" in shown.command("stop mine").enter("At {step}.").foot
    again = app().command("learn mine.toml")
    assert again.pane("grid")[0] == shown.pane("grid")[0] and "At 50." in again.text
    assert (again.view.options.picked, again.view.options.picked_action) == (24, 0)
