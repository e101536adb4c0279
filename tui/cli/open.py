"""qtui: the app."""

from argparse import Namespace
from itertools import product

from qtui import __version__
from qtui.engine.errors import InputError, nearest, unknown
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.timeline import Timeline
from qtui.engine.trust import Named
from qtui.engine.worlds.load import BUILT_IN
from qtui.engine.worlds.options import WorldOptions
from qtui.tui.cli.opening import add_run_arguments
from qtui.tui.cli.output import follow
from qtui.tui.cli.parser import COMMANDS, Parser, given
from qtui.tui.launch import launch
from qtui.tui.session.rescue_files import claim_latest
from qtui.tui.session.run_options import rival_of, run_named


def add_arguments(parser: Parser) -> None:
    usage = "[WORLD | RUN.qtui] [options]\n       qtui COMMAND --help"
    parser.introduce(usage, "cliff --versus algo=sarsa")
    listing = "".join(f"\n  {name:11}{does}" for name, does in COMMANDS.items())
    overview = f"With no command, qtui opens the app. Press ? there.\n\ncommands:{listing}"
    parser.description = f"{parser.description}\n\n{overview}"
    parser.add_argument("--version", action="version", version=f"qtui {__version__}")
    about = 'set a breakpoint: "reward <= -100"'
    parser.add("--break", "CONDITION", about, dest="breaks", action="append", default=[])
    parser.add("--versus", "OPTIONS", "run other settings side by side: algo=sarsa", type=Named)
    parser.add_switch("--resume", "reopen the run that was kept when the app last ended")
    add_run_arguments(parser, optional=True)


def run(args: Namespace) -> int:
    if args.resume and args.world:
        raise InputError("--resume reopens its own world. Leave one of the two out")
    runs: list[Timeline]
    if args.resume:
        from qtui.engine.runs.saved import load_runs

        paths = claim_latest()
        runs = [*load_runs(paths, given(args, Settings, WorldOptions))]
    else:
        runs = [_opened(args)]
    if args.versus is not None:
        runs[1:] = [follow(rival_of(runs[0], args.versus))]
    for each, text in product(runs, args.breaks):
        each.breakpoints[parse_condition(text, each.world, each.plans).text] = True
    return launch(*runs, resumed=paths[0].name if args.resume else "")


def _opened(args: Namespace) -> Timeline:
    try:
        return run_named(args.world or "maze", given(args, Settings, WorldOptions))
    except InputError:
        word = args.world or ""
        if word.isalpha() and nearest(word.lower(), [*COMMANDS, *BUILT_IN]) in COMMANDS:
            raise unknown("command", word, COMMANDS) from None
        raise
