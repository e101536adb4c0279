"""The known ways to get an update wrong: their words, from mistakes.toml, and their formulas."""

import tomllib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qtui.engine.arrays import Floats, best_values
from qtui.engine.checking.evidence import Check
from qtui.engine.checking.terms import Formula, Terms, leader, picked, worst


@dataclass(frozen=True, eq=False)
class Mistake:
    name: str
    says: str
    fix: str
    check: Check = Check.SUM  # the one that it breaks
    formulas: Sequence[Formula] = ()  # by which its numbers can be told; a script needs none
    rules: Collection[str] = ("q", "sarsa", "expected-sarsa", "double-q", "td")
    rare: bool = False


def _target(text: str, target: Callable[[Terms], Floats]) -> Formula:
    return Formula(f"target = {text}", target)


def _next(text: str, value: Callable[[Terms], Floats]) -> Formula:
    return _target(f"r + γ × {text}", lambda t: t.target_from(value(t)))


def _update(text: str, update: Callable[[Terms, Floats], Floats], **more: Any) -> Formula:
    """`update` takes the terms and the right target."""
    return Formula(text, update=update, **more)


def _whole(value: Floats) -> Floats:
    return np.asarray(np.trunc(value.round(9)))


def _restarting(t: Terms, where: Any) -> Floats:
    return np.where(where, t.beyond(t.elsewhere().restart), t.target)


def _own_table(*tables: int) -> Formula:
    text = f"max Q(s′,·), in table {' and '.join(map(str, tables))}"
    return _next(
        text, lambda t: np.where(np.isin(t.table, tables), best_values(t.next_row), t.next_value)
    )


def _other_cell(subtracted: str, value: Callable[[Terms], Floats]) -> Formula:
    text = f"Q(other) ← Q(other) + α × (target − {subtracted})"
    return _update(
        text, lambda t, y: t.elsewhere().other_before + t.alpha * (y - value(t)), lands="other"
    )


# `next` is the rule's next value. Where several mistakes fit, the earlier is listed first.
FORMULAS = {
    "bootstrap-past-terminal": [
        _target("r + γ × next, even when terminated", lambda t: t.beyond(t.next_value))
    ],
    "bootstrap-across-reset": [
        _target("r + γ × the value after reset", lambda t: _restarting(t, t.ended)),
        _target("r + γ × the value after reset, if cut off", lambda t: _restarting(t, t.truncated)),
    ],
    "no-bootstrap-on-truncation": [
        _target("r, when truncated", lambda t: np.where(t.truncated, t.reward, t.target))
    ],
    "terminal-test-inverted": [
        _target("r + γ × next × terminated", lambda t: t.beyond(t.next_value - t.onward))
    ],
    "terminal-reward-twice": [
        _target(
            "r + γ × r, when terminated", lambda t: t.beyond(t.onward + t.terminated * t.reward)
        ),
        _target("r + r, when terminated", lambda t: t.target + t.terminated * t.reward),
        _update(
            "Q is updated twice, when terminated",
            lambda t, y: t.towards(y) + t.terminated * t.alpha * (y - t.towards(y)),
        ),
    ],
    "sarsa-target-in-q-learning": [_next("Q(s′,a′)", lambda t: picked(t.next_row, t.next_action))],
    "q-learning-target-in-sarsa": [_next("max Q(s′,·)", lambda t: best_values(t.next_row))],
    "max-starts-at-zero": [_next("max(0, Q(s′,·))", lambda t: np.maximum(t.next_value, 0))],
    "max-over-wrong-state": [
        _next("max Q(s,·)", lambda t: best_values(t.elsewhere().here)),
        _target(
            "r + γ × max Q(s,·), at ends too", lambda t: t.beyond(best_values(t.elsewhere().here))
        ),
    ],
    "best-action-of-wrong-state": [
        _next("Q(s′, argmax Q(s,·))", lambda t: picked(t.next_row, leader(t.elsewhere().here)))
    ],
    "new-state-reads-zero": [
        _target("r, when s′ is new", lambda t: np.where(t.elsewhere().is_new, t.reward, t.target))
    ],
    "double-q-one-table": [_own_table(1), _own_table(2), _own_table(1, 2)],
    "argmax-for-max": [_next("argmax Q(s′,·)", lambda t: leader(t.next_row).astype(float))],
    "worst-for-best": [_next("the worst Q(s′,·)", lambda t: worst(t.next_row))],
    "same-action-bootstrap": [_next("Q(s′,a)", lambda t: picked(t.next_row, t.action))],
    "gamma-dropped": [_target("r + next", lambda t: t.reward + t.onward)],
    "gamma-subtracted": [
        _target("r − γ × next", lambda t: t.target_from(-t.next_value)),
        _target("r + γ − next", lambda t: t.reward + ~t.terminated * t.gamma - t.onward),
        _target("r + next − γ", lambda t: t.reward + t.onward - ~t.terminated * t.gamma),
    ],
    "reward-and-value-mixed-up": [
        _target("Q + γ × r", lambda t: t.q + t.gamma * t.reward),
        _target("next + γ × r", lambda t: t.onward + t.gamma * t.reward),
    ],
    "old-value-not-subtracted": [_update("Q ← Q + α × target", lambda t, y: t.q + t.alpha * y)],
    "alpha-on-part-of-error": [
        _update("Q ← Q + α × target − Q", lambda t, y: t.alpha * y),
        _update("Q ← Q + α × r + γ × next − Q", lambda t, y: y - (1 - t.alpha) * t.reward),
        _update(
            "Q ← (1 − α) × Q + α × r + γ × next", lambda t, y: t.towards(t.reward) + y - t.reward
        ),
        _update("Q ← Q + r + α × (γ × next − Q)", lambda t, y: t.towards(y - t.reward) + t.reward),
    ],
    "gamma-on-old-value": [
        _update(
            "Q ← Q + α × (r + γ × (next − Q))", lambda t, y: t.q + t.alpha * (y - t.gamma * t.q)
        )
    ],
    "old-value-overwritten": [_update("Q ← α × (target − Q)", lambda t, y: t.towards(y) - t.q)],
    "td-error-reversed": [_update("Q ← Q − α × (target − Q)", lambda t, y: 2 * t.q - t.towards(y))],
    "integer-table": [
        _update("Q ← int(Q + α × (target − Q))", lambda t, y: _whole(t.towards(y)), rounds=True),
        _update(
            "Q ← Q + int(α × error)", lambda t, y: t.q + _whole(t.towards(y) - t.q), rounds=True
        ),
        _update("Q ← round(Q + α × (target − Q))", lambda t, y: t.towards(y).round(), rounds=True),
    ],
    "wrong-cell": [
        _other_cell("Q(other)", lambda t: t.elsewhere().other_before),
        _other_cell("Q", lambda t: t.q),
        _update("Q(other) ← Q + α × (target − Q)", Terms.towards, lands="other"),
        _update(
            "Q ← Q, unless s′ is s", lambda t, y: np.where(t.elsewhere().stays, t.towards(y), t.q)
        ),
    ],
    "whole-row-written": [_update("Q(s,·) ← Q + α × (target − Q)", Terms.towards, lands="row")],
    "last-update-skipped": [
        _update(
            "no update when the episode ends", lambda t, y: np.where(t.ended, t.q, t.towards(y))
        ),
        _update(
            "no update when terminated", lambda t, y: np.where(t.terminated, t.q, t.towards(y))
        ),
    ],
    "update-not-stored": [_update("Q ← Q", lambda t, y: t.q + 0 * y)],
}

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_CATALOGUE = [
    Mistake(name, **entry, check=Check(check), formulas=FORMULAS.get(name, ()))
    for check, entries in _WORDS.items()
    for name, entry in entries.items()
]
UNNAMED = {each.check: each for each in _CATALOGUE if each.name == "unnamed"}
BY_NAME = {each.name: each for each in _CATALOGUE if each.name != "unnamed"}
MISTAKES = [BY_NAME[name] for name in FORMULAS | BY_NAME]
