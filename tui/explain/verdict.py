"""A verdict's checks in words, and one judged update beside the textbook's."""

import math
import os
from contextlib import suppress
from itertools import groupby

from qtui.engine.checking.evidence import Check, Pieces, Place, Result, Value
from qtui.engine.checking.run import JudgedRun
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.checking.verdict import Verdict
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import Log
from qtui.engine.runs.events import Step, Update
from qtui.tui import palette
from qtui.tui.explain.equations import Equations
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import number, operand
from qtui.tui.text import Line, Span, joined, line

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


def styled(pieces: Pieces, decimals: int | None = None) -> Line:
    """A negative number that follows an operator gets brackets."""
    spans: Line = []
    for piece in filter(None, pieces):
        if isinstance(piece, Value):
            follows = spans and spans[-1].text.rstrip().endswith(("+", "−", "×", "/"))
            text = (operand if follows else number)(piece.number, decimals)
            spans.append(Span(text, STYLES[piece.kind]))
        else:
            spans.append(Span({" - ": " − ", " * ": " × ", "-": "−"}.get(piece, piece)))
    return spans


def moved(log: Log, row: int, words: Words) -> Line:
    """One row, such as `state (0,9), action right → (0,10), reward −1`."""
    state = Span(f"state {words.state(log.state[row]).text}", palette.UPDATED)
    by = " → " if log.state_values else f", action {words.action(log.action[row])} → "
    reached = words.state(log.next_state[row], palette.BOOTSTRAP)
    end = "terminated" if log.terminated[row] else "truncated" if log.truncated[row] else ""
    return joined(", ", [line(state, by, reached), words.payoff(log.reward[row]), end])


def target_formula(run: JudgedRun, update: Update) -> str:
    rewards = "c" if run.log.costs else "r"
    rewards = rewards if update.span == 1 else f"{update.span} discounted rewards"
    if update.next_state == NONE:
        return rewards
    discount = "γ" if update.span == 1 else f"γ^{update.span}"
    return f"{rewards} + {discount} × {run.loop.rule.bootstrap.value}"


def decimals_apart(found: float, expected: float, least: int) -> int | None:
    """The fewest at which the two differ, if any reasonable number will do."""
    return next(
        (d for d in range(least, least + 8) if number(found, d) != number(expected, d)), None
    )


def update_of(timeline: LogTimeline, step: Step, index: int) -> Update:
    """One of the log's updates, among those of its step."""
    return step.updates[index - int(timeline.run.log.first_update(step.step - 1))]


def found_and_expected(timeline: LogTimeline, step: Step, index: int) -> Line:
    """With enough decimals to tell the two apart."""
    made, convert = timeline.run.log.updates, timeline.world.convert
    after, logged = float(made.after[index]), float(made.target[index])
    equations = Equations(update_of(timeline, step, index), timeline.world)

    def beside(found: float, expected: float) -> Line:
        if (decimals := decimals_apart(found, expected, equations.decimals)) is None:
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
