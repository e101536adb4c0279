"""qtui debug: run a user's script unchanged, and find its first wrong update."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from qtui.engine.checking.launching.foreground import OnProgress, run_script
from qtui.engine.checking.launching.process import Launch, LaunchOptions, ScriptProcess, find_python
from qtui.engine.checking.options import OPTIONS, parse_given
from qtui.engine.checking.scripts.debugging import judge_script
from qtui.engine.checking.verdict import Verdict
from qtui.engine.options import parse_options
from qtui.engine.watching.execution import Execution
from qtui.tui.cli.check import add_judging_arguments, add_output_arguments, optional_world, present
from qtui.tui.cli.marking import MARKS, mark_class
from qtui.tui.cli.parser import Parser, given
from qtui.tui.console import is_notebook_cell


def add_arguments(parser: Parser) -> None:
    parser.introduce("SCRIPT | FOLDER [options] [-- ARGUMENTS FOR THE SCRIPT]", "train.py")
    parser.set_defaults(passed_on=())
    about = "a .py or .ipynb, which is run; or several, or a folder of them, to mark a class"
    parser.add("scripts", "SCRIPT", about, type=Path, nargs="+")
    parser.add("--python", "PATH", "the Python to run it in (default: python)")
    add_output_arguments(parser)
    parser.add("--driver", "FILE", "for a class: run this, given each submission's path", type=Path)
    parser.add("--feedback", "FOLDER", "for a class: write a report on each submission", type=Path)
    parser.add_output("--csv", MARKS, "for a class: write a row for each submission")
    parser.add_options(LaunchOptions, "running it")
    add_judging_arguments(parser)


def judge_for(args: Namespace) -> Callable[[Execution], Verdict]:
    meant = parse_given({name: getattr(args, name) for name in OPTIONS})
    world = optional_world(args)
    return lambda execution: judge_script(execution, meant, world)


def run(args: Namespace) -> int:
    judge, options = judge_for(args), parse_options(LaunchOptions, given(args, LaunchOptions))
    launch = Launch(find_python(args.python), args.passed_on, **options)
    script, *others = args.scripts
    if others or script.is_dir() or args.driver or args.csv or args.feedback:
        return mark_class(args, launch, judge)
    with _status_line() as show:
        execution = run_script(script, launch, show, stdout=sys.__stderr__ if args.json else None)
    return present(judge(execution), args)


@contextmanager
def _status_line() -> Iterator[OnProgress]:
    """Progress on the terminal's last row, while the script prints in the rows above."""
    shown, has_rows = False, sys.stderr.isatty() and not is_notebook_cell()

    def write(text: str) -> None:
        print(f"\x1b7{text}\x1b8", end="", file=sys.stderr, flush=True)

    def show(running: ScriptProcess) -> None:
        nonlocal shown
        if not (has_rows and (running.execution.updates or running.ending)):
            return
        columns, rows = shutil.get_terminal_size()
        if not shown:  # make room, in case the cursor is on the last row
            print("\x1bD\x1b[A", end="", file=sys.stderr)
        doing = "watched" if running.execution.is_watched else "watched, which is enough"
        text = f"qtui: {running.execution.updates:,} updates {doing}. Ctrl+C gives the verdict now."
        if running.ending:
            text = "qtui: waiting for the script to end. Press Ctrl+C again to force it."
        shown = True
        write(f"\x1b[1;{rows - 1}r\x1b[{rows};1H\x1b[2K\x1b[2m{text[: columns - 1]}\x1b[22m")

    try:
        yield show
    finally:
        if shown:
            write(f"\x1b[r\x1b[{shutil.get_terminal_size().lines};1H\x1b[2K")
