"""Objects show themselves, and Python takes what a notebook holds."""

import html
import re
from base64 import b64decode
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pytest

import qtui

pytestmark = pytest.mark.usefixtures("interpreted")
CORRIDOR = {  # from 0, action 1 ends with a reward of 2
    0: {0: [(1.0, 0, 0.0, False)], 1: [(1.0, 1, 2.0, True)]},
    1: {0: [(1.0, 1, 0.0, True)], 1: [(1.0, 1, 0.0, True)]},
}


def words_in(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


def picture_of(subject):
    return words_in(subject._repr_mimebundle_()["image/svg+xml"])


def test_dir_lists_the_documented_names():
    documented = "InputError Run check compare debug load_run load_world record save_run solve"
    assert [name for name in dir(qtui) if name[0] != "_"] == documented.split()


@pytest.mark.parametrize(
    ("world", "value"),
    [
        (lambda: "cliff", -(1 - 0.5**13) / 0.5),
        (lambda: gym.make("FrozenLake-v1", is_slippery=False), 0.5**5),
        (lambda: CORRIDOR, 2),
        (lambda: ["S.G"], -1 - 0.5),
    ],
    ids=["name", "environment", "P", "rows"],
)
def test_every_function_takes_every_kind_of_world(world, value):
    assert qtui.solve(world(), 0.5).start_value == pytest.approx(value)
    shape = qtui.load_world(world()).shape
    assert qtui.Run(world(), init=np.ones(shape)).q[0, 0] == 1
    assert len(qtui.compare(world(), seeds=2, steps=10).rows()) == 2


@pytest.mark.parametrize("world", [3, None, object(), [], {}, print])
@pytest.mark.parametrize("name", ["load_world", "Run", "solve", "compare"])
def test_anything_else_is_bad_input(name, world):
    with pytest.raises(qtui.InputError):
        getattr(qtui, name)(world)


def test_debug_refuses_what_is_no_path_and_no_world(tmp_path):
    (script := tmp_path / "train.py").touch()
    for call in (lambda: qtui.debug(print), lambda: qtui.debug(script, 3)):
        with pytest.raises(qtui.InputError):
            call()


@pytest.mark.parametrize("name", ["cliff", "taxi", "blackjack", "seminar", "paper-1"])
def test_each_kind_of_world_is_drawn(name):
    world = qtui.load_world(name)
    for subject in (world, qtui.solve(world), qtui.Run(world)):
        assert world.name in picture_of(subject)


def test_a_solution_shows_its_values():
    assert {"0.745", "0.958"} <= {*picture_of(qtui.solve("four-by-three")).split()}


def test_a_layer_is_chosen_by_name():
    run = qtui.Run("cliff")
    run.train(steps=50)
    assert "visits" in repr(run.show("visits")) and "visits" not in repr(run.show())
    with pytest.raises(qtui.InputError, match="Did you mean 'visits'"):
        run.show("visit")


def test_a_player_works_out_each_step_and_leaves_the_run_alone():
    run = qtui.Run("seminar")
    frame = run.play(3).bundle["text/html"]
    page = html.unescape(re.search("srcdoc='([^']*)'", frame)[1])
    steps = list(map(words_in, re.findall("<svg.*?</svg>", page, re.DOTALL)))
    assert len(steps) == 4 and "6.6" in steps[1] and "6.6" not in steps[0]
    assert not re.search(
        r"(?i)paused|press |space (?:steps|takes|to)|src=|href=", " ".join(steps) + frame
    )
    assert (run.steps, run.furthest, run.step().q_after) == (0, 0, pytest.approx(4.3))
    with pytest.raises(qtui.InputError, match="at most 500"):
        run.play(10**6)


def test_a_verdict_shows_the_table_that_the_loop_left(tmp_path):
    env, q = gym.make("FrozenLake-v1", is_slippery=False), np.zeros((16, 4))
    env = qtui.record(env, q, tmp_path / "log.csv")
    for _ in range(2):
        state, _ = env.reset()
        for action in (1, 1, 2, 2, 1, 2):  # a shortest way to the goal
            after, reward, *_ = env.step(action)
            q[state, action] += 0.5 * (reward + 0.9 * q[after].max() - q[state, action])
            state = after
    env.close()
    shown = qtui.check(tmp_path / "log.csv", algo="q", alpha=0.5, gamma=0.9).show().bundle
    table = b64decode(re.search('base64,([^"]*)', shown["text/html"])[1])
    assert {0.75, 0.225} <= {*map(float, re.findall(r"\d\.\d+", words_in(table)))}


def test_a_users_text_stays_text(tmp_path):
    (world := tmp_path / "<b>'&.txt").write_text("S.G")
    assert "<b>'&" in picture_of(qtui.load_world(world))
    (script := tmp_path / "train.py").write_text("raise ValueError('<script>')")
    assert "&lt;script&gt;" in qtui.debug(script).show().bundle["text/html"]
