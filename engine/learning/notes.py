"""What a rule says about its own work, in its own words.

A rule declares a sentence once, and puts it on the tape with `note` at the moment that it is
true. The explanation prints what it finds there, so it needs to know no rule.
"""

from dataclasses import dataclass
from enum import Enum, auto
from zlib import crc32

from qtui.engine.kernel import kernel
from qtui.engine.learning.tape import Tape


class About(Enum):
    """Where in a step's explanation a sentence belongs."""

    CHOICE = auto()  # the action just taken
    STEP = auto()  # a stage of its own, before any update
    TARGET = auto()  # the update that the rule makes next
    RESULT = auto()  # the update that it made last
    SOURCE = auto()  # a line of a user's file


@dataclass(frozen=True)
class Sentence:
    """A template. Its fields are filled from the note, in the world's own names and units.

    {pair}: the note's state and action. {0} to {3}: its numbers; {0:value} is one that a cost
    world shows as a cost, and {0:step} counts steps, or any other noun.
    """

    about: About
    text: str
    label: str = ""  # of its stage, for a sentence about the step
    lead: str = ""  # if given, notes in a row are one list, and this comes before it


SENTENCES: dict[int, Sentence] = {}


def sentence(about: About, text: str, *, label: str = "", lead: str = "") -> int:
    """Declare a sentence. Its number is the same in every process, as cached code needs."""
    declared = Sentence(about, text, label, lead)
    number = crc32(repr(declared).encode())
    SENTENCES[number] = declared
    return number


@kernel
def note(tape: Tape, sentence: int, state: int, action: int, numbers: tuple[float, ...]) -> None:
    """Put a sentence on the tape, about a pair, with one to four numbers."""
    if tape.detailed and tape.used[2] < len(tape.notes):
        row = tape.notes[tape.used[2]]
        row["row"], row["updates_made"], row["sentence"] = tape.used[0], tape.used[1], sentence
        row["state"], row["action"] = state, action
        for index in range(len(numbers)):
            tape.noted[tape.used[2], index] = numbers[index]
        tape.used[2] += 1
