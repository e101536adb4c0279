from pathlib import Path

import pytest

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import finish
from qtui.tui.lessons.script import load_lesson
from qtui.tui.lessons.staging import staged
from qtui.tui.session.session import Session

pytestmark = pytest.mark.usefixtures("folder", "interpreted")


def written(*stops, head=""):
    text = "".join(f"[[stop]]\n{stop}\n" for stop in stops)
    Path("mine.toml").write_text(f'title = "A"\n{head}\n{text}', encoding="utf-8")
    return "mine.toml"


@pytest.mark.parametrize(
    ("say", "pieces"),
    [
        ("A = {{a1, a2}}", ["A = {a1, a2}"]),
        ("{{{step}}} and {{step}}", ["{", "1", "} and {step}"]),
        ("a lone { stays", ["a lone { stays"]),
    ],
)
def test_a_caption_can_hold_braces(say, pieces):
    lesson = load_lesson(written(f'open = "seminar"\ngoto = 1\nsay = "{say}"'))
    assert finish(staged(lesson, 0)).caption == pieces


def test_a_set_in_single_braces_is_told_how_to_write_them(command):
    status, _, err = command("learn --check", written('open = "seminar"\nsay = "{a1, a2}"'))
    assert status == 2 and "write {{ and }}" in err


def test_a_lesson_can_state_its_language():
    stop = 'open = "seminar"\nsay = "안녕"'
    assert load_lesson(written(stop, head='language = "ko-KR"')).language == "ko-KR"
    assert load_lesson(written(stop)).language == ""
    with pytest.raises(InputError, match="language"):
        load_lesson(written(stop, head="language = 'ko\"><script>'"))


def test_a_check_makes_each_move_once(command, monkeypatch):
    places, goto = [], Session.goto_named
    monkeypatch.setattr(Session, "goto_named", lambda s, place: places.append(1) or goto(s, place))
    lesson = written('open = "cliff"\nsay = "0"', *['goto = "+3"\nsay = "at {step}"'] * 20)
    assert "21. at 60" in command("learn --check", lesson).out
    assert len(places) == 20


@pytest.mark.parametrize("name", ["example", "bias"])
def test_going_on_from_the_stop_before_gives_what_a_replay_gives(name):
    lesson, stop = load_lesson(name), None
    for index in range(len(lesson.stops)):
        stop, replayed = finish(staged(lesson, index, stop)), finish(staged(lesson, index))
        assert (stop.caption, stop.ways) == (replayed.caption, replayed.ways)
        assert stop.revealed == replayed.revealed
