"""Whole scripts, right and wrong, through the watcher and the judge."""

import pytest
from script_loops import (
    AGENT,
    BINS,
    DYNA,
    HEAD,
    LISTS,
    MONTE_CARLO,
    NO_ENVIRONMENT,
    PLAIN,
    RIGHT,
    SARSA,
    TRACES,
    by_episode,
    debugged,
    loop,
    slipped,
)
from script_slips import LOOP, SLIPS, UNUSUAL


@pytest.mark.parametrize("style", RIGHT)
def test_a_right_script_passes_with_its_rule_measured(style):
    source, rule = RIGHT[style]
    found = debugged(source)
    assert (found["ok"], found["rule"], found["alpha"], found["gamma"]) == (True, rule, 0.5, 0.9)
    assert found["right_rows"] > 20 * found["unchecked_rows"]


@pytest.mark.parametrize(
    "gathering",
    [
        "ahead = [Q[s2][b] for b in range(4)]",
        "row = lambda x: Q[x]\nlooked = [row(x) for x in range(12)]\nahead = list(row(s2))",
    ],
)
def test_a_long_run_is_watched_in_bursts_with_the_lines_that_feed_its_max(gathering):
    source = loop(f"{gathering}\n{PLAIN.replace('Q[s2]', 'ahead')}").replace("(40)", "(9000)")
    found = debugged(source, steps=60_000)
    assert set(found["checks"].values()) == {"confirmed"}
    assert 1000 < found["right_rows"] == found["updates"] < 10_000
    assert not found["script"]["watched_all"]


@pytest.mark.parametrize(
    ("source", "right", "wrong", "cause"), SLIPS, ids=[f"{c}: {w}" for _, _, w, c in SLIPS]
)
def test_a_slip_is_named_at_its_own_line(source, right, wrong, cause):
    script, line = slipped(source, right, wrong)
    found = debugged(script, 1000)
    assert (found["ok"], found["cause"], found["line"]) == (False, cause, line)


@pytest.mark.parametrize(
    ("source", "dropped", "cause"),
    [
        (LOOP, "        s = s2\n", "wrong-cell"),
        (AGENT, "        cell = next_cell\n", "wrong-cell"),
        (BINS, "        column = new_column\n", "wrong-cell"),
        (NO_ENVIRONMENT, "        s = s2\n", "wrong-cell"),
        (TRACES, "    E.clear()\n", "traces-not-cleared"),
        (TRACES, "            E[x, y] *= gamma * 0.8\n", "traces-never-fade"),
    ],
    ids=["state", "agent's state", "one coordinate", "no environment", "clearing", "fading"],
)
def test_a_line_left_out_is_shown_at_the_update(source, dropped, cause):
    assert dropped in source
    found = debugged(source.replace(dropped, ""))
    assert (found["cause"], found["line"]) == (cause, found["update_lines"][0]["line"])


def test_a_mistake_in_the_formula_is_found_before_any_reward_shows_it():
    found = debugged(loop(f"r = 0\n{PLAIN.replace('Q[s2]', 'Q[s]')}"))
    assert found["cause"] == "max-over-wrong-state"


def test_monte_carlo_by_sums_and_counts():
    update = """
        for t, (s, a, _, _) in enumerate(steps):
            total[s, a] += sum(0.9**i * step[2] for i, step in enumerate(steps[t:]))
            count[s, a] += 1
            Q[s][a] = total[s, a] / count[s, a]
    """
    table = f"{LISTS}\ntotal, count = defaultdict(float), defaultdict(int)\ndel gamma"
    found = debugged(by_episode(update, table))
    assert (found["ok"], found["rule"]) == (True, "monte-carlo")
    assert (found["alpha"], found["gamma"]) == (None, 0.9)


def test_a_return_that_is_not_set_back_to_0_for_each_episode():
    source = MONTE_CARLO.replace("    G = 0\n", "").replace(LISTS, f"{LISTS}\nG = 0")
    assert debugged(source)["cause"] == "return-not-cleared"


def test_sarsa_that_takes_another_action_than_its_target_used():
    source = SARSA.replace("a = a2", "a = pick(Q[s])")
    found, line = debugged(source), source[: source.index("a = pick")].count("\n") + 1
    assert (found["cause"], found["line"]) == ("next-action-drawn-twice", line)


def test_the_lowest_value_is_not_the_best_of_rewards_even_if_it_is_also_chosen():
    lowest = loop(PLAIN.replace("max(", "min("), choice="Q[s].index(min(Q[s]))")
    assert debugged(lowest, 600)["cause"] == "worst-for-best"


BANDIT = f"""{HEAD}
class Arm:
    def __init__(self, chance):
        self.chance, self.mean, self.pulls = chance, 0.0, 0
    def pull(self):
        return float(random.random() < self.chance)
arms = [Arm(0.3), Arm(0.7)]
for _ in range(300):
    means = [arm.mean for arm in arms]
    arm = arms[random.randrange(2) if random.random() < 0.3 else means.index(max(means))]
    arm.pulls += 1
    arm.mean += (arm.pull() - arm.mean) / arm.pulls
"""


def test_a_bandit_whose_values_are_attributes():
    found = debugged(BANDIT)
    assert (found["ok"], found["rule"], found["alpha"]) == (True, "bandit", None)


def test_a_test_loop_that_still_learns_is_found_at_its_line():
    training = loop(
        choice="random.randrange(4) if random.random() < 0.3 else Q[s].index(max(Q[s]))"
    )
    testing = loop(choice="Q[s].index(max(Q[s]))").removeprefix(HEAD + LISTS)
    (finding,) = debugged(training + testing)["findings"]
    line = (training + testing)[: (training + testing).rindex(PLAIN)].count("\n") + 1
    assert (finding["name"], finding["line"]) == ("learns-while-tested", line)


def test_learners_in_threads_are_judged_apart():
    body = LOOP.removeprefix(HEAD).replace("\n", "\n    ")
    pool = "with ThreadPoolExecutor(3) as pool: list(pool.map(learn, [Maze(), Maze(), Maze()]))"
    source = f"{HEAD}from concurrent.futures import *\ndef learn(env):\n    {body}\n{pool}"
    assert set(debugged(source, None)["checks"].values()) == {"confirmed"}


def test_a_step_size_that_varies_is_not_a_number():
    update = f"N[s, a] += 1\nalpha = 1 / N[s, a] ** 0.7\n{PLAIN}"
    found = debugged(loop(update, f"{LISTS}\nN = defaultdict(int)"))
    assert (found["ok"], found["alpha"], found["gamma"]) == (True, None, 0.9)


@pytest.mark.parametrize("afresh", [LISTS, "for row in Q: row[:] = [0.0] * 4"])
def test_each_of_several_runs_is_judged(afresh):
    training = LOOP.removeprefix(HEAD + LISTS)
    twice = f"{LOOP}{afresh}{training}"
    assert "run 2 of 2" in debugged(twice)["remarks"][0]
    found = debugged(twice + afresh + training.replace("Q[s2]", "Q[s]"))
    assert found["cause"] == "max-over-wrong-state"
    assert found["line"] > twice.count("\n")


def test_several_rules_in_one_script():
    traces = RIGHT["traces on the whole table"][0]
    found = debugged(f"{DYNA * 2}{traces}{MONTE_CARLO}")
    assert (found["ok"], found["rule"]) == (True, "monte-carlo")
    assert set(found["other_rules"]) == {"dyna-q", "sarsa-lambda"}


def test_a_table_made_anew_for_each_episode_learns_nothing():
    found = debugged(loop(table="", each_episode=LISTS))
    assert (found["ok"], found["findings"][0]["name"]) == (False, "values-forgotten")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algo": "q"}, "sarsa-target-in-q-learning"),
        ({"gamma": 0.99}, "other-alpha-or-gamma"),
        ({"alpha": 0.1}, "other-alpha-or-gamma"),
        ({"algo": "sarsa", "alpha": 0.5, "gamma": 0.9}, None),
    ],
)
def test_options_say_what_was_meant(options, cause):
    assert debugged(SARSA, **options)["cause"] == cause


def test_alpha_and_gamma_that_may_have_changed_places_are_not_passed():
    source = LOOP.replace("alpha, gamma = 0.5", "gamma, alpha = 0.1")
    assert debugged(source)["cannot_tell"]
    assert debugged(source, gamma=0.9)["cause"] == "alpha-and-gamma-swapped"
    assert debugged(source, gamma=0.1)["ok"]


NOT_TABULAR = {
    "no table": f"{HEAD}print(sum(range(10)))",
    "a smoothed curve": f"""{HEAD}
curve = [0.0] * 99
for i in range(1, 99):
    curve[i] = (1 - alpha) * curve[i - 1] + alpha * random.random()
""",
    "features": loop(
        """
        error = r + gamma * (q[s2 // 4] + q[3 + s2 % 4]) - (q[s // 4] + q[3 + s % 4])
        q[s // 4] += alpha * error / 2
        q[3 + s % 4] += alpha * error / 2
        """,
        "q = [0.0] * 7",
        "random.randrange(4)",
    ),
}


@pytest.mark.parametrize("kind", NOT_TABULAR)
def test_what_is_no_tabular_rule_is_neither_passed_nor_accused(kind):
    found = debugged(NOT_TABULAR[kind])
    assert (found["ok"], found["cannot_tell"], found["line"]) == (False, True, None)


@pytest.mark.parametrize("kind", UNUSUAL)
def test_what_is_only_unusual_is_not_accused(kind):
    found = debugged(UNUSUAL[kind])
    assert (found["updates"] > 100, found["wrong_rows"], found["line"]) == (True, 0, None)
