"""A log's columns: the names that they go by, and how their fields become arrays."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import compress
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from qtui.engine.errors import InputError, error_at, located
from qtui.engine.headings import BLANKS, STEP_COLUMNS, find_columns, name_of, require_once, truth
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import CELL, Setup
from qtui.engine.worlds.world import MOST_ACTIONS

MOST_STATES = 1_000_000
LISTED_UPDATE = np.dtype(
    [(name, "i4") for name in ("row", "state", "action")]
    + [(name, "f8") for name in ("before", "after", "alpha", "trace", "target")]
)

REQUIRED = "state", "action", "reward", "next_state"  # a log of state values needs no action
TRUTHS = "terminated", "truncated", "done", "explored"
# Columns of JSON, which are empty in most rows, and the records that they hold.
NOTES = {"seen": CELL, "written": CELL, "legal": CELL, "updates": LISTED_UPDATE}
_FORMS = dict.fromkeys(NOTES, 'values by state, such as {"36": [0.5, null]}')
_FORMS |= dict.fromkeys(TRUTHS, "true or false") | {"updates": "objects with a state and an action"}

NAMES = STEP_COLUMNS | {
    "truncated": "trunc timeout timelimit istruncated",
    "episode": "ep epi episodeid episodenumber episodenum episodeno episodeindex",
    "step": "t timestep globalstep totalsteps",
    "run": "runid runno runnumber trial",
    "explored": "explore exploring israndom",
    "epsilon": "eps ε",
    "alpha": "lr learningrate stepsize α",
    "target": "tdtarget qtarget",
    "q_before": "qold oldq before oldvalue valuebefore qprev prevq previousq currentq qsabefore"
    " qsaold oldqvalue qvaluebefore",
    "q_after": "qnew newq after newvalue valueafter qupdated updatedq qsaafter qsanew newqvalue"
    " qvalueafter q qsa qvalue qval",
    "v_before": "vold oldv vprev",
    "v_after": "vnew newv vupdated v vs",
}
NAMES |= dict.fromkeys(("seed", "expected_value", "table", "bootstrap_action"), "")
NAMES |= dict.fromkeys(("update_count", "setup", *NOTES), "")


@lru_cache(16)
def columns_in(headings: tuple[str, ...]) -> Mapping[str, str]:
    """The heading that stands for each column of a log."""
    found = find_columns(headings, NAMES)
    require_once(headings, found.values())
    needed = (column for column in REQUIRED if column != "action" or "v_after" not in found)
    if missing := [column for column in needed if column not in found]:
        shown = ", ".join(repr(heading[:20]) for heading in headings[:12])
        raise InputError(
            f"no column for {' or '.join(missing)} among {shown}. "
            f"A log names at least {','.join(REQUIRED)} (or s,a,r,sp)"
        )
    return found


class Block(NamedTuple):
    """Some rows of a file, as they were written."""

    lines: Sequence[int]  # the number of each row's line
    fields: Mapping[str, Sequence[Any]]  # by heading
    number: Callable[[str], float] = lambda text: float(text or "nan")
    is_plain: bool = True  # whether `float` agrees with `number` wherever it succeeds
    unit: str = "line"


class Labels:
    """Numbers the labels of a column in the order met. A blank is NONE."""

    def __init__(self, what: str, most: int = 2**30) -> None:
        self.what, self.most, self.names = what, most, dict[str, int]()
        self.number = cache(self._number)

    def _number(self, label: Any) -> int:
        name = name_of(label)
        if len(self.names) == self.most and name and name not in self.names:
            advice = "A table needs discrete ones: log the bin, not the measurement"
            raise InputError(f"more than the limit of {self.most:,} {self.what}. {advice}")
        return self.names.setdefault(name, len(self.names)) if name else NONE


class FileColumns:
    """Gathers a file's columns, a block at a time."""

    def __init__(self) -> None:
        self.count, self.reward_heading = 0, ""
        self.states, self.actions = Labels("states", MOST_STATES), Labels("actions", MOST_ACTIONS)
        self.tables, self.setups = Labels("tables"), dict[int, Setup]()  # by row
        self._parts: dict[str, list[tuple[int, NDArray[Any]]]] = defaultdict(list)
        # Each of these parses a spelling only once.
        self._parsers: dict[str, Callable[[Any], float]] = {
            **{name: Labels(name).number for name in ("episode", "run", "seed")},
            **dict.fromkeys(("state", "next_state"), self.states.number),
            **dict.fromkeys(("next_action", "bootstrap_action"), cache(self._optional_action)),
            **dict.fromkeys(TRUTHS, cache(truth)),
            "action": self.actions.number,
            "table": self.tables.number,
        }

    def add(self, block: Block) -> None:
        """A column of the user's own may have the name of a note, and is then ignored."""
        with located(f"{block.unit} {block.lines[0]}"):
            headings = columns_in(tuple(block.fields))
        self.reward_heading = headings["reward"]
        for column, heading in headings.items():
            fields = block.fields[heading]
            is_ours = isinstance(fields[0], list) if column == "updates" else "setup" in headings
            if column == "setup":
                for row, note in compress(enumerate(fields, self.count), fields):
                    with suppress(ValueError, RecursionError, msgspec.ValidationError):
                        self.setups[row] = msgspec.convert(_parsed(note), Setup)
            elif column not in NOTES or is_ours:
                if (values := self._read(column, fields, block)) is None:
                    raise self._fault(column, heading, block)
                self._parts[column].append((self.count, values))
        self.count += len(block.lines)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Each column whole. A note's is its records, and JSON may leave a key out of some rows."""
        found = {
            name: np.concatenate([np.zeros(0, dtype), *(p for _, p in self._parts.pop(name, ()))])
            for name, dtype in NOTES.items()
        }
        while self._parts:
            name, parts = self._parts.popitem()
            dtype = parts[0][1].dtype
            found[name] = np.full(self.count, math.nan if dtype.kind == "f" else NONE, dtype)
            for first, part in parts:
                found[name][first : first + len(part)] = part
        return found

    def _read(self, column: str, fields: Sequence[Any], block: Block) -> NDArray[Any] | None:
        """None if any field is bad."""
        try:
            if column in NOTES:
                read = self._updates if column == "updates" else self._cells
                notes = compress(enumerate(fields, self.count), fields)
                return np.array([each for note in notes for each in read(*note)], NOTES[column])
            if parse := self._parsers.get(column):
                values = _labels(fields, parse, np.float32 if column in TRUTHS else np.int32)
                return None if column in ("state", "action") and NONE in values else values
            values = _numbers(fields, block)
            return None if column == "reward" and not np.isfinite(values).all() else values
        except InputError:
            raise
        except (ValueError, TypeError, AttributeError, KeyError, OverflowError, RecursionError):
            return None

    def _fault(self, column: str, heading: str, block: Block) -> InputError:
        rows = zip(block.lines, block.fields[heading], strict=True)
        line, field = next(row for row in rows if self._read(column, row[1:], block) is None)
        form = _FORMS.get(column, "a finite number")
        problem = "is empty" if field in (None, "") else f"must be {form}, not {str(field)[:40]!r}"
        return error_at(f"{block.unit} {line}", f"{heading[:40]!r} {problem}")

    def _optional_action(self, label: Any) -> int:
        name = name_of(label)
        is_absent = name.lower() in (*BLANKS, "-1") and name not in self.actions.names
        return NONE if is_absent else self.actions.number(label)

    def _cells(self, row: int, note: Any) -> list[tuple[Any, ...]]:
        """A note such as {"36": [0.5, null]}: values by state and action."""
        return [
            (row, self.states.number(state), self.actions.number(action), float(value))
            for state, values in _parsed(note).items()
            for action, value in enumerate(values)
            if value is not None and name_of(state)
        ]

    def _updates(self, row: int, note: Any) -> list[tuple[Any, ...]]:
        """A note that lists a step's updates, as `qtui trace` writes it."""
        state, action = self.states.number, self.actions.number
        numbers = "q_before", "q_after", "alpha", "trace", "target"
        return [
            (row, state(u["state"]), action(u["action"]), *(u.get(n, math.nan) for n in numbers))
            for u in note
        ]


def _parsed(note: Any) -> Any:
    return json.loads(note) if isinstance(note, str) else note


def _labels(fields: Sequence[Any], parse: Callable[[Any], float], dtype: type) -> NDArray[Any]:
    try:
        return np.fromiter(map(parse, fields), dtype, len(fields))
    except TypeError:  # JSON's lists and objects cannot be keys of a cache
        return np.array([parse(None if each is None else str(each)) for each in fields], dtype)


def _numbers(fields: Sequence[Any], block: Block) -> NDArray[Any]:
    if block.is_plain:
        with suppress(msgspec.ValidationError):  # it parses several times faster than `float`
            return np.array(msgspec.convert(fields, list[float], strict=False), np.float64)
    texts = ("" if each is None else each for each in fields)
    return np.array([block.number(t.strip()) if isinstance(t, str) else float(t) for t in texts])
