"""What a check found: the first wrong update, its cause, and why else a loop may not learn."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from warnings import catch_warnings

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.checking import findings
from qtui.engine.checking.causes import Cause, terms_at
from qtui.engine.checking.evidence import Evidence
from qtui.engine.checking.findings import Finding
from qtui.engine.checking.fitting import ENOUGH
from qtui.engine.checking.inference import Given, Judged
from qtui.engine.checking.log import Log
from qtui.engine.checking.log_world import mismatch, sketched_world
from qtui.engine.checking.optimality import Optimality, optimality
from qtui.engine.checking.schedules import FALLING
from qtui.engine.checking.terms import CORRECT, EVALUATION, RIGHT, WRONG
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.worlds.world import World


@dataclass(frozen=True, eq=False)
class Verdict:
    evidence: Evidence
    judged: Judged
    given: Given
    world: World | None  # the real one, if it is known
    causes: tuple[Cause, ...] = ()  # all that fit, the likeliest first
    replay: Settings | None = None  # set if the log had no values, and these made them

    @property
    def log(self) -> Log:
        return self.evidence.log

    @property
    def ok(self) -> bool:
        return self.first_wrong_row is None and not self.learned_nothing

    @cached_property
    def first_wrong_row(self) -> int | None:
        """Counting data rows from 1."""
        wrong = self.judged.status == WRONG
        return int(wrong.argmax()) + 1 if wrong.any() else None

    @property
    def cause(self) -> str | None:
        return self.causes[0].mistake.name if self.causes else None

    def count(self, status: int) -> int:
        return int(np.count_nonzero(self.judged.status == status))

    @cached_property
    def changes(self) -> int:
        """How many rows changed the table."""
        return int(self.evidence.changed(self.judged.reading.method.init).sum())

    @cached_property
    def forgets(self) -> bool:
        """Whether values keep going back to what they started at."""
        resets = self.evidence.history.drift_resets
        return bool(resets.sum() >= max(ENOUGH, 0.8 * len(resets), 0.1 * self.changes))

    @property
    def learned_nothing(self) -> bool:
        """A table that starts with each value at its target has nothing left to learn."""
        settled = self.log.q_after[~np.isnan(self.log.q_after)].any() and not self.count(WRONG)
        return self.forgets or not (self.changes or (settled and self.log.reward.any()))

    @cached_property
    def shown_world(self) -> World:
        return self.world or sketched_world(self.log)

    def tables(self, row: int) -> Floats:
        """[table, state, action] after so many rows, in rewards, NaN where not known."""
        tables = self.evidence.history.tables(row)
        tables = np.where(np.isnan(tables), self.judged.reading.method.init, tables)
        if len(tables) > 1:
            tables[0] = tables[1:].mean(axis=0)
        return tables

    @cached_property
    def findings(self) -> list[Finding]:
        evidence, method = self.evidence, self.judged.reading.method
        goals = self.world.goals if self.world and not self._mismatch else None
        with np.errstate(all="ignore"), catch_warnings(action="ignore"):
            training, epsilon = self.judged.status != EVALUATION, self.given.epsilon
            return [
                *self._forgetting(),
                *findings.behaviour(
                    evidence, method, training, epsilon, replayed=bool(self.replay)
                ),
                *findings.redrawn(evidence, method, self._drawn_again()),
                *findings.episodes(evidence, goals),
            ]

    @cached_property
    def optimality(self) -> Optimality | None:
        if self.world and not self._mismatch:
            with suppress(InputError):  # such as a cycle that pays, at γ = 1
                # A γ of 0, or of 1 that was only inferred, may be the very mistake.
                gamma = self.judged.reading.gamma or None
                if gamma == 1 and self.given.gamma != 1:
                    gamma = None
                return optimality(self.world, self.tables(len(self.log))[0], gamma)
        return None

    @cached_property
    def remarks(self) -> list[str]:
        """What the check could have missed, and why."""
        log, reading, found = self.log, self.judged.reading, list(self.log.remarks)
        inferred = self.given.gamma is None and not self.replay
        if inferred and reading.gamma == 0:
            found.append(
                "γ = 0 was inferred, so no value looks ahead. A max that starts at 0 "
                "(max-starts-at-zero), or a bootstrap from the wrong value, can look just the "
                "same. Give --gamma to tell."
            )
        if inferred and reading.gamma == 1:
            found.append(
                "γ = 1 was inferred. A discount that is dropped (gamma-dropped) looks just the "
                "same. Give --gamma to tell."
            )
        if log.costs and not self.world:
            found.append("Low values are the good ones here, so the numbers are read as costs.")
        if reading.method.any_policy:
            found.append(
                "The policy that the targets average over is not known, so each was only checked "
                "to lie between the worst and the best. Log ε in an epsilon column to do better."
            )
        if reading.schedule.text == FALLING:
            found.append(
                "How α falls is not known, so it was only checked never to rise for a state and "
                "action. Log it in an alpha column to do better."
            )
        if self.writes_elsewhere and not self.count(WRONG):
            found.append("Values also change outside their own rows; that was not checked.")
        return found + ([self._mismatch] if self._mismatch else [])

    @cached_property
    def _mismatch(self) -> str | None:
        return mismatch(self.log, self.world) if self.world else None

    @cached_property
    def writes_elsewhere(self) -> bool:
        """Whether the table moves in ways that rows do not account for, beyond a slip or two."""
        log, history = self.log, self.evidence.history
        blank = np.isnan(log.q_after[:-1]) & (self.judged.status[:-1] != EVALUATION)
        unseen = len(history.drift_rows) + int(self.evidence.writes_another.sum())
        unseen += 0 if log.setup else int(blank.sum())
        restarted = history.drift_resets.sum() >= ENOUGH
        return bool(restarted or unseen >= max(ENOUGH, 0.05 * self.changes))

    def _forgetting(self) -> Iterator[Finding]:
        if self.forgets:
            history = self.evidence.history
            row = int(history.drift_rows[history.drift_resets][0]) + 1
            message = (
                f"Values go back to where they started, first at row {row:,}. Make the table "
                "once, outside the loop over episodes, and store each update in it."
            )
            yield Finding("values-forgotten", message, row)

    def _drawn_again(self) -> Bools:
        """The rows that are right only for another next action than the one taken."""
        log, again = self.log, np.zeros(len(self.log), bool)
        for block in self.evidence.blocks() if self.judged.reading.method.redraws else ():
            terms, _ = terms_at(self.evidence, self.judged, block)
            again[terms.rows] = ~CORRECT.fits(terms) & ~log.last_of_episode[terms.rows]
            if (again := again & (self.judged.status == RIGHT)).any():
                break
        return again
