"""qtui trace: each update worked out, in the Update pane's own lines, or as records."""

import csv
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterator, Sequence

import msgspec

from qtui.engine.runs.conditions import Condition, parse_condition
from qtui.engine.runs.events import Step
from qtui.engine.runs.records import columns_of, records
from qtui.engine.runs.run import Run
from qtui.engine.runs.snapshot import RECENT
from qtui.tui import palette
from qtui.tui.cli.opening import add_run_arguments, open_run
from qtui.tui.cli.output import Printer, follow
from qtui.tui.cli.parser import Parser
from qtui.tui.complaints import complain
from qtui.tui.explain.prelude import explain_start
from qtui.tui.explain.stage import Words, laid_out, method_summary
from qtui.tui.explain.step import StepStory
from qtui.tui.text import Span

DEFAULT_STEPS = 10
WINDOW = 2**16  # steps searched at a time for --when


def add_arguments(parser: Parser) -> None:
    parser.add_length()
    parser.add_argument("--when", metavar="CONDITION", help="only such steps: 'reward <= -100'")
    parser.add_argument("--format", choices=("text", "jsonl", "csv"), default="text")
    add_run_arguments(parser)


def run(args: Namespace) -> int:
    traced = open_run(args)
    condition = None if args.when is None else parse_condition(args.when, traced.world)
    steps = DEFAULT_STEPS if args.steps is None and args.episodes is None else args.steps or 0
    last = follow(traced.horizon(steps=steps, episodes=args.episodes or 0))
    if args.format == "text":
        _explain(traced, last, condition, Printer(args.ascii))
    elif args.format == "jsonl":
        for batch in records(traced, last, condition):
            sys.stdout.write(msgspec.json.Encoder().encode_lines(batch).decode())
    else:
        columns = columns_of(traced.settings)
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        for batch in records(traced, last, condition):
            writer.writerows([record[name] for name in columns] for record in batch)
    traced.train(steps=last - traced.steps)
    for warning in traced.warnings():
        complain(warning)
    return 0


def _explain(traced: Run, last: int, condition: Condition | None, printer: Printer) -> None:
    words, settings = Words(traced.world), traced.snapshot().settings
    printer.show([Span(" · ".join([words.world.name, *method_summary(settings)]), palette.STRONG)])
    if traced.steps == 0:
        opening = explain_start(traced.prelude, words, settings)
        printer.show(laid_out(opening, printer.width, printer.ascii_only))
    for recent in _matching(traced, last, condition) if condition else _every(traced, last):
        story, step = StepStory(recent, words, settings, traced.prelude), recent[-1]
        stages = story.stages + [story.further(index) for index in range(1, len(step.updates))]
        heading = Span(f"step {step.step:,} · episode {step.episode:,}", palette.FAINT)
        printer.show(["", heading, *laid_out(stages, printer.width, printer.ascii_only)])


def _every(traced: Run, last: int) -> Iterator[Sequence[Step]]:
    recent = deque(traced.snapshot().recent, maxlen=RECENT)
    for step in traced.events(steps=last - traced.steps):
        recent.append(step)
        yield list(recent)


def _matching(traced: Run, last: int, condition: Condition) -> Iterator[Sequence[Step]]:
    start, window = traced.steps, WINDOW
    while start < last:
        stop = min(last, start + window)
        hits = [
            step
            for stretch in traced.scan(start, stop)
            for step in condition.hits(stretch).tolist()
        ]
        for step in hits:
            traced.goto(step)
            yield traced.recent
        start, window = stop, min(2 * window, 16 * WINDOW)
