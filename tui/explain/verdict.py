"""A verdict's checks in words, and one judged update beside the textbook's."""

import os
from contextlib import suppress
from itertools import groupby

from qtui.engine.checking.evidence import Check, Pieces, Place, Result, Value
from qtui.engine.checking.verdict import Verdict
from qtui.engine.logs.log import Log
from qtui.tui import palette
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
OF_PLANNING = {
    Check.SUM: "the next values are weighed by their chances, and by γ",
    Check.CELL: "each backup is written to its own state",
}
STYLES = {"old": palette.UPDATED, "next": palette.BOOTSTRAP, "reward": palette.REWARD, "other": ""}


def check_name(check: Check) -> str:
    return check.replace("_", " ")


def check_line(verdict: Verdict, check: Check) -> Line:
    result, says = verdict.outcome(check)
    if result is Result.CONFIRMED:
        usual = CONFIRMED | OF_PLANNING if verdict.run and verdict.run.plans else CONFIRMED
        said = Span(says or usual[check], palette.FAINT)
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
