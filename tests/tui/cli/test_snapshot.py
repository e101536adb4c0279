import re
from xml.etree import ElementTree

import pytest
from PIL import Image

pytestmark = pytest.mark.usefixtures("interpreted")


@pytest.fixture
def shot(command, folder):
    def text(words, *more):
        result = command(f"snapshot {words} --output s.txt", *more)
        assert (result.status, result.out, result.err) == (0, "", "")
        return (folder / "s.txt").read_text("utf-8")

    return text


def test_the_screen_at_a_place_with_its_exact_figures(shot):
    lines = shot("cliff --size 100x32 --goto 30 --goto +5").splitlines()
    assert len(lines) == 32 and max(map(len, lines)) == 100
    assert "step 35" in lines[0]
    assert re.search(r"(optimum|best) −13", "\n".join(lines))


@pytest.mark.parametrize(
    "words", ["maze", "paper-1 --size 80x24", "dyna-maze --algo dyna-q --goto 50"]
)
def test_a_slide_has_no_key_hints(shot, words):
    assert not re.search(r"paused|space|help|lessons|shows more|the keys", shot(words))


def test_as_text_the_boundaries_are_digits_and_the_walls_show(shot):
    rows = shot("maze --slip 0 --layer boundaries --pane grid").splitlines()
    assert rows[4].split() == [*"│0", *"54321★0│"] and "░" in rows[8]


def test_a_png_says_so_if_no_font_has_some_of_its_signs(command, folder, monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.fontManager.ttflist", [])
    (folder / "뷁.txt").write_text("S.G")
    status, _, err = command("snapshot 뷁.txt --size 60x16 --output s.png")
    assert status == 0 and "s.png has empty boxes, as no font here has 뷁. Install one" in err
    assert command("snapshot maze --size 60x16 --output s.png").err == ""


def test_one_pane_alone(shot):
    text = shot("seminar --goto 1 --size 80x24 --pane update")
    assert "Update" in text.splitlines()[0] and "3 + 0.9 × 4 = 6.6" in text
    assert "Q-table" not in text and "step 1" not in text


def test_a_pane_on_the_right_is_cut_at_its_border(shot):
    lines = shot("maze --pane table").splitlines()
    assert lines[0].startswith("╭─ Q-table") and lines[-1].startswith("╰")
    assert len(set(map(len, lines))) == 1


def test_a_zoomed_pane_has_the_whole_width(shot):
    assert len(shot("maze --pane table --zoom --size 110x36").splitlines()[0]) == 110


def test_a_pane_that_a_small_screen_hides(shot):
    assert "Stats" in shot("maze --pane stats --size 50x12")


def test_side_by_side_with_a_layer_in_ascii(shot):
    text = shot("cliff --versus algo=sarsa --goto 9 --layer visits --ascii --pane grid")
    assert text.isascii() and text.splitlines()[0].count("Grid") == 2 and "visit" in text


def test_a_saved_run_shows_its_step(shot, command):
    command("train cliff --steps 12 --save r.qtui")
    assert "step 12" in shot("r.qtui")


@pytest.mark.parametrize(("flag", "paper"), [("", (18, 18, 18)), ("--light", (255, 255, 255))])
def test_a_png_on_dark_or_light(command, folder, flag, paper):
    assert command(f"snapshot maze --size 60x16 --output s.png {flag}").status == 0
    with Image.open(folder / "s.png") as image:
        assert image.size == (1240, 680) and image.getpixel((0, 0)) == paper


def test_an_svg_stands_alone_whatever_the_names(command, folder, hostile):
    assert command("snapshot --goto 2 --output s.svg", hostile).status == 0
    svg = (folder / "s.svg").read_text("utf-8")
    assert "[/x]" in "".join(ElementTree.fromstring(svg).itertext())
    assert re.findall(r"https?:[^\"]*|url\(|href|\x1b", svg) == ["http://www.w3.org/2000/svg"]


def test_only_an_earlier_snapshot_is_replaced(shot, command, folder):
    (folder / "map.txt").write_text("S.G")
    assert command("snapshot maze --output map.txt").status == 2
    assert (folder / "map.txt").read_text() == "S.G"
    assert shot("maze --size 60x16") != shot("cliff --size 60x16")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--output s.jpg", "end the name with .svg, .png or .txt"),
        ("--output s.txt --size 9x9", "--size: must be columns and rows, from 40x10"),
        ("--output s.txt --layer polcy", "Did you mean 'policy'?"),
        ("--output s.txt --layer boundaries", "needs a run that starts by probing"),
        ("--output s.txt --pane map", "unknown pane 'map'"),
        ("--output s.txt --goto nowhere", "--goto: unknown place 'nowhere'"),
        ("--output s.txt --pick 9,99", "outside the grid"),
    ],
)
def test_refusals_write_nothing(command, folder, words, message):
    status, _, err = command(f"snapshot cliff {words}")
    assert status == 2 and message in err and len(err.splitlines()) == 1
    assert not list(folder.glob("s.*"))


def test_a_png_without_matplotlib_says_what_to_install(command, folder, monkeypatch):
    monkeypatch.setattr("qtui.engine.outputs.find_spec", lambda name: None)
    assert "pip install matplotlib" in command("snapshot maze --output s.png").err


def test_the_second_run_may_have_the_users_own_rule(shot, folder):
    (folder / "mine.py").write_text("def target(reward, gamma, next_values):\n    return reward")
    assert "mine.py" in shot("cliff --versus algo=mine.py --goto 2")
