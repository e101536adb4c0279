"""What the evidence comes to: seven checks, the mistakes, the findings and an exit status."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from qtui.engine.checking.diagnosis import Diagnosis
from qtui.engine.checking.diagnosis.policy import PolicyScore
from qtui.engine.checking.diagnosis.values import table_fault
from qtui.engine.checking.evidence import Check, Difference, Finding, Outcome, Result, Script
from qtui.engine.checking.mistakes import BY_NAME, UNNAMED
from qtui.engine.checking.run import JudgedRun
from qtui.engine.display import Displayed

PASSED, FAILED, CANNOT_TELL = range(3)  # exit statuses
# The mistakes that are findings too, and their names as such.
_AS_FINDINGS = {name: name for name in ("values-forgotten", "rows-are-one-object", "row-shuffled")}
_AS_FINDINGS["policy-from-worst"] = "worst-action-chosen"


@dataclass(frozen=True, eq=False)
class Verdict(Displayed):
    """On a log or a script. Where that holds several runs, on the one that most needs showing."""

    run: JudgedRun | None  # None if no table was seen to learn
    outcomes: Mapping[Check, Outcome] = field(default_factory=dict)  # of the unbroken checks
    differences: Sequence[Difference] = ()
    cannot_tell: str = ""  # why not, if the updates could not be judged
    remarks: Sequence[str] = ()
    known: Sequence[Finding] = ()  # those that the evidence showed, beyond the diagnosis
    script: Script | None = None

    def __repr__(self) -> str:
        found = {PASSED: "ok", FAILED: "not ok", CANNOT_TELL: "cannot tell"}[self.exit_status]
        row = f", first wrong in row {self.first_wrong_row:,}" if self.first_wrong_row else ""
        cause = f", cause {self.cause!r}" if self.cause else ""
        return f"<Verdict on {self.source!r}: {found}{row}{cause}>"

    @property
    def source(self) -> str:
        if self.script:
            return str(self.script.execution.script)
        return self.run.log.source if self.run else ""

    @property
    def ok(self) -> bool:
        return self.exit_status == PASSED

    @property
    def fits(self) -> bool:
        """Whether the updates are the textbook's, whatever comes of them."""
        return self.checks[Check.SUM] is Result.CONFIRMED and not self.mistakes

    @cached_property
    def exit_status(self) -> int:
        if Result.BROKEN in self.checks.values():
            return FAILED
        if self.run is None or self.cannot_tell or self._diagnosis_failure:
            return CANNOT_TELL
        crashed = self.script is not None and self.script.crashed
        if crashed or self.learned_nothing or any(each.failure for each in self.findings):
            return FAILED
        return PASSED if self.fits or self.run.relearned else CANNOT_TELL

    @property
    def doubt(self) -> str:
        """Why qtui cannot tell."""
        unseen = "" if self.run else "no table was seen to learn"
        sum_says = self.outcome(Check.SUM).says or "none of them could be checked"
        return self.cannot_tell or unseen or self._diagnosis_failure or sum_says

    @cached_property
    def checks(self) -> dict[Check, Result]:
        return {check: self.outcome(check).result for check in Check}

    def outcome(self, check: Check) -> Outcome:
        for mistake in self.mistakes:
            if mistake.check is check:
                return Outcome(Result.BROKEN, mistake.says)
        unchecked = Outcome(Result.UNCHECKED, "a mistake hides it" if self.mistakes else "")
        return unchecked if self._fault else self.outcomes.get(check, unchecked)

    @cached_property
    def mistakes(self) -> list[Difference]:
        """The earliest first, each in its own words or else in the catalogue's."""
        found = [self._fault] if self._fault else map(self._at_its_clearest, self.differences)
        return sorted(map(_worded, found), key=lambda mistake: mistake.first)

    @property
    def cause(self) -> str | None:
        """The name of the first mistake."""
        return self.mistakes[0].cause if self.mistakes else None

    @property
    def rule(self) -> str | None:
        is_clear = self.run and (self.mistakes or not self.cannot_tell)
        return self.run.loop.rule.name if self.run and is_clear else None

    @property
    def first_wrong(self) -> int | None:
        """An index into the log's updates."""
        return self.mistakes[0].first if self.mistakes and not self._fault else None

    @property
    def first_wrong_row(self) -> int | None:
        return None if self.first_wrong is None else self.row_of(self.mistakes[0])

    def row_of(self, mistake: Difference) -> int:
        """Counting the data rows of all runs from 1."""
        assert self.run
        return self.run.log.first_row + int(self.run.log.updates.row[mistake.first])

    @cached_property
    def learned_nothing(self) -> bool:
        if self.cause == "values-forgotten":
            return True
        return bool(self.run and not self.cannot_tell and self.run.learned_nothing)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those that fail the loop come first."""
        found = [*self.known, *(self._diagnosis.findings if self._diagnosis else ())]
        for fault in self.mistakes:
            if name := _AS_FINDINGS.get(fault.name or ""):
                message, row = f"{fault.says.capitalize()}. {fault.fix}", self.row_of(fault)
                found.append(Finding(name, message, row, fault.says, place=fault.place))
        once = {each.name: each for each in reversed(found)}
        return sorted(map(self._placed, reversed(once.values())), key=lambda each: not each.failure)

    @property
    def policy(self) -> PolicyScore | None:
        return self._diagnosis.policy if self._diagnosis else None

    @property
    def notes(self) -> list[str]:
        read = list(self.run.log.remarks) if self.run else []
        if self.run and self.run.log.costs and not self.run.world:
            read.append("Low values are the good ones here, so the numbers are read as costs.")
        return [*read, *self.remarks, *(self._diagnosis.notes if self._diagnosis else ())]

    @cached_property
    def _fault(self) -> Difference | None:
        return table_fault(self.run) if self.run and not self.script else None

    @cached_property
    def _diagnosis(self) -> Diagnosis | None:
        if self.run is None or self.run.plans:
            return None
        is_sound = not (self.mistakes and self.run.changes)
        return Diagnosis(self.run, self.script, is_sound, is_judged=not self.cannot_tell)

    @property
    def _diagnosis_failure(self) -> str:
        return self._diagnosis.failure if self._diagnosis else ""

    def _at_its_clearest(self, found: Difference) -> Difference:
        """While the values are all 0, a wrong formula gives the right ones."""
        wrong = np.sort(np.array(found.updates, int))
        clear = wrong[self.run.differs[wrong]] if self.run else []
        return replace(found, first=int(clear[0])) if len(clear) else found

    def _placed(self, finding: Finding) -> Finding:
        if finding.place or not (self.script and self.run):
            return finding
        row = (finding.row or self.run.log.first_row) - self.run.log.first_row
        return replace(finding, place=self.script.place_of(finding.role, row))


def _worded(found: Difference) -> Difference:
    entry = BY_NAME.get(found.name or "", UNNAMED[found.check])
    others = tuple(map(_worded, found.alternatives))
    says, fix = found.says or entry.says, found.fix or entry.fix
    return replace(found, says=says, fix=fix, alternatives=others)


def of_runs(verdicts: Sequence[Verdict]) -> Verdict:
    """The run that most needs showing: a wrong one, an unclear one, or else the last to learn."""
    if len(verdicts) == 1:
        return verdicts[0]
    kinds = "wrong", "not clear", "right", "with nothing learned"
    ranks = [
        0 if each.mistakes else 1 if each.cannot_tell else 3 if each.learned_nothing else 2
        for each in verdicts
    ]
    worst = [index for index, rank in enumerate(ranks) if rank == min(ranks)]
    shown = worst[-1 if kinds[min(ranks)] == "right" else 0]
    tally = ", ".join(f"{ranks.count(k)} {text}" for k, text in enumerate(kinds) if k in ranks)
    remark = f"This is run {shown + 1} of {len(verdicts)}. All were checked: {tally}."
    return replace(verdicts[shown], remarks=(remark, *verdicts[shown].remarks))
