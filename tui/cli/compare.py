"""qtui compare: variants over many seeds."""

import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from qtui.engine.errors import InputError
from qtui.engine.experiments.comparison import Comparison, comparing
from qtui.engine.experiments.plan import EPISODES, MEASURES, OF_EPISODES, SEEDS, Plan, planned
from qtui.engine.experiments.trials import Trial
from qtui.engine.experiments.variants import variants_in
from qtui.engine.learning.settings import Settings, learning_options
from qtui.engine.outputs import Output, is_saved_run
from qtui.engine.trust import Named
from qtui.engine.worlds.options import WorldOptions
from qtui.tui import palette
from qtui.tui.cli.destinations import csv_line, write, writing_in_parts
from qtui.tui.cli.opening import ABOUT_WORLD, add_settings
from qtui.tui.cli.output import follow, output_width, show, show_json
from qtui.tui.cli.parser import Parser, count, given
from qtui.tui.console import complain
from qtui.tui.reports import comparison as report
from qtui.tui.reports.charts import Picture
from qtui.tui.text import Span, paragraph

FORMATS = ".png", ".pdf", ".svg"
EPISODES_FILE, FIGURE = Output("table of episodes"), Output("figure", FORMATS, plotted=FORMATS)
ROWS_AT_ONCE = 50_000
FIGURE_TEXTS = {"--title": "title", "--xlabel": "x_label", "--ylabel": "y_label"}


def add_arguments(parser: Parser) -> None:
    parser.introduce("WORLD [WORLD ...] [options]", "cliff --algo q,sarsa")
    parser.epilog = (
        "Any learning or world option may list values: --algo q,sarsa --alpha 0.1,0.5\n"
        "A numeric option with several values is drawn as a sweep, and two as a heat map.\n"
        "Repeat an option whose values hold commas: --start 0,0 --start random\n"
        f"With no --steps or --episodes, each run takes {EPISODES} episodes."
    )
    parser.add("worlds", "WORLD", ABOUT_WORLD, nargs="+", type=Named)
    parser.add_length(_one_count)
    parser.add("--seeds", "N", f"runs of each variant ({SEEDS})", type=_one_count, default=SEEDS)
    parser.add("--seed", "N", "the first seed (0)", type=_one_count, default=0, dest="first")
    parser.add("--measure", "NAME", f"what to draw: {', '.join(MEASURES)}", action="append")
    parser.add("--label", "TEXT", "repeat it to name each variant", action="append", default=[])
    add_shared_arguments(parser)
    parser.add_output("--csv", EPISODES_FILE, "write every episode of every seed, as CSV")
    for flag, text in FIGURE_TEXTS.items():
        about = f"the figure's {text.replace('_', ' ')}; give one, or one for each panel"
        parser.add(flag, "TEXT", about, action="append", dest=text)
    add_settings(parser, {*learning_options()} - {"seed"}, repeated=True)


def add_shared_arguments(parser: Parser) -> None:
    """`reproduce` takes these too."""
    parser.add("--threads", "N", "how many cores to use (all)", type=count)
    parser.add_switch("--json", "print the result as JSON")
    parser.add_output("--plot", FIGURE, "write a figure")


def run(args: Namespace) -> None:
    for saved in filter(is_saved_run, args.worlds):
        raise InputError(f"{saved}: a saved run is one seed. Name a world to compare in")
    for flag in (flag for flag, text in FIGURE_TEXTS.items() if vars(args)[text] and not args.plot):
        raise InputError(f"{flag} would be ignored: it needs --plot")
    variants = variants_in(args.worlds, given(args, Settings, WorldOptions), args.label)
    plan = planned(variants, args.seeds, args.first, args.episodes, args.steps, args.measure)
    if args.csv:
        with writing_in_parts(args.csv, EPISODES_FILE) as add:
            measures = [each.replace("greedy", "greedy_return") for each in _in_csv(plan)]
            header = [*plan.names_of(variants[0]), "seed", "episode", *measures, *plan.varied]
            add([csv_line(header)])
            comparison = follow(comparing(plan, args.threads, lambda t: add(csv_rows(plan, t))))
    else:
        comparison = follow(comparing(plan, args.threads))
    write_plot(args.plot, lambda: _pictures(comparison, args))  # first: the link may drop
    if args.json:
        show_json(comparison.summary())
    else:
        _show(comparison)
    for warning in report.warnings(comparison):
        complain(warning)


def write_plot(path: Path | None, pictures: Callable[[], Sequence[Picture]]) -> None:
    if path:
        from qtui.tui.reports.figures import figure_of, file_of

        write(path, FIGURE, file_of(figure_of(pictures()), path.suffix[1:].lower()))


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


def _pictures(comparison: Comparison, args: Namespace) -> list[Picture]:
    pictures = report.pictures(comparison)
    for text in filter(vars(args).get, FIGURE_TEXTS.values()):
        pairs = zip(pictures, cycle(vars(args)[text]))
        pictures = [replace(picture, **{text: wording}) for picture, wording in pairs]
    return pictures


def _show(comparison: Comparison) -> None:
    width, plan, seeds = output_width(), comparison.plan, len(comparison.plan.seeds)
    for part in comparison.worlds.values():
        ranked = part.ranking(plan.measures[0])
        show([*report.lines(part, width), ""])
    about = f"± and +/− give 95 % intervals. {seeds:,} seeds cannot show a very rare outcome."
    show(paragraph(width, Span(about if seeds > 1 else "One seed has no interval.", palette.FAINT)))
    command = (ranked[0].variant if ranked else plan.variants[-1]).command(plan.seeds[0])
    show([[Span("To open one run: ", palette.FAINT), Span(command)]])
