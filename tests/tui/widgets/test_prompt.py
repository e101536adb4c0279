import pytest

from qtui.tui.text import plain, width_of
from qtui.tui.widgets.prompt import LONGEST, Consent, Prompt


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("left left X", "goto X12"),
        ("home delete end backspace", "oto 1"),
        ("ctrl+w 7", "goto 7"),
        ("left ctrl+u", "2"),
        ("f5 space", "goto 12 "),
    ],
)
def test_editing(keys, text):
    prompt = Prompt(":", print, "goto 12")
    assert all(prompt.press(key) for key in keys.split()) and prompt.text == text


@pytest.mark.parametrize("character", ["x", "한"])
def test_the_cursor_stays_in_sight(character):
    prompt = Prompt(":", print)
    prompt.insert(character * 5000)
    assert len(prompt.text) == LONGEST
    assert 18 <= width_of(prompt.draw(20)[:3]) <= 20 and plain(prompt.draw(20)).startswith(":")


@pytest.mark.parametrize(
    ("key", "agrees"), [("y", True), ("Y", True), ("ㅛ", True), ("enter", False)]
)
def test_only_y_consents(key, agrees):
    answers = []
    Consent("Sure?", lambda: answers.append(True)).finish(key)
    assert bool(answers) == agrees
