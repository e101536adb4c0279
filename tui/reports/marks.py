"""A class's verdicts: a row for each submission, and the commonest problems."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from qtui.engine.checking.evidence import Place
from qtui.engine.checking.verdict import CANNOT_TELL, FAILED, PASSED, Verdict
from qtui.engine.watching.execution import CRASHED, TIMED_OUT
from qtui.tui import palette
from qtui.tui.numbers import counted
from qtui.tui.reports.verdict import headline
from qtui.tui.text import Line, Span, columns, line

STATUSES = {
    PASSED: Span("passed", palette.GOOD),
    FAILED: Span("failed", palette.ALERT),
    CANNOT_TELL: Span("cannot tell", palette.STRONG),
}


class Mark(NamedTuple):
    """A row of the CSV file."""

    submission: str
    status: int
    rule: str | None
    cause: str | None  # of its first problem
    line: int | None
    file: str | None
    cell: int | None
    causes: str
    error: str
    message: str


def mark_of(submission: str, verdict: Verdict) -> Mark:
    problems = [(m.cause or f"other-{m.check}", m.place) for m in verdict.mistakes]
    problems += [(each.name, each.place) for each in verdict.findings if each.failure]
    if not problems and verdict.learned_nothing:
        problems.append(("nothing-learned", None))
    ran = verdict.script and verdict.script.execution
    if ran and ran.ending in (CRASHED, TIMED_OUT):
        # A crash may be why nothing was learned, but a timeout is more often the result.
        index = len(verdict.mistakes if ran.ending == CRASHED else problems)
        problems.insert(index, (ran.ending, ran.ended_at and Place.at(*ran.ended_at)))
    cause, place = problems[0] if problems else (None, None)
    file, number, cell = place or (None, None, None)
    causes = " ".join(dict(problems))
    found = verdict.exit_status, verdict.rule, cause, number, file, cell, causes
    return Mark(submission, *found, ran.error if ran else "", headline(verdict))


def summary(marks: Sequence[Mark]) -> list[Line]:
    rows = [(m.submission, STATUSES[m.status], m.rule or "", _problems(m)) for m in marks]
    statuses = Counter(mark.status for mark in marks)
    tally = ", ".join(f"{statuses[status]} {word.text}" for status, word in STATUSES.items())
    lines = [*columns(rows, "<<<<"), [], line(f"{counted(len(marks), 'submission')}: {tally}.")]
    causes = Counter(cause for mark in marks for cause in mark.causes.split())
    if commonest := [[f"  {count}", cause] for cause, count in causes.most_common()]:
        lines += [[], line("The commonest problems:"), *columns(commonest, "><")]
    return lines


def _problems(mark: Mark) -> str:
    if not mark.cause:
        return "" if mark.status == PASSED else mark.message.split(": ", 1)[-1]
    file = mark.file if mark.file != mark.submission else ""
    place = [file, mark.cell and f"cell {mark.cell}", mark.line and f"line {mark.line}"]
    details = ", ".join(map(str, filter(None, place)))
    first = f"{mark.cause} ({details})" if details else mark.cause
    error = f": {mark.error.partition(':')[0]}" if mark.error else ""
    return ", ".join([first, *mark.causes.split()[1:]]) + error
