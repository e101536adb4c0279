"""A checked log, to step through. Updates hold the right working; tables hold the log's values."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Floats, Ints, Records, best_values
from qtui.engine.checking.grid import on_a_grid, with_actions
from qtui.engine.checking.rules import Bootstrap
from qtui.engine.checking.verdict import Verdict
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.episodes import BUCKETS, LATEST
from qtui.engine.learning.rules import RULES
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import STEP, UPDATE
from qtui.engine.runs.events import Step, facts_in, updates_in
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.past import Past, Sample
from qtui.engine.runs.snapshot import RECENT, Episodes, Snapshot
from qtui.engine.runs.timeline import Stretch, Timeline

BOOKMARK = "wrong"
LANDMARKS = 64
BLOCK_VALUES = 2**16  # steps × actions searched at a time


class LogTimeline(Timeline):
    """Opens at the first wrong update, or else at the first row."""

    is_log = True

    def __init__(self, verdict: Verdict, draws_grid: bool = True) -> None:
        super().__init__()
        assert verdict.run
        self.verdict = verdict
        self.run, self.plans = verdict.run, verdict.run.plans
        if draws_grid and verdict.script:
            self.run = with_actions(self.run) if self.plans else on_a_grid(self.run)
        log, loop = self.run.log, self.run.loop
        self.world, self._log = self.run.shown_world, log
        self.end = self.furthest = len(log)
        wrong = {int(log.updates.row[mistake.first]) + 1 for mistake in verdict.mistakes}
        for number, position in enumerate(sorted(wrong), 1):
            self.bookmarks[f"{BOOKMARK}-{number}" if number > 1 else BOOKMARK] = position
        rows = (each.row - log.first_row + 1 for each in verdict.findings[:1] if each.row)
        self.position = self.bookmarks.get(BOOKMARK, next(rows, 1))
        self.settings = Settings(
            algo=loop.rule.name if loop.rule.name in RULES else "q",
            gamma=np.nan if loop.gamma is None else loop.gamma,
            n_step=loop.steps or Settings.n_step,
            lambda_=Settings.lambda_ if loop.lambda_ is None else loop.lambda_,
        )
        ended = log.terminated | log.truncated | self.plans
        self._ends = np.flatnonzero(log.last_of_episode & ended) + 1
        self._measures = np.c_[np.bincount(log.episode, log.reward), np.bincount(log.episode)]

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
        size, stop = BLOCK_VALUES // len(self._log.actions), min(stop, self.end)
        for first in range(start, stop, size):
            last = min(first + size, stop)
            tape = self._tape(first, last, as_logged=True)  # a search is after what happened
            progress = Progress("searching", (last - start) / (stop - start))
            yield Stretch(first + 1, *tape, progress, self._log.updates_once_a_step)

    def samples(self, state: int, action: int) -> list[tuple[int, float]]:
        if self.plans:
            return []  # the backups themselves are few enough to plot
        history, tables = self._log.history, np.arange(self._log.tables)[-2:, None]
        cells = history.cells(tables, np.array(state), np.array(action))
        values = history.values(self._log.first_update(np.array(self.landmarks)), cells)
        return list(zip(self.landmarks, values.mean(axis=0).tolist(), strict=True))

    def snapshot(self) -> Snapshot:
        log, position, run = self._log, self.position, self.run
        level = log.epsilon[max(0, position - 1)]
        latest = max(0, int(log.first_update(position)) - 1)
        return Snapshot(
            self.world,
            replace(self.settings, alpha=float(run.working.alpha[latest])),
            position,
            np.where(self.world.available, run.tables(position), -np.inf),
            log.visits_before(position),
            self._episodes(int(self._ends.searchsorted(position, "right"))),
            state=int(log.state[position] if position < self.end else log.next_state[-1]),
            recent=tuple(self.steps(max(0, position - RECENT), position)),
            level=float(level if run.given.epsilon is None else run.given.epsilon),
            past=self._past,
            knows_world=self.world is run.world,
        )

    @cached_property
    def _past(self) -> Past:
        def samples(steps: Iterable[int], leeway: int) -> Iterator[tuple[int, Sample]]:
            for step in steps:
                episodes = int(self._ends.searchsorted(step, "right"))
                q, visits = self.run.tables(step)[0], self._log.visits_before(step)
                yield step, Sample(step, episodes, self.world, self.settings.gamma, q, visits)

        alpha = self.run.working.alpha
        return Past(self, samples, alpha_varies=not np.allclose(alpha, alpha[:1], rtol=0.01))

    def steps(self, start: int, stop: int) -> Iterator[Step]:
        rows, updates = self._tape(start, stop)
        ahead = self._values(np.arange(start, stop), rows["next_state"])
        if self.run.loop.rule.bootstrap is not Bootstrap.TAKEN:
            rows["next_action"] = NONE
        made, bounds = updates_in(updates), updates["row"].searchsorted(range(len(rows) + 1))
        for index, facts in enumerate(facts_in(rows)):
            own = tuple(made[bounds[index] : bounds[index + 1]])
            yield Step(start + index + 1, **facts, updates=own, next_values=ahead[index])

    @np.errstate(all="ignore")
    def _tape(self, start: int, stop: int, as_logged: bool = False) -> tuple[Records, Records]:
        """Some rows as the engine notes them, with the textbook's new values or the logged ones."""
        log, rows = self._log, np.arange(start, stop)
        steps = np.zeros(len(rows), STEP)
        for name in ("state", "action", "reward", "next_state", "terminated", "truncated"):
            steps[name] = getattr(log, name)[rows]
        steps["episode"], steps["next_action"] = log.episode[rows] + 1, log.next_actions[rows]
        steps["episode_step"] = rows - log.episode_starts[log.episode[rows]] + 1
        taken, rival = self._beside_rival(rows, steps["state"], steps["action"])
        logged = log.explored[rows]
        steps["explored"] = np.where(np.isnan(logged), taken < rival, logged)

        here = slice(log.first_update(start), log.first_update(stop))
        made, working = log.updates.only(here), self.run.working.only(here)
        if log.updates_once_a_step:  # the update shows how an unsure end was read
            unsure, ended = log.unsure_end[here], working.next_state == NONE
            steps["terminated"][unsure], steps["truncated"][unsure] = ended[unsure], ~ended[unsure]
        updates = np.zeros(len(made), UPDATE)
        for name in ("rewards", "discount", "next_value", "target", "td_error", "alpha", "trace"):
            updates[name] = getattr(working, name)
        updates["span"], updates["next_action"] = working.span, working.next_action
        updates["row"], updates["table"] = made.row - start, made.table
        updates["state"], updates["action"] = made.state, made.action
        updates["next_table"] = np.where(made.table, 3 - made.table, 0)
        updates["next_state"] = np.where(working.discount == 0, NONE, working.next_state)
        updates["q_before"] = working.before
        updates["q_after"] = made.after if as_logged else working.expected
        _, rival = self._beside_rival(made.row, made.state, made.action)
        leads = [np.sign(value - rival) for value in (working.before, working.expected)]
        updates["policy_changed"] = np.abs(leads[0] - leads[1]) > 0
        return steps, updates

    def _beside_rival(self, rows: Ints, states: Ints, actions: Ints) -> tuple[Floats, Floats]:
        """The value of each action before its step, and the best of the others'."""
        values = self._values(rows, states)[:, 0]
        own = np.arange(values.shape[1]) == actions[:, None]
        return values[own], best_values(np.where(own, -np.inf, values))

    def _values(self, rows: Ints, states: Ints) -> Floats:
        """[row, table, action], before the rows' updates."""
        log = self._log
        when, init = log.first_update(rows), self.run.loop.init
        values = np.stack([log.rows_before(when, t, states, init) for t in range(log.tables)], 1)
        if log.tables > 1:
            values[:, 0] = values[:, 1:].mean(axis=1)
        offered = self.world.available | ~self.world.acting[:, None]
        offered = offered if log.legal is None else offered & log.legal
        return np.where(offered[states, None], values, -np.inf)

    def _episodes(self, count: int) -> Episodes:
        measures, starts = self._measures[:count], np.arange(0, count, count // BUCKETS + 1)
        sizes = np.diff([*starts, count]).astype(int)
        curve = np.add.reduceat(measures, starts) / sizes[:, None] if count else measures
        return Episodes(count, sizes, curve, measures[-LATEST:])
