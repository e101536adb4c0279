"""qtui trace: each update worked out, in the Update pane's own lines, or as records."""

import csv
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence

import msgspec

from qtui.engine.errors import InputError
from qtui.engine.runs.conditions import Condition, parse_condition
from qtui.engine.runs.planning import Planning
from qtui.engine.runs.records import Record, columns_of, records, start_records
from qtui.engine.runs.run import Run
from qtui.engine.runs.search import matching
from qtui.engine.runs.timeline import Timeline
from qtui.tui import palette
from qtui.tui.cli.opening import add_run_arguments, open_run
from qtui.tui.cli.output import follow, output_width, show
from qtui.tui.cli.parser import Parser
from qtui.tui.console import complain
from qtui.tui.explain.interventions import described
from qtui.tui.explain.planning import explain_plan, progress
from qtui.tui.explain.prelude import explain_start
from qtui.tui.explain.stage import Stage, Words, laid_out, method_summary, working
from qtui.tui.explain.step import StepStory
from qtui.tui.reports.solution import plan_lines
from qtui.tui.reports.start import phase_lines
from qtui.tui.text import Span, paragraph

DEFAULT_STEPS = 10
FORMATS = "text", "jsonl", "csv"
PHASES = "probes", "boundaries", "values", "learning"


def add_arguments(parser: Parser) -> None:
    parser.introduce("WORLD [options]", "seminar --steps 2")
    parser.epilog = f"With no --steps or --episodes, it prints {DEFAULT_STEPS} steps."
    parser.add_length()
    parser.add("--when", "CONDITION", "print only such steps: 'reward <= -100'")
    parser.add("--format", "NAME", "text, jsonl or csv", choices=FORMATS, default="text")
    about = "what to print: probes, boundaries, values (the starting ones), learning or all"
    parser.add("--phase", "NAME", about, choices=(*PHASES, "all"), default="learning")
    add_run_arguments(parser)


def run(args: Namespace) -> None:
    traced = open_run(args)
    phases, last = _phases(traced, args), max(0, traced.position)
    when = None if args.when is None else parse_condition(args.when, traced.world, traced.plans)
    if "learning" in phases:
        if args.episodes:
            last = follow(traced.episode_end(traced.snapshot().episodes.count + args.episodes))
        last += DEFAULT_STEPS if args.steps is None and args.episodes is None else args.steps or 0
    if args.format != "text":
        for phase in phases:
            _export(traced, phase, last, when, args)
    else:
        about = traced.world.name, *method_summary(traced.snapshot().settings)
        show([Span(" · ".join(about), palette.STRONG)])
        if isinstance(traced, Run):
            _explain_steps(traced, phases, last, when)
        elif isinstance(traced, Planning):
            _explain_backups(traced, last, when)
    if isinstance(traced, Run):
        traced.train(steps=last - traced.steps)
        for warning in traced.warnings():
            complain(warning)


def _phases(traced: Timeline, args: Namespace) -> Sequence[str]:
    if not isinstance(traced, Run):
        if args.phase not in ("learning", "all"):
            raise InputError(f"--phase {args.phase}: planning has only its sweeps, from V = 0")
        return ["learning"]
    prelude, missing = traced.prelude, ["probes", "boundaries"]
    if prelude:
        missing = [] if prelude.has_boundaries else ["boundaries"]
    if args.phase == "all":
        if args.format == "csv":
            raise InputError("--phase all: each phase has its own columns, so CSV holds only one")
        return [phase for phase in PHASES if phase not in missing]
    if args.phase in missing:
        problem = f"this run makes no {missing[0]}. Add --init boundaries"
        raise InputError(f"--phase {args.phase}: {problem}")
    for name in ("steps", "episodes", "when"):
        if args.phase != "learning" and getattr(args, name) is not None:
            raise InputError(f"--{name} would be ignored: it needs --phase learning or all")
    return [args.phase]


def _export(
    traced: Timeline, phase: str, last: int, when: Condition | None, args: Namespace
) -> None:
    batches: Iterable[list[Record]]
    if phase == "learning" or not isinstance(traced, Run):
        batches, names = records(traced, last, when), columns_of(traced.settings)
    else:
        listed = start_records(traced, phase)
        batches, names = [listed], list(listed[0])
    if args.format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(names)
        for batch in batches:
            writer.writerows([record[name] for name in names] for record in batch)
        return
    for batch in batches:
        labelled = [{"phase": phase} | each for each in batch] if args.phase == "all" else batch
        sys.stdout.write(msgspec.json.Encoder().encode_lines(labelled).decode())


def _explain_backups(traced: Planning, last: int, when: Condition | None) -> None:
    words, width = Words(traced.world), output_width()
    show(laid_out(explain_plan(traced.plan_at(0), words), width))
    for step in matching(traced, last, when):
        stages = explain_plan(plan := traced.plan_at(step), words)
        stages += [Stage("sweep", [working(progress(plan)[0])])] if plan.ends_sweep else []
        show(["", Span(f"step {step:,}", palette.FAINT), *laid_out(stages, width)])
    follow(traced.seek(last))
    show(plan_lines(traced.plan_at(traced.position), width))


def _explain_steps(traced: Run, phases: Sequence[str], last: int, when: Condition | None) -> None:
    history, width = traced.history, output_width()
    if traced.steps == 0 or phases != ["learning"]:
        opening = explain_start(traced.prelude, Words(traced.world), traced.settings)
        show(laid_out(opening, width))
    for phase in phases:
        if phase != "learning":
            show(phase_lines(traced, phase, width))
    told = traced.steps
    for number in matching(traced, last, when):
        traced.goto(number)
        step = (recent := traced.recent)[-1]
        words = Words(traced.world_at(step.step - 1))
        for change in history.between(told, step.step - 1):
            said = Span(f"after step {change.step:,}: {described(change, words)}", palette.REWARD)
            show(["", *paragraph(width, said)])
        story = StepStory(recent, words, history.settings_at(step.step - 1), traced.prelude)
        stages = story.stages + [story.further(index) for index in range(1, len(step.updates))]
        heading = Span(f"step {step.step:,} · episode {step.episode:,}", palette.FAINT)
        show(["", heading, *laid_out(stages, width)])
        told = step.step
