"""Loops in the styles of popular courses, each with room for one planted mistake."""

import csv
from collections import defaultdict
from itertools import count

import gymnasium as gym
import numpy as np
from student_loops import Trained

import qtui


class Notebook:
    """Keeps the log, by `qtui.record` or by hand, and notes the first value that is not right."""

    def __init__(self, path, columns="", show=str):
        self.path, self.columns, self.show = path, columns.split(), show
        self.rows, self.first_wrong = [], None

    def watch(self, env, q):
        self.env = env if self.columns else qtui.record(env, q, self.path)
        return self.env

    def note(self, episode, s, a, r, sp, done, old, new, right):
        row = {"episode": episode, "state": s, "action": a, "reward": r, "new_state": sp}
        self.rows.append(row | {"done": done, "old_q": self.show(old), "new_q": self.show(new)})
        if self.first_wrong is None and not np.isclose(new, right, rtol=1e-5, atol=1e-30):
            self.first_wrong = len(self.rows)

    def close(self):
        self.env.close()
        if self.columns:
            with self.path.open("w", newline="") as file:
                writer = csv.DictWriter(file, self.columns, extrasaction="ignore")
                writer.writeheader()
                writer.writerows(self.rows)
        return Trained(self.path, self.first_wrong)

    def episodes(self, steps):
        for episode in count():
            if len(self.rows) >= steps:
                return
            yield episode


def argmax_with_decay(book, bug="", *, seed=0, steps=2000, world="FrozenLake-v1", **arguments):
    """No test for the end in its target, a step limit of its own, and a greedy evaluation."""
    env, rng = gym.make(world, **arguments), np.random.default_rng(seed)
    q = np.zeros((env.observation_space.n, env.action_space.n))
    env = book.watch(env, q)
    env.reset(seed=seed)
    for episode in book.episodes(steps):
        training = len(book.rows) < 0.9 * steps
        epsilon = training * (0.05 + 0.95 * np.exp(-0.002 * episode))
        s, _ = env.reset()
        for _ in range(99):
            a = np.argmax(q[s]) if rng.random() > epsilon else rng.integers(q.shape[1])
            sp, r, terminated, truncated, _ = env.step(a)
            old = right = q[s][a]
            if training:
                right = old + 0.7 * (r + 0.95 * np.max(q[sp]) - old)
                ahead = np.argmax(q[sp]) if bug == "argmax-for-max" else np.max(q[sp])
                kept = 0 if bug == "old-value-not-subtracted" else old
                q[s][a] = old + 0.7 * (r + 0.95 * ahead - kept)
            book.note(episode, s, a, r, sp, terminated or truncated, old, q[s][a], right)
            if terminated or truncated:
                break
            s = sp
    return book.close()


def blended(book, bug="", *, seed=0, steps=2000, dtype=float):
    """Taxi, as a weighted mean of the old value and the target."""
    env, rng = gym.make("Taxi-v4"), np.random.default_rng(seed)
    q = np.zeros((500, 6), dtype)
    env = book.watch(env, q)
    env.reset(seed=seed)
    for episode in book.episodes(steps):
        s, done = env.reset()[0], False
        while not done:
            a = rng.integers(6) if rng.random() < 0.1 else np.argmax(q[s])
            sp, r, terminated, truncated, _ = env.step(a)
            old, done = q[s, a], terminated or truncated
            right = (1 - 0.1) * old + 0.1 * (r + 0.6 * np.max(q[sp]))
            ahead = np.max(q[s if bug == "max-over-wrong-state" else sp])
            q[s, a] = (1 - 0.1) * old + 0.1 * (r + 0.6 * ahead)
            book.note(episode, s, a, r, sp, done, old, q[s, a], right)
            s = sp
    return book.close()


def blackjack(book, bug="", *, seed=0, steps=2000):
    """A defaultdict of rows, a small α, and an ε that falls in a straight line."""
    env, rng = gym.make("Blackjack-v1"), np.random.default_rng(seed)
    q = defaultdict(lambda: np.zeros(2))
    env = book.watch(env, q)
    env.reset(seed=seed)
    for episode in book.episodes(steps):
        s, done, epsilon = env.reset()[0], False, max(0.1, 1 - 3 * episode / steps)
        while not done:
            a = int(rng.integers(2) if rng.random() < epsilon else np.argmax(q[s]))
            sp, r, terminated, truncated, _ = env.step(a)
            old, done = q[s][a], terminated or truncated
            right = old + 0.01 * (r + 0.95 * (not terminated) * np.max(q[sp]) - old)
            going = bug == "bootstrap-past-terminal" or not terminated
            q[s][a] += 0.01 * (r + 0.95 * going * np.max(q[sp]) - old)
            book.note(episode, s, a, r, sp, done, old, q[s][a], right)
            s = sp
    return book.close()


def cliff_sarsa(book, bug="", *, seed=0, steps=2000):
    """The textbook's: undiscounted, with no step limit."""
    env, rng = gym.make("CliffWalking-v1"), np.random.default_rng(seed)
    q = np.zeros((48, 4))
    env = book.watch(env, q)

    def choose(s):
        return rng.integers(4) if rng.random() < 0.1 else np.argmax(q[s])

    for episode in book.episodes(steps):
        s, done = env.reset(seed=seed)[0], False
        a = choose(s)
        while not done:
            sp, r, done, _, _ = env.step(a)
            ap, old = choose(sp), q[s, a]
            right = old + 0.5 * (r + q[sp, ap] - old)
            q[s, a] += 0.5 * (r + q[sp, a if bug == "same-action-bootstrap" else ap] - old)
            book.note(episode, s, a, r, sp, done, old, q[s, a], right)
            s, a = sp, ap
    return book.close()


def masked(book, *, steps=1000):
    """Taxi, choosing and bootstrapping among the legal actions alone."""
    env, rng, q = gym.make("Taxi-v4"), np.random.default_rng(0), np.zeros((500, 6))
    env = book.watch(env, q)
    for episode in book.episodes(steps):
        (s, info), done = env.reset(seed=episode), False
        while not done:
            legal = np.flatnonzero(info["action_mask"])
            a = rng.choice(legal) if rng.random() < 0.1 else legal[q[s, legal].argmax()]
            sp, r, terminated, truncated, info = env.step(a)
            old, done = q[s, a], terminated or truncated
            q[s, a] += 0.1 * (r + 0.95 * q[sp, info["action_mask"] == 1].max() - old)
            book.note(episode, s, a, r, sp, done, old, q[s, a], q[s, a])
            s = sp
    return book.close()
