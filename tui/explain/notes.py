"""What a rule noted about a step: its own sentences, or the lines of a user's file that ran."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from qtui.engine.learning.own.recording import NUMBER, ROW, TRUTH
from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import SENTENCES, About
from qtui.engine.runs.events import Note, Step, Update
from qtui.tui import palette
from qtui.tui.explain.stage import Remark, Words, evidence, working
from qtui.tui.numbers import counted, decimals_for, number
from qtui.tui.text import Part, Span, joined, line


def notes_of(step: Step, about: About, updates_made: int | None = None) -> list[Note]:
    notes = (note for note in step.notes if note.sentence.about is about)
    return [note for note in notes if updates_made in (None, note.updates_made)]


def said(notes: Iterable[Note], words: Words) -> list[str]:
    """One text for each note, or for each run of notes that make a list."""
    texts: list[str] = []
    for lead, run in groupby(notes, lambda note: note.sentence.lead):
        items = [_filled(note, words) for note in run]
        texts += [lead + ", ".join(items)] if lead else items
    return texts


def _filled(note: Note, words: Words) -> str:
    numbers = (_Field(value, words) for value in note.numbers)
    return note.sentence.text.format(*numbers, pair=words.pair(note.state, note.action))


class _Field(NamedTuple):
    value: float
    words: Words

    def __format__(self, kind: str) -> str:
        if kind == "value":
            return self.words.value(self.value)
        return counted(int(self.value), self.words.formula(kind)) if kind else number(self.value)


MOST_LISTED = 6


def arguments(step: Step, update: Update, settings: Settings, words: Words) -> list[Remark]:
    """What a `target` function was called with, under the names that it gives them."""
    values = step.next_values[0][words.world.available[step.next_state]].tolist()
    reward = Span(number(step.reward), palette.REWARD)
    ahead = Span(_listed(values, len(values)), palette.BOOTSTRAP)
    given: list[Part] = [reward, f"{update.discount:g}", ahead, f"{settings.param:g}"]
    named = zip(settings.rule.given, given, strict=False)
    return [evidence(joined(", ", (line(f"{name} ", value) for name, value in named)))]


def lines_run(step: Step, rule: Rule, updates_made: int) -> list[Remark]:
    """Those since the update before. A line that ran several times shows its last result."""
    latest = {note.state: note for note in notes_of(step, About.SOURCE, updates_made)}
    statements = rule.program.statements if rule.program else []
    lines = []
    for index, note in sorted(latest.items()):
        margin = Span(f"{statements[index].line:>2} │ ", palette.FAINT)
        result = line(" → ", Span(text, palette.STRONG)) if (text := _result(note)) else ""
        lines.append(evidence(margin, statements[index].text, result))
    if lines and updates_made < len(step.updates):  # a small pane keeps the last of them
        lines[-1] = working(lines[-1].spans)
    return lines


def _result(note: Note) -> str:
    if note.sentence is SENTENCES[ROW]:
        return _listed(note.numbers[: note.action], note.action)
    if note.sentence is SENTENCES[TRUTH]:
        return str(bool(note.numbers[0]))
    return number(note.numbers[0]) if note.sentence is SENTENCES[NUMBER] else ""


def _listed(values: list[float], length: int) -> str:
    shown = [number(value, decimals_for(values)) for value in values[:MOST_LISTED]]
    return f"[{', '.join(shown + ['…'] * (length > len(shown)))}]"
