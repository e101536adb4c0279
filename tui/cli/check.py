"""qtui check: find the first wrong update in a user's own training log."""

from argparse import Namespace
from pathlib import Path

from qtui.engine.checking.check import judge_file
from qtui.engine.checking.options import OPTIONS, parse_given
from qtui.engine.checking.rules import RULES
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.checking.verdict import Verdict
from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.options import options_of
from qtui.engine.trust import Named
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import World
from qtui.tui.cli.output import output_width, show, show_json
from qtui.tui.cli.parser import Parser, given
from qtui.tui.reports.verdict import report
from qtui.tui.reports.verdict_json import as_json


def add_arguments(parser: Parser) -> None:
    parser.introduce("LOG [options]", "run.csv")
    parser.add("log", "LOG", "a CSV or JSON Lines training log", type=Path)
    add_output_arguments(parser)
    add_judging_arguments(parser)


def add_judging_arguments(parser: Parser) -> None:
    about = "the world that it ran in, to score its policy; qtui solve --help has its options"
    parser.add("--world", "WORLD", about, type=Named)
    parser.add_options(WorldOptions, "the world", listed=False)
    parser.add_options(Settings, "what you meant (qtui finds what you leave out)", only=OPTIONS)
    parser.reword("--algo", "NAME", f"the rule: {', '.join(RULES)}")
    parser.reword("--init", "NUMBER|FILE", "the starting values; a file of them needs --world")


def add_output_arguments(parser: Parser) -> None:
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--json", action="store_true", help="print the verdict as JSON")
    shown.add_argument("--open", action="store_true", help="step through the updates in the app")


def optional_world(args: Namespace) -> World | None:
    """The world in which a user's loop ran, if `--world` names one."""
    changes = given(args, WorldOptions)
    if changes and not args.world:
        flag = options_of(WorldOptions)[next(iter(changes))].flag
        raise InputError(f"{flag} needs a --world to change")
    return load_world(Named(args.world), **changes) if args.world else None


def run(args: Namespace) -> int:
    world = optional_world(args)
    return present(judge_file(args.log, world, parse_given(given(args, Settings))), args)


def present(verdict: Verdict, args: Namespace) -> int:
    """Print it, and open it if that was asked. Returns the exit status."""
    if args.json:
        show_json(as_json(verdict))
    else:
        show([[]] * bool(verdict.script) + report(verdict, output_width()))
    if args.open and verdict.run:
        from qtui.tui.launch import launch

        launch(LogTimeline(verdict), status=verdict.exit_status)
    return verdict.exit_status
