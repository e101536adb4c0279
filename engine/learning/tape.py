"""The tape: what each step computed, written down as it happens.

Events, traces, breakpoints and a value's history only read the tape, so what users see is
what was computed and never a second calculation.

A rule declares a sentence once, and puts it on the tape with `note` at the moment that it is
true. The explanation prints what it finds there, so it needs to know no rule.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple
from zlib import crc32

import numpy as np

from qtui.engine.arrays import Floats, Ints, Records
from qtui.engine.kernel import kernel

STEP = np.dtype(
    [
        ("episode", "i8"),
        ("episode_step", "i8"),
        ("reward", "f8"),
        ("state", "i4"),
        ("next_state", "i4"),
        ("action", "i2"),
        ("next_action", "i2"),
        ("explored", "?"),
        ("terminated", "?"),
        ("truncated", "?"),
        ("slip", "u1"),
    ],
    align=True,
)


class Update(NamedTuple):
    """q_after = q_before + alpha × td_error × trace; target = rewards + discount × next_value."""

    table: int  # the one written: 0, or 1 or 2 for a rule with two tables
    state: int
    action: int
    rewards: float  # the discounted sum of the next `span` rewards
    span: int  # 0 where a user's rule gave the target whole, as `rewards`
    discount: float
    next_state: int  # NONE where the episode terminated, or ALL_OUTCOMES
    next_action: int  # or NONE, BEST or AVERAGE
    next_table: int  # the one read
    next_value: float
    target: float
    td_error: float
    alpha: float
    trace: float
    q_before: float
    q_after: float
    policy_changed: bool

    @property
    def pair(self) -> tuple[int, int]:
        return self.state, self.action


# An `Update`, with the row of the step that made it.
_STORED_AS = {int: "i4", float: "f8", bool: "?"}
_FIELDS = [(name, _STORED_AS[kind]) for name, kind in Update.__annotations__.items()]
UPDATE = np.dtype([("row", "i4"), *_FIELDS], align=True)

# A step has room for two choices: its own action, and the next one if the rule commits.
TAKEN, NEXT = 0, 1
CHOICE = np.dtype(
    [("made", "?"), ("explored", "?"), ("action", "i2"), ("draw", "f8"), ("level", "f8")],
    align=True,
)

# What a rule said. `updates_made` is how many the tape held by then.
NOTE = np.dtype(
    [("row", "i4"), ("updates_made", "i4"), ("sentence", "u4"), ("state", "i4"), ("action", "i4")]
)
NOTED_NUMBERS = 4


class Tape(NamedTuple):
    on: bool
    with_updates: bool  # a breakpoint on steps alone runs a fifth faster without them
    detailed: bool  # whether all from `choices` on is written too
    used: Ints  # how many rows of `steps`, of `updates` and of `notes` are filled
    running: Ints  # one number: the user's line that ran last, negated in an exploration
    room: int  # the most updates that one step can make
    steps: Records
    updates: Records
    choices: Records  # [row, TAKEN or NEXT]
    values: Floats  # [row, TAKEN or NEXT, action]: what the choice was made from
    scores: Floats  # likewise: its probabilities or scores
    next_values: Floats  # [row, table, action]: Q(s′,·) before the step's updates
    notes: Records  # a step begins only while half of them are free
    noted: Floats  # [note]: its numbers

    def filled(self) -> tuple[Records, Records]:
        return self.steps[: self.used[0]], self.updates[: self.used[1]]


def blank_tape(rows: int, room: int, tables: int, actions: int, detailed: bool) -> Tape:
    """A tape for up to `rows` steps. With no rows, it is off."""
    details, notes = (rows, min(max(2**11, 16 * room, 64 * rows), 2**18)) if detailed else (0, 0)
    return Tape(
        on=rows > 0,
        with_updates=rows > 0,
        detailed=detailed,
        used=np.zeros(3, np.int64),
        running=np.zeros(1, np.int64),
        room=room,
        steps=np.empty(rows, STEP),
        updates=np.empty(max(rows, min(rows * room, 2**16)) + room if rows else 0, UPDATE),
        choices=np.zeros((details, 2), CHOICE),
        values=np.zeros((details, 2, actions)),
        scores=np.zeros((details, 2, actions)),
        next_values=np.zeros((details, tables, actions)),
        notes=np.empty(notes, NOTE),
        noted=np.zeros((notes, NOTED_NUMBERS)),
    )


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
