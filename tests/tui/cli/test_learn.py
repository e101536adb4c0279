from pathlib import Path

import pytest

from qtui.tui.lessons import LESSONS
from qtui.tui.lessons.facts import FACTS

pytestmark = pytest.mark.usefixtures("folder", "interpreted")


@pytest.fixture
def check(command):
    def checked(stop, start='open = "seminar"\n'):
        say = "" if "say =" in stop else 'say = "Look."\n'
        Path("mine.toml").write_text(f'title = "Mine"\n[[stop]]\n{start}{say}{stop}', "utf-8")
        return command("learn mine.toml --check")

    return checked


def test_the_lessons_are_listed(command):
    status, out, _ = command("learn")
    assert status == 0 and [line.split()[0] for line in out.splitlines()[:-2]] == list(LESSONS)


def test_check_prints_the_captions_and_fails_on_a_false_claim(check):
    stop = 'goto = 2\nsay = "{q s1 a2} then {q_after}"\nclaims = ["q_after == 4.35", "%s"]'
    assert check(stop % "reward > -1e1")[:2] == (0, "Mine\n\n 1. 4.3 then 4.35\n")
    status, out, _ = check(stop % "action == 'a4'")
    assert status == 1 and "not so: action == 'a4'" in out


def test_every_fact_can_be_quoted(check):
    say = " ".join(f"{name}={{{name}}}" for name in FACTS if "STATE" not in name)
    status, out, _ = check(f'goto = "episode 2"\nsay = "{say}"', 'open = "maze slip=0 epsilon=0"\n')
    expected = (
        "step=9 episodes=1 states=22 mean_return=−8 optimum=−8 probes=84 slips=0 fallback=−20"
    )
    assert status == 0 and set(expected.split()) <= set(out.split())


def test_a_world_beside_the_lesson_is_found_from_anywhere(command):
    folder = Path("week 1")
    folder.mkdir()
    (folder / "hall.txt").write_text("S..G")
    (folder / "a.toml").write_text('title = "A"\n[[stop]]\nopen = "hall.txt"\nsay = "{states}"')
    assert command("learn --check", folder / "a.toml").out.endswith("1. 4\n")


def test_sarsas_stage_can_be_typed_on_any_keyboard(check):
    assert check('goto = 1\nstage = "pick a\'"', 'open = "seminar algo=sarsa"\n').status == 0


@pytest.mark.parametrize(
    ("stop", "cause"),
    [
        ("goto = episode 2\n", "line 5"),
        ('sya = "x"', "unknown field `sya`"),
        ('say = "{tagret}"', "stop 1: unknown fact 'tagret'. Did you mean 'target'?"),
        ('say = "{target}"', "no learning step"),
        ('say = "{b.step}"', "no second run"),
        ('say = "{q s1 a5}"', "does not offer"),
        ('claims = ["step"]', "must be one comparison"),
        ('goto = 1\nclaims = ["action == 1"]', "compares a name with a number"),
        ('goto = 1\nstage = "traget"', "Did you mean 'target'"),
        ('stage = "target"', "needs a learning step"),
        ('layer = "vists"', "Did you mean 'visits'"),
        ('pick = "s9"', "unknown state"),
        ('goto = "until reward > 9"', "no step up to here meets reward > 9"),
    ],
)
def test_a_broken_lesson_is_refused_with_its_cause(check, stop, cause, monkeypatch):
    monkeypatch.setattr("qtui.tui.session.session.LONGEST_WAIT", 100)
    status, _, err = check(stop)
    assert status == 2 and cause in err and err.count("\n") == 1


def test_a_lesson_must_exist_and_open_a_world(command, check):
    assert "Did you mean 'cliff'" in command("learn clif").err
    assert "must open a world" in check("", start="").err
