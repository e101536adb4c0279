"""Value iteration, policy evaluation and policy iteration, in loops and on whole arrays."""

import pytest
from script_loops import debugged, slipped
from script_plans import (
    ARRAYS,
    COMPREHENSION,
    EVALUATION,
    LOOPS,
    OBJECTS,
    PLANS,
    POLICIES,
    RESTARTS,
    RING,
)


@pytest.mark.parametrize("style", PLANS)
def test_right_planning_passes_with_its_rule_measured(style):
    source, rule = PLANS[style]
    found = debugged(source, None)
    assert (found["ok"], found["rule"], found["gamma"]) == (True, rule, 0.9)
    assert found["checks"]["next_state"] == "unchecked"  # the model is the script's own word


SLIPS = [
    (LOOPS, "worth += p", "worth = p", "probabilities-do-not-add-up"),
    (LOOPS, "p * (r + gamma * V[t])", "p * r + gamma * V[t]", "probabilities-do-not-add-up"),
    (LOOPS, "(r + gamma * V[t])", "gamma * (r + V[t])", "other-formula"),
    (LOOPS, "r + gamma", "r - gamma", "gamma-subtracted"),
    (LOOPS, "V[t]", "V[s]", "max-over-wrong-state"),
    (LOOPS, 'float("-inf")', "0", "max-starts-at-zero"),
    (LOOPS, "max(change, abs(best - V[s]))", "min(change, abs(best - V[s]))", "stops-early"),
    (COMPREHENSION, "gamma * V[t]", "V[t]", "gamma-dropped"),
    (COMPREHENSION, "s: max(", "s: min(", "worst-for-best"),
    (ARRAYS, "R + gamma", "R - gamma", "gamma-subtracted"),
    (EVALUATION, "0.25 * p", "p", "probabilities-do-not-add-up"),
    (EVALUATION, "new[s] +=", "new[s] =", "probabilities-do-not-add-up"),
    (POLICIES, "worth[a] +=", "worth[a] =", "probabilities-do-not-add-up"),
    (POLICIES, "max(worth)", "min(worth)", "policy-from-worst"),
    (OBJECTS, "gamma * other.worth", "gamma * room.worth", "max-over-wrong-state"),
    (RESTARTS, "r + gamma", "r - gamma", "gamma-subtracted"),
    (RESTARTS, "= sum(", "= -sum(", "gamma-subtracted"),
    (LOOPS, "change < 1e-3", "change > 1e-3", "stops-early"),
    (RESTARTS, "< 1e-2", "> 1e-2", "stops-early"),
    (RING, "gamma * V", "gamma + V", "other-formula"),
]


@pytest.mark.parametrize(
    ("source", "right", "wrong", "cause"), SLIPS, ids=[f"{c}: {w}" for _, _, w, c in SLIPS]
)
def test_a_slip_in_planning_is_named_at_its_own_line(source, right, wrong, cause):
    script, line = slipped(source, right, wrong)
    found = debugged(script, 200)
    assert (found["cause"], found["line"]) == (cause, line)


def test_the_values_of_a_gymnasium_world_are_compared_with_its_exact_answer():
    source = """
import gymnasium as gym
P, V = gym.make("FrozenLake-v1", is_slippery=False).unwrapped.P, [0.0] * 16
for s in list(range(16)) * 9:
    V[s] = max(sum(p * (r + 0.9 * V[t]) for p, t, r, _ in P[s][a]) for a in range(4))
"""
    assert set(debugged(source)["checks"].values()) == {"confirmed"}
    assert debugged(source.replace("range(4)", "range(2)"))["checks"]["next_state"] == "unchecked"


def test_an_early_stop_is_found_in_any_of_several_runs():
    source = """
for gamma in (0.9, 0.8):
    V = [0.0] * 6
    while True:
        change = 0
        for s in range(1, 6):
            old = V[s]
            V[s] = max(-1 + gamma * V[t] for t in (s - 1, s))
            change = max(change, abs(V[s] - old))
        if change < 1e-3:
            break
"""
    assert debugged(source)["ok"]
    found = debugged(source.replace("abs(V[s] - old)", "V[s] - old"))
    assert (found["cause"], found["line"]) == ("stops-early", 9)
    found = debugged(source.replace("abs(V[s] - old)", "(V[s] - old) * (0.85 - gamma) * -20"))
    assert (found["cause"], found["line"]) == ("stops-early", 9)  # only the first run stops early


@pytest.mark.parametrize(
    "source",
    [
        LOOPS.replace("while True", "for _ in range(1)"),
        LOOPS.replace("while True", "for n in range(9)").replace("1e-3:", "1e-3 or n == 1:"),
        RESTARTS.replace("1e-2", "5"),
        RING.replace("gamma * V", "V").replace("gamma = 0.9", ""),
    ],
    ids=["one sweep", "a limit beside the test", "a loose test", "no discount"],
)
def test_stopping_where_it_was_told_to_is_no_mistake(source):
    found = debugged(source, None)
    assert (found["ok"], found["checks"]["ends"]) == (True, "unchecked")


def test_chances_that_add_up_only_when_the_policy_is_chosen_are_named():
    source = """
V, win = [0, 0, 0, 0, 0, 0, 1], 0.3
for s in list(range(1, 6)) * 20:
    V[s] = max(win * V[s + a] + (1 - win) * V[s - a] for a in range(min(s, 6 - s) + 1))
for s in range(1, 6):
    max(win * V[s + a] + (1 - win) * V[s - a] for a in range(min(s, 6 - s) + 1))
"""
    assert debugged(source)["ok"]
    found = debugged(source.replace("(1 - win)", "win", 1))
    assert (found["cause"], found["line"]) == ("probabilities-do-not-add-up", 4)
    assert debugged(source.replace("(1 - win)", "win"))["cannot_tell"]  # the rest may be an end


def test_a_backup_past_the_end_of_a_gymnasium_world_is_named():
    source = """
import gymnasium as gym
P, V = gym.make("CliffWalking-v1").unwrapped.P, [0.0] * 48
for s in list(range(48)) * 3:
    V[s] = max(sum(p * (r + 0.9 * V[t] * (not end)) for p, t, r, end in P[s][a]) for a in range(4))
"""
    assert debugged(source)["ok"]
    found = debugged(source.replace(" * (not end)", ""))
    assert (found["cause"], found["line"]) == ("bootstrap-past-terminal", 5)
