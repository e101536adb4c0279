"""qtui reproduce: a source's experiment, beside its claim."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from qtui.engine.errors import InputError, unknown
from qtui.engine.experiments.threads import results_of
from qtui.engine.runs.jobs import Job
from qtui.tui.cli.compare import add_shared_arguments, write_plot
from qtui.tui.cli.destinations import write
from qtui.tui.cli.output import follow, output_width, show, show_json
from qtui.tui.cli.parser import Parser, count
from qtui.tui.console import complain
from qtui.tui.reproductions import book, paper, seminar
from qtui.tui.reproductions.claims import claim_lines
from qtui.tui.reproductions.paper_cases import CASES, TUNINGS_FILE, as_toml, stored_tunings

# Each experiment's job, whose result is like a `Reproduction`, and what it is about.
EXPERIMENTS: dict[str, tuple[Callable[..., Job[Any]], str]] = {
    "cliff": (seminar.cliff, "SARSA's safe path against Q-learning's short one"),
    "max-bias": (seminar.max_bias, "Q-learning and SARSA against Double Q"),
    "paper": (paper.reproducing, "Choi's Speedup Q-learning against plain Q-learning"),
    "random-walk": (book.random_walk, "TD against Monte Carlo (Sutton and Barto, example 6.2)"),
    "step-size": (book.step_size, "three rules on the cliff, by α (figure 6.3)"),
    "blocking-maze": (book.blocking_maze, "Dyna-Q and Dyna-Q+ when a way is blocked (example 8.2)"),
    "shortcut-maze": (book.shortcut_maze, "the same two when a shorter way opens (example 8.3)"),
}
MOST_SEEDS = 100_000


def add_arguments(parser: Parser) -> None:
    parser.introduce("EXPERIMENT [options]", "cliff")
    listing = (f"\n  {name:15}{about}" for name, (_, about) in EXPERIMENTS.items())
    parser.epilog = "experiments:" + "".join(listing)
    parser.add("experiment", "EXPERIMENT", "one of those below")
    parser.add("--seeds", "N", "runs of each variant, from seed 0", type=count)
    add_shared_arguments(parser)
    parser.add_switch("--tune", "for paper: search for the best α and τ again, which takes minutes")
    parser.add_output("--save-tuned", TUNINGS_FILE, "with --tune: write what it finds, as TOML")


def run(args: Namespace) -> None:
    name, threads = args.experiment.lower(), args.threads
    if name not in EXPERIMENTS:
        raise unknown("experiment", args.experiment, EXPERIMENTS)
    if args.seeds is not None and not 2 <= args.seeds <= MOST_SEEDS:
        raise InputError(f"--seeds: a verdict needs an interval, so give 2 to {MOST_SEEDS:,}")
    if args.tune and name != "paper":
        raise InputError("--tune would be ignored: only `reproduce paper` has tuned settings")
    if args.save_tuned and not args.tune:
        raise InputError("--save-tuned would be ignored: it needs --tune")
    reproducing, _ = EXPERIMENTS[name]
    options: dict[str, object] = {"seeds": args.seeds} if args.seeds else {}
    if args.tune:
        best = follow(results_of([case.tuning() for case in CASES], threads))
        options["tunings"] = found = dict(zip(CASES, best, strict=True))
        same = len(found.items() & stored_tunings().items())
        complain(f"tuned again: {same} of {len(found)} settings are the same as the stored ones")
        if args.save_tuned:
            write(args.save_tuned, TUNINGS_FILE, as_toml(found).encode())
    result = follow(reproducing(threads=threads, **options))
    write_plot(args.plot, result.pictures)
    if args.json:
        claims = [claim.summary() for claim in result.claims]
        show_json({"experiment": name, **result.summary(), "claims": claims})
    else:
        show([*result.lines(output_width()), "", *claim_lines(result.claims, output_width())])
