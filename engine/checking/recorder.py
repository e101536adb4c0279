"""`qtui.record`: log a user's own training loop from inside its environment.

A loop updates its table after `step` returns, so a row is finished only at the next call.
Beside its own value, a row gives whatever else the log has not shown yet: `seen` lists values
as they stood before the update, and `written` those that changed with it. Only a few states
are looked at each step, so the size of the table does not matter.
"""

import csv
import io
import json
import weakref
from collections.abc import Callable, Hashable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import msgspec
import numpy as np

from qtui.engine.checking.log import Setup
from qtui.engine.checking.tables import Row, Table
from qtui.engine.errors import InputError
from qtui.engine.files import cannot_write
from qtui.engine.separated import as_text

HEADER = (
    "step,episode,state,action,reward,next_state,terminated,truncated,"
    "q_before,q_after,seen,written,setup\n"
)
BATCH = 256  # the most rows that a killed process can lose
LONGEST_ARGUMENTS = 100_000  # characters; CSV readers refuse much longer fields


def record(
    env: gymnasium.Env[Any, Any],
    q: Any,
    path: str | PathLike[str] = "run.csv",
    *,
    state: Callable[[Any], Any] | None = None,
) -> "Recorder":
    """Wrap `env` so that each step, and what the loop then does to `q`, is logged to `path`.

    `q` is an array, a list or dict of rows, a dict keyed by (state, action), or a function that
    returns one of those. `state` turns an observation into the table's key, if the loop does.
    An earlier recording at `path` is kept as `path`.old; any other file is left alone.
    """
    space = getattr(env, "action_space", None)
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"qtui.record wraps one gymnasium.Env, not a {type(env).__name__}")
    if not isinstance(space, gymnasium.spaces.Discrete) or space.start != 0:
        raise InputError(f"qtui.record needs Discrete actions, counted from 0, not {space}")
    setup = _setup(env, int(space.n), own_states=state is not None)
    return Recorder(env, Journal(Table(q, setup.actions), Path(path), setup), state)


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(
        self, env: gymnasium.Env[Any, Any], journal: "Journal", state: Callable[[Any], Any] | None
    ) -> None:
        super().__init__(env)
        self._journal, self._state_of = journal, state or (lambda observation: observation)
        # Also runs as Python exits, after an exception or Ctrl+C too.
        self._finish = weakref.finalize(self, journal.close)

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        self._journal.begin(_key(self._state_of(observation)))
        return observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        result = observation, reward, terminated, truncated, _ = self.env.step(action)
        next_state = _key(self._state_of(observation))
        self._journal.step(int(action), float(reward), next_state, terminated, truncated)
        return result

    def close(self) -> None:
        self._journal.settle(last=True)
        self._journal.flush()
        super().close()


class _Pending(NamedTuple):
    """A step whose update may still be to come."""

    fields: tuple[Any, ...]
    state: Hashable
    action: int
    before: dict[Hashable, Row]  # the watched states' values


class Journal:
    """Writes whole rows only, so that the file can be read at any moment."""

    def __init__(self, table: Table, path: Path, setup: Setup) -> None:
        self._table, self._setup, self._file = table, setup, _created(path)
        self._rows: list[tuple[Any, ...]] = []
        self._shown: dict[Hashable, Row] = {}  # the table as a reader of the log knows it
        self._pending: _Pending | None = None
        self._steps = self._episode = 0
        self._is_new_episode = True
        self._start: Hashable = None
        self._previous: Hashable = None
        self._state: Hashable = None

    def begin(self, state: Hashable) -> None:
        # Some loops reset first and update after, so an unchanged value waits for the next step.
        if (last := self._pending) and self._table.row(last.state) != last.before[last.state]:
            self.settle()
        self.flush()
        self._start = self._previous = self._state = state
        self._is_new_episode = True

    def step(
        self, action: int, reward: float, next_state: Hashable, terminated: bool, truncated: bool
    ) -> None:
        if self._state is None:
            raise InputError("qtui.record: call reset on the environment that record returned")
        self.settle()
        state, row = self._state, self._table.row
        if not self._steps:
            self._table.check()
        self._steps += 1
        self._episode += self._is_new_episode
        move = _name(state), action, reward, _name(next_state), bool(terminated), bool(truncated)
        # An update that goes astray lands in one of these, as a rule.
        watched = {key: row(key) for key in {state, next_state, self._previous, self._start}}
        self._pending = _Pending((self._steps, self._episode, *move), state, action, watched)
        self._previous, self._state, self._is_new_episode = state, next_state, False

    def settle(self, last: bool = False) -> None:
        """Finish the pending row. The `last` may have been stopped short of its update."""
        if not self._pending:
            return
        (fields, state, action, watched), self._pending = self._pending, None
        seen: dict[str, Row] = {}
        written: dict[str, Row] = {}
        after = {key: self._table.row(key) for key in watched}
        old, new = watched[state][action], after[state][action]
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
        setup = ""
        if fields[0] == 1:
            known = msgspec.structs.replace(self._setup, dtype=self._table.dtype(state))
            setup = msgspec.json.encode(known).decode()
        notes = (
            json.dumps(cells, separators=(",", ":")) if cells else "" for cells in (seen, written)
        )
        self._rows.append((*fields, old, None if last and new == old else new, *notes, setup))
        if len(self._rows) >= BATCH:
            self.flush()

    def flush(self) -> None:
        text, rows, self._rows = io.StringIO(), self._rows, []
        csv.writer(text, lineterminator="\n").writerows(rows)
        self._file.write(text.getvalue())
        self._file.flush()

    def close(self) -> None:
        with self._file:
            self.settle(last=True)
            self.flush()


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
        raise InputError(f"qtui.record: a {type(state).__name__} cannot be a state. {advice}")
    return state


def _name(state: Hashable) -> str:
    return str(state) if isinstance(state, int | float) else as_text(str(state))


def _created(path: Path) -> io.TextIOWrapper:
    try:
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as old:
                if old.read(len(HEADER)) != HEADER.encode():
                    raise InputError(f"{path} exists and is no recording. Choose another name")
            path.replace(path.with_name(path.name + ".old"))
        file = path.open("w", encoding="utf-8", newline="")
        file.write(HEADER)
        file.flush()
    except OSError as error:
        raise cannot_write(path, error) from error
    return file


def _setup(env: gymnasium.Env[Any, Any], actions: int, own_states: bool) -> Setup:
    """With enough to make the world again, unless the loop sees other states than its own."""
    spec = env.spec
    if spec is None or own_states:
        return Setup(actions)
    arguments = {key: value for key, value in spec.kwargs.items() if key != "render_mode"}
    if spec.name.startswith("FrozenLake"):  # its map may have been drawn at random
        arguments["desc"] = [b"".join(row).decode() for row in env.get_wrapper_attr("desc")]
    try:
        if len(msgspec.json.encode(arguments)) > LONGEST_ARGUMENTS:
            return Setup(actions)
    except TypeError:
        return Setup(actions)
    return Setup(actions, "", spec.id, arguments, spec.max_episode_steps or 0)
