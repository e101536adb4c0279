"""qtui: the app."""

from argparse import Namespace

from qtui.engine.errors import InputError, unknown
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.worlds.load import BUILT_IN
from qtui.tui.cli.opening import add_run_arguments, open_run
from qtui.tui.cli.parser import COMMANDS, Parser
from qtui.tui.launch import launch
from qtui.tui.session.setups import split, typed_options, varied


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--break",
        dest="breaks",
        action="append",
        default=[],
        metavar="CONDITION",
        help="set a breakpoint: 'reward <= -100'",
    )
    add("--versus", metavar="OPTIONS", help="run other settings side by side: algo=sarsa")
    add(
        "--resume", action="store_true", help="reopen the run that a dropped link or a kill cut off"
    )
    add_run_arguments(parser, optional=True)


def run(args: Namespace) -> int:
    said = ""
    if args.resume:
        from qtui.tui.terminal.rescue import latest_rescued

        if args.world:
            raise InputError("--resume reopens its own world. Leave one of the two out")
        args.world = str(latest_rescued())
        said = f"resumed {args.world}"
    try:
        runs = [open_run(args)]
    except InputError:
        mistyped = unknown("command", args.world or "", [*COMMANDS, *BUILT_IN])
        if (
            any(f"Did you mean '{name}'" in str(mistyped) for name in COMMANDS)
            and args.world.isalpha()
        ):
            raise mistyped from None
        raise
    if args.versus is not None:
        runs.append(varied(runs[0], typed_options(split(args.versus))))
        runs[1].goto(runs[0].steps)
    for each in runs:
        each.breakpoints |= {parse_condition(text, each.world).text: True for text in args.breaks}
    return launch(*runs, ascii_only=args.ascii, on_open=lambda debugger: debugger.say(said))
