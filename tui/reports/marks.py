"""A class's verdicts: a row for each submission, and the commonest problems."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from qtui.engine.checking.evidence import Place
from qtui.engine.checking.verdict import CANNOT_TELL, FAILED, PASSED, Verdict
from qtui.engine.outputs import Output
from qtui.engine.separated import as_text
from qtui.engine.watching.execution import CRASHED, TIMED_OUT
from qtui.tui import palette
from qtui.tui.explain.verdict import where
from qtui.tui.numbers import counted
from qtui.tui.reports.verdict import as_json, headline, report
from qtui.tui.text import Line, Span, columns, line, paragraph, plain, spelled

CSV_COLUMNS = "submission", "status", "rule", "cause", "line", "file", "cell", "causes", "message"
STATUSES = {
    PASSED: Span("passed", palette.GOOD),
    FAILED: Span("failed", palette.ALERT),
    CANNOT_TELL: Span("cannot tell", palette.STRONG),
}
MARKS, FEEDBACK = Output("table of verdicts", (".csv",)), Output("feedback")
FEEDBACK_WIDTH = 88


class Problem(NamedTuple):
    cause: str
    place: Place | None
    error: str = ""  # of a crash


class Mark(NamedTuple):
    """What is kept of a verdict, since a whole class's updates would not fit in memory."""

    submission: str
    status: int
    rule: str | None
    problems: list[Problem]
    message: str
    doubt: str  # why qtui cannot tell
    feedback: str
    json: dict[str, object]


def mark_of(submission: str, verdict: Verdict) -> Mark:
    problems = [Problem(m.cause or f"other-{m.check}", m.place) for m in verdict.mistakes]
    problems += [Problem(each.name, each.place) for each in verdict.findings if each.failure]
    if not problems and verdict.learned_nothing:
        problems.append(Problem("nothing-learned", None))
    if verdict.script and (ran := verdict.script.execution).ending in (CRASHED, TIMED_OUT):
        # A crash may be why nothing was learned, but a timeout is more often the result.
        index = len(verdict.mistakes if ran.ending == CRASHED else problems)
        place = ran.ended_at and Place.at(*ran.ended_at)
        problems.insert(index, Problem(ran.ending, place, ran.error))
    lines = [line(submission), [], *report(verdict, FEEDBACK_WIDTH)]
    return Mark(
        submission,
        verdict.exit_status,
        verdict.rule,
        list(dict.fromkeys(problems)),
        headline(verdict),
        verdict.doubt if verdict.exit_status == CANNOT_TELL else "",
        "".join(plain(spelled(each)).rstrip() + "\n" for each in lines),
        {"submission": submission, "status": verdict.exit_status} | as_json(verdict),
    )


def csv_line(mark: Mark | None) -> bytes:
    """With no mark, the header."""
    fields: Sequence[object] = CSV_COLUMNS
    if mark:
        cause, place, _ = mark.problems[0] if mark.problems else Problem("", None)
        file, number, cell = place or (None, None, None)
        causes = " ".join(problem.cause for problem in mark.problems)
        fields = (*mark[:3], cause, number, file, cell, causes, mark.message)
    csv.writer(text := io.StringIO(), lineterminator="\n").writerow(
        as_text(field) if isinstance(field, str) else field for field in fields
    )
    return text.getvalue().encode()


def summary(marks: Sequence[Mark], width: int) -> list[Line]:
    rows = [(m.submission, STATUSES[m.status], m.rule or "", _problems(m)) for m in marks]
    statuses = Counter(mark.status for mark in marks)
    tally = ", ".join(f"{statuses[status]} {word.text}" for status, word in STATUSES.items())
    lines = [*columns(rows, "<<<<"), []]
    lines += paragraph(width, Span(f"{counted(len(marks), 'submission')}: {tally}.", "bold"))
    causes = Counter(
        cause for mark in marks for cause in dict.fromkeys(p.cause for p in mark.problems)
    )
    if commonest := [[f"  {count}", cause] for cause, count in causes.most_common()]:
        lines += [[], line("The commonest problems:"), *columns(commonest, "><")]
    return lines


def _problems(mark: Mark) -> str:
    said = []
    for cause, place, error in mark.problems:
        at = where(place).removeprefix(f"{mark.submission}, ") if place else ""
        details = ", ".join(filter(None, [error.partition(":")[0], at]))
        said.append(f"{cause} ({details})" if details else cause)
    return ", ".join(said) or mark.doubt
