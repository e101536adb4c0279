"""qtui debug FOLDER: judge each submission of a class."""

import re
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from qtui.engine.checking.launching.process import Launch, check_script
from qtui.engine.checking.launching.submissions import Marking, entries_of, is_submission
from qtui.engine.checking.verdict import FAILED, Verdict
from qtui.engine.errors import InputError
from qtui.engine.files import cannot_write, writing
from qtui.engine.outputs import may_replace
from qtui.engine.watching.execution import Execution
from qtui.tui.cli.destinations import check_outputs, writing_in_parts
from qtui.tui.cli.output import Printer, follow, show_json
from qtui.tui.console import complain
from qtui.tui.numbers import counted
from qtui.tui.reports.marks import FEEDBACK, MARKS, Mark, csv_line, mark_of, summary

TIMEOUT, SEED = 20.0, 0  # unless others are given


def mark_class(args: Namespace, launch: Launch, judge: Callable[[Execution], Verdict]) -> int:
    if args.open:
        raise InputError("--open shows one script. Name one, and leave out the options for a class")
    names = _submissions(args)
    check_outputs(args, *names)
    feedback = _feedback_files(args, names) if args.feedback else {}
    launch = replace(launch, timeout=launch.timeout or TIMEOUT, seed=launch.seed or SEED)
    complain(
        f"running {counted(len(names), 'submission')} with your rights, "
        f"for at most {launch.timeout:g} s each"
    )
    found: dict[Path, Mark] = {}

    def take(submission: Path, verdict: Verdict) -> None:
        found[submission] = mark_of(names[submission], verdict)

    with ExitStack() as stack:
        add = stack.enter_context(writing_in_parts(args.csv, MARKS)) if args.csv else list
        try:
            with closing(Marking(launch, args.driver, judge).job([*names], take)) as job:
                follow(job)
        finally:  # after Ctrl+C too, for those that were judged
            marks = [found[path] for path in names if path in found]
            for mark in [None, *marks]:
                add([csv_line(mark)])
            for path in feedback.keys() & found.keys():
                with writing(feedback[path], FEEDBACK) as file:
                    file.write(found[path].feedback.encode())
            if args.json:
                show_json([mark.json for mark in marks])
            else:
                (printer := Printer()).show(summary(marks, printer.width))
    statuses = {mark.status for mark in marks}
    return FAILED if FAILED in statuses else max(statuses)


def _submissions(args: Namespace) -> dict[Path, str]:
    """With their names. One folder holds submissions; of several paths, each is one."""
    if args.driver:
        check_script(args.driver)
    folder, *others = args.scripts
    if others or not folder.is_dir():
        for path in args.scripts:
            if not path.exists():
                check_script(path)
        return {path: str(path) for path in args.scripts}
    own = {path.resolve() for path in (args.driver, args.csv, args.feedback) if path}
    entries = [path for path in entries_of(folder) if path.resolve() not in own]
    if not any(map(is_submission, entries)):
        raise InputError(f"{folder}: it holds no .py script, .ipynb notebook or folder")
    if skipped := [path.name for path in entries if not is_submission(path)]:
        complain(f"not judged, as they are not scripts, notebooks or folders: {', '.join(skipped)}")
    return {path: path.name for path in entries if is_submission(path)}


def _feedback_files(args: Namespace, names: dict[Path, str]) -> dict[Path, Path]:
    files = {
        path: args.feedback / (re.sub(r"[/\\:]", "_", name).lstrip(".") + ".txt")
        for path, name in names.items()
    }
    if len(set(files.values())) < len(files):
        raise InputError("--feedback: two submissions would share a file. Rename one")
    for file in files.values():
        if not (args.force or may_replace(file, FEEDBACK)):
            raise InputError(f"{file} is not as qtui left it. Move it away, or add --force")
    try:
        args.feedback.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(args.feedback, error) from error
    return files
