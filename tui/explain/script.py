"""One judged update in the user's own terms: their source or log, their sum, and the fix."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import inf, isnan
from pathlib import Path
from typing import NamedTuple

from qtui.engine.checking.evidence import Difference, Pieces, Place, Role, Value, Worked
from qtui.engine.checking.run import EVALUATION, RIGHT, WRONG
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.learning.agent import NONE
from qtui.engine.runs.events import Step
from qtui.tui import palette
from qtui.tui.explain.equations import Equations
from qtui.tui.explain.stage import Remark, Stage, Words, aside, reason, working
from qtui.tui.explain.verdict import moved, styled
from qtui.tui.numbers import number, result_decimals
from qtui.tui.text import Line, Part, Span, joined, line, width_of

CONTEXT = 40  # the most lines to show on each side of one that matters
MOST_ACTIONS = 12  # whose values are listed


class Listed(NamedTuple):
    """A line of source, or a row of a log."""

    place: Place
    text: Line
    note: Line  # what it gave in this update
    distance: int  # from the nearest line that went into the update; −1 for the one to look at


class JudgedStep:
    """Of a step's updates, the one where a mistake first shows, or else the first wrong one."""

    def __init__(
        self, timeline: LogTimeline, step: Step, mistake: Difference | None = None
    ) -> None:
        self.step, self.words, self.verdict = step, Words(timeline.world), timeline.verdict
        self.run, self.script, mistakes = timeline.run, self.verdict.script, self.verdict.mistakes
        first = int(self.run.log.first_update(step.step - 1))
        made = range(first, first + len(step.updates))
        self.mistake = mistake or next((each for each in mistakes if each.first in made), None)
        wrong = (index for index in made if self.run.status[index] == WRONG)
        self.index = self.mistake.first if self.mistake else next(wrong, first)
        self.update = step.updates[self.index - first] if made else None
        self.status = int(self.run.status[self.index]) if made else EVALUATION
        self._is_off = self.status == WRONG and bool(self.run.differs[self.index])
        if mistakes and (self.status == WRONG or self.verdict.first_wrong is None):
            self.mistake = self.mistake or mistakes[0]
        self.finding = None if mistakes else next(iter(self.verdict.findings), None)
        self._worked = self.script.worked(self.index) if self.script and made else Worked()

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
        if self.status == EVALUATION:
            return Span("nothing was written at this step")
        return Span(f"this {unit} was not checked")

    def listing(self) -> list[Listed]:
        return list(self._source() if self.script else self._rows())

    def _rows(self) -> Iterator[Listed]:
        log, here = self.run.log, self.step.step - 1
        for row in range(max(0, here - CONTEXT), min(len(log), here + CONTEXT)):
            first, stop = int(log.first_update(row)), int(log.first_update(row + 1))
            note = self._change(self.index if row == here else first) if first < stop else []
            place = self.focus._replace(line=log.first_row + row)
            yield Listed(place, moved(log, row, self.words), note, abs(row - here) or -1)

    def _change(self, index: int) -> Line:
        old = Span(self.words.value(self.run.working.before[index]), palette.UPDATED)
        return line(old, " → ", self.words.value(self.run.log.updates.after[index]))

    def _source(self) -> Iterator[Listed]:
        assert self.script
        notes = self._notes()
        for within in dict.fromkeys(place._replace(line=0) for place in notes):
            texts = (source := self.script.source(within)).expandtabs(4).split("\n")
            own = [place.line for place in notes if place._replace(line=0) == within]
            noted = own + [n for lines in _statements(source) if {*own} & {*lines} for n in lines]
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
        if Role.UPDATE in places and self.update and not notes.get(places[Role.UPDATE]):
            notes[places[Role.UPDATE]] = self._change(self.index)
        return notes

    def sums(self, width: int) -> list[Stage]:
        """The user's over the textbook's."""
        if self.update is None or self.status == EVALUATION:
            return []
        equations, decimals, found = self._printed
        pieces, equals, symbols = self._textbook(equations, decimals)
        theirs, right = _aligned(styled(self._worked.sum, decimals), styled(pieces, decimals))
        own = Stage("yours", [working(theirs, equals, found) if theirs else self._logged()])
        is_unknown = isnan(equations.after) or (self.run.plans and not self._is_off)
        if is_unknown or (self.verdict.cannot_tell and not self.run.relearned):
            return [own]
        result = Span(number(equations.after, decimals), palette.GOOD)
        remarks = [working(right, equals * bool(right), result), aside(symbols)]
        if width_of(remarks[0].spans) + len(symbols) + 12 < width:
            remarks = [working(remarks[0].spans, "   ", remarks[1].spans)]
        return [own] * (not self.run.relearned) + [Stage("textbook", remarks)]

    def in_full(self, width: int) -> list[Stage]:
        """For a report, which has no other panes to show the step and the next values."""
        step, update, words, log = self.step, self.update, self.words, self.run.log
        assert update
        within = f"{'sweep' if self.run.plans else 'episode'} {step.episode:,}"
        what = f"state {words.state(step.state).text}" if self.run.plans else ""
        at = [f"{log.row_name(step.step - 1)}, {within}", what or moved(log, step.step - 1, words)]
        stages = [Stage("at", [working(each) for each in at])]
        if update.pair != (step.state, step.action):
            stages.append(Stage("writes", [working(f"Q({words.pair(*update.pair)})")]))
        values = enumerate(step.next_values[update.table].tolist())
        offered = [f"{words.action(a)}: {words.value(v)}" for a, v in values if v != -inf]
        if 1 < len(offered) <= MOST_ACTIONS and update.next_state == step.next_state:
            taken = "" if step.next_action is None else f"; a′ is {words.action(step.next_action)}"
            stages.append(Stage("Q(s′,·)", [working(", ".join(offered), taken)]))
        equations, decimals, found = self._printed
        outcome = working("found ", found, f", expected {number(equations.after, decimals)}")
        return [*stages, *self.sums(width), Stage("value", [outcome])]

    @cached_property
    def _printed(self) -> tuple[Equations, int, Span]:
        """The right sum, enough decimals to tell a wrong value from it, and the value found."""
        assert self.update
        sums, after = Equations(self.update, self.words.world), self.run.log.updates.after
        found = self.words.world.convert(after[self.index])
        enough = range(sums.decimals, sums.decimals + 8 * self._is_off)
        apart = (each for each in enough if number(found, each) != number(sums.after, each))
        decimals = next(apart, sums.decimals)
        text = number(found, decimals + self._is_off)
        return sums, decimals, Span(text, palette.ALERT * self._is_off)

    def _logged(self) -> Remark:
        """What is known of an update without its source."""
        log, words = self.run.log, self.words
        target = log.updates.target[self.index]
        written = log.written[log.written["update"] == self.index][: 0 if self.script else 4]
        parts: list[Part] = [
            words.formula(self.mistake.formula) if self.mistake else "",
            "" if isnan(target) else f"target {words.value(target)}",
            line("wrote ", self._printed[2]),
            *(f"Q({words.pair(s, a)}) became {words.value(v)}" for _, s, a, v in written.tolist()),
        ]
        return working(joined("; ", parts))

    def _textbook(self, equations: Equations, decimals: int) -> tuple[Pieces, str, str]:
        """The right sum, whether it adds up exactly as it is printed, and the same in symbols."""
        if self.run.plans:
            return [], " = ", ""
        update, old = equations.update, Value(equations.before, "old")
        table = "V" if self.run.log.state_values else "Q"
        pieces: list[str | Value] = [old, " + ", Value(update.alpha), " * "]
        if equations.by_trace:
            pieces += [Value(equations.td_error), " * ", Value(update.trace)]
            return pieces, " ≈ ", f"{table} + α × δ × e"
        pieces += ["(", Value(equations.rewards, "reward")]
        target = self.words.r if update.span == 1 else f"{update.span} discounted rewards"
        if update.next_state != NONE:
            pieces += [" + ", Value(update.discount), " * ", Value(equations.next_value, "next")]
            power = f"^{update.span}" * (update.span > 1)
            target += f" + γ{power} × {self.words.formula(self.run.loop.rule.bootstrap.value)}"
        q, alpha, ahead = equations.before, update.alpha, [update.discount, equations.next_value]
        products = [q], [alpha, equations.rewards], [alpha, *ahead], [alpha, -q]
        exact = result_decimals(products, equations.after, decimals)
        equals = " = " if exact == decimals else " ≈ "
        return [*pieces, " - ", old, ")"], equals, f"{table} + α × ({target} − {table})"

    def advice(self) -> list[Stage]:
        if mistake := self.mistake:
            others = [aside(f"or {each.says}") for each in mistake.alternatives]
            label = "maybe" if mistake.is_ambiguous else "cause"
            cause = Stage(label, [reason(mistake.says), *others])
            here = (m for m in self.verdict.mistakes if m.first == self.index and m is not mistake)
            also = [reason(f"line {each.line}: {each.says}. {each.fix}") for each in here]
            return [cause, Stage("fix", [working(mistake.fix)]), Stage("also", also)]
        if self.verdict.cannot_tell:
            return [Stage("unclear", [working(self.verdict.cannot_tell)])]
        return [Stage("finding", [working(self.finding.message)])] if self.finding else []


@lru_cache(8)
def _statements(source: str) -> list[range]:
    """The lines of each simple statement that has several."""
    try:
        nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    except (SyntaxError, ValueError):  # it may be for a later Python than ours
        return []
    spans = (range(n.lineno, (n.end_lineno or 0) + 1) for n in nodes if not hasattr(n, "body"))
    return [lines for lines in spans if len(lines) > 1]


def _aligned(theirs: Line, right: Line) -> tuple[Line, Line]:
    """Sums of one shape get their numbers in columns, and those that differ are marked."""
    signs = [[text for text, _ in each if not re.search(r"\d", text)] for each in (theirs, right)]
    if len(theirs) != len(right) or signs[0] != signs[1]:
        return theirs, right
    upper, lower = [], []
    for (own, own_style), (due, style) in zip(theirs, right, strict=True):
        wide = max(len(own), len(due))
        upper.append(Span(own.center(wide), own_style if own == due else palette.ALERT))
        lower.append(Span(due.center(wide), style))
    return upper, lower
