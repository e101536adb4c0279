"""qtui train: learn with no screen."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qtui.engine.errors import InputError
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import SUFFIX, save_run
from qtui.engine.worlds.q_files import write_q
from qtui.tui import palette
from qtui.tui.cli.destinations import check_export, check_output
from qtui.tui.cli.opening import add_run_arguments, is_saved_run, open_run
from qtui.tui.cli.output import Printer, complain, follow, show_json
from qtui.tui.cli.parser import Parser
from qtui.tui.explain.stage import Words, method_summary
from qtui.tui.numbers import AVERAGED_EPISODES, counted, number, percent
from qtui.tui.terminal.rescue import rescue
from qtui.tui.text import Part, Span


def add_arguments(parser: Parser) -> None:
    parser.add_length()
    parser.add_argument("--save", type=Path, metavar="RUN.qtui", help="save the run, to open later")
    parser.add_argument("--force", action="store_true", help="let --save overwrite without asking")
    parser.add_argument("--export-q", type=Path, metavar="FILE", help="write Q as .npy or .csv")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_run_arguments(parser)


def run(args: Namespace) -> int:
    training = open_run(args)
    if args.steps is None and args.episodes is None:
        raise InputError("say how long to train: --steps N or --episodes N")
    _check_outputs(args)
    try:
        follow(training.training(steps=args.steps or 0, episodes=args.episodes or 0))
    except KeyboardInterrupt:
        if args.save:
            training.recover()
            with _rescued_on_failure(training):
                save_run(training, args.save)
            complain(f"interrupted; saved step {training.steps:,} in {args.save}")
        raise
    with _rescued_on_failure(training):
        if args.save:
            save_run(training, args.save)
        if args.export_q:
            write_q(args.export_q, training.world, training.q)
    _report(training, args)
    return 0


@contextmanager
def _rescued_on_failure(training: Run) -> Iterator[None]:
    """A full disk must not cost hours of training, if another has room."""
    try:
        yield
    except InputError as error:
        try:
            path = rescue([training], may_replay=True)
        except InputError:
            raise error from None
        raise InputError(f"{error}. The run is saved in {path}") from None


def _check_outputs(args: Namespace) -> None:
    check_export(args.export_q, args.world)
    check_output(args.save)
    if args.save and not is_saved_run(args.save):
        raise InputError(f"--save {args.save}: end the name with {SUFFIX}")
    if args.save and args.save.exists() and not args.force:
        if is_saved_run(args.world) and args.save.samefile(args.world):
            return  # the longer run holds all of the shorter one
        if sys.stdin.isatty():
            complain(f"{args.save} exists. Overwrite it? [y/N]")
        if not (sys.stdin.isatty() and sys.stdin.readline().strip().lower() in ("y", "yes")):
            raise InputError(
                f"{args.save} exists, and is kept. Choose another name, or add --force"
            )


def _report(training: Run, args: Namespace) -> None:
    snapshot, prelude, words = training.snapshot(), training.prelude, Words(training.world)
    latest = snapshot.episodes.latest[-AVERAGED_EPISODES:]
    means = latest.mean(axis=0) if len(latest) else None
    stranded = prelude.stranded if prelude else 0
    warnings = list(snapshot.warnings)
    if prelude and prelude.trouble:
        warnings.append(
            f"{prelude.trouble}, so Q started from the fallback; another --seed probes again"
        )
    for warning in warnings:
        complain(warning)
    if args.json:
        show_json(
            {
                "steps": snapshot.step,
                "episodes": snapshot.episodes.count,
                "probes": snapshot.probes,
                "stranded": stranded,
                "explored": snapshot.explored_share,
                "recent_return": None if means is None else words.world.convert(means[RETURN]),
                "recent_steps": None if means is None else means[STEPS],
                "warnings": warnings,
            }
        )
        return
    title = " · ".join([words.world.name, *method_summary(snapshot.settings, snapshot.level)])
    totals = f"{counted(snapshot.step, 'step')}, {counted(snapshot.episodes.count, 'episode')}"
    lines: list[Part] = [Span(title, palette.STRONG)]
    lines.append(f"{totals}, {percent(snapshot.explored_share)} of the actions tried")
    if prelude:
        lines.append(f"{counted(snapshot.probes, 'probe')}, {counted(stranded, 'state')} stranded")
    if means is not None:
        mean = f"mean {words.return_} {words.value(means[RETURN])} in {number(means[STEPS])} steps"
        lines.append(f"last {counted(len(latest), 'episode')}: {mean}")
    Printer(args.ascii).show(lines)
