"""qtui check: find the first wrong update in a user's own training log."""

from argparse import Namespace
from pathlib import Path

from qtui.engine.checking.check import judge_file
from qtui.engine.checking.options import OPTIONS, parse_given
from qtui.engine.checking.rules import RULES
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.checking.verdict import Verdict
from qtui.engine.learning.settings import Settings
from qtui.engine.trust import Named
from qtui.engine.worlds.options import WorldOptions
from qtui.tui.cli.opening import optional_world
from qtui.tui.cli.output import Printer, show_json
from qtui.tui.cli.parser import Parser, given
from qtui.tui.reports.verdict import as_json, report


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s LOG [options]"
    parser.add_argument("log", type=Path, metavar="LOG", help="a CSV or JSON Lines training log")
    add_output_arguments(parser)
    add_judging_arguments(parser)


def add_judging_arguments(parser: Parser) -> None:
    about = "where it ran, to judge its policy; it takes the world's options, as in qtui solve"
    parser.add_argument("--world", metavar="WORLD", type=Named, help=about)
    parser.add_options(WorldOptions, "the world", listed=False)
    parser.add_options(Settings, "what the loop meant (measured if left out)", only=OPTIONS)
    parser.offer_algos("the rule", RULES, "NAME")


def add_output_arguments(parser: Parser) -> None:
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--json", action="store_true", help="print the verdict as JSON")
    shown.add_argument("--open", action="store_true", help="step through the updates in the app")


def run(args: Namespace) -> int:
    world = optional_world(args)
    return present(judge_file(args.log, world, parse_given(given(args, Settings))), args)


def present(verdict: Verdict, args: Namespace) -> int:
    """Print it, and open it if that was asked. Returns the exit status."""
    if args.json:
        show_json(as_json(verdict))
    else:
        printer = Printer()
        printer.show([[]] * bool(verdict.script) + report(verdict, printer.width))
    if args.open and verdict.run:
        from qtui.tui.launch import launch

        launch(LogTimeline(verdict), status=verdict.exit_status)
    return verdict.exit_status
