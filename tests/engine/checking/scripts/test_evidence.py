"""A check is confirmed, or broken, only where the run could have shown the opposite."""

import pytest
from script_loops import (
    DOUBLE,
    DYNA,
    HEAD,
    IN_PARTS,
    LISTS,
    MONTE_CARLO,
    PLAIN,
    SARSA,
    by_episode,
    debugged,
    loop,
    slipped,
)
from script_tutorials import NEGAMAX

LEGAL = loop(
    "Q[s][a] += alpha * (r + gamma * max(Q[s2][b] for b in legal(s2)) - Q[s][a])",
    f"{LISTS}\nlegal = lambda s: [a for a in range(4) if moved(s, a) != s]",
    "random.choice(legal(s)) if random.random() < 0.3 else max(legal(s), key=lambda b: Q[s][b])",
)
DEFAULTS = loop(
    """
    old = Q[s, a] if (s, a) in Q else 0.0
    ahead = max(Q[s2, b] if (s2, b) in Q else 0.0 for b in range(4))
    Q[s, a] = old + alpha * (r + gamma * ahead - old)
    """,
    "Q = {}",
    "pick([Q.get((s, b), 0.0) for b in range(4)])",
)
HASHED = loop(
    """
    here, there = Cell(s), Cell(s2)
    Q[here][a] += alpha * (r + gamma * best(there) - Q[here][a])
    """,
    """
    class Cell:
        def __init__(self, number):
            self.number = number
        def __hash__(self):
            return self.number + 100
        def __eq__(self, other):
            return self.number == other.number
    def best(cell):
        return max(Q[cell])
    Q = defaultdict(lambda: [0.0] * 4)
    """,
    "pick(Q[Cell(s)])",
)
TWO_LINES = loop(
    """
    if random.random() < 0.5:
        A[s][a] += alpha * (r + gamma * B[s2][A[s2].index(max(A[s2]))] - A[s][a])
    else:
        B[s][a] += alpha * (r + gamma * A[s2][B[s2].index(max(B[s2]))] - B[s][a])
    """,
    "A, B = ([[0.0] * 4 for _ in range(12)] for _ in range(2))",
    "pick([x + y for x, y in zip(A[s], B[s])])",
)
BOOKKEEPING = """
    x, y = divmod(s2, 4)
    place[0] += x - place[0]
    mean[0] = mean[0] + (r - mean[0]) / (episode + 1)
"""


@pytest.mark.parametrize(
    ("source", "rule"),
    [(LEGAL, "q"), (DEFAULTS, "q"), (HASHED, "q"), (TWO_LINES, "double-q")],
    ids=["legal actions", "a default for a missing cell", "states that hash", "a line per table"],
)
def test_a_right_script_has_all_its_checks_confirmed(source, rule):
    found = debugged(source)
    assert (found["rule"], set(found["checks"].values())) == (rule, {"confirmed"})


SLIPS = [
    (LEGAL, "Q[s2][b] for b in legal(s2)", "Q[s2]", "max-over-illegal-actions"),
    (DEFAULTS, "ahead - old)", "ahead + old)", "old-value-added"),
    (DOUBLE, "other[s2][best]", "max(other[s2])", "double-q-one-table"),
    (DYNA, "(paid + gamma", "(r + gamma", "stale-reward"),
    (DYNA, "max(Q[x2])", "max(Q[s2])", "wrong-next-state"),
    (loop(), "pick(Q[s])", "pick(Q[8])", "action-from-wrong-state"),
    (MONTE_CARLO, "pick(Q[s])", "pick(Q[8])", "action-from-wrong-state"),
    (IN_PARTS, "(not ended)", "int(ended)", "terminal-test-inverted"),
]


@pytest.mark.parametrize(
    ("source", "right", "wrong", "cause"), SLIPS, ids=[f"{c}: {w}" for _, _, w, c in SLIPS]
)
def test_a_slip_beside_the_sum_is_named_at_its_own_line(source, right, wrong, cause):
    script, line = slipped(source, right, wrong)
    found = debugged(script, 1000)
    assert (found["ok"], found["cause"], found["line"]) == (False, cause, line)


def test_double_q_in_which_one_table_reads_itself_is_not_passed():
    assert not debugged(TWO_LINES.replace("gamma * A[s2]", "gamma * B[s2]"))["ok"]


def test_an_episode_that_begins_from_a_state_that_the_agent_is_not_in():
    source = loop().replace("s, _ = env.reset()", "env.reset(); s = 2")
    assert debugged(source)["cause"] == "wrong-cell"


def test_a_reward_that_is_always_0_is_not_the_step_s():
    assert debugged(loop(PLAIN.replace("(r +", "(0.0 +")))["cause"] == "reward-left-out"


def test_rewards_that_are_all_the_same_confirm_nothing():
    source = loop(PLAIN.replace("(r +", "(-1 +"), f"{LISTS}\nENDS.update({{3: -1, 7: -1}})")
    found = debugged(source)
    assert (found["ok"], found["checks"]["reward"]) == (True, "unchecked")


def test_random_values_that_a_terminal_state_was_never_rid_of_are_found_without_a_flag():
    source = f"""{HEAD}
Q = [[random.random() for _ in range(4)] for _ in range(12)]
def step(s, a):
    return moved(s, a), ENDS.get(moved(s, a), -1)
for episode in range(60):
    s = 8
    while s not in ENDS:
        a = pick(Q[s])
        s2, r = step(s, a)
        {PLAIN}
        s = s2
"""
    assert debugged(source)["cause"] == "bootstrap-past-terminal"


@pytest.mark.parametrize("source", [loop(), SARSA, DYNA], ids=["q", "sarsa", "dyna"])
def test_the_half_steps_at_the_edges_of_bursts_are_not_judged(source):
    found = debugged(source.replace("(40)", "(9000)"), steps=30_000)
    assert not found["script"]["watched_all"]
    assert (found["ok"], found["wrong_rows"]) == (True, 0)


def test_steps_replayed_in_their_order_at_an_episode_s_end_are_right():
    found = debugged(by_episode(f"for s, a, r, s2 in steps:\n    {PLAIN}"))
    assert (found["ok"], found["rule"], found["wrong_rows"]) == (True, "q", 0)


def test_a_position_and_a_running_mean_are_no_tables():
    source = loop(f"{PLAIN}{BOOKKEEPING.replace('    ', '')}", f"{LISTS}\nplace, mean = [0], [0.0]")
    found = debugged(source)
    assert (found["ok"], found["table"], found["other_rules"]) == (True, "Q", ())


def test_equal_weights_on_equal_values_are_not_taken_for_a_plain_mean():
    update = """
    best = [b for b in range(4) if Q[s2][b] == max(Q[s2])]
    chances = [0.025 + 0.9 * (b in best) / len(best) for b in range(4)]
    ahead = sum(p * q for p, q in zip(chances, Q[s2]))
    Q[s][a] += alpha * (0 * r + gamma * ahead - Q[s][a])
    """
    found = debugged(loop(update))
    assert found["checks"]["next_value"] == "unchecked"
    assert "mean-for-max" not in [mistake["cause"] for mistake in found["mistakes"]]


def test_a_subtracted_next_value_is_neither_right_nor_wrong_in_what_may_be_a_game():
    source = NEGAMAX.replace("reward = 0 if left else 1", "reward = {1: 1, 0: -1}.get(left, 0)")
    found = debugged(source)
    assert (found["cannot_tell"], found["mistakes"]) == (True, [])


TWIST_OR_STICK = f"""{HEAD}
class Hand:
    def reset(self):
        self.total = random.randint(12, 20)
        return self.total, {{}}
    def step(self, twists):
        self.total += twists * random.randint(1, 10)
        ended = self.total > 21 or not twists
        return self.total, ended * (1 if 17 < self.total < 22 else -1), ended, False, {{}}
env, Q = Hand(), defaultdict(lambda: [0.0, 0.0])
for episode in range(600):
    s, _ = env.reset()
    steps, ended = [], False
    while not ended:
        a = 0 if steps else pick(Q[s])
        s2, r, ended, _, _ = env.step(a)
        steps.append((s, a, r))
        s = s2
    G = 0
    for s, a, r in reversed(steps):
        G = r + G
        Q[s][a] += alpha * (G - Q[s][a])
""".replace("alpha, gamma = 0.5, 0.9", "alpha = 0.5")


@pytest.mark.parametrize(("kept", "result"), [("s", "confirmed"), ("s2", "unchecked")])
def test_short_episodes_do_not_confirm_returns_that_go_to_the_states_reached(kept, result):
    found = debugged(TWIST_OR_STICK.replace("append((s,", f"append(({kept},"))
    assert (found["rule"], found["checks"]["cell"]) == ("monte-carlo", result)


def test_each_line_that_updates_must_have_the_step_size_that_was_given():
    source = DYNA.replace("Q[s][a] += alpha", "Q[s][a] += gamma")
    line = source[: source.index("Q[s][a] += gamma")].count("\n") + 1
    found = debugged(source, 300, alpha=0.5, gamma=0.9)
    assert (found["cause"], found["line"]) == ("alpha-and-gamma-swapped", line)
