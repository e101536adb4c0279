"""Right updates that do not learn. Each loop has one flaw, or none."""

import csv
import random
from collections import Counter, defaultdict

import gymnasium as gym
import numpy as np
import pytest
from student_loops import train

from qtui import check, load_world, record, solve

LAKE = {"world": "FrozenLake-v1", "is_slippery": False, "limit": 30}
LOOPS = {
    "ties-broken-alike": LAKE,
    "epsilon-inverted": {"steps": 2500},
    "worst-action-chosen": {},
    "next-action-drawn-twice": {"algo": "sarsa"},
    "episode-goes-on": LAKE,
    "values-forgotten": {},
    "choices-stay-random": {"steps": 2500, "epsilon": 1},
}


def names(verdict):
    return [finding.name for finding in verdict.findings]


def learn(
    path,
    move,
    start=0,
    key=lambda s: s,
    actions=2,
    episodes=150,
    limit=30,
    epsilon=0.3,
    gamma=0.9,
    later=lambda to: to,
    alpha=lambda n: 0.5,
):
    """Right Q-learning, logged by hand. `move` gives the next situation, the reward and the end."""
    rng, q = random.Random(0), defaultdict(lambda: [0.0] * actions)
    tries = Counter()
    with path.open("w", newline="") as file:
        log = csv.writer(file)
        log.writerow(["episode", "s", "a", "r", "sp", "terminated", "q"])
        for episode in range(episodes):
            at = start
            for _ in range(limit):
                row = q[key(at)]
                best = [a for a in range(actions) if row[a] == max(row)]
                a = rng.choice(range(actions) if rng.random() < epsilon else best)
                to, r, ended = move(at, a, rng)
                tries[key(at), a] += 1
                target = r + (0 if ended else gamma * max(q[later(key(to))]))
                row[a] += alpha(tries[key(at), a]) * (target - row[a])
                log.writerow([episode, key(at), a, r, later(key(to)), ended, row[a]])
                if ended:
                    break
                at = to
    return check(path)


def corridor(pay=lambda at, to: 0, slip=0.0):
    def move(at, action, rng):
        to = max(0, at + (2 * action - 1) * (-1 if rng.random() < slip else 1))
        return to, 2 if to == 4 else pay(at, to), to == 4

    return move


def locked_door(situation, action, rng):
    """The key lies at 0, and the door at 4 opens only with it."""
    at, has_key = situation
    to = min(max(0, at + 2 * action - 1), 3 + has_key)
    return (to, has_key or to == 0), int(to == 4), to == 4


def room(cell, action, rng):
    step = [(0, 1), (1, 0), (0, -1), (-1, 0)][action]
    to = min(max(0, cell[0] + step[0]), 2), min(max(0, cell[1] + step[1]), 5)
    return to, int(to == (2, 5)), to == (2, 5)


@pytest.mark.parametrize("columns", [None, "episode s a r sp terminated truncated q_old q_new"])
@pytest.mark.parametrize("name", LOOPS)
def test_a_habit_that_stops_learning_is_named(tmp_path, name, columns):
    options = {"steps": 600, "columns": columns} | LOOPS[name]
    verdict = check(train(tmp_path / "run.csv", name, **options).path)
    assert verdict.first_wrong_row is None
    assert set(names(verdict)) - {"goal-never-reached"} == {name}


@pytest.mark.parametrize(
    ("task", "name", "evidence"),
    [
        ({"move": corridor(lambda *_: 1)}, "rewards-pay-for-avoiding-the-goal", "step pays 1,"),
        ({"move": corridor(lambda at, to: int(to == 2))}, "rewards-pay-for-a-cycle", "earns 1 "),
        (
            {"move": locked_door, "start": (2, False), "key": lambda situation: situation[0]},
            "situations-share-a-state",
            "has been in 0",
        ),
        (
            {"move": room, "start": (0, 0), "actions": 4, "key": lambda c: 3 * c[0] + c[1]},
            "situations-share-a-state",
            "such as",
        ),
        (
            {"move": lambda at, a, rng: (rng.random(), 1, False), "episodes": 40},
            "states-seldom-seen-twice",
            "1,161 states in 1,200 steps",
        ),
        (
            {"move": lambda at, a, rng: (at + 1, 0, a == 0), "episodes": 1000},
            "goal-out-of-reach",
            "never did it in 1,000 episodes",
        ),
    ],
)
def test_a_flaw_of_the_task_is_named_with_its_evidence(tmp_path, task, name, evidence):
    found = {f.name: f.message for f in learn(tmp_path / "log.csv", **task).findings}
    assert found.keys() == {name} and evidence in found[name]


@pytest.mark.parametrize(
    "task",
    [
        {"move": corridor()},
        {"move": corridor(lambda *_: -1, slip=0.2)},
        {"move": locked_door, "start": (2, False)},
        {"move": room, "start": (0, 0), "actions": 4},
        {"move": lambda at, a, rng: ((at + a) % 3, a * (at == 2), False)},  # it has no end
    ],
)
def test_a_healthy_run_has_no_finding(tmp_path, task):
    verdict = learn(tmp_path / "log.csv", **task)
    assert verdict.ok and names(verdict) == []


def kiosk(at, action, rng):
    return at, 2 + action, False


def test_values_that_grow_without_bound_fail_and_get_no_best_return(tmp_path):
    verdict = learn(tmp_path / "log.csv", kiosk, episodes=1, limit=2000, gamma=1)
    assert (verdict.exit_status, names(verdict)) == (1, ["values-grow-without-bound"])
    assert not any("return" in note for note in verdict.notes)
    assert learn(tmp_path / "log.csv", kiosk, episodes=1, limit=2000, gamma=0.9).ok


def test_no_discount_is_right_where_episodes_end(tmp_path):
    verdict = learn(tmp_path / "log.csv", corridor(lambda *_: -1), gamma=1)
    assert verdict.ok and names(verdict) == []


def test_next_states_that_are_spelled_otherwise_never_learn(tmp_path):
    verdict = learn(tmp_path / "log.csv", corridor(), later=lambda to: f"at {to}", epsilon=0.5)
    assert not verdict.ok and names(verdict)[0] == "next-states-never-learn"


def test_a_constant_alpha_cannot_settle_and_a_decaying_one_can(tmp_path):
    task = {"move": corridor(lambda *_: -1, slip=0.2), "episodes": 1500}
    constant = learn(tmp_path / "log.csv", **task)
    assert constant.ok and names(constant) == ["alpha-cannot-settle"]
    assert names(learn(tmp_path / "log.csv", alpha=lambda n: n**-0.7, **task)) == []


def test_an_episode_that_never_ends_is_not_told_to_train_for_longer(tmp_path):
    q, path = np.zeros((16, 4)), tmp_path / "run.csv"
    env = record(gym.make("FrozenLake-v1", is_slippery=False), q, path)
    env.reset(seed=0)
    for action in [1, 2] + [0, 1, 2, 3] * 40:  # into a hole, and never out of the loop
        env.step(action)
    env.close()
    verdict = check(path)
    assert names(verdict) == ["episode-goes-on"] and verdict.findings[0].failure


def test_a_last_episode_that_dwarfs_the_others_never_ends(tmp_path):
    moves = ["1,A,on,1,B,1,0.5", *["2,C,stay,0,C,0,0"] * 300]
    (path := tmp_path / "log.csv").write_text("\n".join(["episode,s,a,r,sp,done,q", *moves]))
    verdict = check(path, alpha=0.5, gamma=0.9)
    assert (verdict.exit_status, names(verdict)) == (1, ["episode-never-ends"])


def test_a_table_that_never_changed_is_not_ok(tmp_path):
    options = LAKE | {"steps": 900, "epsilon": lambda episode: 0.7**episode}
    verdict = check(train(tmp_path / "run.csv", "ties-broken-alike", **options).path)
    assert (verdict.ok, verdict.learned_nothing, verdict.first_wrong_row) == (False, True, None)
    assert names(verdict) == [
        "ties-broken-alike",
        "epsilon-gone-before-reward",
        "goal-never-reached",
    ]


@pytest.mark.parametrize("name", ["rows-are-one-object", "row-shuffled"])
def test_a_table_that_is_spoilt_between_updates_fails(tmp_path, name):
    q = [[0.0] * 4] * 48 if name == "rows-are-one-object" else [[0.0] * 4 for _ in range(48)]
    env, rng = record(gym.make("CliffWalking-v1"), q, tmp_path / "run.csv"), random.Random(0)
    s, _ = env.reset()
    for _ in range(400):
        if name == "row-shuffled":
            rng.shuffle(q[s])
        s2, r, *_ = env.step(a := rng.randrange(4))
        q[s][a] += 0.5 * (r + 0.9 * max(q[s2]) - q[s][a])
        s = s2
    env.close()
    verdict = check(tmp_path / "run.csv")
    assert not verdict.ok and verdict.first_wrong_row is None and names(verdict) == [name]


def test_the_chance_of_a_goal_out_of_reach_is_exact(tmp_path):
    # Only "right", 14 times running, gets there; "up" and "down" fall in, and "left" steps back.
    desc = ["H" * 15, "S" + "F" * 13 + "G", "H" * 15]
    options = LAKE | {"limit": 14, "epsilon": 1, "desc": desc}
    (finding,) = check(train(tmp_path / "run.csv", **options).path).findings
    assert finding.name == "goal-out-of-reach" and f"{4.0**-14:.1e}" in finding.message


def test_the_optimal_policy_on_the_lake_succeeds_74_percent_of_the_time(tmp_path):
    best = solve(load_world("FrozenLake-v1"), 0.99).q.clip(0)
    options = {"world": "FrozenLake-v1", "limit": 100, "gamma": 0.99, "alpha": 1e-4}
    verdict = check(train(tmp_path / "run.csv", init=best, epsilon=0.2, **options).path)
    assert verdict.policy.best_success_rate == pytest.approx(0.74419, abs=1e-5)
    assert verdict.policy.best_value == pytest.approx(0.54202593) and verdict.policy.is_optimal
    assert names(verdict) == [] and verdict.notes[-1].startswith("Moves slip")


def test_the_best_return_is_worked_out_at_the_loops_own_gamma(tmp_path):
    path = train(tmp_path / "run.csv", steps=200, gamma=0.5).path
    best = check(path).policy.best_value
    assert best == pytest.approx(-sum(0.5**step for step in range(13)))  # along the cliff's edge


def test_a_policy_is_scored_with_the_rewards_that_it_was_paid(tmp_path):
    def penalised(env):
        return gym.wrappers.TransformReward(env, lambda reward: reward - 0.01)

    options = LAKE | {"epsilon": 0.7, "steps": 3000, "wrap": penalised}
    best = check(train(tmp_path / "run.csv", **options).path).policy.best_value
    assert best == pytest.approx(0.9**5 - 0.01 * sum(0.9**step for step in range(6)))


@pytest.mark.parametrize(
    ("world", "why"), [("cliff", "cannot happen in cliff"), ("FrozenLake-v1", "chances")]
)
def test_a_log_from_another_world_is_not_scored_in_this_one(tmp_path, world, why):
    verdict = check(train(tmp_path / "run.csv", steps=600, **LAKE).path, world)
    assert verdict.policy is None and any(why in note for note in verdict.notes)


def test_exploring_starts_are_not_taken_for_an_inverted_epsilon(tmp_path):
    """As in Blackjack, most episodes end with their first action, which is random on purpose."""
    rng, q = random.Random(0), defaultdict(lambda: [0.0, 0.0])
    with (path := tmp_path / "run.csv").open("w", newline="") as file:
        log = csv.writer(file)
        log.writerow(["episode", "s", "a", "r", "sp", "terminated", "q"])
        for episode in range(6000):
            at, a, ended = rng.randrange(5), rng.randrange(2), False
            while not ended:
                ended, r = rng.random() < 0.85, a == at % 2
                to = 5 if ended else rng.randrange(5)
                q[at][a] += 0.5 * (r + (0 if ended else 0.9 * max(q[to])) - q[at][a])
                log.writerow([episode, at, a, int(r), to, ended, q[at][a]])
                at, a = to, q[to].index(max(q[to]))
    verdict = check(path)
    assert verdict.ok and not {"epsilon-inverted", "choices-stay-random"} & {*names(verdict)}
