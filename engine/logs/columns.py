"""A log's columns: the names that they go by, and how their fields are read."""

import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from qtui.engine.errors import InputError
from qtui.engine.headings import BLANKS, STEP_COLUMNS, find_columns, name_of, require_once, truth
from qtui.engine.learning.agent import NONE
from qtui.engine.worlds.world import MOST_ACTIONS

MOST_STATES = 1_000_000
LISTED_UPDATE = np.dtype(
    [(name, "i4") for name in ("row", "state", "action")]
    + [(name, "f8") for name in ("before", "after", "alpha", "trace", "target")]
)

REQUIRED = "state", "action", "reward", "next_state"  # a log of state values needs no action
STATES = "state", "next_state"
ACTIONS = "action", "next_action", "bootstrap_action"
TRUTHS = "terminated", "truncated", "done", "explored"
LABELS = "episode", "run", "seed", "table"
NOTES = "seen", "written", "legal", "setup", "updates"  # JSON, and empty in most rows

NAMES = STEP_COLUMNS | {
    "truncated": "trunc timeout timelimit istruncated",
    "episode": "ep epi episodeid episodenumber episodenum episodeno episodeindex",
    "step": "t timestep globalstep totalsteps",
    "run": "runid runno runnumber trial",
    "seed": "",
    "explored": "explore exploring israndom",
    "epsilon": "eps ε",
    "alpha": "lr learningrate stepsize α",
    "target": "tdtarget qtarget",
    "expected_value": "",
    "q_before": "qold oldq before oldvalue valuebefore qprev prevq previousq currentq qsabefore"
    " qsaold oldqvalue qvaluebefore",
    "q_after": "qnew newq after newvalue valueafter qupdated updatedq qsaafter qsanew newqvalue"
    " qvalueafter q qsa qvalue qval",
    "v_before": "vold oldv vprev",
    "v_after": "vnew newv vupdated v vs",
    "table": "",
    "bootstrap_action": "",
    "update_count": "",
    **dict.fromkeys(NOTES, ""),
}


@lru_cache(16)
def columns_in(headings: tuple[str, ...]) -> Mapping[str, str]:
    """The heading that stands for each column of a log."""
    found = find_columns(headings, NAMES)
    require_once(headings, found.values())
    return found


class Labels(dict[Any, int]):
    """Numbers the labels of a column in the order met. Each spelling is parsed once."""

    def __init__(self, what: str, most: int) -> None:
        self.what, self.most = what, most
        self.names: dict[str, int] = {}

    def __missing__(self, label: Any) -> int:
        name = name_of(label)
        self[label] = self.names.setdefault(name, len(self.names)) if name else NONE
        if len(self.names) > self.most:
            advice = "A table needs discrete ones: log the bin, not the measurement"
            raise InputError(f"more than the limit of {self.most:,} {self.what}. {advice}")
        return self[label]

    def read(self, fields: Sequence[Any], absent: Collection[str] = ()) -> NDArray[np.int32]:
        """`absent` lists the words that stand for no label."""
        try:
            codes: Mapping[Any, int] = self
            if absent:
                spellings = dict.fromkeys(fields)
                codes = {f: NONE if name_of(f).lower() in absent else self[f] for f in spellings}
            return np.fromiter(map(codes.__getitem__, fields), np.int32, len(fields))
        except TypeError:  # JSON's lists and objects cannot be keys
            return self.read([None if field is None else str(field) for field in fields], absent)


class Fields:
    """Turns a block of a column's fields into an array. A bad field raises ValueError."""

    def __init__(self) -> None:
        self.states, self.actions = Labels("states", MOST_STATES), Labels("actions", MOST_ACTIONS)
        self.labels = {column: Labels(column + "s", 2**30) for column in LABELS}
        self.labels |= dict.fromkeys(STATES, self.states) | dict.fromkeys(ACTIONS, self.actions)

    def read(
        self, column: str, fields: Sequence[Any], number: Callable[[str], float], plain: bool
    ) -> NDArray[Any]:
        """`plain` says that `float` agrees with `number` wherever it succeeds."""
        if column in ("next_action", "bootstrap_action"):
            return self.actions.read(fields, absent={*BLANKS, "-1"} - self.actions.names.keys())
        if column in self.labels:
            return self.labels[column].read(fields)
        if column in TRUTHS:
            truths = {field: truth(field) for field in set(fields)}
            if len(truths) == 1:
                return np.full(len(fields), truths[fields[0]], np.float32)
            return np.fromiter(map(truths.__getitem__, fields), np.float32, len(fields))
        if plain:
            with suppress(msgspec.ValidationError):  # it parses several times faster than `float`
                return np.array(msgspec.convert(fields, list[float], strict=False), np.float64)
        return np.array([_number(field, number) for field in fields], np.float64)

    def cells(self, row: int, note: Any) -> list[tuple[int, int, int, float]]:
        """A note such as {"36": [0.5, null]}: values by state and action."""
        return [
            (row, self.states[state], self.actions[action], float(value))
            for state, values in (json.loads(note) if isinstance(note, str) else note).items()
            for action, value in enumerate(values)
            if value is not None and name_of(state)
        ]

    def updates(self, row: int, note: Any) -> list[tuple[Any, ...]]:
        """A note that lists a step's updates, as `qtui trace` writes it."""
        numbers = "q_before", "q_after", "alpha", "trace", "target"
        return [
            (
                row,
                self.states[each["state"]],
                self.actions[each["action"]],
                *(float(each.get(name, math.nan)) for name in numbers),
            )
            for each in note
        ]


def _number(field: Any, number: Callable[[str], float]) -> float:
    if field is None:
        return math.nan
    return number(field.strip()) if isinstance(field, str) else float(field)
