"""What a rule said about a step, with its sentences filled in."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from qtui.engine.learning.tape import About
from qtui.engine.runs.events import Note, Step
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted, number


def notes_of(step: Step, about: About, updates_made: int | None = None) -> list[Note]:
    return [
        note
        for note in step.notes
        if note.sentence.about is about and updates_made in (None, note.updates_made)
    ]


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
