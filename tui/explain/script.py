"""One judged update in the user's own terms: their source or log, their sum, and the fix."""

from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from math import isnan
from pathlib import Path
from typing import NamedTuple

from qtui.engine.checking.evidence import Difference, Finding, Pieces, Place, Role, Value, Worked
from qtui.engine.checking.judge import EVALUATION, RIGHT, WRONG
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.learning.agent import NONE
from qtui.engine.runs.events import Step
from qtui.tui import palette
from qtui.tui.explain.equations import Equations
from qtui.tui.explain.stage import Stage, Words, aside, reason, working
from qtui.tui.explain.verdict import decimals_apart, moved, styled, target_formula, update_of
from qtui.tui.numbers import number, result_decimals
from qtui.tui.text import Line, Span, line, width_of

CONTEXT = 40  # the most lines to show on each side of one that matters


class Listed(NamedTuple):
    """A line of source, or a row of a log."""

    place: Place
    text: Line
    note: Line  # what it gave in this update
    distance: int  # from the nearest line that went into the update; −1 for the one to look at


class JudgedStep:
    """The step's first wrong update, or else its first."""

    def __init__(self, timeline: LogTimeline, step: Step) -> None:
        self.timeline, self.step, self.words = timeline, step, Words(timeline.world)
        self.verdict, self.run, self.script = (
            timeline.verdict,
            timeline.run,
            timeline.verdict.script,
        )
        self.index = timeline.telling_update(step.step)
        self.status = None if self.index is None else int(self.run.status[self.index])
        self._worked = Worked()
        if self.script and self.index is not None:
            self._worked = self.script.worked(self.index)

    @cached_property
    def mistake(self) -> Difference | None:
        """The one that first shows here, or else the earliest of all."""
        mistakes = self.verdict.mistakes
        here = [each for each in mistakes if each.first == self.index]
        is_spoilt = self.verdict.first_wrong is None  # then no one update is the wrong one
        return next(iter(here + mistakes * (self.status == WRONG or is_spoilt)), None)

    @cached_property
    def finding(self) -> Finding | None:
        """Where there is no mistake to show."""
        return None if self.verdict.mistakes else next(iter(self.verdict.findings), None)

    @cached_property
    def focus(self) -> Place:
        """The line to look at."""
        if not self.script:
            return Place(self.run.log.source, self.run.log.first_row + self.step.step - 1)
        blamed, row = self.mistake or self.finding, self.step.step - 1
        place = (blamed and blamed.place) or self.script.place_of(Role.UPDATE, row)
        return place or Place(self.verdict.source, 1)

    @property
    def title(self) -> str:
        return Path(self.focus.file).name + (f", cell {self.focus.cell}" if self.focus.cell else "")

    @property
    def outcome(self) -> Span:
        unit = "backup" if self.run.plans else "update"
        if self.run.relearned:
            return Span("it has no values: these are what a right loop would hold")
        if self.status == WRONG:
            is_first = self.index == self.verdict.first_wrong
            return Span(f"{'the first' if is_first else 'a'} wrong {unit}", palette.ALERT)
        if self.status == RIGHT and not self.verdict.cannot_tell and not self.mistake:
            return Span(f"this {unit} is right", palette.GOOD)
        if self.status in (None, EVALUATION):
            return Span("nothing was written at this step")
        return Span(f"this {unit} was not checked")

    def listing(self) -> list[Listed]:
        return list(self._source() if self.script else self._rows())

    def _rows(self) -> Iterator[Listed]:
        log, value, here = self.run.log, self.words.value, self.step.step - 1
        for row in range(max(0, here - CONTEXT), min(len(log), here + CONTEXT)):
            first, stop = int(log.first_update(row)), int(log.first_update(row + 1))
            made = self.index if row == here else first if first < stop else None
            note = ""
            if made is not None:
                note = f"{value(self.run.working.before[made])} → {value(log.updates.after[made])}"
            place = self.focus._replace(line=log.first_row + row)
            text = moved(log, row, self.words)
            yield Listed(place, text, line(note), abs(row - here) or -1)

    def _source(self) -> Iterator[Listed]:
        assert self.script
        notes = self._notes()
        for within in dict.fromkeys(place._replace(line=0) for place in notes):
            texts = self.script.source(within).expandtabs(4).split("\n")
            noted = [place.line for place in notes if place._replace(line=0) == within]
            near = {n + step for n in noted for step in range(-CONTEXT, CONTEXT)}
            for n in sorted(n for n in near if 0 < n <= len(texts) and texts[n - 1].strip()):
                place = within._replace(line=n)
                distance = -1 if place == self.focus else min(abs(n - each) for each in noted)
                yield Listed(place, line(texts[n - 1].rstrip()), notes.get(place, []), distance)

    def _notes(self) -> dict[Place, Line]:
        """By line. The log says what the choice, the step and the update gave."""
        assert self.script
        step, words, places = self.step, self.words, self.script.phase_at(self.step.step - 1).places
        notes = {self.focus: line()} | {place: styled(gave) for place, gave in self._worked.lines}
        if Role.CHOICE in places and not self.run.log.state_values:
            notes[places[Role.CHOICE]] = line(f"action {words.action(step.action)}")
        if Role.STEP in places:
            left = words.state(step.state, palette.UPDATED)
            reached = words.state(step.next_state, palette.BOOTSTRAP)
            notes[places[Role.STEP]] = line(left, " → ", reached, ", ", words.payoff(step.reward))
        if Role.UPDATE in places and self.index is not None and not notes.get(places[Role.UPDATE]):
            old = Span(words.value(self.run.working.before[self.index]), palette.UPDATED)
            new = words.value(self.run.log.updates.after[self.index])
            notes[places[Role.UPDATE]] = line(old, " → ", new)
        return notes

    def sums(self, width: int) -> list[Stage]:
        """The user's over the textbook's."""
        if self.index is None or self.status == EVALUATION:
            return []
        equations = Equations(update_of(self.timeline, self.step, self.index), self.words.world)
        found = self.words.world.convert(float(self.run.log.updates.after[self.index]))
        decimals = equations.decimals
        if is_off := self.status == WRONG and bool(self.run.differs[self.index]):
            decimals = decimals_apart(found, equations.after, decimals) or decimals
        pieces, equals, symbols = self._textbook(equations, decimals)
        theirs, right = _aligned(styled(self._worked.sum, decimals), styled(pieces, decimals))
        if not theirs and self.mistake and self.mistake.formula:
            theirs = line(self.words.formula(self.mistake.formula))
        wrote = Span(
            number(found, decimals + is_off),
            palette.ALERT if is_off else "",
        )
        link = equals if self._worked.sum else ", and wrote " if theirs else "wrote "
        own = Stage("yours", [working(theirs, link, wrote)])
        if (self.verdict.cannot_tell and not self.run.relearned) or isnan(equations.after):
            return [own]
        result = Span(number(equations.after, decimals), palette.GOOD)
        right = line(right, equals, result) if right else line(result)
        if width_of(right) + len(symbols) + 12 < width:
            right = line(right, Span(f"   {symbols}", palette.FAINT))
        return [own] * (not self.run.relearned) + [Stage("textbook", [working(right)])]

    def _textbook(self, equations: Equations, decimals: int) -> tuple[Pieces, str, str]:
        """The right sum, whether it adds up exactly as it is printed, and the same in symbols."""
        if self.run.plans:
            return list(takewhile(lambda piece: piece != " = ", self._worked.textbook)), " = ", ""
        update, old = equations.update, Value(equations.before, "old")
        table, formula = "V" if self.run.log.state_values else "Q", target_formula(self.run, update)
        pieces: list[str | Value] = [old, " + ", Value(update.alpha), " * "]
        if equations.by_trace:
            pieces += [Value(equations.td_error), " * ", Value(update.trace)]
            return pieces, " ≈ ", f"{table} + α × δ × e"
        pieces += ["(", Value(equations.rewards, "reward")]
        if update.next_state != NONE:
            pieces += [" + ", Value(update.discount), " * ", Value(equations.next_value, "next")]
        numbers = old.number, update.alpha, equations.rewards, update.discount, equations.next_value
        exact = result_decimals(
            lambda q, a, r, g, v: q + a * (r + g * v - q), numbers, equations.after, decimals
        )
        symbols = f"{table} + α × ({self.words.formula(formula)} − {table})"
        return [*pieces, " - ", old, ")"], " = " if exact == decimals else " ≈ ", symbols

    def advice(self) -> list[Stage]:
        if mistake := self.mistake:
            others = [aside(f"or {each.says}") for each in mistake.alternatives]
            label = "maybe" if mistake.is_ambiguous else "cause"
            cause = Stage(label, [reason(mistake.says), *others])
            return [cause, Stage("fix", [working(mistake.fix)])]
        if self.verdict.cannot_tell:
            return [Stage("unclear", [working(self.verdict.cannot_tell)])]
        return [Stage("finding", [working(self.finding.message)])] if self.finding else []


def _aligned(theirs: Line, right: Line) -> tuple[Line, Line]:
    """Sums of one shape get their numbers in columns, and those that differ are marked."""
    signs = [
        [s.text for s in spans if not any(map(str.isdigit, s.text))] for spans in (theirs, right)
    ]
    if len(theirs) != len(right) or signs[0] != signs[1]:
        return theirs, right
    widths = [max(len(a.text), len(b.text)) for a, b in zip(theirs, right, strict=True)]
    marked = [
        a if a.text == b.text else Span(a.text, palette.ALERT)
        for a, b in zip(theirs, right, strict=True)
    ]
    upper, lower = (
        [Span(span.text.center(wide), span.style) for span, wide in zip(spans, widths, strict=True)]
        for spans in (marked, right)
    )
    return upper, lower
