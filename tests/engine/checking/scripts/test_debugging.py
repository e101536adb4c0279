"""Whole scripts, right and wrong, through the watcher and the judge."""

import pytest
from script_loops import (
    AGENT,
    ARRAY,
    BINS,
    BY_HAND,
    DOUBLE,
    DYNA,
    HEAD,
    IN_PARTS,
    LISTS,
    MONTE_CARLO,
    N_STEP,
    NO_ENVIRONMENT,
    PLAIN,
    RIGHT,
    SARSA,
    TRACES,
    by_episode,
    debugged,
    loop,
)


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


LOOP, ON_ARRAY = loop(), loop(table=ARRAY)
HOPEFUL = IN_PARTS.replace("[0.0]", "[5.0]")
HURRIED = IN_PARTS.replace("Maze()", "Maze(limit=9)")
SLIPS = [
    (LOOP, "max(Q[s2])", "max(Q[s])", "max-over-wrong-state"),
    (LOOP, "max(Q[s2])", "min(Q[s2])", "worst-for-best"),
    (LOOP, "max(Q[s2])", "sum(Q[s2])", "sum-for-max"),
    (LOOP, "max(Q[s2])", "max(Q[s2][:3])", "max-leaves-out-action"),
    (LOOP, "max(Q[s2])", "max(0, *Q[s2])", "max-starts-at-zero"),
    (LOOP, "max(Q[s2])", "Q[s2][a]", "same-action-bootstrap"),
    (LOOP, "max(Q[s2])", "Q[s2][0]", "fixed-action-bootstrap"),
    (LOOP, "max(Q[s2])", "Q[s2].index(max(Q[s2]))", "argmax-for-max"),
    (LOOP, "gamma * max", "max", "gamma-dropped"),
    (LOOP, "+ gamma * max(Q[s2])", "", "no-bootstrap"),
    (LOOP, "r + gamma", "r - gamma", "gamma-subtracted"),
    (LOOP, "r + gamma *", "r + gamma +", "other-formula"),
    (LOOP, "r + gamma *", "r * gamma *", "other-formula"),
    (LOOP, "(r + gamma * max(Q[s2])", "(gamma * (r + max(Q[s2]))", "other-formula"),
    (LOOP, "(r + gamma", "(gamma", "reward-left-out"),
    (LOOP, "(r + gamma", "(-r + gamma", "reward-subtracted"),
    (LOOP, " - Q[s][a])", ")", "old-value-not-subtracted"),
    (LOOP, " - Q[s][a])", " + Q[s][a])", "old-value-added"),
    (LOOP, " - Q[s][a])", ") - Q[s][a]", "alpha-on-part-of-error"),
    (LOOP, " - Q[s][a])", " - Q[s2][a])", "other-value-subtracted"),
    (LOOP, "max(Q[s2]) - Q[s][a])", "(max(Q[s2]) - Q[s][a]))", "gamma-on-old-value"),
    (LOOP, "Q[s][a] +=", "Q[s][a] =", "old-value-overwritten"),
    (LOOP, "Q[s][a] +=", "Q[s][a] -=", "td-error-reversed"),
    (LOOP, "Q[s][a] +=", "Q[s2][a] +=", "wrong-cell"),
    (LOOP, LISTS, "Q = [[0.0] * 4] * 12", "rows-are-one-object"),
    (LOOP, "pick(Q[s])", "random.shuffle(Q[s]) or pick(Q[s])", "row-shuffled"),
    (
        LOOP,
        "        Q[s][a] +=",
        "        if ended: break\n        Q[s][a] +=",
        "last-update-skipped",
    ),
    (ON_ARRAY, "max(Q[s2])", "np.max(Q)", "max-over-whole-table"),
    (ON_ARRAY, "max(Q[s2])", "np.argmax(Q[s2])", "argmax-for-max"),
    (ON_ARRAY, "max(Q[s2])", "np.mean(Q[s2])", "mean-for-max"),
    (ON_ARRAY, "max(Q[s2])", "np.max(Q[:, a])", "max-over-several-states"),
    (ON_ARRAY, "(12, 4))", "(12, 4), int)", "integer-table"),
    (ON_ARRAY, "Q[s][a] +=", "Q[s] +=", "whole-row-written"),
    (IN_PARTS, "best = max(Q[s2])", "best = max(Q[s])", "max-over-wrong-state"),
    (IN_PARTS, "target = r + gamma", "target = r - gamma", "gamma-subtracted"),
    (IN_PARTS, "target = r + gamma *", "target = r +", "gamma-dropped"),
    (IN_PARTS, "(not ended)", "ended", "terminal-test-inverted"),
    (IN_PARTS, "target - Q[s][a]", "Q[s][a] - target", "td-error-reversed"),
    (IN_PARTS, "= Q[s][a] + alpha", "= alpha", "old-value-overwritten"),
    (HOPEFUL, " * (not ended)", "", "bootstrap-past-terminal"),
    (HURRIED, "(not ended)", "(not (ended or cut))", "no-bootstrap-on-truncation"),
    (BY_HAND, 'float("-inf")', "0", "max-starts-at-zero"),
    (BY_HAND, "value in Q[s2]", "value in Q[s]", "max-over-wrong-state"),
    (BY_HAND, "(1 - alpha) * Q", "Q", "old-value-not-subtracted"),
    (BY_HAND, "alpha * (r + gamma * best)", "alpha * r + gamma * best", "alpha-on-part-of-error"),
    (AGENT, "self.value(next_state)", "self.value(state)", "max-over-wrong-state"),
    (AGENT, "return max(", "return min(", "worst-for-best"),
    (AGENT, "future - old)", "future)", "old-value-not-subtracted"),
    (AGENT, "table[state, action] =", "table[next_state, action] =", "wrong-cell"),
    (NO_ENVIRONMENT, "max(Q[s2])", "max(Q[s])", "max-over-wrong-state"),
    (NO_ENVIRONMENT, " - Q[s][a])", ") - Q[s][a]", "alpha-on-part-of-error"),
    (BINS, "Q[new_row, new_column]", "Q[new_row, column]", "wrong-next-state"),
    (SARSA, "gamma * Q[s2][a2]", "gamma * Q[s2][a]", "same-action-bootstrap"),
    (SARSA, "gamma * Q[s2][a2]", "gamma * Q[s][a2]", "max-over-wrong-state"),
    (SARSA, "gamma * Q[s2][a2]", "gamma * Q[s][a]", "max-over-wrong-state"),
    (SARSA, "Q[s][a] +=", "Q[s][a2] +=", "wrong-cell"),
    (DOUBLE, "other[s2][best]", "one[s2][best]", "double-q-one-table"),
    (DOUBLE, "b: one[s2][b]", "b: other[s2][b]", "double-q-one-table"),
    (MONTE_CARLO, "G = r + gamma * G", "G = gamma * (r + G)", "return-discounts-reward"),
    (MONTE_CARLO, "G = r + gamma * G", "G = r + G", "gamma-dropped"),
    (MONTE_CARLO, "(G - Q[s][a])", "(G + Q[s][a])", "old-value-added"),
    (DYNA, "gamma * max(Q[x2])", "max(Q[x2])", "gamma-dropped"),
    (DYNA, "(paid + gamma", "(gamma", "reward-left-out"),
    (DYNA, "max(Q[x2])", "min(Q[x2])", "worst-for-best"),
    (MONTE_CARLO, "reversed(steps)", "steps", "return-summed-forwards"),
    (MONTE_CARLO, "(G - Q[s][a])", "(r - Q[s][a])", "reward-for-return"),
    (MONTE_CARLO, "(G - Q[s][a])", "G", "old-value-not-subtracted"),
    (N_STEP, "gamma**3", "gamma", "n-step-discount"),
    (N_STEP, "(G - Q[x][y])", "(G + Q[x][y])", "old-value-added"),
    (TRACES, "gamma * Q[s2][a2]", "gamma * Q[s][a2]", "max-over-wrong-state"),
    (TRACES, "delta = r + gamma", "delta = r - gamma", "gamma-subtracted"),
    (DYNA, "max(Q[x2])", "max(Q[x])", "max-over-wrong-state"),
    (DYNA, " - Q[x][y])", ")", "old-value-not-subtracted"),
]


@pytest.mark.parametrize(
    ("source", "right", "wrong", "cause"), SLIPS, ids=[f"{c}: {w}" for _, _, w, c in SLIPS]
)
def test_a_slip_is_named_at_its_own_line(source, right, wrong, cause):
    assert source.count(right) == 1
    line = source[: source.index(right)].count("\n") + 1
    found = debugged(source.replace(right, wrong))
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


UNUSUAL = {
    "an actor beside its critic": loop(
        """
        delta = r + gamma * V[s2] - V[s]
        V[s] += alpha * delta
        H[s][a] += alpha * delta
        """,
        "V, H = [0.0] * 12, [[0.0] * 4 for _ in range(12)]",
        "pick(H[s])",
    ),
    "the average reward": loop(
        """
        delta = r - mean + max(Q[s2]) - Q[s][a]
        mean += 0.01 * delta
        Q[s][a] += alpha * delta
        """,
        f"{LISTS}\nmean = 0.0",
    ),
    "a replay buffer": loop(
        f"""
        memory.append((s, a, r, s2))
        for s, a, r, x2 in random.choices(memory, k=4):
            {PLAIN.replace("s2", "x2")}
        """,
        f"{LISTS}\nmemory = []",
    ),
    "one sample a step from a buffer": loop(
        "memory.append((s, a, r, s2))\ns, a, r, x2 = random.choice(memory)\n"
        + PLAIN.replace("s2", "x2"),
        f"{LISTS}\nmemory = []",
    ),
    "a frozen copy for targets": loop(
        PLAIN.replace("Q[s2]", "frozen[s2]"), each_episode="frozen = [row[:] for row in Q]"
    ),
    "a slip added by the script": LOOP.replace(
        "env.step(a)", "env.step(a if random.random() < 0.7 else random.randrange(4))"
    ),
    "starts chosen by the script": loop(each_episode="s = env.state = random.choice([0, 2, 9])"),
    "worth kept in the ends": loop(f"r = 0\n{PLAIN}", f"{LISTS}\nQ[3] = [1.0] * 4"),
    "sweeps over all pairs": f"""{HEAD}{LISTS}
for s in [0, 1, 2, 4, 6, 8, 9, 10, 11] * 20:
    for a in range(4):
        s2 = moved(s, a)
        r = ENDS.get(s2, -1)
        {PLAIN}
""",
    "mirrored updates": loop("""
        target = r + gamma * max(Q[s2])
        for x in (s, s + 12):
            Q[x][a] += alpha * (target - Q[x][a])
    """).replace("range(12)", "range(24)"),
}


@pytest.mark.parametrize("kind", UNUSUAL)
def test_what_is_only_unusual_is_not_accused(kind):
    found = debugged(UNUSUAL[kind])
    assert (found["updates"] > 100, found["wrong_rows"], found["line"]) == (True, 0, None)
