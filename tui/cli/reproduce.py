"""qtui reproduce: a source's experiment, beside its claim."""

from argparse import Namespace
from importlib import import_module
from pathlib import Path

from qtui.engine.errors import InputError, unknown
from qtui.engine.experiments.lives import LIVES, Life, Tuning
from qtui.engine.experiments.tuning import as_toml, stored_tunings, tuning
from qtui.engine.files import writing
from qtui.tui.cli.bulk import add_bulk_arguments, check_plot, write_plot
from qtui.tui.cli.destinations import check_output
from qtui.tui.cli.output import Printer, complain, follow, show_json
from qtui.tui.cli.parser import Parser, count
from qtui.tui.reports.claims import claim_lines

# Each is a module of engine/experiments that runs it, and one of tui/reports that shows it.
EXPERIMENTS = {
    "cliff": "SARSA's safe path against Q-learning's short one",
    "max-bias": "Q-learning and SARSA against Double Q",
    "paper": "Choi's Speedup Q-learning against plain Q-learning",
}
MOST_SEEDS = 100_000


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s EXPERIMENT [options]"
    listing = (f"\n  {name:11}{about}" for name, about in EXPERIMENTS.items())
    parser.epilog = "experiments:" + "".join(listing)
    add = parser.add_argument
    add("experiment", metavar="EXPERIMENT", help=", ".join(EXPERIMENTS))
    add("--seeds", type=count, metavar="N", help="runs of each variant, from seed 0")
    add("--tune", action="store_true", help="paper: search for the best α and τ again (minutes)")
    add("--save-tuned", type=Path, metavar="FILE", help="with --tune: write what it finds as TOML")
    add_bulk_arguments(parser)


def run(args: Namespace) -> int:
    name, threads = args.experiment.lower(), args.threads
    _check(name, args)
    experiment, report = (
        import_module(f"{package}.{name.replace('-', '_')}")
        for package in ("qtui.engine.experiments", "qtui.tui.reports")
    )
    tuned = {"tunings": _tune(args.save_tuned, threads)} if args.tune else {}
    result = follow(experiment.reproducing(args.seeds or experiment.SEEDS, threads, **tuned))
    if args.json:
        claims = [claim.summary() for claim in result.claims]
        show_json({"experiment": name, **result.summary(), "claims": claims})
    else:
        printer = Printer(args.ascii)
        printer.show(report.lines(result, printer.width, printer.ascii_only))
        printer.show(["", *claim_lines(result.claims, printer.width, printer.ascii_only)])
    write_plot(args.plot, report.charts(result))
    return 0


def _check(name: str, args: Namespace) -> None:
    if name not in EXPERIMENTS:
        raise unknown("experiment", args.experiment, EXPERIMENTS)
    if args.seeds is not None and not 2 <= args.seeds <= MOST_SEEDS:
        raise InputError(f"--seeds: a verdict needs an interval, so give 2 to {MOST_SEEDS:,}")
    if args.tune and name != "paper":
        raise InputError("--tune would be ignored: only `reproduce paper` has tuned settings")
    if args.save_tuned and not args.tune:
        raise InputError("--save-tuned would be ignored: it needs --tune")
    check_output(args.save_tuned)
    check_plot(args.plot)


def _tune(path: Path | None, threads: int | None) -> dict[Life, Tuning]:
    found, stored = follow(tuning(LIVES, threads)), stored_tunings()
    same = sum(found[life] == stored.get(life) for life in found)
    complain(f"tuned again: {same} of {len(found)} settings are the same as the stored ones")
    if path:
        with writing(path) as file:
            file.write(as_toml(found).encode())
    return found
