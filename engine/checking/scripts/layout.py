"""Which part of a cell's path is the state, which the action, and which Double Q's table."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.checking.scripts.formulas import Kind
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.steps import Steps
from qtui.engine.learning.agent import NONE
from qtui.engine.watching import messages

Path = tuple[Any, ...]
SEVERAL = -2  # in place of a state, for a group that spans more than one
ACTION = re.compile(r"(?i)(.*[\W_])?(a|act|action|move|choice|u)(_?(\d|t|idx|index|id))?[\W_]*")
STATE_VALUES = re.compile(
    r"(?i)_?(v|u|utility.*|states?_?values?|v_.*|values?(_?(table|fn|f\w+))?)"
)


class Place(NamedTuple):
    """By cell, or by group. The last entry, which −1 indexes, is NONE."""

    table: Ints
    state: Ints
    action: Ints  # NONE for a group


class Layout:
    def __init__(self, run: Run, steps: Steps | None) -> None:
        self._run, watched = run, run.watched
        self._cells = np.flatnonzero(np.isin(watched.table_of_cell, list(run.tables)))
        self._groups = np.flatnonzero(np.isin(watched.table_of_group, list(run.tables)))
        self._paths = {cell: self._path(cell) for cell in self._cells.tolist()}
        self._length = len(
            self._paths.get(int(run.stores.cell[0]), next(iter(self._paths.values())))
        )
        self._axis = self._action_axis(steps)
        self.state_values = self._axis is None
        self._stacked = self._stacks_two_tables()
        self.states: dict[Any, int] = {}
        self.actions: dict[Any, int] = {}
        split = {cell: self._split(cell) for cell in self._paths}
        for names, position in ((self.states, 1), (self.actions, 2)):
            keys = dict.fromkeys(parts[position] for parts in split.values())
            names.update({key: i for i, key in enumerate(_sorted(keys.keys() - {...}, keys))})
        self.cells = Place(*(np.full(len(watched.cells) + 1, NONE) for _ in range(3)))
        for cell, (table, state, action) in split.items():
            self.cells.table[cell], self.cells.state[cell] = table, self.states[state]
            self.cells.action[cell] = self.actions.get(action, NONE)

    @cached_property
    def groups(self) -> Place:
        groups = self._run.watched.groups
        place = Place(*(np.full(len(groups) + 1, NONE) for _ in range(3)))
        states, tables = self.cells.state.tolist(), self.cells.table.tolist()
        for number in self._groups.tolist():
            cells = groups[number].cells
            spanned = {states[cell] for cell in cells}
            place.state[number] = spanned.pop() if len(spanned) == 1 else SEVERAL
            place.table[number] = tables[cells[0]] if cells else 0
        return place

    def states_observed(self, codes: Floats) -> Ints:
        """The states that observations are, word for word; NONE for the others."""
        spelled = {_spelling(key): state for key, state in self.states.items()}
        return self._looked_up(codes, spelled)

    def add_observed(self, codes: Floats) -> Ints:
        """As `states_observed`, but an end that the script never looks up becomes a state too."""
        unknown = np.unique(codes[(self.states_observed(codes) == NONE) & ~np.isnan(codes)])
        for code in unknown.tolist():
            self.states.setdefault(self._run.watched.value(code), len(self.states))
        return self.states_observed(codes)

    def actions_taken(self, codes: Floats) -> Ints:
        return self._looked_up(codes, {_spelling(key): at for key, at in self.actions.items()})

    def _looked_up(self, codes: Floats, spelled: dict[str, int]) -> Ints:
        distinct, which = np.unique(codes, return_inverse=True)
        value = self._run.watched.value
        found = [spelled.get(_spelling(value(code)), NONE) for code in distinct.tolist()]
        return np.array(found, int)[which]

    def _path(self, cell: int) -> Path:
        table, path = self._run.watched.cells[cell]
        if len(path) == 1 and isinstance(path[0], tuple):  # a dict with keys such as (s, a)
            path = path[0]
        objects = len(set(self._run.tables.values())) > 2
        return (self._run.tables[table], *path) if objects else path

    def _split(self, cell: int) -> tuple[int, Any, Any]:
        path, tables = list(self._paths[cell]), self._run.tables
        table = tables[self._run.watched.cells[cell].table] if max(tables.values()) == 2 else 0
        action = None if self._axis is None or not path else path.pop(max(self._axis, -len(path)))
        if self._stacked:
            table = 1 + self._stacked.index(path.pop(0))
        return table, path[0] if len(path) == 1 else tuple(path), action

    def _action_axis(self, steps: Steps | None) -> int | None:
        """Counted from the end; None for a table of state values."""
        if self._length < 2:
            return None
        store = self._run.formulas[self._run.stores.formula[-1]].store
        for axis in (self._axis_acted_on(steps), self._axis_scanned()):
            if axis is not None:
                return axis
        if self._is_observed_whole(steps):
            return None
        name = store.name.rpartition(".")[2]
        keys = re.split(r",|\]\[", store.parts[0].removeprefix(store.name))
        named = [i - len(keys) for i, key in enumerate(keys) if ACTION.fullmatch(key)]
        if named and len(keys) > 1:
            return named[-1] if named[-1] != -len(keys) else -self._length
        if STATE_VALUES.fullmatch(name) and ("value" not in name or self._paths_are_states(steps)):
            return None
        return -1

    def _is_observed_whole(self, steps: Steps | None) -> bool:
        """Whether each cell's path is an observation, with nothing left over for an action."""
        codes = np.unique(steps.next_observed[:2000]).tolist() if steps else []
        observed = {_spelling(self._run.watched.value(code)) for code in codes if code == code}
        cells = np.unique(self._run.stores.cell[:500].clip(0)).tolist()
        known = [_spelling(self._paths.get(cell)) in observed for cell in cells]
        return bool(np.mean(known) > 0.7)

    def _paths_are_states(self, steps: Steps | None) -> bool:
        """`values[s, a]` is as likely a name as `values[x, y]`, but (x, y) is observed whole."""
        observed = steps.next_observed[:50].tolist() if steps else []
        whole = [self._run.watched.value(code) for code in observed if code == code]
        return not whole or any(isinstance(each, tuple) for each in whole)

    def _axis_acted_on(self, steps: Steps | None) -> int | None:
        """The part of the path that is the action which the environment was given."""
        if not steps:
            return None
        stores, value = self._run.stores, self._run.watched.value
        latest, first = np.unique(steps.clock.searchsorted(stores.clock) - 1, return_index=True)
        sample = slice(None, None, len(latest) // 500 + 1)
        pairs = zip(stores.cell[first][sample], steps.action[latest][sample].tolist(), strict=True)
        seen = [(self._paths[cell], value(code)) for cell, code in pairs if cell >= 0]
        if len({action for _, action in seen if action == action}) < 2:
            return None
        for axis in (-1, -self._length):
            if np.mean([path[axis:][:1] == (action,) for path, action in seen]) > 0.9:
                return axis
        return None

    def _axis_scanned(self) -> int | None:
        """The part of the path that a max or an argmax runs along."""
        run, watched = self._run, self._run.watched
        scanned = [g for t in run.tables for _, g in watched.facts[messages.SCANNED].get(t, ())]
        for number in run.used:
            for term in run.formulas[number].terms:
                if term.kind == Kind.GROUP:
                    scanned += run.rows(number)[:3, term.column + 1].astype(int).tolist()
        votes: Counter[int] = Counter()
        for group in scanned:
            paths = [
                self._paths[cell] for cell in watched.groups[group].cells if cell in self._paths
            ]
            if paths and {len(path) for path in paths} == {self._length}:
                varying = [i for i in range(-self._length, 0) if len({p[i] for p in paths}) > 1]
                votes.update(varying if len(varying) == 1 else ())
        return -1 if -1 in votes else next(iter(votes), None)

    def _stacks_two_tables(self) -> list[Any]:
        """The two first keys of `Q[i][s][a]`, if i changes at random while the state goes on."""
        firsts = {path[0] for path in self._paths.values() if path}
        if self._length < 3 or len(firsts) != 2 or self._axis != -1 or len(self._run.stores) < 20:
            return []
        run, (one, _) = self._run, firsts
        stores = [run.formulas[number].store for number in run.used]
        own = np.array([self._paths[cell][0] == one for cell in run.stores.cell[:2000].tolist()])
        flips = re.search(r"\[(1 - \w+|\w+ \^ 1|not \w+|[01])[\],]", self._read_texts())
        is_random = 0.35 < np.mean(own[1:] != own[:-1]) < 0.65
        return _sorted(firsts, firsts) if is_random and (flips or len(set(stores)) > 1) else []

    def _read_texts(self) -> str:
        terms = (term for number in self._run.used for term in self._run.formulas[number].terms)
        return " ".join(term.site.text for term in terms if term.kind == Kind.CELL)


def _sorted(keys: Iterable[Any], in_order_seen: Iterable[Any]) -> list[Any]:
    try:
        return sorted(keys)
    except TypeError:
        return [key for key in in_order_seen if key is not ...]


def _spelling(key: Any) -> str:
    """The same for (1, 2), [1, 2], ((1,), 2) and "[1. 2.]"."""
    text = str(key).replace("True", "1").replace("False", "0")
    return " ".join(word.removesuffix(".0").rstrip(".") for word in re.findall(r"[\w.-]+", text))


def name_of(key: Any) -> str:
    """A state or action, as reports show it."""
    if isinstance(key, tuple):
        return f"({','.join(map(name_of, key))})"
    return "value" if key is None else " ".join(str(key).split())
