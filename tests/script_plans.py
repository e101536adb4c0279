"""Right planning code, in loops and on whole arrays."""

from script_loops import HEAD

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
OBJECTS = """
class Room:
    worth = 0
rooms, gamma = [Room() for _ in range(6)], 0.9
for sweep in range(40):
    for i, room in enumerate(rooms[1:-1]):
        near = rooms[i], rooms[i + 2]
        room.worth = sum(0.5 * (-i + gamma * other.worth) for other in near)
"""
RESTARTS = f"""{MATRICES}
for action in range(3):
    V = np.zeros(12)
    while True:
        old = V.copy()
        for s in range(12):
            V[s] = sum(p * (r + gamma * old[t]) for p, t, r in outcomes(s, action))
        if np.linalg.norm(V - old) < 1e-2:
            break
"""
RING = """
gamma = 0.9
V = [0.0] * 5
for s in list(range(5)) * 10:
    V[s] = max(t / 4 + gamma * V[t] for t in (s - 1, (s + 1) % 5))
"""


def swept(body):
    return f"{MATRICES}for sweep in range(30):\n    {body}"


PLANS = {
    "loops": (LOOPS, "value-iteration"),
    "a comprehension": (COMPREHENSION, "value-iteration"),
    "arrays": (ARRAYS, "value-iteration"),
    "einsum": (
        swept("V[:] = np.max(R + gamma * np.einsum('ast,t->as', P, V), axis=0)"),
        "value-iteration",
    ),
    "action values": (
        swept("Q = R + gamma * (P * V).sum(axis=2); V = Q.max(axis=0)"),
        "value-iteration",
    ),
    "a row at a time": (
        swept("for s in range(12): V[s] = max(R[a, s] + gamma * P[a, s].dot(V) for a in range(4))"),
        "value-iteration",
    ),
    "evaluation": (EVALUATION, "policy-evaluation"),
    "evaluation on arrays": (swept("V = R[1] + gamma * np.dot(P[1], V)"), "policy-evaluation"),
    "attributes": (OBJECTS, "policy-evaluation"),
    "attributes, and one for show": (
        OBJECTS + "for room in rooms:\n    room.percent = 100 * room.worth",
        "policy-evaluation",
    ),
    "a norm": (RESTARTS.replace("range(3)", "[1]"), "policy-evaluation"),
    "reshaped for printing": (
        swept("V = (R + gamma * P @ V).max(0); print(np.resize(V, (3, 4)))"),
        "value-iteration",
    ),
    "policies": (POLICIES, "policy-iteration"),
}
