import copy
import os
import pickle
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from student_loops import train

import qtui
from qtui.engine.checking.run import RIGHT


def by_row(q):
    return (lambda s, a: q[s][a]), lambda s, a, value: q[s].__setitem__(a, value)


def by_pair(q):
    return (lambda s, a: q.get((s, a), 0.0)), lambda s, a, value: q.__setitem__((s, a), value)


def by_index(q):
    return (lambda s, a: q[*s, a]), lambda s, a, value: q.__setitem__((*s, a), value)


def learn(env, read, write, steps=300, state=lambda observation: observation):
    rng, s = random.Random(0), state(env.reset(seed=0)[0])
    for _ in range(steps):
        a = rng.randrange(env.action_space.n)
        observation, r, terminated, truncated, _ = env.step(a)
        s2 = state(observation)
        best = 0 if terminated else max(read(s2, b) for b in range(env.action_space.n))
        write(s, a, read(s, a) + 0.25 * (r + 0.8 * best - read(s, a)))
        s = state(env.reset()[0]) if terminated or truncated else s2
    env.close()


def assert_right(path, rows=300):
    verdict = qtui.check(path)
    reading = verdict.run.loop
    assert verdict.ok and verdict.run.count(RIGHT) >= rows - 1
    assert (reading.alpha, reading.gamma) == (0.25, 0.8)


@pytest.mark.parametrize(
    ("world", "make", "access"),
    [
        ("CliffWalking-v1", lambda: [[0] * 4 for _ in range(48)], by_row),
        ("CliffWalking-v1", lambda: defaultdict(lambda: defaultdict(float)), by_row),
        ("CliffWalking-v1", dict, by_pair),
        ("Blackjack-v1", lambda: defaultdict(lambda: np.zeros(2)), by_row),
        ("Blackjack-v1", dict, by_pair),
        ("Blackjack-v1", lambda: np.ones((32, 11, 2, 2)), by_index),
    ],
)
def test_tables_of_every_usual_form_are_watched(tmp_path, world, make, access):
    q = make()
    learn(qtui.record(gym.make(world), q, tmp_path / "run.csv"), *access(q))
    assert_right(tmp_path / "run.csv")


def test_watching_does_not_change_a_table_that_draws_its_rows(tmp_path):
    def learned(wrap):
        rng = np.random.default_rng(0)
        q = defaultdict(lambda: rng.random(2))
        learn(wrap(gym.make("Blackjack-v1"), q), *by_row(q))
        return {state: row.tolist() for state, row in q.items()}

    path = tmp_path / "run.csv"
    assert learned(lambda env, q: qtui.record(env, q, path)) == learned(lambda env, q: env)
    assert qtui.check(path).ok


def test_a_loop_may_bin_its_states_and_rebind_its_table(tmp_path):
    held, path = [np.zeros((2, 2, 2))], tmp_path / "run.csv"

    def signs(observation):
        return tuple(int(x > 0) for x in observation[2:])

    def write(s, a, value):
        held[0] = held[0].copy()
        held[0][*s, a] = value

    env = qtui.record(gym.make("CartPole-v1"), lambda: held[0], path, state=signs)
    learn(env, lambda s, a: held[0][*s, a], write, state=signs)
    assert_right(path)


def test_pandas_reads_a_recording(tmp_path):
    frame = pd.read_csv(train(tmp_path / "run.csv", steps=20, limit=10).path)
    assert frame["step"].tolist() == list(range(1, 21)) and frame["truncated"].sum() == 2
    assert (frame["q_before"][0], frame["q_after"][0]) == (0, frame["reward"][0] / 2)


def test_a_crash_leaves_every_row_and_nothing_heavy_is_imported(tmp_path):
    script = """
import sys, gymnasium as gym, numpy as np, qtui
q = np.zeros((48, 4))
env = qtui.record(gym.make("CliffWalking-v1"), q, "run.csv")
env.reset()
for _ in range(3):
    env.step(3)
    q[36, 3] += 0.5 * (-1 - q[36, 3])
env.step(3)
print({"numba", "textual", "rich"} & set(sys.modules))
raise KeyboardInterrupt
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    verdict = qtui.check(tmp_path / "run.csv")
    assert done.stdout.strip() == b"set()"
    assert verdict.ok and (len(verdict.run.log), verdict.run.count(RIGHT)) == (4, 3)


def test_only_a_recording_is_replaced_and_it_is_kept(tmp_path):
    first = train(tmp_path / "run.csv", steps=10).path.read_text()
    train(tmp_path / "run.csv", steps=10, seed=1)
    assert (tmp_path / "run.csv.old").read_text() == first
    train(tmp_path / "run.csv", steps=10, seed=2)
    assert (tmp_path / "run.csv.old.1").read_text() == first
    (marks := tmp_path / "marks.csv").write_text("name,mark\n")
    with pytest.raises(qtui.InputError, match="no recording"):
        train(marks)
    assert marks.read_text() == "name,mark\n"


def test_a_recording_that_is_renamed_while_it_is_open_goes_on(tmp_path):
    path, q = tmp_path / "run.csv", np.zeros((48, 4))
    earlier = qtui.record(gym.make("CliffWalking-v1"), q, path)
    earlier.reset()
    for _ in range(2):
        earlier.step(0)
        qtui.record(gym.make("CliffWalking-v1"), q, path).close()
    earlier.close()
    assert pd.read_csv(tmp_path / "run.csv.old.1")["next_state"].tolist() == [24, 12]


def test_a_log_cannot_make_check_import_a_module(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open('ran', 'w').close()")
    path = train(tmp_path / "run.csv", steps=10).path
    path.write_text(path.read_text().replace("CliffWalking-v1", "planted:CliffWalking-v1"))
    monkeypatch.chdir(tmp_path)
    assert qtui.check(path).run.world is None and not (tmp_path / "ran").exists()


def test_a_state_named_like_a_formula_stays_text(tmp_path):
    q, path = defaultdict(lambda: [0.0] * 4), tmp_path / "run.csv"
    name = "=1+{}\x1b[2J".format
    learn(qtui.record(gym.make("CliffWalking-v1"), q, path, state=name), *by_row(q), state=name)
    assert pd.read_csv(path)["state"][0] == "'=1+36\\x1b[2J"
    assert_right(path)


def test_a_loop_of_several_steps_is_not_accused(tmp_path):
    q, rng = np.zeros((48, 4)), random.Random(0)
    env = qtui.record(gym.make("CliffWalking-v1", max_episode_steps=20), q, tmp_path / "run.csv")
    for _ in range(10):  # Monte Carlo
        state, steps, earned = env.reset()[0], [], 0
        for _ in range(20):
            next_state, reward, *_ = env.step(action := rng.randrange(4))
            steps, state = [(state, action, reward), *steps], next_state
        for state, action, reward in steps:
            earned += reward
            q[state, action] += 0.1 * (earned - q[state, action])
    env.close()
    with pytest.raises(qtui.InputError, match="cannot tell"):
        qtui.check(tmp_path / "run.csv")


@pytest.mark.parametrize(
    ("world", "q", "cause"),
    [
        ("Pendulum-v1", {}, "Discrete actions"),
        ("FrozenLake-v1", np.zeros((4, 16)), "last axis"),
        ("FrozenLake-v1", "run.csv", "not a str"),
    ],
)
def test_what_cannot_be_recorded_is_refused_at_once(tmp_path, world, q, cause):
    with pytest.raises(qtui.InputError, match=cause):
        qtui.record(gym.make(world), q, tmp_path / "run.csv")


class Corridor(gym.Env):
    action_space, observation_space, length = gym.spaces.Discrete(2), gym.spaces.Discrete(5), 5

    def reset(self, seed=None, options=None):
        self.at = 0
        return 0, {}

    def step(self, action):
        self.at = max(0, self.at + 2 * action - 1)
        return self.at, -1, self.at == self.length - 1, False, {}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.csv"


def cliff():
    return gym.make("CliffWalking-v1", max_episode_steps=20)


def episodes(env, q, alpha=0.25, bug=0, greedy=False):
    rng = random.Random(0)
    for _ in range(15):
        s, done = env.reset()[0], False
        while not done:
            a = int(q[s].argmax()) if greedy and rng.random() < 0.9 else rng.randrange(4)
            s2, r, terminated, truncated, _ = env.step(a)
            q[s, a] += alpha * (r + 0.8 * q[s2].max() - q[s, a] * (not bug))
            s, done = s2, terminated or truncated


def test_a_recorded_environment_does_all_that_the_plain_one_does(path):
    env = qtui.record(gym.make("FrozenLake-v1"), np.zeros((16, 4)), path)
    check_env(env, skip_render_check=True)
    assert env._max_episode_steps == 100 and gym.make(env.spec).spec.id == "FrozenLake-v1"
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert twin.reset(seed=0)[0] == 0 and twin.unwrapped is not env.unwrapped

    own = qtui.record(Corridor(), np.zeros((5, 2)), path)
    own.length = 2
    assert own.reset(1) == (0, {}) and own.step(1)[2] and own.at == 1


def test_a_reset_within_a_step_is_no_move(path):
    q = np.zeros((48, 4))
    env = qtui.record(gym.wrappers.Autoreset(cliff()), q, path)
    env.reset()
    for _ in range(62):  # three episodes, and the two resets between them
        env.step(0)
    env.close()
    assert pd.read_csv(path)["episode"].value_counts().tolist() == [20, 20, 20]


def test_the_shorter_of_two_time_limits_counts(path):
    q = np.zeros((48, 4))
    with qtui.record(gym.wrappers.TimeLimit(cliff(), 1000), q, path) as env:
        episodes(env, q)
    assert qtui.check(path).policy.step_limit == 20


@pytest.mark.parametrize("fresh", [lambda q: np.zeros((48, 4)), lambda q: q.fill(0) or q])
def test_a_table_that_is_made_again_starts_a_run_with_its_own_numbers(path, fresh):
    q = np.zeros((48, 4))
    with qtui.record(cliff(), lambda: q, path) as env:
        for alpha, bug in ((0.25, 0), (0.5, 0), (0.5, 1)):
            episodes(env, q := fresh(q), alpha, bug)
    verdict = qtui.check(path)
    assert verdict.cause == "old-value-not-subtracted" and verdict.first_wrong_row > 600


@pytest.mark.parametrize("kept", [False, True])
def test_learning_in_a_table_that_is_not_watched_is_no_pass(path, kept):
    tables = [np.zeros((48, 4))]
    with qtui.record(cliff(), tables[0], path) as env:
        episodes(env, tables[0], greedy=True)
        tables[kept:] = [np.zeros((48, 4))]
        episodes(env, tables[-1], bug=1)
    with pytest.raises(qtui.InputError, match="lambda: Q"):
        qtui.check(path)


def test_a_table_that_cannot_be_read_stops_the_recording_and_not_the_loop(path, capsys):
    with qtui.record(cliff(), np.zeros((48, 4)), path, state=lambda s: divmod(s, 12)) as env:
        episodes(env, np.zeros((48, 4)))
    assert capsys.readouterr().err.count("has no row") == 1
    with pytest.raises(qtui.InputError, match="picks 2 rows"):
        qtui.check(path)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_writes_nothing(path):
    script = """
import os, gymnasium as gym, numpy as np, qtui
env = qtui.record(gym.make("CliffWalking-v1"), np.zeros((48, 4)), "run.csv")
env.reset(), env.step(0), env.step(0)
os.wait() if os.fork() else env.step(0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=path.parent, check=True)
    assert pd.read_csv(path)["step"].tolist() == [1, 2]


def test_a_recording_of_the_first_version_opens():
    verdict = qtui.check(Path(__file__).parent / "version-1.csv")
    assert (
        verdict.ok
        and (verdict.run.loop.alpha, verdict.run.loop.gamma) == (0.5, 0.9)
        and verdict.policy
    )
