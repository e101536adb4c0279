"""Writing a recording.

A loop updates its table after `step` returns, so a row is finished only at the next call.
Beside its own value, a row gives whatever else the log has not shown yet: `seen` lists values
as they stood before the update, and `written` those that changed with it. Only a few states
are looked at each step, so the size of the table does not matter.
"""

import csv
import io
import json
import os
import sys
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import msgspec
import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.files import cannot_write
from qtui.engine.logs.log import Setup
from qtui.engine.logs.tables import LiveTable, Row
from qtui.engine.separated import as_text

FIRST_HEADER = (  # all of it, in the format's first version
    "step,episode,state,action,reward,next_state,terminated,truncated,"
    "q_before,q_after,seen,written,setup"
)
HEADER = f"{FIRST_HEADER},legal,run\n"
BATCH = 256  # the most rows that a killed process can lose
WITNESSES = 4  # learned states, which show whether the table has been made again
_JOURNALS: "WeakValueDictionary[Path, Journal]" = WeakValueDictionary()  # by where each file is now


class _Pending(NamedTuple):
    """A step whose update may still be to come."""

    fields: tuple[Any, ...]
    state: Hashable
    action: int
    before: dict[Hashable, Row]  # the watched states' values


class Journal:
    """Writes whole rows only, so that the file can be read at any moment.

    Nothing that goes wrong here stops the user's loop: the recording ends, and says why.
    """

    def __init__(
        self, table: LiveTable, path: Path, setup: Setup, state_of: Callable[[Any], Any] | None
    ) -> None:
        self.path, self.file, self._process = path.absolute(), _created(path), os.getpid()
        _JOURNALS[path.resolve()] = self
        self._table, self._setup, self._state_of = table, setup, state_of
        self._rows: list[tuple[Any, ...]] = []
        self._pending: _Pending | None = None
        self._start = self._previous = self._state = None
        self._masks: dict[Hashable, Any] = {}  # None once it is logged
        self._steps = self._episode = self._run = 0
        self._is_new_episode, self._table_id = True, 0
        self._new_run()

    def note(self, event: Callable[..., None], *arguments: Any) -> None:
        """Call `begin`, `step` or `pause`, unless the recording has ended. It raises nothing."""
        if self.file.closed:
            return
        try:
            event(*arguments)
        except OSError as error:
            self._stop(str(cannot_write(self.path, error)))
        except (InputError, TypeError, ValueError, LookupError) as error:
            trouble = f"recording stopped at step {self._steps + 1:,}, because {error}"
            setup = msgspec.json.encode(msgspec.structs.replace(self._setup, trouble=trouble))
            last = (self._steps + 1, self._episode + 1, "?", 0, 0, "?", *[""] * 6, setup.decode())
            self._rows.append((*last, "", self._run))
            with suppress(OSError):
                self._flush()
            self._stop(trouble)

    def pause(self) -> None:
        """Write all that there is. The last update may have been stopped short."""
        self._settle(is_last=True)
        self._flush()

    def close(self) -> None:
        self.note(self.pause)
        self.file.close()

    def _stop(self, why: str) -> None:
        self.file.close()
        print(f"qtui.record: {why}. The loop goes on.", file=sys.stderr)

    def _new_run(self) -> None:
        self._run, self._is_new_run = self._run + 1, True
        self._shown: dict[Hashable, Row] = {}  # the table as a reader of the log knows it
        self._firsts: dict[Hashable, Row] = {}  # as each state stood before it was first written
        self._learned_in: set[int] = set()  # the first few episodes that wrote something

    def begin(self, observation: Any, info: Mapping[str, Any]) -> None:
        # Some loops reset first and update after, so an unchanged value waits for the next step.
        last, row = self._pending, self._table.row
        if last and not self._is_remade() and row(last.state) != last.before[last.state]:
            self._settle()
        self._flush()
        self._start = self._previous = self._state = self._met(observation, info)
        self._is_new_episode = True

    def step(self, action: Any, reward: Any, observation: Any, ends: Any, info: Any) -> None:
        """`ends` says whether it terminated, and whether it was truncated."""
        state, next_state, row = self._state, self._met(observation, info), self._table.row
        self._state = next_state
        if state is None:  # it was reset before it was wrapped
            self._start = self._previous = next_state
            return
        if self._is_new_episode:
            self._notice_another_table()
        self._settle()
        move = _name(state), int(action), float(reward), _name(next_state), *map(bool, ends)
        # An update that goes astray lands in one of these, as a rule.
        watched = {key: row(key) for key in {state, next_state, self._previous, self._start}}
        self._steps += 1
        self._episode += self._is_new_episode
        self._pending = _Pending((self._steps, self._episode, *move), state, move[1], watched)
        self._previous, self._is_new_episode = state, False

    def _met(self, observation: Any, info: Mapping[str, Any]) -> Any:
        state = _key(self._state_of(observation) if self._state_of else observation)
        if "action_mask" in info and state not in self._masks:
            self._masks[state] = np.ravel(info["action_mask"]).astype(int).tolist()
        return state

    def _notice_another_table(self) -> None:
        """A table that is made again after it has learned for a while starts another run."""
        if not self._steps:
            self._table.check()
        if self._is_remade():
            self._settle(is_lost=True)
            if len(self._learned_in) > 1:
                self._new_run()
        elif self._table.is_abandoned() and not self._setup.rebound:
            self._settle()
            self._setup = msgspec.structs.replace(self._setup, rebound=True)
            if self._steps:
                self._new_run()
        self._table_id = id(self._table.current())

    def _is_remade(self) -> bool:
        """Whether what was learned is gone: back at its start, or not in a new object."""
        learned = [key for key, first in self._firsts.items() if self._shown[key] != first]
        is_other, row = id(self._table.current()) != self._table_id, self._table.row
        return bool(learned) and all(
            row(key) in (self._firsts[key], [None] * len(self._firsts[key]))
            or (is_other and not set(row(key)) & set(self._shown[key]))
            for key in learned
        )

    def _settle(self, is_last: bool = False, is_lost: bool = False) -> None:
        """Finish the pending row. Its new value is lost if its table is gone."""
        if not self._pending:
            return
        (fields, state, action, watched), self._pending = self._pending, None
        seen: dict[str, Row] = {}
        written: dict[str, Row] = {}
        after = watched if is_lost else {key: self._table.row(key) for key in watched}
        old, new = watched[state][action], after[state][action]
        if new != old and len(self._learned_in) < 2:
            self._learned_in.add(fields[1])
        if new != old and len(self._firsts) < WITNESSES:
            self._firsts.setdefault(state, watched[state])
        for key, before in watched.items():
            now, shown = after[key], self._shown.get(key)
            self._shown[key] = now
            if key == state:
                before, now = before.copy(), now.copy()
                before[action] = now[action] = shown[action] if shown else None
            if now != before:
                if new is not None or sum(a != b for a, b in zip(now, before, strict=True)) > 1:
                    # Values that a dict has only just made are starting values, not updates.
                    before = [b if a is None else a for a, b in zip(before, now, strict=True)]
                _note(written, key, now, before)
            if before != shown:
                _note(seen, key, before, shown)
        setup, legal = "", {}
        if self._is_new_run:
            known = msgspec.structs.replace(self._setup, dtype=self._table.dtype(state))
            setup, self._is_new_run = msgspec.json.encode(known).decode(), False
        for key in watched if self._masks else ():
            if mask := self._masks.get(key):
                legal[_name(key)], self._masks[key] = mask, None
        new = None if (is_last or is_lost) and new == old else new
        notes = _json(seen), _json(written), setup, _json(legal)
        self._rows.append((*fields, old, new, *notes, self._run))
        if len(self._rows) >= BATCH:
            self._flush()

    def _flush(self) -> None:
        text, rows, self._rows = io.StringIO(), self._rows, []
        if os.getpid() == self._process:  # a forked process would write its parent's rows again
            csv.writer(text, lineterminator="\n").writerows(rows)
            data = text.getvalue().encode()
            while data:
                data = data[self.file.write(data) :]


def _json(cells: dict[str, Row]) -> str:
    return json.dumps(cells, separators=(",", ":")) if cells else ""


def _note(cells: dict[str, Row], key: Hashable, values: Row, known: Row | None) -> None:
    """Add those of a state's values that are news. NaN equals nothing, and is never news."""
    pairs = zip(values, known or [None] * len(values), strict=True)
    news = [value if value != old and value == value else None for value, old in pairs]
    if any(value is not None for value in news):
        cells[_name(key)] = news


def _key(state: Any) -> Hashable:
    """A state as plain Python, which finds the same entry of a dict as the original."""
    if type(state) is int:
        return state
    if isinstance(state, np.ndarray | np.generic):
        state = state.tolist()
    if isinstance(state, list | tuple):
        return tuple(map(_key, state))
    if not isinstance(state, Hashable):
        advice = "Pass state=, the function that turns an observation into the table's key"
        raise InputError(f"a {type(state).__name__} cannot be a state. {advice}")
    return state


def _name(state: Hashable) -> str:
    return str(state) if isinstance(state, int | float) else as_text(str(state))


def _rename(path: Path, to: Path) -> None:
    """Windows renames no open file, so a journal that still records lets go of it meanwhile."""
    journal = _JOURNALS.pop(path.resolve(), None)
    if journal is None or journal.file.closed:
        path.rename(to)
        return
    journal.file.close()
    try:
        path = path.rename(to)
    finally:
        journal.file, _JOURNALS[path.resolve()] = path.open("ab", buffering=0), journal


def _created(path: Path) -> io.FileIO:
    """An earlier recording becomes `path`.old, and one that had that name gets a number."""
    try:
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as earlier:
                if earlier.read(len(FIRST_HEADER)) != FIRST_HEADER.encode():
                    raise InputError(f"{path} exists and is no recording. Choose another name")
            if (old := Path(f"{path}.old")).exists():
                _rename(old, next(p for n in count(1) if not (p := Path(f"{old}.{n}")).exists()))
            _rename(path, old)
        file = path.open("wb", buffering=0)
        file.write(HEADER.encode())
    except OSError as error:
        raise cannot_write(path, error) from error
    return file
