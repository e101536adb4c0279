"""qtui debug FOLDER: judge each submission of a class, and sum up the verdicts."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from qtui.engine.checking.evidence import Place
from qtui.engine.checking.launching.process import Launch, check_script
from qtui.engine.checking.launching.submissions import CODE, left_out, run_all
from qtui.engine.checking.verdict import CANNOT_TELL, FAILED, PASSED, Verdict
from qtui.engine.errors import InputError
from qtui.engine.outputs import Output, may_replace
from qtui.engine.runs.jobs import Progress
from qtui.engine.watching.execution import CRASHED, TIMED_OUT, Execution
from qtui.tui import palette
from qtui.tui.cli.destinations import csv_line, write, writing_in_parts
from qtui.tui.cli.output import progress_bar, show, show_json
from qtui.tui.console import complain
from qtui.tui.numbers import counted
from qtui.tui.reports.verdict import headline, report
from qtui.tui.reports.verdict_json import as_json
from qtui.tui.text import Line, Span, columns, line, plain, spelled

MARKS, FEEDBACK = Output("table of verdicts", (".csv",)), Output("feedback")
TIMEOUT, SEED = 20.0, 0  # unless others are given
FEEDBACK_WIDTH = 88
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


def mark_class(args: Namespace, launch: Launch, judge: Callable[[Execution], Verdict]) -> int:
    if args.open:
        raise InputError("--open shows one script. Name one, and leave out the options for a class")
    submissions = _submissions(args)
    feedback = _feedback_files(args, list(submissions)) if args.feedback else {}
    launch = replace(launch, timeout=launch.timeout or TIMEOUT, seed=launch.seed or SEED)
    many = counted(len(submissions), "submission")
    complain(f"running {many} with your rights, for at most {launch.timeout:g} s each")
    marks, verdicts = list[Mark](), []
    with ExitStack() as stack:
        add = stack.enter_context(writing_in_parts(args.csv, MARKS)) if args.csv else list
        add([csv_line(Mark._fields)])
        tell = stack.enter_context(progress_bar())
        runs = stack.enter_context(closing(run_all(submissions.values(), launch, args.driver)))
        for name, running in zip(submissions, runs, strict=True):
            while not wait([running], 0.1).done:
                tell(Progress(f"{len(marks)} of {many}", len(marks) / len(submissions)))
            try:
                mark, text, verdict = _reported(name, judge(running.result()))
            except Exception as error:  # one that cannot be read or judged must not stop the rest
                why = str(error) if isinstance(error, InputError) else f"qtui failed: {error!r}"
                mark, text, verdict = _reported(name, Verdict(None, cannot_tell=why))
            marks.append(mark)
            verdicts.append({"submission": name, "status": mark.status} | verdict)
            add([csv_line(mark)])
            if feedback:
                write(feedback[name], FEEDBACK, text.encode())
    if args.json:
        show_json(verdicts)
    else:
        show(_summary(marks))
    statuses = {mark.status for mark in marks}
    return FAILED if FAILED in statuses else max(statuses)


def _reported(name: str, verdict: Verdict) -> tuple[Mark, str, dict[str, object]]:
    """A verdict as a row, as feedback and as JSON."""
    lines = (plain(spelled(each)).rstrip() + "\n" for each in report(verdict, FEEDBACK_WIDTH))
    return _mark_of(name, verdict), "".join(lines), as_json(verdict)


def _submissions(args: Namespace) -> dict[str, Path]:
    """By their names. One folder holds submissions; of several paths, each is one."""
    for path in filter(None, [args.driver, *args.scripts]):
        if not path.exists():
            check_script(path)
    folder, *others = args.scripts
    if others or not folder.is_dir():
        return {str(path): path for path in args.scripts}
    own = {path.resolve() for path in (args.driver, args.csv, args.feedback) if path}
    found = {path.name: path for path in sorted(folder.iterdir()) if path.resolve() not in own}
    for name in left_out(folder, found):
        del found[name]
    code = {n: path for n, path in found.items() if path.is_dir() or path.suffix.lower() in CODE}
    if not code:
        raise InputError(f"{folder}: it holds no .py script, .ipynb notebook or folder")
    if skipped := ", ".join(name for name in found if name not in code):
        complain(f"not judged, as they are not scripts, notebooks or folders: {skipped}")
    return code


def _feedback_files(args: Namespace, names: list[str]) -> dict[str, Path]:
    files = {n: args.feedback / (re.sub(r"[/\\:]", "_", n).lstrip(".") + ".txt") for n in names}
    if len(set(files.values())) < len(files):
        raise InputError("--feedback: two submissions would share a file. Rename one")
    for file in files.values():
        if not (args.force or may_replace(file, FEEDBACK)):
            raise InputError(f"{file} is not as qtui left it. Move it away, or add --force")
    args.feedback.mkdir(parents=True, exist_ok=True)
    return files


def _mark_of(submission: str, verdict: Verdict) -> Mark:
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


def _summary(marks: Sequence[Mark]) -> list[Line]:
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
