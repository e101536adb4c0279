"""qtui worksheet: exercises to solve by hand, and their key."""

from argparse import Namespace
from typing import cast

from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.options import options_of
from qtui.engine.outputs import Output, is_saved_run
from qtui.engine.runs.planning import Planning
from qtui.engine.runs.run import Run
from qtui.tui.cli.destinations import write
from qtui.tui.cli.opening import add_run_arguments, open_run
from qtui.tui.cli.output import follow
from qtui.tui.cli.parser import Parser, count
from qtui.tui.text import charset
from qtui.tui.worksheet.backups import planning_worksheet
from qtui.tui.worksheet.document import Page
from qtui.tui.worksheet.updates import worksheet

FORMATS = {".md": Page.as_markdown, ".html": Page.as_html}
SHEET, KEY = Output("worksheet", (*FORMATS,)), Output("worksheet's key", (*FORMATS,))
STEPS, MOST_STEPS = 5, 1000


def add_arguments(parser: Parser) -> None:
    parser.introduce("WORLD --output FILE [options]", "maze --output sheet.html --key key.html")
    parser.epilog = (
        "Give each student another --seed. With --init boundaries, the sheet also asks\n"
        "for the boundary numbers. A saved run gives the table at its position."
    )
    parser.add("--steps", "N", f"how many updates to ask for ({STEPS})", type=count, default=STEPS)
    parser.add("--after", "N", "first learn N steps, or plan N sweeps", type=count, default=0)
    parser.add_output("--output", SHEET, "write the exercises", required=True)
    parser.add_output("--key", KEY, "write the answers, with their working")
    add_run_arguments(parser)


def run(args: Namespace) -> None:
    seed = None
    if is_saved_run(args.world) and args.seed is not None:  # its table, but other steps
        seed, args.seed = options_of(Settings)["seed"].parse(args.seed), None
    source = open_run(args)
    least = 0 if source.settings.init == "boundaries" and not source.plans else 1
    if not least <= args.steps <= MOST_STEPS:
        raise InputError(f"--steps: give {least} to {MOST_STEPS:,}")
    if isinstance(source, Run):
        follow(source.training(steps=args.after))
        job = worksheet(source, args.steps, source.settings.seed if seed is None else seed)
    else:
        job = planning_worksheet(cast(Planning, source), args.steps, args.after)
    with charset.set_to(is_ascii=args.ascii):
        pages = follow(job)
    for path, kind, page in ((args.output, SHEET, pages.sheet), (args.key, KEY, pages.key)):
        if path:
            write(path, kind, FORMATS[path.suffix.lower()](page).encode())
