"""The known ways to get an update wrong. To add one, add an entry."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.terms import Formula, Terms, best, leader, picked, worst

ONE_STEP_RULES = "q", "sarsa", "expected-sarsa", "double-q", "td"


@dataclass(frozen=True)
class Mistake:
    name: str  # stable, for scripts
    says: str
    fix: str
    formulas: tuple[Formula, ...] = ()  # the forms that it takes; `next` is the rule's next value
    rules: Collection[str] = ONE_STEP_RULES
    rare: bool = False  # whether a usual mistake that fits as well is the likelier


class Cause(NamedTuple):
    """A mistake that a loop is found to make."""

    mistake: Mistake
    formula: str  # the form that it takes there
    explained: int  # wrong updates
    of: int


def _mistake(name: str, says: str, fix: str, *formulas: Formula, **more: Any) -> Mistake:
    return Mistake(name, says, fix, formulas, **more)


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
    return _next(text, lambda t: np.where(np.isin(t.table, tables), best(t.ahead), t.next_value))


def _other_cell(subtracted: str, value: Callable[[Terms], Floats]) -> Formula:
    text = f"Q(other) ← Q(other) + α × (target − {subtracted})"
    return _update(
        text, lambda t, y: t.elsewhere().other_before + t.alpha * (y - value(t)), lands="other"
    )


# Where several fit, the earlier is listed first.
MISTAKES = (
    _mistake(
        "bootstrap-past-terminal",
        "the target bootstraps past a terminal state",
        "Nothing follows a terminal state: when terminated, the target is the reward alone.",
        _target("r + γ × next, even when terminated", lambda t: t.beyond(t.next_value)),
    ),
    _mistake(
        "bootstrap-across-reset",
        "the target bootstraps from the start of the next episode, across the reset",
        "Update before calling reset, from the state that step returned.",
        _target("r + γ × the value after reset", lambda t: _restarting(t, t.ended)),
        _target("r + γ × the value after reset, if cut off", lambda t: _restarting(t, t.truncated)),
    ),
    _mistake(
        "no-bootstrap-on-truncation",
        "a truncated episode is treated as terminated, so its last target does not bootstrap",
        "A step limit ends the episode, not the world: drop the bootstrap only when terminated.",
        _target("r, when truncated", lambda t: np.where(t.truncated, t.reward, t.target)),
    ),
    _mistake(
        "terminal-test-inverted",
        "the target bootstraps only when the episode has ended",
        "Bootstrap while the episode goes on: (not terminated) * next value.",
        _target("r + γ × next × terminated", lambda t: t.beyond(t.next_value - t.onward)),
        rare=True,
    ),
    _mistake(
        "terminal-reward-twice",
        "the terminal reward is counted twice",
        "A terminal state is worth 0, not its reward: the target is r, once.",
        _target(
            "r + γ × r, when terminated", lambda t: t.beyond(t.onward + t.terminated * t.reward)
        ),
        _target("r + r, when terminated", lambda t: t.target + t.terminated * t.reward),
        _update(
            "Q is updated twice, when terminated",
            lambda t, y: t.towards(y) + t.terminated * t.alpha * (y - t.towards(y)),
        ),
    ),
    _mistake(
        "sarsa-target-in-q-learning",
        "the target is SARSA's, from the action taken next, and not Q-learning's",
        "Q-learning bootstraps from max Q[next_state], whichever action follows.",
        _next("Q(s′,a′)", lambda t: picked(t.ahead, t.next_action)),
        rules=("q",),
    ),
    _mistake(
        "q-learning-target-in-sarsa",
        "the target is Q-learning's, from the best next action, and not SARSA's",
        "SARSA bootstraps from the action that it takes next; Expected SARSA from their mean.",
        _next("max Q(s′,·)", lambda t: best(t.ahead)),
        rules=("sarsa", "expected-sarsa"),
    ),
    _mistake(
        "max-starts-at-zero",
        "the max starts at 0, so it misses values below 0",
        "Start the search from the first value or from −inf, or use np.max.",
        _next("max(0, Q(s′,·))", lambda t: np.maximum(t.next_value, 0)),
        rules=("q",),
    ),
    _mistake(
        "max-over-wrong-state",
        "the max is over the wrong state: the one left, not the one reached",
        "Bootstrap from Q[next_state], not Q[state].",
        _next("max Q(s,·)", lambda t: best(t.elsewhere().here)),
        _target("r + γ × max Q(s,·), at ends too", lambda t: t.beyond(best(t.elsewhere().here))),
        rules=("q",),
    ),
    _mistake(
        "best-action-of-wrong-state",
        "the best action is looked up in the state left, not in the one reached",
        "Take np.argmax(Q[next_state]), or just np.max(Q[next_state]).",
        _next("Q(s′, argmax Q(s,·))", lambda t: picked(t.ahead, leader(t.elsewhere().here))),
        rules=("q",),
        rare=True,
    ),
    _mistake(
        "new-state-reads-zero",
        "a state that is not in the table yet reads as 0, and not as the starting value",
        "Give the next state its starting values before reading them, as a defaultdict does.",
        _target("r, when s′ is new", lambda t: np.where(t.elsewhere().is_new, t.reward, t.target)),
        rare=True,
    ),
    _mistake(
        "double-q-one-table",
        "one table both picks the next action and values it",
        "Pick the action with the table being updated, and take its value from the other.",
        *(_own_table(*tables) for tables in ([1], [2], [1, 2])),
        rules=("double-q",),
    ),
    _mistake(
        "argmax-for-max",
        "the target adds the best action's number, not its value",
        "Use np.max(Q[next_state]), not np.argmax.",
        _next("argmax Q(s′,·)", lambda t: leader(t.ahead).astype(float)),
        rules=("q",),
    ),
    _mistake(
        "worst-for-best",
        "the target bootstraps from the worst next value, not the best",
        "Take the highest value for rewards, and the lowest only for costs.",
        _next("the worst Q(s′,·)", lambda t: worst(t.ahead)),
        rules=("q",),
    ),
    _mistake(
        "same-action-bootstrap",
        "the target bootstraps from the action just taken, in the next state",
        "Index Q[next_state] by the next action, or take its max for Q-learning.",
        _next("Q(s′,a)", lambda t: picked(t.ahead, t.action)),
        rules=("q", "sarsa"),
    ),
    _mistake(
        "gamma-dropped",
        "the discount γ is dropped",
        "Multiply the next value by gamma.",
        _target("r + next", lambda t: t.reward + t.onward),
    ),
    _mistake(
        "gamma-subtracted",
        "the discount γ is subtracted, where it should multiply and add",
        "The target is reward + gamma * next value: check the signs around gamma.",
        _target("r − γ × next", lambda t: t.target_from(-t.next_value)),
        _target("r + γ − next", lambda t: t.reward + ~t.terminated * t.gamma - t.onward),
        _target("r + next − γ", lambda t: t.reward + t.onward - ~t.terminated * t.gamma),
    ),
    _mistake(
        "reward-and-value-mixed-up",
        "the reward and a value have changed places in the target",
        "The target is reward + gamma * next value: check the order of the arguments.",
        _target("Q + γ × r", lambda t: t.q + t.gamma * t.reward),
        _target("next + γ × r", lambda t: t.onward + t.gamma * t.reward),
        rare=True,
    ),
    _mistake(
        "old-value-not-subtracted",
        "the old value is not subtracted from the target",
        "Step by the TD error: Q += alpha * (target - Q).",
        _update("Q ← Q + α × target", lambda t, y: t.q + t.alpha * y),
    ),
    _mistake(
        "alpha-on-part-of-error",
        "the step size α is applied to only part of the TD error",
        "Bracket all of it: alpha * (reward + gamma * next value - Q).",
        _update("Q ← Q + α × target − Q", lambda t, y: t.alpha * y),
        _update("Q ← Q + α × r + γ × next − Q", lambda t, y: y - (1 - t.alpha) * t.reward),
        _update(
            "Q ← (1 − α) × Q + α × r + γ × next", lambda t, y: t.towards(t.reward) + y - t.reward
        ),
        _update("Q ← Q + r + α × (γ × next − Q)", lambda t, y: t.towards(y - t.reward) + t.reward),
    ),
    _mistake(
        "gamma-on-old-value",
        "a misplaced bracket makes γ discount the old value too",
        "Close the bracket earlier: reward + gamma * next value - Q.",
        _update(
            "Q ← Q + α × (r + γ × (next − Q))", lambda t, y: t.q + t.alpha * (y - t.gamma * t.q)
        ),
    ),
    _mistake(
        "old-value-overwritten",
        "the step replaces the old value, where it should be added to it",
        "Use += and not =.",
        _update("Q ← α × (target − Q)", lambda t, y: t.towards(y) - t.q),
    ),
    _mistake(
        "td-error-reversed",
        "the value moves away from its target",
        "The TD error is target - Q, and it is added.",
        _update("Q ← Q − α × (target − Q)", lambda t, y: 2 * t.q - t.towards(y)),
    ),
    _mistake(
        "integer-table",
        "the table holds integers, so each new value loses its fraction",
        "Make it of floats: np.zeros((states, actions)), or np.full(..., 0.0).",
        _update("Q ← int(Q + α × (target − Q))", lambda t, y: _whole(t.towards(y)), rounds=True),
        _update(
            "Q ← Q + int(α × error)", lambda t, y: t.q + _whole(t.towards(y) - t.q), rounds=True
        ),
        _update("Q ← round(Q + α × (target − Q))", lambda t, y: t.towards(y).round(), rounds=True),
    ),
    _mistake(
        "wrong-cell",
        "the update is written to another cell than Q(s,a)",
        "Update Q[state, action] first, then move on with state = next_state.",
        _other_cell("Q(other)", lambda t: t.elsewhere().other_before),
        _other_cell("Q", lambda t: t.q),
        _update("Q(other) ← Q + α × (target − Q)", Terms.towards, lands="other"),
        _update(
            "Q ← Q, unless s′ is s", lambda t, y: np.where(t.elsewhere().stays, t.towards(y), t.q)
        ),
    ),
    _mistake(
        "whole-row-written",
        "the update is written to every action of the state",
        "Index the action too: Q[state, action], not Q[state].",
        _update("Q(s,·) ← Q + α × (target − Q)", Terms.towards, lands="row"),
    ),
    _mistake(
        "last-update-skipped",
        "the last step of an episode is not learned from",
        "Update first, and only then leave the loop: that step often holds the only reward.",
        _update(
            "no update when the episode ends", lambda t, y: np.where(t.ended, t.q, t.towards(y))
        ),
        _update(
            "no update when terminated", lambda t, y: np.where(t.terminated, t.q, t.towards(y))
        ),
    ),
    _mistake(
        "update-not-stored",
        "the new value never reaches the table",
        "Assign it: Q[state, action] += ... If the loop rebinds Q, record `lambda: Q`.",
        _update("Q ← Q", lambda t, y: t.q + 0 * y),
    ),
    _mistake(
        "traces-not-cleared",
        "traces from one episode live on into the next",
        "Set every trace to 0 when an episode starts.",
    ),
    _mistake(
        "other-alpha-or-gamma",
        "the update is right, but for other numbers than those given",
        "Check which values reach the update, and in which order they are passed.",
    ),
    _mistake(
        "other-reward",
        "the update uses another reward than the one logged",
        "If you shape rewards on purpose, log the reward that the update uses.",
    ),
)
BY_NAME = {mistake.name: mistake for mistake in MISTAKES}
