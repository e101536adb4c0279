"""The known ways to get an update wrong. To add one, add an entry."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from qtui.engine.arrays import Floats, best_values
from qtui.engine.checking.evidence import Check
from qtui.engine.checking.terms import Formula, Terms, leader, picked, worst

ONE_STEP_RULES = "q", "sarsa", "expected-sarsa", "double-q", "td"
_TARGET = "The target is reward + gamma * next value."
_BLEND = "Write Q = (1 - alpha) * Q + alpha * target."
_OWN_ROW = "Bootstrap from all of the next state's values: max(Q[next_state])."
_MAX_OR_MEAN = "Take their max for Q-learning, or weigh them by the policy for Expected SARSA."
_OWN_REWARD = "Use the reward that this step returned."
_BACKWARDS = "Go through the episode backwards, from G = 0, with G = reward + gamma * G."


@dataclass(frozen=True)
class Mistake:
    name: str  # stable, for scripts
    says: str
    fix: str
    formulas: tuple[Formula, ...] = ()  # the forms that it takes; `next` is the rule's next value
    rules: Collection[str] = ONE_STEP_RULES
    rare: bool = False  # whether a usual mistake that fits as well is the likelier
    check: Check = Check.SUM  # the one that it breaks


def _mistake(
    check: Check, name: str, says: str, fix: str, *formulas: Formula, **more: Any
) -> Mistake:
    return Mistake(name, says, fix, formulas, check=check, **more)


_sum, _cell, _reward, _next_state, _next_value, _ends, _storage = (
    partial(_mistake, check) for check in Check
)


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


# Where several fit, the earlier is listed first.
MISTAKES = (
    _ends(
        "bootstrap-past-terminal",
        "the target bootstraps past a terminal state",
        "Nothing follows a terminal state: when terminated, the target is the reward alone.",
        _target("r + γ × next, even when terminated", lambda t: t.beyond(t.next_value)),
    ),
    _ends(
        "bootstrap-across-reset",
        "the target bootstraps from the start of the next episode, across the reset",
        "Update before calling reset, from the state that step returned.",
        _target("r + γ × the value after reset", lambda t: _restarting(t, t.ended)),
        _target("r + γ × the value after reset, if cut off", lambda t: _restarting(t, t.truncated)),
    ),
    _ends(
        "no-bootstrap-on-truncation",
        "a truncated episode is treated as terminated, so its last target does not bootstrap",
        "A step limit ends the episode, not the world: drop the bootstrap only when terminated.",
        _target("r, when truncated", lambda t: np.where(t.truncated, t.reward, t.target)),
    ),
    _ends(
        "terminal-test-inverted",
        "the target bootstraps only when the episode has ended",
        "Bootstrap while the episode goes on: (not terminated) * next value.",
        _target("r + γ × next × terminated", lambda t: t.beyond(t.next_value - t.onward)),
        rare=True,
    ),
    _ends(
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
    _next_value(
        "sarsa-target-in-q-learning",
        "the target is SARSA's, from the action taken next, and not Q-learning's",
        "Q-learning bootstraps from max Q[next_state], whichever action follows.",
        _next("Q(s′,a′)", lambda t: picked(t.next_row, t.next_action)),
        rules=("q",),
    ),
    _next_value(
        "q-learning-target-in-sarsa",
        "the target is Q-learning's, from the best next action, and not SARSA's",
        "SARSA bootstraps from the action that it takes next; Expected SARSA from their mean.",
        _next("max Q(s′,·)", lambda t: best_values(t.next_row)),
        rules=("sarsa", "expected-sarsa"),
    ),
    _next_value(
        "max-starts-at-zero",
        "the max starts at 0, so it misses values below 0",
        "Start the search from the first value or from −inf, or use np.max.",
        _next("max(0, Q(s′,·))", lambda t: np.maximum(t.next_value, 0)),
        rules=("q",),
    ),
    _next_state(
        "max-over-wrong-state",
        "the max is over the wrong state: the one left, not the one reached",
        "Bootstrap from Q[next_state], not Q[state].",
        _next("max Q(s,·)", lambda t: best_values(t.elsewhere().here)),
        _target(
            "r + γ × max Q(s,·), at ends too", lambda t: t.beyond(best_values(t.elsewhere().here))
        ),
        rules=("q",),
    ),
    _next_value(
        "best-action-of-wrong-state",
        "the best action is looked up in the state left, not in the one reached",
        "Take np.argmax(Q[next_state]), or just np.max(Q[next_state]).",
        _next("Q(s′, argmax Q(s,·))", lambda t: picked(t.next_row, leader(t.elsewhere().here))),
        rules=("q",),
        rare=True,
    ),
    _next_value(
        "new-state-reads-zero",
        "a state that is not in the table yet reads as 0, and not as the starting value",
        "Give the next state its starting values before reading them, as a defaultdict does.",
        _target("r, when s′ is new", lambda t: np.where(t.elsewhere().is_new, t.reward, t.target)),
        rare=True,
    ),
    _next_value(
        "double-q-one-table",
        "one table both picks the next action and values it",
        "Pick the action with the table being updated, and take its value from the other.",
        *(_own_table(*tables) for tables in ([1], [2], [1, 2])),
        rules=("double-q",),
    ),
    _next_value(
        "argmax-for-max",
        "the target adds the best action's number, not its value",
        "Use np.max(Q[next_state]), not np.argmax.",
        _next("argmax Q(s′,·)", lambda t: leader(t.next_row).astype(float)),
        rules=("q",),
    ),
    _next_value(
        "worst-for-best",
        "the target bootstraps from the worst next value, not the best",
        "Take the highest value for rewards, and the lowest only for costs.",
        _next("the worst Q(s′,·)", lambda t: worst(t.next_row)),
        rules=("q",),
    ),
    _next_value(
        "same-action-bootstrap",
        "the target bootstraps from the action just taken, in the next state",
        "Index Q[next_state] by the next action, or take its max for Q-learning.",
        _next("Q(s′,a)", lambda t: picked(t.next_row, t.action)),
        rules=("q", "sarsa"),
    ),
    _sum(
        "gamma-dropped",
        "the discount γ is dropped",
        "Multiply the next value by gamma.",
        _target("r + next", lambda t: t.reward + t.onward),
    ),
    _sum(
        "gamma-subtracted",
        "the discount γ is subtracted, where it should multiply and add",
        "The target is reward + gamma * next value: check the signs around gamma.",
        _target("r − γ × next", lambda t: t.target_from(-t.next_value)),
        _target("r + γ − next", lambda t: t.reward + ~t.terminated * t.gamma - t.onward),
        _target("r + next − γ", lambda t: t.reward + t.onward - ~t.terminated * t.gamma),
    ),
    _sum(
        "reward-and-value-mixed-up",
        "the reward and a value have changed places in the target",
        "The target is reward + gamma * next value: check the order of the arguments.",
        _target("Q + γ × r", lambda t: t.q + t.gamma * t.reward),
        _target("next + γ × r", lambda t: t.onward + t.gamma * t.reward),
        rare=True,
    ),
    _sum(
        "old-value-not-subtracted",
        "the old value is not subtracted from the target",
        "Step by the TD error: Q += alpha * (target - Q).",
        _update("Q ← Q + α × target", lambda t, y: t.q + t.alpha * y),
    ),
    _sum(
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
    _sum(
        "gamma-on-old-value",
        "a misplaced bracket makes γ discount the old value too",
        "Close the bracket earlier: reward + gamma * next value - Q.",
        _update(
            "Q ← Q + α × (r + γ × (next − Q))", lambda t, y: t.q + t.alpha * (y - t.gamma * t.q)
        ),
    ),
    _sum(
        "old-value-overwritten",
        "the step replaces the old value, where it should be added to it",
        "Use += and not =.",
        _update("Q ← α × (target − Q)", lambda t, y: t.towards(y) - t.q),
    ),
    _sum(
        "td-error-reversed",
        "the value moves away from its target",
        "The TD error is target - Q, and it is added.",
        _update("Q ← Q − α × (target − Q)", lambda t, y: 2 * t.q - t.towards(y)),
    ),
    _storage(
        "integer-table",
        "the table holds integers, so each new value loses its fraction",
        "Make it of floats: np.zeros((states, actions)), or np.full(..., 0.0).",
        _update("Q ← int(Q + α × (target − Q))", lambda t, y: _whole(t.towards(y)), rounds=True),
        _update(
            "Q ← Q + int(α × error)", lambda t, y: t.q + _whole(t.towards(y) - t.q), rounds=True
        ),
        _update("Q ← round(Q + α × (target − Q))", lambda t, y: t.towards(y).round(), rounds=True),
    ),
    _cell(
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
    _cell(
        "whole-row-written",
        "the update is written to every action of the state",
        "Index the action too: Q[state, action], not Q[state].",
        _update("Q(s,·) ← Q + α × (target − Q)", Terms.towards, lands="row"),
    ),
    _cell(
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
    _storage(
        "update-not-stored",
        "the new value never reaches the table",
        "Assign it: Q[state, action] += ... If the loop rebinds Q, record `lambda: Q`.",
        _update("Q ← Q", lambda t, y: t.q + 0 * y),
    ),
    _cell(
        "traces-not-cleared",
        "traces from one episode live on into the next",
        "Set every trace to 0 when an episode starts.",
    ),
    _sum(
        "other-alpha-or-gamma",
        "the update is right, but for other numbers than those given",
        "Check which values reach the update, and in which order they are passed.",
    ),
    _reward(
        "other-reward",
        "the update uses another reward than the one logged",
        "If you shape rewards on purpose, log the reward that the update uses.",
    ),
    # Only the formula of a watched script shows the rest.
    _sum("old-value-added", "the old value is added to the target, not subtracted", _BLEND),
    _sum("old-value-dropped", "the old value is thrown away, and α × target is stored", _BLEND),
    _sum("other-value-subtracted", "the TD error subtracts another cell's value", _BLEND),
    _sum("alpha-on-old-value", "α weighs the old value, and 1 − α the target", _BLEND),
    _sum("alpha-and-gamma-swapped", "α and γ have changed places", f"{_BLEND} {_TARGET}"),
    _sum("step-size-above-1", "α is above 1, so updates overshoot", "Keep alpha between 0 and 1."),
    _sum("discount-above-1", "γ is above 1, so values keep growing", "Keep gamma between 0 and 1."),
    _sum("reward-left-out", "the reward never enters the target", _TARGET),
    _sum("reward-subtracted", "the reward is subtracted, so the agent avoids it", _TARGET),
    _sum("no-bootstrap", "the target is the reward alone, so no value passes back", _TARGET),
    _sum(
        "other-formula",
        "the update is not the textbook's sum of the old value, the reward and the next value",
        "Write Q += alpha * (reward + gamma * next value - Q).",
    ),
    _sum("reward-for-return", "one step's reward stands for the whole return", _BACKWARDS),
    _sum("return-from-the-start", "every step gets the whole episode's return", _BACKWARDS),
    _sum("return-summed-forwards", "the return sums the rewards before the step", _BACKWARDS),
    _sum("return-skips-reward", "the return leaves out the step's own reward", _BACKWARDS),
    _sum("return-discounts-reward", "the return discounts the step's own reward", _BACKWARDS),
    _sum("n-step-discount", "the value after n steps is not discounted by γⁿ", "Use gamma ** n."),
    _sum(
        "traces-never-fade",
        "the traces do not fade by γλ a step",
        "After each update, multiply all traces by gamma * lambda.",
    ),
    _next_state("max-over-whole-table", "the max is over the whole table", _OWN_ROW),
    _next_state("max-over-several-states", "the max is over several states' values", _OWN_ROW),
    _next_value("max-leaves-out-action", "the max leaves out an action that is taken", _OWN_ROW),
    _next_value("sum-for-max", "the target adds up all of the next values", _MAX_OR_MEAN),
    _next_value("mean-for-max", "the target takes the plain mean of next values", _MAX_OR_MEAN),
    _next_value("fixed-action-bootstrap", "the target always reads the same action", _OWN_ROW),
    _next_value(
        "other-rule",
        "the next value is another rule's than the one given",
        "Bootstrap as that rule does, or leave out --algo.",
    ),
    _next_value(
        "max-over-illegal-actions",
        "the max is won by an action that is never taken there, and so keeps its starting value",
        "Take the max over the actions that are allowed in the next state.",
    ),
    _next_state(
        "wrong-next-state", "the next value is of another state than the one reached", _OWN_ROW
    ),
    _next_state(
        "next-state-never-updated",
        "the next value is read in states that are never updated, so no value spreads",
        "Bootstrap from the state in which this agent acts next, written as the table's keys are.",
    ),
    _reward("running-total-for-reward", "the episode's total is used as the reward", _OWN_REWARD),
    _reward("stale-reward", "the reward is that of an earlier step", _OWN_REWARD),
    _cell("visits-not-credited", "some of an episode's steps never get its return", _BACKWARDS),
    _cell(
        "action-from-wrong-state",
        "the action is chosen from another state's values",
        "Choose the action from Q[state], for the state that the agent is in.",
    ),
    _sum(
        "traces-not-cut",
        "the traces of Q(λ) live on after an action that is not greedy",
        "Set every trace to 0 when the agent explores.",
    ),
    _sum(
        "probabilities-do-not-add-up",
        "the chances of a backup's outcomes do not add up to 1",
        "Add up every outcome: total += probability * (reward + gamma * V[next_state]).",
    ),
    _ends(
        "stops-early",
        "the sweeps stop before the values have settled",
        "Go on until the largest absolute change of any state, in a whole sweep, is tiny.",
    ),
    _next_value(
        "policy-from-worst",
        "the policy takes the worst action, not the best",
        "Take the argmax for rewards, and the argmin only for costs.",
    ),
    _cell(
        "action-not-advanced",
        "the next action is chosen and never taken: each episode repeats its first action",
        "After the update, move on with action = next_action as well as state = next_state.",
    ),
    _cell(
        "several-states-written",
        "the index picks several states' rows at once, so each update is written to all of them",
        "A list or array as an index picks one row for each of its numbers. Turn the state into "
        "one number or a tuple, and give the table a shape to match.",
    ),
    _storage(
        "rows-are-one-object",
        "the rows of the table are one object, so each update is written to every state",
        "[[0.0] * n] * m repeats one list. Write [[0.0] * n for _ in range(m)].",
    ),
    _storage(
        "row-shuffled",
        "a row of the table is reordered in place, so values change places among actions",
        "A shuffle or a sort works in place. Choose an action without changing the row.",
    ),
    _storage(
        "values-forgotten",
        "the table keeps going back to its starting values",
        "Make the table once, outside the loop over episodes, and store each update in it.",
    ),
)
BY_NAME = {mistake.name: mistake for mistake in MISTAKES}

# What is said of a difference that has no label.
UNNAMED = {
    mistake.check: mistake
    for mistake in (
        _sum("", "the value written is not the textbook's sum", BY_NAME["other-formula"].fix),
        _cell("", "a step's update does not reach its cell", "Update Q[state, action] each step."),
        _reward("", "the reward is not the step's", _OWN_REWARD),
        _next_state("", "the next value is read in a state that was not reached", _OWN_ROW),
        _next_value("", "the next value is not the one that the rule takes", _MAX_OR_MEAN),
        _ends("", "the end of an episode gets the wrong target", MISTAKES[0].fix),
        _storage("", "a cell does not keep its value", "Let only the update change the table."),
    )
}
