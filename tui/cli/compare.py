"""qtui compare: variants over many seeds."""

import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import cycle

from qtui.engine.errors import InputError
from qtui.engine.experiments.comparison import Comparison, comparing
from qtui.engine.experiments.exports import summary
from qtui.engine.experiments.plan import EPISODES, MEASURES, OF_EPISODES, SEEDS, Plan, planned
from qtui.engine.experiments.sweeps import ranking
from qtui.engine.experiments.trials import Trial
from qtui.engine.experiments.variants import variants_in
from qtui.engine.learning.rules import RULES
from qtui.engine.learning.settings import Settings, learning_options
from qtui.engine.outputs import Output
from qtui.engine.trust import Named
from qtui.engine.worlds.options import WorldOptions
from qtui.tui import palette
from qtui.tui.cli.destinations import check_outputs, csv_line, writing_in_parts
from qtui.tui.cli.many_seeds import add_shared_arguments, check_plot, write_plot
from qtui.tui.cli.opening import is_saved_run
from qtui.tui.cli.output import Printer, follow, show_json
from qtui.tui.cli.parser import Parser, count, given
from qtui.tui.console import complain
from qtui.tui.reports import comparison as report
from qtui.tui.reports.charts import Chart
from qtui.tui.reports.estimates import about_intervals
from qtui.tui.reports.heat_maps import HeatMap
from qtui.tui.text import Span, paragraph

EPISODES_FILE = Output("table of episodes")
ROWS_AT_ONCE = 50_000
FIGURE_TEXTS = {"--title": "title", "--xlabel": "x_label", "--ylabel": "y_label"}


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s WORLD [WORLD ...] [options]"
    parser.add_world()
    parser.add_argument("others", nargs="*", type=Named, metavar="WORLD", help="more worlds")
    parser.epilog = (
        "Any learning or world option may list values: --algo q,sarsa --alpha 0.1,0.5\n"
        "A numeric option with several values is drawn as a sweep, and two as a heat map.\n"
        "Repeat an option whose values hold commas: --start 0,0 --start random\n"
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
    add_shared_arguments(parser)
    add("--label", action="append", default=[], metavar="TEXT", help="a name for each variant")
    for flag, text in FIGURE_TEXTS.items():
        add(flag, action="append", dest=text, metavar="TEXT", help="for all panels, or for each")
    parser.add_output("--csv", EPISODES_FILE, "write every episode of every seed")
    parser.add_options(Settings, "learning", {*learning_options()} - {"seed"}, repeated=True)
    parser.add_options(WorldOptions, "the world", repeated=True)
    parser.offer_algos("the update rule", RULES, "NAME|FILE.py")


def run(args: Namespace) -> int:
    worlds = [args.world, *args.others]
    for saved in filter(is_saved_run, worlds):
        raise InputError(f"{saved}: a saved run is one seed. Name a world to compare in")
    for flag in (flag for flag, text in FIGURE_TEXTS.items() if vars(args)[text] and not args.plot):
        raise InputError(f"{flag} would be ignored: it needs --plot")
    variants = variants_in(worlds, given(args, Settings) | given(args, WorldOptions), args.label)
    plan = planned(variants, args.seeds, args.first, args.episodes, args.steps, args.measure)
    check_plot(args.plot)
    check_outputs(args, *worlds, *{choice.text for each in variants for choice in each.choices})

    job = partial(comparing, plan, args.threads)
    with ExitStack() as files:
        if args.csv:
            add = files.enter_context(writing_in_parts(args.csv, EPISODES_FILE))
            measures = [each.replace("greedy", "greedy_return") for each in _in_csv(plan)]
            names = plan.names_of(variants[0])
            add([csv_line([*names, "seed", "episode", *measures, *plan.varied])])
            job = partial(job, lambda trial: add(csv_rows(plan, trial)))
        comparison = follow(job())
    write_plot(args.plot, lambda: _pictures(comparison, args))  # first: the link may drop
    if args.json:
        show_json(summary(comparison))
    else:
        _show(comparison, Printer())
    for warning in report.warnings(comparison):
        complain(warning)
    return 0


def csv_rows(plan: Plan, trial: Trial) -> Iterator[bytes]:
    """A line for each episode, with NaN left empty. The shared fields are formatted only once."""
    names, options = plan.names_of(trial.variant), plan.options_of(trial.variant)
    before = csv_line([*names.values(), trial.seed]).decode().removesuffix("\n")
    after = csv_line([0, *options.values()]).decode().removeprefix("0")
    episodes = range(1, len(trial.episodes["return"]) + 1)
    for first in range(0, len(episodes), ROWS_AT_ONCE):
        part = slice(first, first + ROWS_AT_ONCE)
        columns = (trial.episodes[measure][part].tolist() for measure in _in_csv(plan))
        rows = map(("{}" + ",{}" * len(_in_csv(plan))).format, episodes[part], *columns)
        yield "".join(f"{before},{row.replace('nan', '')}{after}" for row in rows).encode()


def _in_csv(plan: Plan) -> list[str]:
    return [each for each in MEASURES if each in (*OF_EPISODES, *plan.measures)]


def _one_count(text: str) -> int:
    """Here 100,200 looks like a list, so it must not pass for a hundred thousand."""
    if re.search(r",\s*[1-9]", text):
        raise ArgumentTypeError(f"takes one number with no comma, not {text!r}")
    return count(text)


def _pictures(comparison: Comparison, args: Namespace) -> list[Chart | HeatMap]:
    pictures = report.pictures(comparison)
    for text in filter(vars(args).get, FIGURE_TEXTS.values()):
        pairs = zip(pictures, cycle(vars(args)[text]))
        pictures = [replace(picture, **{text: wording}) for picture, wording in pairs]
    return pictures


def _show(comparison: Comparison, printer: Printer) -> None:
    width, plan = printer.width, comparison.plan
    for part in comparison.worlds.values():
        ranked = ranking(part, plan.measures[0])
        printer.show([*report.lines(part, width), ""])
    printer.show(paragraph(width, Span(about_intervals(len(plan.seeds)), palette.FAINT)))
    command = (ranked.best.variant if ranked else plan.variants[-1]).command(plan.seeds[0])
    printer.show([[Span("To open one run: ", palette.FAINT), Span(command)]])
