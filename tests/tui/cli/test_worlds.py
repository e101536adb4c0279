import numpy as np

from qtui import load_world

PROMISED = "maze seminar paper-1 paper-2 cliff max-bias noisy-grid windy dyna-maze four-by-three"


def test_each_promised_world_is_listed_with_what_it_teaches(command):
    rows = dict(line.split(maxsplit=1) for line in command("worlds").out.splitlines() if line)
    for name in [*PROMISED.split(), "lake", "lake-8x8"]:
        assert rows[name] == load_world(name).summary != ""


def test_the_list_in_ascii(command):
    out = command("worlds --ascii").out
    assert out.isascii() and "?" not in out


def test_a_printed_world_loads_as_the_same_world(command, tmp_path):
    (tmp_path / "mine.toml").write_text(command("worlds paper-1").out, "utf-8")
    mine, built_in = load_world(tmp_path / "mine.toml"), load_world("paper-1")
    assert np.array_equal(mine.outcomes, built_in.outcomes) and mine.defaults == built_in.defaults
