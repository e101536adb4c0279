"""A checked log, to step through. Updates hold the right working; tables hold the log's values."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Records
from qtui.engine.checking.causes import terms_at
from qtui.engine.checking.evidence import Rows
from qtui.engine.checking.mistakes import Mistake
from qtui.engine.checking.replay import steps_of
from qtui.engine.checking.terms import EVALUATION, WRONG, Terms, best, judge
from qtui.engine.checking.verdict import Verdict
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.episodes import BUCKETS, LATEST
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import UPDATE
from qtui.engine.learning.update import AVERAGE, BEST
from qtui.engine.runs.events import Step, facts_in, updates_in
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.snapshot import RECENT, Episodes, Snapshot
from qtui.engine.runs.timeline import Stretch, Timeline

BOOKMARK = "wrong"
LANDMARKS = 64


class RowVerdict(NamedTuple):
    """What the check made of one row, in rewards."""

    status: int
    found: float
    found_target: float  # NaN unless logged
    mistake: Mistake | None = None
    formula: str = ""


class LogTimeline(Timeline):
    """Opens at the first wrong update, or else at the first row."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__()
        self.verdict, self.world, self._log = verdict, verdict.shown_world, verdict.log
        self.end, self.position = len(self._log), verdict.first_wrong_row or 1
        if verdict.first_wrong_row:
            self.bookmarks[BOOKMARK] = verdict.first_wrong_row
        log, reading = self._log, verdict.judged.reading
        self.settings = Settings(
            algo=reading.method.algo,
            alpha_decay=reading.schedule.decay,
            gamma=np.nan if reading.gamma is None else reading.gamma,
        )
        self._ends = np.flatnonzero(log.last_of_episode & (log.terminated | log.truncated)) + 1
        self._measures: Floats = np.column_stack(
            [np.bincount(log.episode, log.reward), np.bincount(log.episode)]
        ).astype(float)

    @property
    def furthest(self) -> int:
        return self.end

    @property
    def landmarks(self) -> list[int]:
        return list(range(0, self.end, self.end // LANDMARKS + 1))

    def seek(self, position: int) -> Job[None]:
        yield from ()
        self.position = min(max(0, position), self.end)

    def episode_end(self, episode: int) -> Job[int]:
        yield from ()
        return int(np.concatenate([[0], self._ends, [self.end]])[min(episode, len(self._ends) + 1)])

    def scan(self, start: int, stop: int, with_updates: bool = True) -> Iterator[Stretch]:
        for block in self.verdict.evidence.blocks(start, min(stop, self.end)):
            steps, updates, terms = self._tape(block)
            updates["q_after"] = terms.found  # a search is after what really happened
            progress = Progress("searching", (block.stop - start) / (stop - start))
            yield Stretch(block.start + 1, steps, updates, progress)

    def samples(self, state: int, action: int) -> list[tuple[int, float]]:
        history, tables = self.verdict.evidence.history, np.arange(self._log.tables)[-2:, None]
        cells = history.cells(tables, np.array(state), np.array(action))
        values = history.values(np.array(self.landmarks), cells).mean(axis=0)
        return list(zip(self.landmarks, values.tolist(), strict=True))

    def snapshot(self) -> Snapshot:
        log, position, verdict = self._log, self.position, self.verdict
        row = max(0, position - 1)
        level = log.epsilon[row] if verdict.given.epsilon is None else verdict.given.epsilon
        return Snapshot(
            self.world,
            replace(self.settings, alpha=float(verdict.judged.alpha[row])),
            position,
            np.where(self.world.available, verdict.tables(position), -np.inf),
            log.visits_before(position),
            self._episodes(int(self._ends.searchsorted(position, "right"))),
            state=int(log.state[position] if position < self.end else log.next_state[-1]),
            recent=tuple(self.steps(max(0, position - RECENT), position)),
            level=float(level),
            knows_world=verdict.world is not None,
        )

    def steps(self, start: int, stop: int) -> Iterator[Step]:
        if start == stop:
            return
        rows, updates, terms = self._tape(range(start, stop))
        ahead = self._next_values(range(start, stop), terms)
        if not self.settings.rule.commits:
            rows["next_action"] = NONE
        made = updates_in(updates)
        for index, facts in enumerate(facts_in(rows)):
            yield Step(start + index + 1, **facts, updates=(made[index],), next_values=ahead[index])

    def outcome(self, step: int) -> RowVerdict:
        verdict = self.verdict
        with np.errstate(all="ignore"):
            terms, _ = terms_at(verdict.evidence, verdict.judged, range(step - 1, step))
            status = int(verdict.judged.status[step - 1])
            outcome = RowVerdict(status, float(terms.found[0]), float(terms.found_target[0]))
            for cause in verdict.causes if status == WRONG else ():
                if cause.formula.fits(terms)[0]:
                    return outcome._replace(mistake=cause.mistake, formula=cause.formula.text)
        return outcome

    @np.errstate(all="ignore")
    def _tape(self, rows: range) -> tuple[Records, Records, Terms]:
        evidence, judged = self.verdict.evidence, self.verdict.judged
        here = slice(rows.start, rows.stop)
        guess, doubt = terms_at(evidence, judged, rows)
        terms, status = judge(guess, doubt)[1], judged.status[here]
        terms = replace(
            terms,
            alpha=np.where(status == EVALUATION, 0.0, terms.alpha),
            next_value=np.where(status == WRONG, guess.next_value, terms.next_value),
        )
        steps, updates = steps_of(self._log, here), np.zeros(len(rows), UPDATE)
        steps["terminated"], steps["truncated"] = terms.terminated, terms.truncated
        values = Rows(evidence, rows).acted_on(judged.reading.method)
        own = np.arange(values.shape[1]) == terms.action[:, None]
        rival, after = best(np.where(own, -np.inf, values)), terms.towards(terms.target)
        unlogged = np.isnan(self._log.explored[here])
        steps["explored"] |= unlogged & (values[own] < rival)
        columns = {
            "row": np.arange(len(rows)),
            "table": self._log.table[here],
            "state": steps["state"],
            "action": terms.action,
            "rewards": terms.reward,
            "span": 1,
            "discount": np.where(terms.terminated, 0.0, terms.gamma),
            "next_state": np.where(terms.terminated, NONE, steps["next_state"]),
            "next_action": np.where(terms.terminated, NONE, self._assumed(terms)),
            "next_value": terms.onward,
            "target": terms.target,
            "td_error": terms.target - terms.q,
            "alpha": terms.alpha,
            "trace": 1,
            "q_before": terms.q,
            "q_after": after,
            "policy_changed": np.abs(np.sign(terms.q - rival) - np.sign(after - rival)) > 0,
        }
        for name, column in columns.items():
            updates[name] = column
        return steps, updates, terms

    def _assumed(self, terms: Terms) -> Floats | int:
        """The next action that each target stands on."""
        algo = self.settings.algo
        if algo in ("q", "expected-sarsa"):
            return BEST if algo == "q" else AVERAGE
        leader = np.nan_to_num(terms.ahead, nan=-np.inf).argmax(axis=1)
        named = terms.next_action if algo == "sarsa" else self._log.bootstrap_action[terms.rows]
        return np.where(named < 0, leader, named)

    def _next_values(self, rows: range, terms: Terms) -> Floats:
        """[row, table, action]"""
        chosen, method = Rows(self.verdict.evidence, rows), self.verdict.judged.reading.method
        tables = [terms.ahead]
        if self._log.tables > 1:
            both = [chosen.shown(chosen.next_state, np.full(len(rows), table)) for table in (1, 2)]
            both = [chosen.assumed(values, chosen.next_state, method) for values in both]
            tables = [(both[0] + both[1]) / 2, *both]
        return np.stack(tables, axis=1)

    def _episodes(self, count: int) -> Episodes:
        measures, starts = self._measures[:count], np.arange(0, count, count // BUCKETS + 1)
        sizes = np.diff([*starts, count]).astype(int)
        curve = np.add.reduceat(measures, starts) / sizes[:, None] if count else measures
        return Episodes(count, sizes, curve, measures[-LATEST:])
