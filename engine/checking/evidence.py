"""What a log shows about each row's update, under one reading of what the loop meant."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.log import Log
from qtui.engine.checking.precision import FLOAT16, FLOAT32, Precision, precision_of
from qtui.engine.checking.table_history import TableHistory
from qtui.engine.checking.terms import Around, Doubt, Terms, best, picked, worst
from qtui.engine.learning.agent import NONE

BLOCK_VALUES = 2**16  # rows × actions judged at a time
FAMILIAR = 10  # visits, after which a state's untaken actions may not be on offer
SHORT = 50  # rows, in which a whole action may never have come up


@dataclass(frozen=True, eq=False)
class Method:
    """How the loop picks its next value, and what its table started at."""

    algo: str = "q"
    epsilon: float | None = None  # of Expected SARSA's policy: None if logged, NaN if unknown
    redraws: bool = False  # SARSA's a′ need not be the action taken next
    init: Floats | float = np.nan  # for the values that the log has not shown
    firm: bool = False  # whether `init` is sure enough to call a row wrong

    @property
    def any_policy(self) -> bool:
        return self.epsilon is not None and bool(np.isnan(self.epsilon))


class Evidence:
    """`available` is the world's, if known. With `lenient`, untaken actions may not exist."""

    def __init__(self, log: Log, available: Bools | None, lenient: bool) -> None:
        self.log, self.lenient = log, lenient
        if log.setup:
            self.precision = Precision(share=FLOAT16 if "float16" in log.setup.dtype else FLOAT32)
            self.reward_precision = Precision(share=self.precision.share)
        else:
            self.precision = precision_of(log.q_after)
            self.reward_precision = precision_of(log.reward, computed=False)
        self.target_precision = precision_of(log.target)
        self.history = history = TableHistory(log, self.precision)
        self.cells = history.cells(log.table, log.state, log.action)
        self.before = log.q_before
        if (missing := np.flatnonzero(np.isnan(log.q_before))).size:
            self.before = log.q_before.copy()
            self.before[missing] = history.values(missing, self.cells[missing])

        self.available = np.ones(log.shape, bool) if available is None else available
        if available is not None:  # a loop's table has rows for the world's ends too
            self.available = available | ~available.any(axis=1, keepdims=True)
        self.doubted = np.zeros(log.shape, bool)  # the pairs that may not be on offer
        self.shunned = self.doubted  # those of them that very likely are not
        self.more_actions = False  # whether there may be some that the log never names
        if available is None:
            unseen = (log.visits == 0) & np.isnan(history.initial).all(axis=0)
            self.shunned = unseen & (log.visits.sum(axis=1, keepdims=True) >= FAMILIAR)
            self.doubted = unseen if lenient else self.shunned
            counted = log.actions == tuple(map(str, range(len(log.actions))))
            short = len(log) < SHORT and (lenient or not counted)
            self.more_actions = not log.setup and (short or len(log.actions) == 1)

    def changed(self, init: Floats | float) -> Bools:
        """The rows at which the table is seen to change."""
        log = self.log
        before = self.before
        if np.isnan(before).any():
            before = np.where(np.isnan(before), self.starting(init, log.state, log.action), before)
        return np.asarray((log.q_after != before) & ~np.isnan(log.q_after) | self.writes_another)

    def idle(self, init: Floats | float) -> Bools:
        """The rows of whole episodes in which nothing changed, in a log where something did.

        The first sight of a value counts as a change only in an episode that shows nothing else.
        """
        log, changed = self.log, self.changed(init)
        new = np.isnan(self.before) & np.isnan(self.starting(init, log.state, log.action))
        writes, sure, known = (
            np.bincount(log.episode, of) for of in (changed, changed & ~new, ~new)
        )
        return np.asarray((np.where(known > 0, sure, writes) == 0)[log.episode] & writes.any())

    def starting(self, init: Floats | float, *index: Ints) -> Floats:
        return np.asarray(np.broadcast_to(init, self.log.shape)[index])

    @cached_property
    def writes_another(self) -> Bools:
        return np.asarray(np.bincount(self.log.written["row"], minlength=len(self.log)) > 0)

    @cached_property
    def whole_rows(self) -> Bools:
        """The rows that wrote every action of their state, in a loop that nearly always does."""
        log, written = self.log, self.log.written
        beside = written["row"][written["state"] == log.state[written["row"]]]
        whole = np.bincount(beside, minlength=len(log)) == max(1, len(log.actions) - 1)
        own = (log.q_after != log.q_before) & ~np.isnan(log.q_after)
        return np.asarray(whole & own & ((whole & own).sum() >= 0.8 * own.sum()))

    def blocks(self, start: int = 0, stop: int | None = None) -> list[range]:
        size = BLOCK_VALUES // len(self.log.actions)
        stop = len(self.log) if stop is None else stop
        return [range(first, min(first + size, stop)) for first in range(start, stop, size)]


class Rows:
    """Some of a log's rows, with the table as it stood at each."""

    def __init__(self, evidence: Evidence, rows: Ints | range) -> None:
        self.evidence, self.log = evidence, evidence.log
        self.rows = np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows
        self.table, self.state = self.log.table[self.rows], self.log.state[self.rows]
        self.next_state = self.log.next_state[self.rows]

    def shown(self, states: Ints, table: Ints) -> Floats:
        """[row, action]: NaN where not shown, −inf where not available."""
        history, actions = self.evidence.history, np.arange(len(self.log.actions))
        cells = history.cells(table[:, None], states[:, None], actions)
        values = history.values(self.rows[:, None], cells)
        return np.where(self.evidence.available[states], values, -np.inf)

    def assumed(self, shown: Floats, states: Ints, method: Method) -> Floats:
        return np.where(np.isnan(shown), self.evidence.starting(method.init, states), shown)

    def acted_on(self, method: Method) -> Floats:
        """Q(s,·) as the agent chose from it."""
        tables = [np.full(len(self.rows), table) for table in range(self.log.tables)][-2:]
        values = [self.assumed(self.shown(self.state, t), self.state, method) for t in tables]
        return np.asarray(sum(values) / len(values))

    @cached_property
    def ahead(self) -> Floats:
        return self.shown(self.next_state, self.table)

    @cached_property
    def other_ahead(self) -> Floats:
        """Under Double Q, the table that values what the row's own table picks."""
        return self.shown(self.next_state, 3 - self.table)

    @cached_property
    def next_action(self) -> Ints:
        return self.log.next_actions(self.rows)

    def terms(self, method: Method) -> tuple[Terms, Doubt]:
        """With α and γ still to be filled in."""
        evidence, log, rows = self.evidence, self.log, self.rows
        shown, action = evidence.before[rows], log.action[rows]
        q = np.where(np.isnan(shown), evidence.starting(method.init, self.state, action), shown)
        ahead = self.assumed(self.ahead, self.next_state, method)
        next_value, options, low, high = self._next_values(method, ahead)

        error, found, reward = evidence.precision.error, log.q_after[rows], log.reward[rows]
        next_error, reward_error = error(next_value), evidence.reward_precision.error(reward)
        target = log.target[rows]
        terms = Terms(
            rows=rows,
            q=q,
            reward=reward,
            action=action,
            next_action=self.next_action,
            terminated=log.terminated[rows],
            truncated=log.truncated[rows],
            ahead=ahead,
            next_value=next_value,
            look_around=cache(lambda: self._around(method, q)),
            found=found,
            found_target=target,
            error=error(found) + np.maximum(error(q), next_error) + reward_error,
            target_error=evidence.target_precision.error(target) + next_error + reward_error,
            alpha=np.nan,
            gamma=np.nan,
            whole_row=evidence.whole_rows[rows],
            astray=evidence.writes_another[rows] & ((found == q) | np.isnan(found)),
        )
        guessed = np.isnan(q if method.firm else shown)
        return terms, Doubt(options, low, high, log.unsure_end[rows], guessed)

    def _next_values(self, method: Method, ahead: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The likeliest next value, all that would be right, and the bounds of the possible."""
        evidence, log, rows = self.evidence, self.log, self.rows
        # A start that was only inferred, and is not 0, may not hold where the agent never acted.
        beyond = evidence.lenient & ~log.acted_in[self.next_state] & np.all(method.init != 0)
        known = np.where(beyond[:, None], self.ahead, ahead) if method.firm else self.ahead
        unknown: Bools = np.isnan(known).sum(axis=1) > 0
        unknown |= evidence.more_actions and not method.firm
        offered = np.where(evidence.doubted[self.next_state], -np.inf, ahead)
        unnamed = np.full(len(rows), np.nan)
        if evidence.more_actions and np.ndim(method.init) == 0:
            unnamed[:] = method.init

        def within(low: Floats, high: Floats, unbounded: Bools) -> tuple[Floats, Floats]:
            return np.where(unbounded, -np.inf, low), np.where(unbounded, np.inf, high)

        if method.algo == "q":
            value = best(np.where(evidence.shunned[self.next_state], -np.inf, ahead))
            sure = best(np.where(np.isnan(known), np.nan, offered))
            low = np.where(unknown, np.fmax(sure, -np.inf), value)
            options = np.stack([best(ahead), best(offered), np.fmax(best(ahead), unnamed)], axis=1)
            return value, options, low, np.where(unknown, np.inf, value)

        if method.algo == "sarsa":
            free = (log.next_action[rows] == NONE) & (method.redraws | (self.next_action == NONE))
            value = np.where(self.next_action == NONE, best(ahead), picked(ahead, self.next_action))
            options = np.where(free[:, None], np.column_stack([ahead, unnamed]), value[:, None])
            unknown = np.where(free, unknown, np.isnan(picked(known, self.next_action)))
            return value, options, *within(value, value, unknown)

        if method.algo == "expected-sarsa":
            low, high = np.fmin(worst(ahead), unnamed), np.fmax(best(ahead), unnamed)
            low, high = within(low, high, unknown)
            if not np.isnan(logged := log.expected_value[rows]).all():
                value = logged.clip(low, high)
                return value, value[:, None], *within(value, value, np.isnan(value))
            epsilon = log.epsilon[rows] if method.epsilon is None else method.epsilon
            means = [_epsilon_greedy_mean(values, epsilon) for values in (ahead, offered)]
            low, high = (np.where(unknown | np.isnan(epsilon), b, means[0]) for b in (low, high))
            return np.where(np.isnan(epsilon), best(ahead), means[0]), np.stack(means, 1), low, high

        other = self.assumed(self.other_ahead, self.next_state, method)
        margin = 2 * evidence.precision.error(best(offered))
        sure = best(np.where(np.isnan(known), np.nan, offered))
        leaders = np.isnan(known) | (ahead >= (sure - margin)[:, None])
        named = log.bootstrap_action[rows, None] == np.arange(ahead.shape[1])
        leaders = np.where((named & leaders).any(axis=1)[:, None], named, leaders)
        options = np.where(leaders, other, np.nan)
        unsure = np.isnan(other if method.firm else self.other_ahead) & leaders
        unknown = unsure.any(axis=1) | (evidence.more_actions & ~named.any(axis=1))
        value = picked(other, leaders.argmax(axis=1))
        return value, options, *within(value, value, unknown)

    def _around(self, method: Method, q: Floats) -> Around:
        log, rows, history = self.log, self.rows, self.evidence.history
        here = self.assumed(self.shown(self.state, self.table), self.state, method)
        following = np.minimum(rows + 1, len(log) - 1)
        start = log.state[following]
        starting = self.assumed(self.shown(start, self.table), start, method)
        restart = (
            picked(starting, log.action[following]) if method.algo == "sarsa" else best(starting)
        )

        nothing = np.array((NONE, 0, 0, 0), log.written.dtype)
        written = np.append(log.written, nothing)[log.written["row"].searchsorted(rows)]
        state, action = written["state"], written["action"]
        after = np.where(written["row"] == rows, written["value"], np.nan)
        before = history.values(rows, history.cells(self.table, state, action))
        before = np.where(
            np.isnan(before), self.evidence.starting(method.init, state, action), before
        )
        stayed = (log.q_after[rows] == q) | np.isnan(log.q_after[rows])
        return Around(
            here,
            np.where(following > rows, restart, np.nan),
            np.where(stayed, before, q),
            np.where(stayed, after, log.q_after[rows]),
        )


def _epsilon_greedy_mean(values: Floats, epsilon: Floats | float) -> Floats:
    offered = values != -np.inf
    mean = np.where(offered, values, 0.0).sum(axis=1) / offered.sum(axis=1)
    return np.asarray((1 - epsilon) * best(values) + epsilon * mean)
