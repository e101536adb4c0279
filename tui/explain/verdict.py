"""A verdict's checks in words, and one judged update beside the textbook's."""

import math
import os
from contextlib import suppress
from itertools import groupby

from qtui.engine.checking.evidence import Check, Pieces, Place, Result, Value
from qtui.engine.checking.judge import EVALUATION, RIGHT, WRONG
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.checking.verdict import Verdict
from qtui.engine.runs.events import Step, Update
from qtui.tui import palette
from qtui.tui.explain.equations import Equations
from qtui.tui.explain.stage import Stage, Words, aside, reason, working
from qtui.tui.numbers import number, operand
from qtui.tui.text import Line, Span, line

CHECK_WIDTH = 14  # of a check's mark and name
MARKS = {
    Result.CONFIRMED: Span("✓", palette.GOOD),
    Result.BROKEN: Span("✕", palette.ALERT),
    Result.UNCHECKED: Span("?", palette.STRONG),
}
CONFIRMED = {
    Check.SUM: "α and γ weigh the old value, the reward and the next value rightly",
    Check.CELL: "each update is written to the state and action that were tried",
    Check.REWARD: "each is the one that its step paid",
    Check.NEXT_STATE: "the next value is read where the agent went",
    Check.NEXT_VALUE: "it is the one that the rule takes",
    Check.ENDS: "a terminal state adds nothing to the target",
    Check.STORAGE: "each cell keeps what was written to it",
}
STYLES = {"old": palette.UPDATED, "next": palette.BOOTSTRAP, "reward": palette.REWARD, "other": ""}


def check_name(check: Check) -> str:
    return check.replace("_", " ")


def check_line(verdict: Verdict, check: Check) -> Line:
    result, says = verdict.outcome(check)
    if result is Result.CONFIRMED:
        said = Span(says or CONFIRMED[check], palette.FAINT)
    elif result is Result.UNCHECKED:
        said = Span(f"not checked: {says}" if says else "not checked")
    else:
        broken = (mistake for mistake in verdict.mistakes if mistake.check is check)
        said = Span("; ".join(f"{f'line {m.line}: ' if m.line else ''}{m.says}" for m in broken))
    name = Span(f" {check_name(check)}".ljust(CHECK_WIDTH - 1), palette.STRONG)
    return line(MARKS[result], name, said)


def short_path(file: str) -> str:
    """From the working folder, if it lies below that."""
    with suppress(ValueError):  # on another drive
        if not (relative := os.path.relpath(file)).startswith(os.pardir):
            return relative
    return file


def where(*places: Place) -> str:
    """Such as `train.py, lines 3 and 8`."""
    parts = []
    for (file, cell), same in groupby(places, lambda place: (place.file, place.cell)):
        lines = [str(place.line) for place in same]
        within = short_path(file) + (f", cell {cell}" if cell else "")
        parts.append(f"{within}, line{'s' * (len(lines) > 1)} {' and '.join(lines)}")
    return "; ".join(parts)


def styled(pieces: Pieces) -> Line:
    """A negative number that follows an operator gets brackets."""
    spans: Line = []
    for piece in filter(None, pieces):
        if isinstance(piece, Value):
            follows = spans and spans[-1].text.rstrip().endswith(("+", "−", "×", "/"))
            spans.append(Span((operand if follows else number)(piece.number), STYLES[piece.kind]))
        else:
            spans.append(Span({" - ": " − ", " * ": " × ", "-": "−"}.get(piece, piece)))
    return spans


def explain_outcome(timeline: LogTimeline, step: Step) -> list[Stage]:
    verdict, run, words = timeline.verdict, timeline.run, Words(timeline.world)
    if run.relearned:
        return [Stage("log", [reason("has no values; these are what a right loop would hold")])]
    if verdict.cannot_tell:
        return [Stage("log", [working(f"cannot tell: {verdict.cannot_tell}")])]
    if (index := timeline.telling_update(step.step)) is None:
        return [Stage("log", [working("nothing was written at this step")])]
    status = run.status[index]
    if status == RIGHT:
        return [Stage("log", [working(Span("this update is right", palette.GOOD))])]
    if status == EVALUATION:
        return [Stage("log", [working("evaluation: nothing was written in this episode")])]
    if status != WRONG:
        found = words.value(run.log.updates.after[index])
        return [Stage("log", [working(f"found {found}, unchecked: not every term is known")])]
    stages = [Stage("wrong", [working(found_and_expected(timeline, step, index))])]
    for mistake in verdict.mistakes[:1]:
        label = "maybe" if mistake.is_ambiguous else "cause"
        stages.append(Stage(label, [working(mistake.says), aside(words.formula(mistake.formula))]))
        stages.append(Stage("fix", [reason(mistake.fix)]))
    return stages


def update_of(timeline: LogTimeline, step: Step, index: int) -> Update:
    """One of the log's updates, among those of its step."""
    return step.updates[index - int(timeline.run.log.first_update(step.step - 1))]


def found_and_expected(timeline: LogTimeline, step: Step, index: int) -> Line:
    """With enough decimals to tell the two apart."""
    made, convert = timeline.run.log.updates, timeline.world.convert
    after, logged = float(made.after[index]), float(made.target[index])
    equations = Equations(update_of(timeline, step, index), timeline.world)

    def beside(found: float, expected: float) -> Line:
        places = range(equations.decimals, equations.decimals + 8)
        apart = (p for p in places if number(found, p) != number(expected, p))
        if (decimals := next(apart, None)) is None:
            return []
        shown = Span(number(found, decimals + 1), palette.ALERT)
        return line(shown, ", expected ", Span(number(expected, decimals), palette.GOOD))

    value = beside(convert(after), equations.after)
    target = [] if math.isnan(logged) else beside(convert(logged), equations.target)
    if math.isnan(after):
        return line("found no value, expected ", number(equations.after, equations.decimals))
    if not value:
        return line("found the target ", target) if target else line("the value itself is right")
    return line("found ", value, *(("; target ", target) if target else ()))
