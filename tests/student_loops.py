"""Training loops over real Gymnasium worlds, as students write them, rightly and wrongly."""

import csv
from typing import NamedTuple

import gymnasium as gym
import numpy as np

import qtui
from qtui.engine.checking.check import judge_file
from qtui.engine.checking.options import parse_given


class Trained(NamedTuple):
    path: object
    first_wrong_row: int | None  # where the loop's table first left a right loop's


def judged(path, **options):
    """The verdict, even if that is "cannot tell"."""
    return judge_file(path, None, parse_given(options))


def train(
    path,
    bug="",
    *,
    world="CliffWalking-v1",
    algo="q",
    alpha=0.5,
    gamma=0.9,
    epsilon=0.2,
    steps=1500,
    limit=60,
    init=0.0,
    dtype=float,
    evaluate_every=0,
    columns=None,
    show=str,
    seed=0,
    wrap=lambda env: env,
    **arguments,
):
    """Logs with `qtui.record`, or by hand if `columns` are named. α may be f(n, episode, step)."""
    env, rng = gym.make(world, max_episode_steps=limit, **arguments), np.random.default_rng(seed)
    env = wrap(env)
    shape = env.observation_space.n, env.action_space.n
    q = rng.normal(size=shape) if isinstance(init, str) else np.full(shape, init)
    q = q.astype(int if bug == "integer-table" else dtype)
    env = env if columns else qtui.record(env, q, path)
    visits, rows, first_wrong, episode, learned = np.zeros(shape), [], None, 0, 0

    def choose(state, epsilon):
        if (rng.random() < epsilon) != (bug == "epsilon-inverted"):
            return int(rng.integers(shape[1]))
        if bug == "ties-broken-alike":
            return int(q[state].argmax())
        best = q[state].min() if bug == "worst-action-chosen" else q[state].max()
        return int(rng.choice(np.flatnonzero(q[state] == best)))

    s, _ = env.reset(seed=seed)
    while len(rows) < steps:
        episode += 1
        learning = not evaluate_every or episode % evaluate_every
        eps = epsilon(episode) if callable(epsilon) else epsilon
        a, length, done = choose(s, eps), 0, False
        while not done:
            s2, r, terminated, truncated, _ = env.step(a)
            length += 1
            done = length == limit if bug == "episode-goes-on" else terminated or truncated
            start = env.reset()[0] if done and bug == "bootstrap-across-reset" else None
            a2, old = choose(s2, eps), q[s, a]
            target = np.nan
            if learning:
                visits[s, a], learned = visits[s, a] + 1, learned + 1
                size = alpha(visits[s, a], episode, learned) if callable(alpha) else alpha
                mean = (1 - eps) * q[s2].max() + eps * q[s2].mean()
                ahead = {"q": q[s2].max(), "sarsa": q[s2, a2], "expected-sarsa": mean}[algo]
                v = 0.0 if terminated else ahead
                right = q.astype(float)
                right[s, a] = old + size * (r + gamma * v - old)
                going = not terminated
                target = {
                    "bootstrap-past-terminal": r + gamma * ahead,
                    "bootstrap-across-reset": r + gamma * (q[start].max() if done else v),
                    "no-bootstrap-on-truncation": r + gamma * v * (not truncated),
                    "sarsa-target-in-q-learning": r + gamma * q[s2, a2] * going,
                    "q-learning-target-in-sarsa": r + gamma * q[s2].max() * going,
                    "max-starts-at-zero": r + gamma * max(0, v),
                    "max-over-wrong-state": r + gamma * q[s].max() * going,
                    "terminal-test-inverted": r + gamma * ahead * terminated,
                    "best-action-of-wrong-state": r + gamma * q[s2, q[s].argmax()] * going,
                    "new-state-reads-zero": r + gamma * v * visits[s2].any(),
                    "reward-and-value-mixed-up": v + gamma * r,
                    "argmax-for-max": r + gamma * q[s2].argmax() * going,
                    "worst-for-best": r + gamma * q[s2].min() * going,
                    "same-action-bootstrap": r + gamma * q[s2, a] * going,
                    "gamma-dropped": r + v,
                    "gamma-subtracted": r - gamma * v,
                    "terminal-reward-twice": r + gamma * (r if terminated else v),
                    "other-reward": r + gamma * v - (terminated and r == 0),
                    "max-of-whole-table": r + gamma * q.max() * going,
                    "random-next-action": r + gamma * q[s2, len(rows) % 4] * going,
                    "leaky-mean": r + gamma * (v + (mean - v) * (len(rows) % 3)) * going,
                    "unheard-of": r + gamma * v + 0.3 * np.sin(len(rows)),
                }.get(bug, r + gamma * v)
                new = {
                    "old-value-not-subtracted": old + size * target,
                    "alpha-on-part-of-error": old + size * r + gamma * v - old,
                    "gamma-on-old-value": old + size * (r + gamma * (v - old)),
                    "old-value-overwritten": size * (target - old),
                    "td-error-reversed": old + size * (old - target),
                    "update-not-stored": old,
                }.get(bug, old + size * (target - old))
                if bug == "wrong-cell":
                    q[s2, a] += size * (target - q[s2, a])
                elif bug == "whole-row-written":
                    q[s] = new
                elif not (bug == "last-update-skipped" and done):
                    q[s, a] = new
                if first_wrong is None and not np.allclose(q, right, rtol=1e-5, atol=1e-30):
                    first_wrong = len(rows) + 1
            rows.append(
                {"episode": episode, "s": s, "a": a, "r": r, "sp": s2, "ap": a2, "epsilon": eps}
                | {"terminated": terminated, "truncated": truncated, "done": done}
                | {"target": show(target), "q_old": show(old), "q_new": show(q[s, a])}
            )
            carried = algo == "sarsa" or bug == "sarsa-target-in-q-learning"
            s, a = s2, a2 if carried and bug != "next-action-drawn-twice" else choose(s2, eps)
        if bug == "values-forgotten":
            q[:] = init
        s = env.reset()[0] if start is None else start
    env.close()
    if columns:
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, columns.split(), extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
    return Trained(path, first_wrong)
