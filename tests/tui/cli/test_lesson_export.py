import json
import re
from html.parser import HTMLParser

import pyte
import pytest

pytestmark = pytest.mark.usefixtures("interpreted")

ATTACK = "</p><script>alert(1)</script> & $stops"
LESSON = f"""
title = "{ATTACK}"

[[stop]]
open = "seminar"
goto = 1
say = "The target is {{target}}. {ATTACK}\\u001b[2J"

[[stop]]
open = "cliff"
play = 8
seconds = 1
say = "It moves."
"""


@pytest.fixture
def exported(command, folder):
    def export(name, lesson=LESSON):
        (folder / "l.toml").write_text(lesson, "utf-8")
        result = command(f"learn l.toml --size 80x24 --export {name}")
        assert (result.status, result.out, result.err) == (0, "", "")
        return (folder / name).read_text("utf-8")

    return export


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("stated", "say", "language"),
    [
        ("", "It takes α.", "en"),
        ("", "보상은 3이다.", "ko"),
        ("", "Más allá.", ""),
        ('language = "es"', "Mira.", "es"),
    ],
)
def test_a_page_has_its_lessons_language_and_no_key_hints(exported, stated, say, language):
    text = exported("l.html", f'title = "Q"\n{stated}\n[[stop]]\nopen = "cliff"\nsay = "{say}"')
    assert f'<html lang="{language}">' in text
    assert not re.search(r"paused|\b[Pp]ress\b|>space\b", text)


def test_a_page_holds_every_stop_as_text_and_needs_no_network(exported):
    page = Page(text := exported("l.html"))
    assert [page.tags.count(tag) for tag in ("section", "svg", "script")] == [2, 1 + 5, 1]
    assert f"The target is 6.6. {ATTACK}" in page.text
    assert page.text.count("It moves.") == 1
    assert set(re.findall(r"https?:[^\"]*|url\(|href=|src=|\x1b", text)) == {
        "http://www.w3.org/2000/svg"
    }


def test_a_cast_plays_in_a_terminal_and_a_playing_stop_moves(exported):
    header, *events = map(json.loads, exported("l.cast").splitlines())
    assert (header["version"], header["width"], header["height"]) == (2, 80, 24)
    assert [time for time, _, _ in events] == sorted(time for time, _, _ in events)
    assert [data for _, code, data in events if code == "m"] == ["Stop 1", "Stop 2"]
    screen, seen = pyte.Screen(80, 24), []
    for time, code, data in events:
        if code == "o":
            pyte.Stream(screen).feed(data)
            seen.append((time, "\n".join(screen.display)))
    (_, first), *played = seen[1:-1]
    assert "step 1" in first and "The target is 6.6." in first
    assert [re.search(r"step (\d+)", shown)[1] for _, shown in played] == list("02468")
    assert played[0][0] > 3 and played[-1][0] - played[0][0] == pytest.approx(1)
    assert all("It moves." in shown and "target is 6.6" not in shown for _, shown in played)


@pytest.mark.parametrize(
    ("words", "lesson", "message"),
    [
        ("--export l.html", "", "--export needs a lesson"),
        ("l.toml --export l.pdf", "", "end the name with .html or .cast"),
        ("l.toml --light", "", "are for --export"),
        ("l.toml --export l.html", 'goto = "nowhere"', "stop 2: unknown place"),
        ("l.toml --export l.html", 'layer = "boundaries"', "stop 2: the layer boundaries needs"),
    ],
)
def test_refusals_write_nothing(command, folder, words, lesson, message):
    (folder / "l.toml").write_text(LESSON + lesson)
    status, _, err = command(f"learn {words}")
    assert status == 2 and message in err
    assert [each.name for each in folder.glob("l.*")] == ["l.toml"]
