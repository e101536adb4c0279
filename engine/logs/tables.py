"""Looking at a user's Q-table, in whatever form they keep it, without changing it."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from qtui.engine.errors import InputError

Row = list[float | None]  # a state's values; None for one that the table does not hold yet

_FORMS = "an array, a list of rows, a dict of rows or a dict keyed by (state, action)"


class LiveTable:
    """`q` is the table, or a function that returns it, for a loop that rebinds its name."""

    def __init__(self, q: Any, actions: int) -> None:
        self._given, self._actions, self._by_pair = q, range(actions), False
        self._unheld = object()  # it has as many references as a table that only this holds
        if not callable(q):
            self.check()

    def current(self) -> Any:
        return self._given() if callable(self._given) else self._given

    def is_abandoned(self) -> bool:
        """Whether nothing else refers to the table, as after `Q = np.zeros(...)` is run again."""
        alone = sys.getrefcount(self._given) <= sys.getrefcount(self._unheld)
        return alone and not callable(self._given) and getattr(self._given, "base", None) is None

    def check(self) -> None:
        q, count = self.current(), len(self._actions)
        shape = getattr(q, "shape", None)
        if hasattr(q, "columns") or not (shape or isinstance(q, Mapping | list | tuple)):
            raise InputError(f"qtui.record watches {_FORMS}, not a {type(q).__name__}")
        if shape and (len(shape) < 2 or shape[-1] != count):
            wanted = f"its last axis must be the environment's {count} actions"
            raise InputError(f"qtui.record: the table's shape is {tuple(shape)}, but {wanted}")

    def dtype(self, state: Hashable) -> str:
        """The name of its NumPy type, if it has one."""
        q = self.current()
        return str(getattr(q.get(state) if isinstance(q, Mapping) else q, "dtype", ""))

    def row(self, state: Any) -> Row:
        """`get` keeps a defaultdict from growing, and from drawing the user's random numbers."""
        q = self.current()
        if type(q) is np.ndarray and type(state) is int and q.ndim == 2 and state < len(q):
            return q[state].tolist()  # type: ignore[no-any-return]
        if isinstance(q, Mapping):
            return self._from_mapping(q, state)
        try:
            for index in state if isinstance(state, tuple) else (state,):
                q = q[index + 0]  # True would select by mask
            return self._listed(q)
        except (IndexError, TypeError):
            advice = "If your loop turns observations into states, pass that function as state="
            if isinstance(state, tuple) and getattr(self.current(), "ndim", 0) == 2:
                advice = f"As an index, that vector picks {len(state)} rows, and not one. {advice}"
            raise InputError(f"the table has no row {state!r}. {advice}") from None

    def _from_mapping(self, q: Mapping[Any, Any], state: Any) -> Row:
        if not self._by_pair and (row := q.get(state)) is not None:
            return self._listed(row)
        values = [q.get((state, action)) for action in self._actions]
        if isinstance(state, tuple) and all(value is None for value in values):
            values = [q.get((*state, action)) for action in self._actions]
        self._by_pair |= any(value is not None for value in values)
        return self._listed(values)

    def _listed(self, row: Any) -> Row:
        if isinstance(row, Mapping):
            row = [row.get(action) for action in self._actions]
        return [None if value is None else float(value) for value in row]
