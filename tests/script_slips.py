"""Right scripts with one slip each, and scripts that are only unusual."""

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
    SARSA,
    TRACES,
    loop,
)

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
    (MONTE_CARLO, "G - Q[s][a]", "G - Q[s2][a]", "wrong-cell"),
    (DOUBLE, "- one[s][a]", "- other[s][a]", "other-value-subtracted"),
    (LOOP, "alpha * (r", "alpha + (r", "other-formula"),
    (DYNA, " + gamma * max(Q[x2])", "", "no-bootstrap"),
    (LOOP, "r + gamma * max", "gamma * r + max", "reward-and-value-mixed-up"),
    (MONTE_CARLO, "G = r + gamma * G", "G = G + gamma * r", "return-discounts-reward"),
    (
        AGENT,
        "learn(cell, action, reward, next_cell)",
        "learn(next_cell, action, reward, cell)",
        "wrong-cell",
    ),
    (N_STEP, "gamma**3", "gamma", "n-step-discount"),
    (N_STEP, "(G - Q[x][y])", "(G + Q[x][y])", "old-value-added"),
    (TRACES, "gamma * Q[s2][a2]", "gamma * Q[s][a2]", "max-over-wrong-state"),
    (TRACES, "delta = r + gamma", "delta = r - gamma", "gamma-subtracted"),
    (DYNA, "max(Q[x2])", "max(Q[x])", "max-over-wrong-state"),
    (DYNA, " - Q[x][y])", ")", "old-value-not-subtracted"),
]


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
