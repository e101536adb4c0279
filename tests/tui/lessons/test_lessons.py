from pathlib import Path

import pytest

from qtui.tui.lessons import LESSONS
from qtui.tui.lessons.facts import ENTRY_FACTS, FACTS
from qtui.tui.lessons.script import Stop, load_lesson

MANUAL = (Path(__file__).parents[3] / "docs" / "teaching.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_plays_to_its_end_and_its_claims_hold(app, name):
    stops, lesson = load_lesson(name).stops, app().command(f"learn {name}")
    assert any(stop.claims for stop in stops)
    for number, stop in enumerate(stops, 1):
        title, *caption = lesson.pane("caption")
        assert f"{number} of {len(stops)}" in title
        assert "Not so" not in " ".join(caption) and "{" not in " ".join(caption)
        assert caption[-1].endswith(stop.say.split()[-1].rpartition("}")[2])
        lesson.press("enter")
    assert "─ Lessons" in lesson.text


def test_captions_quote_the_run(app):
    lesson = app().press("l", "enter", *["enter"] * 4)
    assert "The old value was 2, so the TD error is 4.6" in lesson.prose
    assert "Q(s1, a2) becomes 4.3." in lesson.prose


def test_the_user_can_poke_around_go_back_and_leave(app):
    lesson = app().command("learn example").press("enter", "enter").command("set alpha 1")
    assert "are not saved" in lesson.press("]", "]", "enter").foot
    assert "3 of 8" in lesson.press("n").text and "α 1" in lesson.header
    lesson.press("enter", "y", "enter", "\\")
    assert "4 of 8" in lesson.text and "α 0.5" in lesson.header and lesson.step == 1
    assert "─ Lesson" not in lesson.press("L").text and "seminar" in lesson.header


def test_a_false_claim_is_owned_up_to(app):
    Path("mine.toml").write_text(
        'title = "[/x]"\n[[stop]]\nopen = "seminar"\ngoto = 1\nsay = "Up."\nclaims = ["target < 6"]'
    )
    assert "Up. Not so in this run: target < 6." in app().command("learn ~/mine.toml").text


def test_the_manuals_lesson_plays(app):
    Path("mine.toml").write_text(MANUAL.split("```toml\n")[1].split("```")[0], encoding="utf-8")
    lesson = app().command("learn mine.toml")
    assert "The target is 6.6" in lesson.prose and "stage 3 of 4" in lesson.text
    assert "4.3 against 2.46" in lesson.press("enter").prose and "Not so" not in lesson.prose


def test_the_manual_has_every_field_fact_and_lesson():
    names = *Stop.__struct_fields__, *FACTS, *(f"{n} STATE ACTION" for n in ENTRY_FACTS), *LESSONS
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
