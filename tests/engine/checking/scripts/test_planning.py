"""Value iteration, policy evaluation and policy iteration, in loops and on whole arrays."""

import pytest
from script_loops import HEAD, debugged

MODEL = f"""{HEAD}
def outcomes(s, a):
    if s in ENDS:
        return []
    moves = [(0.8, moved(s, a)), (0.1, moved(s, (a + 1) % 4)), (0.1, moved(s, (a + 3) % 4))]
    return [(p, t, ENDS.get(t, -1)) for p, t in moves]
"""
LOOPS = f"""{MODEL}
V = [0.0] * 12
while True:
    change = 0
    for s in set(range(12)) - set(ENDS):
        best = float("-inf")
        for a in range(4):
            worth = 0
            for p, t, r in outcomes(s, a):
                worth += p * (r + gamma * V[t])
            if worth > best:
                best = worth
        change = max(change, abs(best - V[s]))
        V[s] = best
    if change < 1e-3:
        break
"""
COMPREHENSION = f"""{MODEL}
V = dict.fromkeys(range(12), 0)
for sweep in range(30):
    V = {{
        s: max(sum(p * (r + gamma * V[t]) for p, t, r in outcomes(s, a)) for a in range(4))
        for s in V
    }}
"""
MATRICES = f"""{MODEL}
import numpy as np
P, R, V = np.zeros((4, 12, 12)), np.zeros((4, 12)), np.zeros(12)
for a, s in np.ndindex(4, 12):
    for p, t, r in outcomes(s, a):
        P[a, s, t] += p
        R[a, s] += p * r
"""
ARRAYS = f"""{MATRICES}
for sweep in range(100):
    new = (R + gamma * P @ V).max(0)
    if np.abs(new - V).max() < 1e-3:
        break
    V = new
"""
EVALUATION = f"""{MODEL}
V = [0.0] * 12
for sweep in range(40):
    new = [0.0] * 12
    for s in range(12):
        for a in range(4):
            for p, t, r in outcomes(s, a):
                new[s] += 0.25 * p * (r + gamma * V[t])
    V = new
"""
POLICIES = f"""{MODEL}
V, policy = [0.0] * 12, [0] * 12
for improvement in range(5):
    for s in list(range(12)) * 15:
        V[s] = sum(p * (r + gamma * V[t]) for p, t, r in outcomes(s, policy[s]))
    for s in range(12):
        worth = [0.0] * 4
        for a in range(4):
            for p, t, r in outcomes(s, a):
                worth[a] += p * (r + gamma * V[t])
        policy[s] = worth.index(max(worth))
"""


def swept(body):
    return f"{MATRICES}for sweep in range(30):\n    {body}"


PLANS = {
    "loops": (LOOPS, "value-iteration"),
    "a comprehension": (COMPREHENSION, "value-iteration"),
    "arrays": (ARRAYS, "value-iteration"),
    "einsum": (swept("V[:] = np.max(R + gamma * np.einsum('ast,t->as', P, V), axis=0)"), "value-iteration"),
    "action values": (swept("Q = R + gamma * (P * V).sum(axis=2); V = Q.max(axis=0)"), "value-iteration"),
    "a row at a time": (
        swept("for s in range(12): V[s] = max(R[a, s] + gamma * P[a, s].dot(V) for a in range(4))"),
        "value-iteration",
    ),
    "evaluation": (EVALUATION, "policy-evaluation"),
    "evaluation on arrays": (swept("V = R[1] + gamma * np.dot(P[1], V)"), "policy-evaluation"),
    "policies": (POLICIES, "policy-iteration"),
}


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
    (ARRAYS, ".max() < 1e-3", ".min() < 1e-3", "stops-early"),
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
    found = debugged(source.replace(right, wrong), 2000)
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
