"""qtui train: learn with no screen."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from qtui.engine.errors import InputError
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.outputs import Q_TABLE, SAVED_RUN
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import prepared_save, save_run
from qtui.engine.worlds.q_files import write_q
from qtui.tui import palette
from qtui.tui.cli.opening import add_run_arguments, open_run
from qtui.tui.cli.output import follow, progress_bar, show, show_json
from qtui.tui.cli.parser import Parser
from qtui.tui.cli.signals import signals
from qtui.tui.console import complain
from qtui.tui.explain.stage import Words, method_summary
from qtui.tui.numbers import AVERAGED_EPISODES, counted, number, percent
from qtui.tui.session.rescue_files import RescueFile
from qtui.tui.text import Part, Span


def add_arguments(parser: Parser) -> None:
    parser.introduce("WORLD [options]", "cliff --episodes 100 --save cliff.qtui")
    parser.add_length()
    parser.add_switch("--json", "print the result as JSON")
    parser.add_output("--save", SAVED_RUN, "save the run, to open later")
    parser.add_output("--export-q", Q_TABLE, "write the Q-table")
    add_run_arguments(parser, plans=False)


def run(args: Namespace) -> None:
    if not isinstance(training := open_run(args), Run):
        raise training.settings.needs_a_rule()
    if args.steps is None and args.episodes is None:
        raise InputError("say how long to train: --steps N or --episodes N")
    job = training.training(steps=args.steps or 0, episodes=args.episodes or 0)
    if args.save or args.export_q:
        _train_and_write(training, job, args)
    else:
        follow(job)
    _report(training, args)


def _train_and_write(training: Run, job: Job[None], args: Namespace) -> None:
    """Ctrl+C, a dropped link or a kill ends the training early, and its files are still written.

    If it has learned nothing by then, earlier files stay as they are.
    """
    first = training.steps
    with signals.held():
        try:
            with closing(job), progress_bar() as report:
                for progress in job:
                    if signals.received:
                        training.stop_here()
                        break
                    report(progress)
        except (KeyboardInterrupt, InputError):  # a second Ctrl+C, or an error in mid-step
            training.recover()
            if training.steps > first:
                _write(training, args, early=True)
            raise
        paths = filter(None, (args.save, args.export_q))
        if not (signals.received and training.steps == first and any(map(Path.exists, paths))):
            _write(training, args, early=bool(signals.received))


def _write(training: Run, args: Namespace, *, early: bool) -> None:
    try:
        if args.save:
            save_run(training, args.save)
        if args.export_q:
            write_q(args.export_q, training.world_at(training.steps), training.q)
    except InputError as error:  # a full disk must not cost hours of training, if another has room
        try:
            path = RescueFile().replace([prepared_save(training)])
        except InputError:
            raise error from None
        raise InputError(f"{error}. The run is saved in {path}") from None
    if early:
        files = " and ".join(str(path) for path in (args.save, args.export_q) if path)
        complain(f"stopped early; saved step {training.steps:,} in {files}")


def _report(training: Run, args: Namespace) -> None:
    snapshot, prelude, words = training.snapshot(), training.prelude, Words(training.world)
    latest = snapshot.episodes.latest[-AVERAGED_EPISODES:]
    means = latest.mean(axis=0) if len(latest) else None
    stranded = prelude.stranded if prelude else 0
    warnings = list(snapshot.warnings)
    if prelude and prelude.trouble:
        advice = "so Q started from the fallback; another --seed probes again"
        warnings.append(f"{prelude.trouble}, {advice}")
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
        outcome = f", {counted(stranded, 'state')} stranded" if prelude.has_boundaries else ""
        lines.append(counted(snapshot.probes, "probe") + outcome)
    if means is not None:
        mean = f"mean {words.return_} {words.value(means[RETURN])} in {number(means[STEPS])} steps"
        lines.append(f"last {counted(len(latest), 'episode')}: {mean}")
    show(lines)
