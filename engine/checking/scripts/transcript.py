"""Write a run of a script out as a log, with the textbook's working beside each update."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import isfinite, isnan, nan
from typing import Any

import numpy as np

from qtui.engine.arrays import best_values
from qtui.engine.checking.evidence import Check
from qtui.engine.checking.rules import RULES, Bootstrap
from qtui.engine.checking.run import Loop, Working
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.shares import ALL, close, share
from qtui.engine.checking.scripts.updates import Key, Step, Update
from qtui.engine.checking.scripts.watched import Path, Watched
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.update import AVERAGE, BEST
from qtui.engine.logs.log import CELL, END, Log, Setup, Updates
from qtui.engine.watching import tape
from qtui.engine.watching.tape import DETAIL, NUMBER


def name_of(key: Any) -> str:
    """A state or action, as reports show it."""
    if not isinstance(key, tuple):
        return " ".join(str(int(key) if isinstance(key, float) and key % 1 == 0 else key).split())
    if not key:
        return "value"
    return name_of(key[0]) if len(key) == 1 else f"({','.join(map(name_of, key))})"


def numbered(keys: Iterable[Key]) -> dict[Key, int]:
    found = [key for key in dict.fromkeys(keys) if key is not None]
    try:
        found.sort()
    except TypeError:  # they are of several types
        found.sort(key=repr)
    return {key: number for number, key in enumerate(found)}


def setup_of(watched: Watched, actions: int, clock: int) -> Setup:
    worlds = [event.details for event in watched.events[tape.WORLD] if event.clock <= clock]
    return Setup(actions, "", *(worlds[-1] if worlds else ()))


class Transcript:
    def __init__(self, run: Run) -> None:
        self.run, self.sign = run, -1 if run.costs else 1
        self.steps = [s for s in run.steps if s.state is not None and s.action is not None]
        self.knows_steps = len(self.steps) >= ALL * len(run.steps) > 0
        self.knows_steps &= run.is_walk or run.sees_arrivals
        self.steps = self.steps or [
            Step(u.store.clock, state=u.state, action=u.action, reward=u.reward, went=u.next_state)
            for u in run.updates
        ]
        leads = sorted(run.updates + run.missing, key=lambda update: update.store.clock)
        # Each write, with the update whose TD error it has. That one comes first.
        self.writes = [
            (w, u) for u in leads for w in dict.fromkeys([u, *u.spread]) if w is u or w.trace
        ]
        self._reads = list(self._first_reads()) if run.tables == 1 else []
        cells: list[tuple[Key, Key]] = [(w.state, w.action) for w, _ in self.writes]
        cells += [read[1:3] for read in self._reads]
        cells += [(step.state, step.action) for step in self.steps]
        reached = [step.went for step in self.steps] + [u.next_state for u in run.updates]
        self._states = numbered([state for state, _ in cells] + reached)
        self._actions = numbered(action for _, action in cells)
        self._held = {(self._states[state], self._actions[action]) for state, action in cells}

    def loop(self) -> Loop:
        run = self.run
        alphas = [u.step_size for u in run.updates if u.old and u.is_readable] or [1.0]
        alpha: float | str = float(f"{alphas[-1]:.6g}")
        if share(close(each, alphas[-1]) for each in alphas) < ALL:
            alpha = f"varying, from {max(alphas):.3g} to {min(alphas):.3g}"
        firsts = {u.store.path: u.before for u in reversed(run.updates) if not u.store.burst}
        starts = set(filter(isfinite, firsts.values())) or {0.0}
        init = self.sign * starts.pop() if len(starts) == 1 else nan
        decay = float(f"{run.fading / run.gamma:.4g}") if run.fading and run.gamma else None
        return Loop(RULES[run.rule], alpha, run.gamma, None, init, run.span, decay)

    def _first_reads(self) -> Iterator[tuple[int, Path, Path, float]]:
        """The clock, state, action and value of each cell's first sight in each burst."""
        run, seen = self.run, set()
        reads: list[Any] = [(u.store, [cell.source for cell in u.cells]) for u in run.updates]
        for at, cells in sorted(reads + run.picks, key=lambda read: read[0].clock):
            for cell in cells:
                if (key := (at.burst, cell[DETAIL][:2])) not in seen and isfinite(cell[NUMBER]):
                    seen.add(key)
                    yield at.clock, *run.cell(*key[1])[1:], cell[NUMBER]

    def log(self) -> Log:
        run, steps, state, action = self.run, self.steps, self._states, self._actions
        clocks = np.array([lead.store.clock for _, lead in self.writes])
        rows = (np.searchsorted([step.clock for step in steps], clocks, "right") - 1).clip(0)
        writes = [
            (state[w.state], action[w.action], w.before, w.store.after, w.table + run.tables - 1)
            for w, _ in self.writes
        ]
        moves = [
            (state[s.state], action[s.action], self._reward(s), state.get(s.went, len(state)))
            for s in steps
        ]
        is_last = np.array([a.following is not b for a, b in pairwise(steps)] + [True])
        ended = np.array([step.terminated for step in steps])
        goes_on = [
            a.episode == b.episode and a.went == b.state != steps[0].state
            for a, b in pairwise(steps)
        ]
        chosen = [s.update.next_action if s.update and run.rule == "sarsa" else None for s in steps]
        finals = (event.details for event in run.watched.events[tape.FINAL])
        tables = (details[1] for details in finals if [details[0]] == run.roots)
        cells = (cell for table in tables for cell in table.items())
        final = [(clocks[-1], *run.cell(run.roots[0], path)[1:], value) for path, value in cells]
        held = {read[1:3]: read[3] for read in self._reads}
        held |= {(w.state, w.action): w.store.after for w, _ in self.writes}
        final = [cell for cell in final if cell[3] != held.get(cell[1:3], 0)]
        names = (*map(name_of, state), *[END] * any(move[3] == len(state) for move in moves))
        seen, written = (
            [
                (clocks.searchsorted(at), state[s], action[a], v)
                for at, s, a, v in cells
                if s in state and a in action
            ]
            for cells in (self._reads, final)
        )
        legal = np.zeros((len(names), len(action)), bool)  # what was taken, or compared
        legal[tuple(zip(*self._held, strict=True))] = True
        legal[~legal.any(axis=1)] = True
        log = Log(
            np.append(0, is_last[:-1].cumsum()),
            *map(np.array, zip(*moves, strict=True)),
            terminated=ended,  # type: ignore[misc]
            truncated=is_last & ~ended,
            unsure_end=ended & ~np.array([step.is_flagged for step in steps]),
            overran=ended & np.array([*goes_on, False]),
            next_action=np.array([action.get(each, NONE) for each in chosen]),
            source=str(run.watched.execution.script),
            states=names,
            actions=tuple(map(name_of, action)),
            updates=Updates(rows, *map(np.array, zip(*writes, strict=True))),
            seen=np.array(seen, CELL),
            written=np.array(written, CELL),
            legal=None if legal.all() or not self._reads else legal,
            setup=setup_of(run.watched, len(action), int(clocks[-1])),
            state_values=not run.action_axes,
            gap="it was watched in bursts" if run.watched.gaps else "",
            states_in_gaps=len({cell[1] for cell in final} - state.keys()),
            unit="step",
        )
        return log.as_costs() if run.costs else log

    def _reward(self, step: Step) -> float:
        """What counts is the reward that is learned from, which a script may have shaped."""
        update, paid = step.update, step.reward
        is_paid = not update or close(update.reward, paid) or (self.run.faults and not isnan(paid))
        reward = paid if is_paid or not update else round(update.reward, 12)
        return float(reward) if isfinite(reward) else 0.0

    def working(self, log: Log, loop: Loop) -> Working:
        checks = Check.NEXT_STATE, Check.NEXT_VALUE, Check.ENDS
        misread = {id(u) for fault in self.run.faults if fault.check in checks for u in fault.wrong}
        terms = [self._terms(w, u, loop, id(u) in misread) for w, u in self.writes]
        rewards, discount, value, *more, went, action = map(np.array, zip(*terms, strict=True))
        again = np.flatnonzero(np.isnan(value) & (went >= 0))
        rows = log.history.rows(again, log.updates.table[again], went[again])
        rows = np.where(np.isnan(rows), loop.init, rows)
        taken = rows[np.arange(len(again)), action[again].clip(0)]
        value[again] = np.where(action[again] >= 0, taken, best_values(rows))
        before = np.where(np.isnan(log.history.before), loop.init, log.history.before)
        return Working(before, rewards, discount, value, *more, went, action)  # type: ignore[call-arg]

    def _terms(self, write: Update, lead: Update, loop: Loop, is_misread: bool) -> tuple[Any, ...]:
        """In the order of `Working`. A next value that was misread is left to be looked up."""
        step, given, bootstrap = lead.step, self.run.given, loop.rule.bootstrap
        gamma = next(each for each in (given.gamma, loop.gamma, 1.0) if each is not None)
        went, taken, goes_on = lead.next_state or step.went, lead.next_action, bool(lead.discount)
        if is_misread:
            went, goes_on = step.went or went, not step.terminated
            taken = step.following.action if step.following else taken
        usual = {Bootstrap.MEAN: AVERAGE, Bootstrap.STATE: 0}.get(bootstrap, BEST)
        is_taken = bootstrap in (Bootstrap.TAKEN, Bootstrap.OTHER_TABLE)
        return (
            self.sign * (lead.rewards if isfinite(lead.rewards) else lead.reward),
            gamma**lead.span * goes_on,
            nan if is_misread else self.sign * lead.future / (lead.discount or 1),
            given.alpha or lead.step_size,
            write.alpha / lead.step_size if lead.spread else 1.0,
            nan if write is lead else self.sign * lead.before,
            lead.span,
            self._states.get(went, NONE),
            self._actions.get(taken, usual) if is_taken else usual,
        )
