import re
from concurrent.futures import wait
from pathlib import Path

import pytest

from qtui.engine.runs.jobs import finish
from qtui.tui.lessons import LESSONS
from qtui.tui.lessons.facts import FACTS
from qtui.tui.lessons.script import Stop, load_lesson
from qtui.tui.lessons.staging import Prefetcher

OF_THE_PICTURE = {"q", "exact", "taken", "percent", "visits", "boundaries", "fallback", "step"}
OF_THE_PICTURE |= {"reward", "next_value", "target", "td_error", "q_before", "q_after"}
DOCS = Path(__file__).parents[3] / "docs"
MANUAL = "".join(
    (DOCS / page).read_text("utf-8") for page in ("teaching.md", "reference/lessons.md")
)


def numbers_in(text):
    found = re.findall(r"(?<![\w,])−?\d*\.?\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return [each.replace("−", "-") for each in found]


def is_shown(value, text):
    """To the precision of whichever has fewer digits, if that leaves at least two."""
    places = len(value.partition(".")[2])
    return any(
        abs(float(value) - float(shown)) <= 0.51 * 10 ** -min(places, len(shown.partition(".")[2]))
        and abs(float(value) - float(shown)) <= 0.05 * abs(float(value))
        for shown in numbers_in(text)
    )


@pytest.fixture
def hurried(monkeypatch):
    """Stops play in an instant, and each is set up only when it is asked for."""
    monkeypatch.setattr("qtui.tui.lessons.staging.SLOWEST", 1e-9)
    monkeypatch.setattr("app_driver.HANG_SECONDS", 60)  # Dyna-Q plans in plain Python here
    monkeypatch.setattr(Prefetcher, "prepare_around", lambda *_: None)


@pytest.mark.parametrize("name", LESSONS)
def test_a_lessons_claims_hold_and_what_it_quotes_of_the_picture_is_in_it(app, hurried, name):
    stops, lesson = load_lesson(name).stops, app().command(f"learn {name}")
    assert any(stop.claims for stop in stops)
    for number, stop in enumerate(stops, 1):
        lesson.until(lambda: not lesson.app.runner.is_playing).send()  # and the last frame is drawn
        title, *caption = lesson.pane("caption")
        assert f"{number} of {len(stops)}" in title
        assert "Not so" not in " ".join(caption) and "{" not in " ".join(caption)
        assert caption[-1].endswith(stop.say.split()[-1].rpartition("}")[2])
        picture = lesson.text.partition("─ Lesson")[0]
        quoted = zip(
            re.findall("{(.*?)}", stop.say),
            [span.text for span in lesson.view.options.caption.text[1::2]],
            strict=True,
        )
        for fact, value in quoted:
            if fact == "stranded":  # one may be in the key, and the agent may hide one
                assert abs(picture.count("!") - int(value)) <= 1
            elif fact.removeprefix("b.").split()[0] in OF_THE_PICTURE:
                assert is_shown(*numbers_in(value), picture), f"{fact} = {value}\n{picture}"
        lesson.press("enter")
    assert "─ Lessons" in lesson.text


def test_a_stop_plays_from_its_goto_to_its_place(app):
    Path("mine.toml").write_text(
        'title = "A"\n[[stop]]\nopen = "cliff"\ngoto = 5\nplay = 60\nseconds = 1.5\nsay = "{step}."'
    )
    lesson, seen = app().command("learn mine.toml"), []
    assert "60." in lesson.pane("caption")[1]
    lesson.until(lambda: seen.append(lesson.step) or not lesson.app.runner.is_playing).send()
    assert seen == sorted(seen) and seen[0] >= 5 and len(set(seen)) > 2 and lesson.step == 60


def test_p_stops_a_stop_that_plays(app):
    Path("mine.toml").write_text(
        'title = "A"\n[[stop]]\nopen = "cliff"\nplay = 200\nseconds = 100\nsay = "Look."'
    )
    lesson = app().command("learn mine.toml").press("p")
    assert not lesson.app.runner.is_playing and lesson.step < 100


def test_a_caption_keeps_its_breaks_but_not_those_that_only_wrap_it(app):
    wrapped = "This line is long, and was broken by hand in the middle of its\nonly sentence:"
    say = f'"""{wrapped}\n- one\n- step {{step}}\n\nshort\nlines"""'
    Path("mine.toml").write_text(f'title = "A"\n[[stop]]\nopen = "cliff"\nsay = {say}')
    shown = [line.strip() for line in app().command("learn mine.toml").pane("caption")[1:]]
    assert shown == [wrapped.replace("\n", " "), "- one", "- step 0", "", "short", "lines"]


def test_the_next_stops_are_ready_before_they_are_asked_for(monkeypatch):
    ahead = Prefetcher(load_lesson("example"))
    ahead.prepare_around(0)
    finish(ahead.take(3))  # the last of them, or else it is set up here
    wait(ahead._stops.values(), 30)
    monkeypatch.setattr("qtui.tui.lessons.staging.staged", None)
    assert finish(ahead.take(1)).sessions[0].run.steps == 1
    ahead.close()


def test_captions_quote_the_run(app):
    lesson = app().press("l", "enter", *["enter"] * 4)
    assert "The old value was 2, so the TD error is 4.6" in lesson.prose
    assert "Q(s1, a2), becomes 4.3." in lesson.prose


def test_the_user_can_poke_around_go_back_and_leave(app):
    lesson = app().command("learn example").press("enter", "enter").command("set alpha 1")
    assert "are not saved" in lesson.press("]", "]", "enter").foot
    assert "3 of 8" in lesson.press("n").text and "α 1" in lesson.header
    lesson.press("enter", "y", "enter", "\\")
    assert "4 of 8" in lesson.text and "α 0.5" in lesson.header and lesson.step == 1
    assert "─ Lesson" not in lesson.press("L").text and "seminar" in lesson.header


def test_a_clicker_turns_the_stops(app):
    lesson = app().command("learn example")
    assert "3 of 8" in lesson.press("pagedown", "pagedown").text
    assert "2 of 8" in lesson.press("pageup").text


def test_a_false_claim_is_owned_up_to(app):
    Path("mine.toml").write_text(
        'title = "[/x]"\n[[stop]]\nopen = "seminar"\ngoto = 1\nsay = "Up."\nclaims = ["target < 6"]'
    )
    assert "Up. Not so in this run: target < 6." in app().command("learn ~/mine.toml").text


def test_the_manuals_lesson_plays(app):
    Path("mine.toml").write_text(MANUAL.split('.toml"\n')[1].split("```")[0], encoding="utf-8")
    lesson = app().command("learn mine.toml")
    assert "The target is 6.6" in lesson.prose and "stage 3 of 4" in lesson.text
    assert "4.3 against 2.46" in lesson.press("enter").prose and "Not so" not in lesson.prose


def test_the_manual_has_every_field_fact_and_lesson():
    names = *Stop.__struct_fields__, *FACTS, *LESSONS
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
