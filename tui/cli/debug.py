"""qtui debug: run a user's script unchanged, and find its first wrong update."""

import math
import shutil
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qtui.engine.checking.launching.foreground import OnProgress, run_script
from qtui.engine.checking.launching.process import Launch, ScriptProcess, find_python
from qtui.engine.checking.options import OPTIONS, parse_given
from qtui.engine.checking.scripts.debugging import judge_script
from qtui.engine.checking.scripts.watched import Watched
from qtui.engine.learning.settings import Settings
from qtui.engine.worlds.options import WorldOptions
from qtui.tui.cli.check import add_output_arguments, present
from qtui.tui.cli.opening import optional_world
from qtui.tui.cli.parser import Parser, count, given


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s SCRIPT [options] [-- ARGS]"
    parser.add_argument("script", type=Path, metavar="SCRIPT", help="a .py or .ipynb; it is run")
    parser.add_passed_on("ARGS are passed to the script")
    parser.add_argument(
        "--python", metavar="PATH", help="the Python to run it in (default: python)"
    )
    parser.add_argument("--steps", type=count, metavar="N", help="stop it after N steps")
    parser.add_argument("--timeout", type=seconds, metavar="SECONDS", help="stop it after so long")
    parser.add_argument(
        "--seed", type=count, metavar="N", help="seed the random numbers that it does not"
    )
    parser.add_argument("--world", metavar="WORLD", help="where it runs, to judge its policy")
    add_output_arguments(parser)
    parser.add_options(Settings, "what the script meant (measured if left out)", only=OPTIONS)
    parser.add_options(WorldOptions, "the world")


def run(args: Namespace) -> int:
    meant, world = parse_given(given(args, Settings)), optional_world(args)
    how = Launch(find_python(args.python), args.passed_on, args.steps, args.timeout, args.seed)
    with _status_line() as show:
        output = sys.__stderr__ if args.json else None
        watched = Watched(run_script(args.script, how, output, show))
    return present(judge_script(watched, meant, world), args)


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"{text} is not a time. Give a number of seconds above 0")
    return float(text)


@contextmanager
def _status_line() -> Iterator[OnProgress]:
    """Progress on the terminal's last row, while the script prints in the rows above."""
    shown = False

    def write(text: str) -> None:
        print(f"\x1b7{text}\x1b8", end="", file=sys.stderr, flush=True)

    def show(running: ScriptProcess) -> None:
        nonlocal shown
        if not sys.stderr.isatty() or not (running.updates or running.ending):
            return
        columns, rows = shutil.get_terminal_size()
        if not shown:  # make room, in case the cursor is on the last row
            print("\x1bD\x1b[A", end="", file=sys.stderr)
        doing = "watched" if running.is_watched else "watched, which is enough"
        text = f"qtui: {running.updates:,} updates {doing}. Ctrl+C gives the verdict now."
        if running.ending:
            text = "qtui: waiting for the script to end. Press Ctrl+C again to force it."
        shown = True
        write(f"\x1b[1;{rows - 1}r\x1b[{rows};1H\x1b[2K\x1b[2m{text[: columns - 1]}\x1b[22m")

    try:
        yield show
    finally:
        if shown:
            write(f"\x1b[r\x1b[{shutil.get_terminal_size().lines};1H\x1b[2K")
