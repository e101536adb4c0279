"""A log's columns: the names that they go by, and how their fields are read."""

import json
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from qtui.engine.decimals import MISSING
from qtui.engine.errors import InputError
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

# Each column, and its other names with only their letters and digits, the likeliest first.
_NEXT = "{0}p {0}prime next{0} {0}next new{0} {0}new {0}2 {0}t1 {0}tp1 {0}1"
NAMES = {
    "state": "s st obs observation currentstate curstate oldstate prevstate fromstate from s0",
    "action": "a at act actiontaken chosenaction move a0",
    "reward": "r rew rt rt1 rwd cost",
    "next_state": " ".join(map(_NEXT.format, ("s", "state", "obs", "observation")))
    + " ns tostate to successor",
    "next_action": " ".join(map(_NEXT.format, ("a", "action"))) + " na",
    "terminated": "terminal term isterminal isterminated",
    "truncated": "trunc timeout timelimit istruncated",
    "done": "isdone end ended finished episodedone d",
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
_TRUTH_WORDS = dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "vrai"), 1.0)
_TRUTH_WORDS |= dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "faux"), 0.0)
_BLANKS = {*MISSING, "nan", "nil", "-"}


def bare(heading: str) -> str:
    """A heading as `NAMES` spells it: s′, s' and s_ are all sp."""
    primed = re.sub(r"(?<=\w)['′’_]$", "p", re.sub(r"\s+[(\[].*[)\]]$", "", heading.strip()))
    return re.sub(r"[\W_]", "", primed).lower()


@lru_cache(16)
def columns_in(headings: tuple[str, ...]) -> Mapping[str, str]:
    """The heading that stands for each known column."""
    spelled = {bare(heading): heading for heading in reversed(headings)}
    found = {}
    for column, others in NAMES.items():
        if name := next((n for n in (bare(column), *others.split()) if n in spelled), None):
            found[column] = spelled.pop(name)
            if headings.count(found[column]) > 1:
                raise InputError(f"two columns are named {found[column]!r}. Rename one")
    if "state" not in found and "s1" in spelled:  # beside s2
        found["state"] = spelled["s1"]
    return found


def name_of(label: Any) -> str:
    """One spelling for a state or an action, however it was printed: 3, 3.0 or np.int64(3)."""
    text = "" if label is None else str(label).strip()
    if text.isdigit():
        return text.lstrip("0") or "0"
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)
    if grouped := re.fullmatch(r"[(\[]([^()\[\]]{1,200})[)\]]", text):
        parts = re.split(r"\s*,\s*" if "," in text else r"\s+", grouped[1].strip(" ,"))
        truths = {"True": "1", "False": "0", "true": "1", "false": "0"}
        names = [truths.get(part) or name_of(part) for part in parts]
        return f"({','.join(names)})" if len(names) > 1 else names[0]
    if re.fullmatch(r"[-+]?\d{1,15}([.,]0*|\.\d+e\+\d\d)?", text):
        value = float(text.replace(",", "."))
        return str(int(value)) if value.is_integer() else text
    return text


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
            return self.actions.read(fields, absent={*_BLANKS, "-1"} - self.actions.names.keys())
        if column in self.labels:
            return self.labels[column].read(fields)
        if column in TRUTHS:
            truths = {field: _truth(field) for field in set(fields)}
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


def _truth(field: Any) -> float:
    name = name_of(field).lower().removeprefix("np.").removesuffix("_")
    if name not in _TRUTH_WORDS and name not in _BLANKS:
        raise ValueError
    return _TRUTH_WORDS.get(name, math.nan)


def _number(field: Any, number: Callable[[str], float]) -> float:
    if field is None:
        return math.nan
    return number(field.strip()) if isinstance(field, str) else float(field)
