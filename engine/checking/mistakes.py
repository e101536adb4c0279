"""The known ways to get an update wrong. To add one, add an entry."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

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


def _bootstrapping(t: Terms, value: Floats) -> Floats:
    return t.reward + t.gamma * value


def _whole(value: Floats) -> Floats:
    return np.asarray(np.trunc(value.round(9)))


def _other_cell(t: Terms, target: Floats, subtracted: Floats) -> Floats:
    return t.elsewhere().other_before + t.alpha * (target - subtracted)


def _own_table(*tables: int) -> Formula:
    own = " and ".join(map(str, tables))
    return Formula(
        f"target = r + γ × max Q(s′,·), in table {own}",
        lambda t: t.target_from(np.where(np.isin(t.table, tables), best(t.ahead), t.next_value)),
    )


PAST_TERMINAL = Mistake(
    "bootstrap-past-terminal",
    "the target bootstraps past a terminal state",
    "Nothing follows a terminal state: when terminated, the target is the reward alone.",
    (
        Formula(
            "target = r + γ × next, even when terminated",
            lambda t: _bootstrapping(t, t.next_value),
        ),
    ),
)
INTEGER_TABLE = Mistake(
    "integer-table",
    "the table holds integers, so each new value loses its fraction",
    "Make it of floats: np.zeros((states, actions)), or np.full(..., 0.0).",
    (
        Formula(
            "Q ← int(Q + α × (target − Q))", update=lambda t, y: _whole(t.towards(y)), rounds=True
        ),
        Formula(
            "Q ← Q + int(α × (target − Q))",
            update=lambda t, y: t.q + _whole(t.towards(y) - t.q),
            rounds=True,
        ),
        Formula(
            "Q ← round(Q + α × (target − Q))", update=lambda t, y: t.towards(y).round(), rounds=True
        ),
    ),
)
WRONG_CELL = Mistake(
    "wrong-cell",
    "the update is written to another cell than Q(s,a)",
    "Update Q[state, action] first, then move on with state = next_state.",
    (
        Formula(
            "Q(other) ← Q(other) + α × (target − Q(other))",
            update=lambda t, y: _other_cell(t, y, t.elsewhere().other_before),
            lands="other",
        ),
        Formula("Q(other) ← Q + α × (target − Q)", lands="other"),
        Formula(
            "Q(other) ← Q(other) + α × (target − Q)",
            update=lambda t, y: _other_cell(t, y, t.q),
            lands="other",
        ),
        Formula(
            "Q(s,a) changes only where s′ is s",
            update=lambda t, y: np.where(t.elsewhere().stays, t.towards(y), t.q),
        ),
    ),
)
NOT_STORED = Mistake(
    "update-not-stored",
    "the new value never reaches the table",
    "Assign it: Q[state, action] += ... If the loop rebinds Q, record `lambda: Q`.",
    (Formula("Q ← Q", update=lambda t, y: t.q + 0 * y),),
)

# Where several fit equally well, the earlier is named first.
MISTAKES = (
    PAST_TERMINAL,
    Mistake(
        "bootstrap-across-reset",
        "the target bootstraps from the start of the next episode, across the reset",
        "Update before calling reset, from the state that step returned.",
        (
            Formula(
                "target = r + γ × the value after reset",
                lambda t: np.where(
                    t.terminated | t.truncated, _bootstrapping(t, t.elsewhere().restart), t.target
                ),
            ),
            Formula(
                "target = r + γ × the value after reset, when truncated",
                lambda t: np.where(t.truncated, _bootstrapping(t, t.elsewhere().restart), t.target),
            ),
        ),
    ),
    Mistake(
        "no-bootstrap-on-truncation",
        "a truncated episode is treated as terminated, so its last target does not bootstrap",
        "A step limit ends the episode, not the world: drop the bootstrap only when terminated.",
        (
            Formula(
                "target = r, when truncated", lambda t: np.where(t.truncated, t.reward, t.target)
            ),
        ),
    ),
    Mistake(
        "terminal-test-inverted",
        "the target bootstraps only when the episode has ended",
        "Bootstrap while the episode goes on: (not terminated) * next value.",
        (
            Formula(
                "target = r + γ × next, only when terminated",
                lambda t: _bootstrapping(t, np.where(t.terminated, t.next_value, 0.0)),
            ),
        ),
        rare=True,
    ),
    Mistake(
        "terminal-reward-twice",
        "the terminal reward is counted twice",
        "A terminal state is worth 0, not its reward: the target is r, once.",
        (
            Formula(
                "target = r + γ × r, when terminated",
                lambda t: t.target + t.terminated * t.gamma * t.reward,
            ),
            Formula(
                "target = r + r, when terminated", lambda t: t.target + t.terminated * t.reward
            ),
            Formula(
                "Q is updated twice, when terminated",
                update=lambda t, y: t.towards(y) + t.terminated * t.alpha * (y - t.towards(y)),
            ),
        ),
    ),
    Mistake(
        "sarsa-target-in-q-learning",
        "the target is SARSA's, from the action taken next, and not Q-learning's",
        "Q-learning bootstraps from max Q[next_state], whichever action follows.",
        (
            Formula(
                "target = r + γ × Q(s′,a′)", lambda t: t.target_from(picked(t.ahead, t.next_action))
            ),
        ),
        ("q",),
    ),
    Mistake(
        "q-learning-target-in-sarsa",
        "the target is Q-learning's, from the best next action, and not SARSA's",
        "SARSA bootstraps from the action that it takes next; Expected SARSA from their mean.",
        (Formula("target = r + γ × max Q(s′,·)", lambda t: t.target_from(best(t.ahead))),),
        ("sarsa", "expected-sarsa"),
    ),
    Mistake(
        "max-starts-at-zero",
        "the max starts at 0, so it misses values below 0",
        "Start the search from the first value or from −inf, or use np.max.",
        (
            Formula(
                "target = r + γ × max(0, Q(s′,·))",
                lambda t: t.target_from(np.maximum(t.next_value, 0)),
            ),
        ),
        ("q",),
    ),
    Mistake(
        "max-over-wrong-state",
        "the max is over the wrong state: the one left, not the one reached",
        "Bootstrap from Q[next_state], not Q[state].",
        (
            Formula(
                "target = r + γ × max Q(s,·)", lambda t: t.target_from(best(t.elsewhere().here))
            ),
            Formula(
                "target = r + γ × max Q(s,·), even when terminated",
                lambda t: _bootstrapping(t, best(t.elsewhere().here)),
            ),
        ),
        ("q",),
    ),
    Mistake(
        "best-action-of-wrong-state",
        "the best action is looked up in the state left, not in the one reached",
        "Take np.argmax(Q[next_state]), or just np.max(Q[next_state]).",
        (
            Formula(
                "target = r + γ × Q(s′, argmax Q(s,·))",
                lambda t: t.target_from(picked(t.ahead, leader(t.elsewhere().here))),
            ),
        ),
        ("q",),
        rare=True,
    ),
    Mistake(
        "new-state-reads-zero",
        "a state that is not in the table yet reads as 0, and not as the starting value",
        "Give the next state its starting values before reading them, as a defaultdict does.",
        (
            Formula(
                "target = r, when s′ is new",
                lambda t: np.where(t.elsewhere().is_new, t.reward, t.target),
            ),
        ),
        rare=True,
    ),
    Mistake(
        "double-q-one-table",
        "one table both picks the next action and values it",
        "Pick the action with the table being updated, and take its value from the other.",
        (_own_table(1), _own_table(2), _own_table(1, 2)),
        ("double-q",),
    ),
    Mistake(
        "argmax-for-max",
        "the target adds the best action's number, not its value",
        "Use np.max(Q[next_state]), not np.argmax.",
        (
            Formula(
                "target = r + γ × argmax Q(s′,·)",
                lambda t: t.target_from(leader(t.ahead).astype(float)),
            ),
        ),
        ("q",),
    ),
    Mistake(
        "worst-for-best",
        "the target bootstraps from the worst next value, not the best",
        "Take the highest value for rewards, and the lowest only for costs.",
        (Formula("target = r + γ × the worst Q(s′,·)", lambda t: t.target_from(worst(t.ahead))),),
        ("q",),
    ),
    Mistake(
        "same-action-bootstrap",
        "the target bootstraps from the action just taken, in the next state",
        "Index Q[next_state] by the next action, or take its max for Q-learning.",
        (Formula("target = r + γ × Q(s′,a)", lambda t: t.target_from(picked(t.ahead, t.action))),),
        ("q", "sarsa"),
    ),
    Mistake(
        "gamma-dropped",
        "the discount γ is dropped",
        "Multiply the next value by gamma.",
        (Formula("target = r + next", lambda t: t.reward + t.onward),),
    ),
    Mistake(
        "gamma-subtracted",
        "the discount γ is subtracted, where it should multiply and add",
        "The target is reward + gamma * next value: check the signs around gamma.",
        (
            Formula("target = r − γ × next", lambda t: t.target_from(-t.next_value)),
            Formula(
                "target = r + γ − next", lambda t: t.reward + ~t.terminated * t.gamma - t.onward
            ),
            Formula(
                "target = r + next − γ", lambda t: t.reward + t.onward - ~t.terminated * t.gamma
            ),
        ),
    ),
    Mistake(
        "reward-and-value-mixed-up",
        "the reward and a value have changed places in the target",
        "The target is reward + gamma * next value: check the order of the arguments.",
        (
            Formula("target = Q + γ × r", lambda t: t.q + t.gamma * t.reward),
            Formula("target = next + γ × r", lambda t: t.onward + t.gamma * t.reward),
        ),
        rare=True,
    ),
    Mistake(
        "old-value-not-subtracted",
        "the old value is not subtracted from the target",
        "Step by the TD error: Q += alpha * (target - Q).",
        (Formula("Q ← Q + α × target", update=lambda t, y: t.q + t.alpha * y),),
    ),
    Mistake(
        "alpha-on-part-of-error",
        "the step size α is applied to only part of the TD error",
        "Bracket all of it: alpha * (reward + gamma * next value - Q).",
        (
            Formula("Q ← Q + α × target − Q", update=lambda t, y: t.alpha * y),
            Formula(
                "Q ← Q + α × r + γ × next − Q", update=lambda t, y: y - (1 - t.alpha) * t.reward
            ),
            Formula(
                "Q ← (1 − α) × Q + α × r + γ × next",
                update=lambda t, y: t.towards(t.reward) + y - t.reward,
            ),
            Formula(
                "Q ← Q + r + α × (γ × next − Q)",
                update=lambda t, y: t.towards(y - t.reward) + t.reward,
            ),
        ),
    ),
    Mistake(
        "gamma-on-old-value",
        "a misplaced bracket makes γ discount the old value too",
        "Close the bracket earlier: reward + gamma * next value - Q.",
        (
            Formula(
                "Q ← Q + α × (r + γ × (next − Q))",
                update=lambda t, y: t.q + t.alpha * (y - t.gamma * t.q),
            ),
        ),
    ),
    Mistake(
        "old-value-overwritten",
        "the step replaces the old value, where it should be added to it",
        "Use += and not =.",
        (Formula("Q ← α × (target − Q)", update=lambda t, y: t.towards(y) - t.q),),
    ),
    Mistake(
        "td-error-reversed",
        "the value moves away from its target",
        "The TD error is target - Q, and it is added.",
        (Formula("Q ← Q − α × (target − Q)", update=lambda t, y: 2 * t.q - t.towards(y)),),
    ),
    INTEGER_TABLE,
    WRONG_CELL,
    Mistake(
        "whole-row-written",
        "the update is written to every action of the state",
        "Index the action too: Q[state, action], not Q[state].",
        (Formula("Q(s,·) ← Q + α × (target − Q)", lands="row"),),
    ),
    Mistake(
        "last-update-skipped",
        "the last step of an episode is not learned from",
        "Update first, and only then leave the loop: that step often holds the only reward.",
        (
            Formula(
                "no update when the episode ends",
                update=lambda t, y: np.where(t.terminated | t.truncated, t.q, t.towards(y)),
            ),
            Formula(
                "no update when terminated",
                update=lambda t, y: np.where(t.terminated, t.q, t.towards(y)),
            ),
        ),
    ),
    NOT_STORED,
    Mistake(
        "traces-not-cleared",
        "traces from one episode live on into the next",
        "Set every trace to 0 when an episode starts.",
    ),
    Mistake(
        "other-alpha-or-gamma",
        "the update is right, but for other numbers than those given",
        "Check which values reach the update, and in which order they are passed.",
    ),
    Mistake(
        "other-reward",
        "the update uses another reward than the one logged",
        "If you shape rewards on purpose, log the reward that the update uses.",
    ),
)
BY_NAME = {mistake.name: mistake for mistake in MISTAKES}
