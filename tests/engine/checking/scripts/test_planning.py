"""Value iteration, policy evaluation and policy iteration, in loops and on whole arrays."""

import pytest
from script_loops import debugged
from script_plans import ARRAYS, COMPREHENSION, EVALUATION, LOOPS, PLANS, POLICIES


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
]


@pytest.mark.parametrize(
    ("source", "right", "wrong", "cause"), SLIPS, ids=[f"{c}: {w}" for _, _, w, c in SLIPS]
)
def test_a_slip_in_planning_is_named_at_its_own_line(source, right, wrong, cause):
    assert source.count(right) == 1
    line = source[: source.index(right)].count("\n") + 1
    found = debugged(source.replace(right, wrong), 200)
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
