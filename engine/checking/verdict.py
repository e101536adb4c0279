"""What a check found: the first wrong update, its cause, and why else a loop may not learn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.checking.diagnosis import Diagnosis, diagnose
from qtui.engine.checking.diagnosis.finding import Finding
from qtui.engine.checking.diagnosis.policy import PolicyScore
from qtui.engine.checking.diagnosis.table import table_fault
from qtui.engine.checking.judge import EVALUATION, RIGHT, WRONG, Loop, Working, judge
from qtui.engine.checking.mistakes import Cause
from qtui.engine.checking.options import Given
from qtui.engine.logs.log import Log
from qtui.engine.logs.world import sketched_world
from qtui.engine.worlds.world import World

PASSED, FAILED, CANNOT_TELL = range(3)  # exit statuses
NOTHING_GIVEN = Given()


@dataclass(frozen=True, eq=False)
class Verdict:
    """On one run."""

    log: Log
    loop: Loop
    working: Working
    causes: tuple[Cause, ...] = ()  # all that fit
    cannot_tell: str = ""  # why not, if the updates could not be judged
    remarks: tuple[str, ...] = ()
    known: tuple[Finding, ...] = ()  # what the source showed, beyond the diagnosis
    given: Given = NOTHING_GIVEN
    world: World | None = None  # the real one, if it is known
    relearned: bool = False  # whether the log had no values, and qtui's own rule made them

    def __repr__(self) -> str:
        found = {PASSED: "ok", FAILED: "not ok", CANNOT_TELL: "cannot tell"}[self.exit_status]
        row = f", first wrong in row {self.first_wrong_row:,}" if self.first_wrong_row else ""
        cause = f", cause {self.cause!r}" if self.cause else ""
        return f"<Verdict on {self.log.source!r}: {found}{row}{cause}>"

    @cached_property
    def status(self) -> Ints:
        """Of each update."""
        return judge(self.log.updates.after, self.working)

    def count(self, status: int) -> int:
        return int(np.count_nonzero(self.status == status))

    @property
    def ok(self) -> bool:
        return self.exit_status == PASSED

    @cached_property
    def exit_status(self) -> int:
        if self.first_wrong is not None or self.table_fault:
            return FAILED
        if self.cannot_tell or not (self.count(RIGHT) or self.relearned or self.learned_nothing):
            return CANNOT_TELL
        return FAILED if self.learned_nothing else PASSED

    @cached_property
    def first_wrong(self) -> int | None:
        """An index into the log's updates."""
        wrong = self.status == WRONG
        return int(wrong.argmax()) if wrong.any() else None

    @property
    def first_wrong_row(self) -> int | None:
        """Counting the data rows of all runs from 1."""
        if self.first_wrong is None:
            return None
        return self.log.first_row + int(self.log.updates.row[self.first_wrong])

    @property
    def cause(self) -> str | None:
        """Where several fit alike, none is the cause."""
        mistakes = [cause.mistake for cause in self.causes]
        likely = [mistake for mistake in mistakes if not mistake.rare] or mistakes
        return likely[0].name if len(likely) == 1 else None

    @cached_property
    def changes(self) -> int:
        """How many updates changed the table."""
        return int(self.log.changed(self.loop.init).sum())

    @cached_property
    def table_fault(self) -> Finding | None:
        """What spoils the table, however right its updates are."""
        known = (finding for finding in self.known if finding.name in Finding.TABLE_FAULTS)
        return next(known, None) or table_fault(self.log, self.changes)

    @cached_property
    def learned_nothing(self) -> bool:
        """A table that starts with each value at its target has nothing left to learn."""
        if self.table_fault and self.table_fault.name == "values-forgotten":
            return True
        settled = np.nan_to_num(self.log.updates.after).any() and self.log.reward.any()
        return not (self.changes or self.cannot_tell or (settled and self.first_wrong is None))

    @cached_property
    def shown_world(self) -> World:
        return self.world if self.world and not self.log.state_values else sketched_world(self.log)

    def tables(self, row: int) -> Floats:
        """[table, state, action] after so many steps, in rewards, NaN where not known."""
        return self.log.tables_after(row, self.loop.init)

    @property
    def findings(self) -> list[Finding]:
        found = [*self.known, *filter(None, [self.table_fault]), *self._diagnosis.findings]
        return list({finding.name: finding for finding in reversed(found)}.values())[::-1]

    @property
    def policy(self) -> PolicyScore | None:
        return self._diagnosis.policy

    @property
    def notes(self) -> list[str]:
        return [*self.log.remarks, *self.remarks, *self._diagnosis.notes]

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        log = self.log
        learned_from = np.bincount(
            log.episode[log.updates.row], self.status != EVALUATION, len(log)
        )
        # Choices made from a spoilt table, or from one that qtui made up, say little.
        spoilt = self.table_fault or (self.first_wrong is not None and self.changes)
        return diagnose(
            log,
            # A γ of 0 may be the very mistake.
            replace(self.loop, gamma=self.loop.gamma or None),
            self.world,
            training=np.flatnonzero(learned_from[log.episode] > 0),
            epsilon=self.given.epsilon,
            table_is_own=not self.relearned and not (self.cannot_tell and not log.setup),
            updates_are_sound=not spoilt,
        )


def of_runs(verdicts: Sequence[Verdict]) -> Verdict:
    """The run that most needs showing: a wrong one, an unclear one, or else the last to learn."""

    def urgency(index: int) -> tuple[int, int]:
        verdict = verdicts[index]
        if verdict.first_wrong is not None or verdict.table_fault:
            return 0, index
        return {CANNOT_TELL: (1, index), PASSED: (2, -index), FAILED: (3, index)}[
            verdict.exit_status
        ]

    ranks = list(map(urgency, range(len(verdicts))))
    shown = ranks.index(min(ranks))
    if len(verdicts) == 1:
        return verdicts[0]
    kinds = [rank for rank, _ in ranks]
    outcomes = "wrong", "not clear", "right", "with nothing learned"
    tally = ", ".join(f"{kinds.count(k)} {text}" for k, text in enumerate(outcomes) if k in kinds)
    remark = f"This is run {shown + 1} of {len(verdicts)}. All were checked: {tally}."
    return replace(verdicts[shown], remarks=(remark, *verdicts[shown].remarks))
