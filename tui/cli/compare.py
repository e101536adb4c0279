"""qtui compare: variants over many seeds."""

import re
from argparse import ArgumentTypeError, Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from qtui.engine.errors import InputError, located
from qtui.engine.experiments.comparison import EPISODES, SEEDS, Comparison, comparing, planned
from qtui.engine.experiments.exports import csv_header, csv_rows, summary
from qtui.engine.experiments.plan import MEASURES
from qtui.engine.experiments.variants import variants_of
from qtui.engine.files import writing
from qtui.engine.learning.settings import Settings
from qtui.engine.options import Name, options_of
from qtui.engine.worlds.options import WorldOptions
from qtui.tui import palette
from qtui.tui.cli.bulk import add_bulk_arguments, check_plot, write_plot
from qtui.tui.cli.destinations import check_output
from qtui.tui.cli.opening import is_saved_run
from qtui.tui.cli.output import Printer, complain, follow, show_json
from qtui.tui.cli.parser import Parser, count, given
from qtui.tui.reports import comparison as report
from qtui.tui.text import Span, paragraph

HEIGHT, GREEDY_HEIGHT = 18, 22  # the greedy curve may have a second, of seeds left out


def add_arguments(parser: Parser) -> None:
    parser.add_world()
    parser.epilog = (
        "Any learning or world option may list values: --algo q,sarsa --alpha 0.1,0.5\n"
        "Repeat one whose values hold commas: --start 0,0 --start random\n"
        f"With no --steps or --episodes, each run takes {EPISODES} episodes."
    )
    parser.add_length(_one_count)
    add = parser.add_argument
    add(
        "--seeds",
        type=_one_count,
        default=SEEDS,
        metavar="N",
        help=f"runs of each variant ({SEEDS})",
    )
    add("--seed", type=_one_count, default=0, dest="first", metavar="N", help="the first seed (0)")
    add("--measure", action="append", metavar="NAME", help=f"what to draw: {', '.join(MEASURES)}")
    add("--csv", type=Path, metavar="FILE", help="write every episode of every seed")
    add_bulk_arguments(parser)
    learning = options_of(Settings).keys() - {"seed"}
    parser.add_options(Settings, "learning", learning, repeated=True)
    parser.add_options(WorldOptions, "the world", repeated=True)


def run(args: Namespace) -> int:
    if is_saved_run(args.world):
        raise InputError(f"{args.world}: a saved run is one seed. Name a world to compare in")
    with located("--measure"):
        listed = ",".join(args.measure or MEASURES[:1]).split(",")
        measures = list(dict.fromkeys(Name(MEASURES).parse(name.strip()) for name in listed))
    variants = variants_of(args.world, given(args, Settings) | given(args, WorldOptions))
    plan = planned(
        variants, args.seeds, args.first, args.episodes, args.steps, "greedy" in measures
    )
    inputs = [args.world, *(variant.settings.init for variant in variants)]
    check_output(args.csv, *inputs)
    check_plot(args.plot, *inputs)
    if args.csv and args.plot and args.csv.resolve() == args.plot.resolve():
        raise InputError(f"{args.csv}: --csv and --plot need a file each")

    job = partial(comparing, plan, args.threads)
    with ExitStack() as files:
        if args.csv:
            file = files.enter_context(writing(args.csv))
            file.write(csv_header(plan))
            job = partial(job, lambda trial: file.writelines(csv_rows(plan, trial)))
        comparison = follow(job())
    if args.json:
        show_json(summary(comparison))
    else:
        _show(comparison, measures, Printer(args.ascii))
    for warning in report.warnings(comparison):
        complain(warning)
    write_plot(args.plot, report.charts(comparison, measures))
    return 0


def _one_count(text: str) -> int:
    """Here 100,200 looks like a list, so it must not pass for a hundred thousand."""
    if re.search(r",\s*[1-9]", text):
        raise ArgumentTypeError(f"takes one number with no comma, not {text!r}")
    return count(text)


def _show(comparison: Comparison, measures: list[str], printer: Printer) -> None:
    width, ascii_only, plan = printer.width, printer.ascii_only, comparison.plan
    printer.show(paragraph(width, ascii_only, Span(report.heading(comparison), palette.STRONG)))
    for measure in measures:
        height = (GREEDY_HEIGHT if measure == "greedy" else HEIGHT) + len(plan.variants) // 2
        printer.show(["", *report.curves(comparison, measure, width, height, ascii_only)])
    for measure in MEASURES:
        printer.show(["", *report.table(comparison, measure, width, ascii_only)])
    about = (
        "± is a 95 % interval over seeds." if len(plan.seeds) > 1 else "One seed has no interval."
    )
    command = plan.variants[-1].command(plan.seeds[0])
    printer.show(["", Span(about, palette.FAINT)])
    printer.show([[Span("To open one run: ", palette.FAINT), Span(command)]])
