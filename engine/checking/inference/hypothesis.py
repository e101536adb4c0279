"""One guess at what a logged loop does, and the terms that its updates would then have."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, best_values
from qtui.engine.checking.rules import Bootstrap, Reach, TextbookRule, latest_visits, traces
from qtui.engine.checking.terms import Elsewhere, Terms, leader, mean, picked, worst
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import Log
from qtui.engine.logs.precision import precision_of

SHORT = 50  # rows, in which a whole action may never have come up


@dataclass(frozen=True, eq=False)
class Hypothesis:
    log: Log
    offered: Bools  # [state, action]
    rule: TextbookRule
    init: Floats | float  # of the values that the log has not shown; NaN if unknown
    steps: int = 1  # n
    epsilon: float | None = None  # of Expected SARSA's policy; None where the log gives it
    # Whether the next value is left some choice: a max over fewer actions, SARSA's a′ drawn
    # again, or a mean under an unknown policy.
    loose: bool = False
    so_far: bool = False  # whether a loose max is over the actions tried so far, as in a dict

    @cached_property
    def rewarded(self) -> tuple[Ints, Ints]:
        """The first and the last step whose reward each update takes in."""
        log, made, reach = self.log, self.log.updates, self.rule.reach
        if reach in (Reach.STEP, Reach.TRACE):
            return made.row, made.row
        if reach is Reach.PLANNING:
            return (latest_visits(log, made.row, made.state, made.action),) * 2
        first = np.minimum(np.arange(len(made)), len(log) - 1)
        if reach is Reach.EPISODE and not log.updates_once_a_step:
            keys = log.episode.astype(np.int64) * log.visits.size + log.pairs
            keys, visits = np.unique(keys, return_index=True)
            wanted = log.episode[made.row].astype(np.int64) * log.visits.size + log.history.own
            first = visits[keys.searchsorted(wanted).clip(max=len(keys) - 1)]
        end = np.flatnonzero(log.last_of_episode)[log.episode[first]]
        return first, end if reach is Reach.EPISODE else np.minimum(first + self.steps - 1, end)

    @cached_property
    def fading(self) -> float:
        """γλ: the trace that a pair seen once has a step later."""
        log, made = self.log, self.log.updates
        later = made.trace[latest_visits(log, made.row, made.state, made.action) == made.row - 1]
        return float(later.min(initial=1.0)) if len(later) else 0.0

    @cached_property
    def _traces(self) -> Floats:
        """Those logged, as far as they lie between replacing and accumulating ones."""
        made = self.log.updates
        return made.trace.clip(*traces(self.log, made.row, made.state, made.action, self.fading))

    def terms(self, updates: Ints) -> Terms:
        """With α and γ still to be filled in, and only the last step's reward."""
        log, made, reach = self.log, self.log.updates.only(updates), self.rule.reach
        last = self.rewarded[1][updates]
        # These rules take their target before the first of a step's updates.
        when = log.first_update(made.row) if reach in (Reach.TRACE, Reach.EPISODE) else updates
        q = log.old_values(self.init, updates)
        next_row = self._rows(when, made.table, log.next_state[last])
        value, *options = self._next_values(updates, last, next_row)

        error = log.precision.error
        reward_error = self._reward_error(log.reward[last])
        next_error = error(value) + reward_error
        stayed = (made.after == q) | np.isnan(made.after)
        terms = Terms(
            q=q,
            reward=log.reward[last],
            action=made.action,
            next_action=log.next_actions(last),
            terminated=log.terminated[last],
            truncated=log.truncated[last],
            next_row=next_row,
            next_value=value,
            elsewhere=cache(lambda: self._elsewhere(updates, last, q, stayed)),
            table=made.table,
            found=made.after,
            found_target=made.target,
            error=error(made.after) + np.maximum(error(q) + reward_error, next_error),
            target_error=self._target_error(made.target) + next_error,
            whole_row=(self._beside[1][updates] == max(1, len(log.actions) - 1)) & ~stayed,
            astray=(self._beside[0][updates] > 0) & stayed,
            options=tuple(options),
            between=self.loose and self.rule.bootstrap is Bootstrap.MEAN,
            unsure_end=log.unsure_end[last] | ((reach is Reach.EPISODE) & ~log.terminated[last]),
        )
        if reach is not Reach.TRACE:
            return terms
        own = picked(self._rows(when, made.table, log.state[last]), log.action[last])
        return replace(terms, trace=self._traces[updates], baseline=own)

    def _next_values(self, updates: Ints, last: Ints, next_row: Floats) -> list[Floats]:
        """The likeliest next value, and then others that may be right. NaN stands for any."""
        log, top, bootstrap = self.log, best_values(next_row), self.rule.bootstrap
        has_unknowns = bool(np.isnan(self.init).any())
        unknown = [np.where(np.isnan(next_row).any(axis=1), np.nan, top)] * has_unknowns
        if self.loose and log.setup is None and (len(log) < SHORT or len(log.actions) == 1):
            unknown.append(np.broadcast_to(np.max(self.init), len(top)))  # an action never named

        def any_of(allowed: Bools, values: Floats, usual: Floats) -> list[Floats]:
            if not allowed.any():
                return [usual]
            return [usual, *np.where(allowed & (values != -np.inf), values, usual[:, None]).T]

        if bootstrap is Bootstrap.TAKEN:
            taken = log.next_actions(last)
            free = (log.next_action[last] == NONE) & (self.loose | (taken == NONE))
            free &= ~log.terminated[last] | log.unsure_end[last]
            value = np.where(taken == NONE, top, picked(next_row, taken))
            unnamed = [np.where(free, each, value) for each in unknown]
            return any_of(free[:, None], next_row, value) + unnamed
        if bootstrap is Bootstrap.MEAN:
            if self.loose:
                return [top, mean(next_row), *unknown]
            logged = log.updates.next_value[updates]
            if not np.isnan(logged).all():
                return [
                    np.where(np.isnan(mean(next_row)), logged, logged.clip(worst(next_row), top))
                ]
            epsilon = log.epsilon[last] if self.epsilon is None else self.epsilon
            return [(1 - epsilon) * top + epsilon * mean(next_row)]
        if self.loose:  # an action that is never taken may not be legal
            tried = log.first_tried[log.next_state[last]] < last[:, None]
            counted = tried if self.so_far else log.seems_legal[log.next_state[last]]
            top = best_values(np.where(counted, next_row, -np.inf))
        if bootstrap is not Bootstrap.OTHER_TABLE and not self.loose:
            return [top, *unknown]
        leaders = next_row >= (top - 2 * log.precision.error(top))[:, None]
        if bootstrap is not Bootstrap.OTHER_TABLE:
            return (
                any_of(leaders, next_row, np.where(top == -np.inf, best_values(next_row), top))
                + unknown
            )
        other = self._rows(updates, 3 - log.updates.table[updates], log.next_state[last])
        named = log.updates.next_action[updates]
        is_named = picked(leaders, named) == 1
        value = picked(other, np.where(is_named, named, leader(next_row)))
        anything = [np.where(np.isnan(each) | self.loose, each, value) for each in unknown]
        return any_of(leaders & ~is_named[:, None], other, value) + anything

    def _elsewhere(self, updates: Ints, rows: Ints, q: Floats, stayed: Bools) -> Elsewhere:
        log, table = self.log, self.log.updates.table[updates]
        following = np.minimum(rows + 1, len(log) - 1)
        starting = self._rows(updates, table, log.state[following])
        takes = self.rule.bootstrap is Bootstrap.TAKEN
        restart = picked(starting, log.action[following]) if takes else best_values(starting)

        nothing = np.array((NONE, 0, 0, 0), log.written.dtype)
        written = np.append(log.written, nothing)[log.written["update"].searchsorted(updates)]
        moved = stayed & (written["update"] == updates)
        other = picked(self._rows(updates, table, written["state"]), written["action"])
        return Elsewhere(
            here=self._rows(updates, table, log.state[rows]),
            restart=np.where(following > rows, restart, np.nan),
            other_before=np.where(moved, other, np.where(stayed, np.nan, q)),
            other_after=np.where(moved, written["value"], log.updates.after[updates]),
            stays=log.state[rows] == log.next_state[rows],
            is_new=log.first_tried[log.next_state[rows]].min(axis=1) > rows,
        )

    def _rows(self, updates: Ints, table: Ints, states: Ints) -> Floats:
        """[update, action]: NaN where not known, and −inf where not on offer."""
        values = self.log.rows_before(updates, table, states, self.init)
        return np.where(self.offered[states], values, -np.inf)

    @cached_property
    def _beside(self) -> tuple[Ints, Ints]:
        """How many other values each update wrote: in all, and in its own state's row."""
        written, made = self.log.written, self.log.updates
        in_row = written["update"][written["state"] == made.state[written["update"]]]
        return tuple(np.bincount(of, minlength=len(made)) for of in (written["update"], in_row))  # type: ignore[return-value]

    @cached_property
    def _reward_error(self) -> Callable[[Floats], Floats]:
        return replace(
            precision_of(self.log.reward, computed=False), share=self.log.precision.share
        ).error

    @cached_property
    def _target_error(self) -> Callable[[Floats], Floats]:
        return precision_of(self.log.updates.target).error
