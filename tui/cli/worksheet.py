"""qtui worksheet: exercises to solve by hand, and their key."""

from argparse import Namespace

from qtui.engine.errors import InputError
from qtui.engine.files import writing
from qtui.engine.learning.settings import Settings
from qtui.engine.options import options_of
from qtui.engine.outputs import Output
from qtui.engine.runs.run import Run
from qtui.tui.cli.destinations import check_outputs
from qtui.tui.cli.opening import add_run_arguments, is_saved_run, open_timeline
from qtui.tui.cli.output import follow
from qtui.tui.cli.parser import Parser, count
from qtui.tui.console import complain
from qtui.tui.text import charset
from qtui.tui.worksheet.document import as_html, as_markdown
from qtui.tui.worksheet.pages import planning_worksheet, worksheet

FORMATS = {".md": as_markdown, ".html": as_html}
SHEET, KEY = Output("worksheet", (*FORMATS,)), Output("worksheet's key", (*FORMATS,))
STEPS, MOST_STEPS = 5, 1000


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("--steps", type=count, default=STEPS, metavar="N", help=f"updates to ask for ({STEPS})")
    add("--after", type=count, default=0, metavar="N", help="first learn N steps, or plan N sweeps")
    parser.add_output("--output", SHEET, "the exercises", required=True)
    parser.add_output("--key", KEY, "the answers, with their working")
    parser.epilog = (
        "Give each student another --seed. With --init boundaries, the sheet also asks for\n"
        "the boundary numbers. A saved run gives the table at its position."
    )
    add_run_arguments(parser)


def run(args: Namespace) -> int:
    seed = None
    if is_saved_run(args.world) and args.seed is not None:  # its table, but other steps
        seed, args.seed = options_of(Settings)["seed"].parse(args.seed), None
    source = open_timeline(args)
    least = 0 if source.settings.init == "boundaries" and not source.plans else 1
    if not least <= args.steps <= MOST_STEPS:
        raise InputError(f"--steps: give {least} to {MOST_STEPS:,}")
    check_outputs(args, args.world)
    if isinstance(source, Run):
        if source.note:
            complain(source.note)
        follow(source.training(steps=args.after))
        job = worksheet(source, args.steps, source.settings.seed if seed is None else seed)
    else:
        job = planning_worksheet(source, args.steps, args.after)
    with charset.set_to(is_ascii=args.ascii):
        pages = follow(job)
    for path, kind, page in ((args.output, SHEET, pages.sheet), (args.key, KEY, pages.key)):
        if path:
            with writing(path, kind) as file:
                file.write(FORMATS[path.suffix.lower()](page).encode())
    return 0
