"""The containers that may be tables of values, and a number for each of their cells."""

from __future__ import annotations

import sys
from typing import Any

from . import messages
from .addresses import WIDEST, Cell, Path, cells_at, row_holding
from .outbox import Outbox
from .values import ARRAY, KINDS, Names, as_array


class Table:
    def __init__(self, number: int, root: Any, whole_numbers: bool, tables: Tables) -> None:
        self.number, self.root = number, root
        self.whole_numbers = whole_numbers  # whether ints that are read from it are noted too
        self.is_array = KINDS[type(root)] == ARRAY
        self.learns = False  # whether an update of it has been seen
        self.is_exact = False  # whether it holds just what is stored in it
        self.last_row: Any = None  # the note of the latest row read, for a max that is not followed
        self.last_note: Any = None  # of the latest value stored, whose TD error traces use again
        self.last_clock = 0
        self.scanned: set[str] = set()
        self.known: dict[Any, int] = {}  # a cell's number, by its keys as the script gives them
        self._outbox, self.plain = tables.outbox, tables.names.plain
        self._cells: dict[Path, int] = {}
        self._groups: dict[Any, int] = {}
        self._picked: dict[Any, tuple[int, ...]] = {}
        self._rows: dict[int, tuple[Any, Path]] = {}

    def look(self, keys: Path, indexer: str) -> list[Cell]:
        return cells_at(self.root, keys, indexer, self.plain)

    def cells(self, keys: Path, indexer: str) -> tuple[int, ...]:
        """The numbers of the cells that these keys pick."""
        plain = self.plain(keys), indexer
        found = self._picked.get(plain)
        if found is None:
            looked = self.look(keys, indexer)
            found = self._picked[plain] = tuple(self.cell(*each) for each in looked)
            if len(found) == 1 and not indexer.startswith("a"):
                self._see_row(keys, indexer)
        if len(found) == 1 and indexer != "iloc" and _is_steady(keys):
            self.known[keys] = found[0]
        return found

    def cell(self, path: Path, value: float = float("nan")) -> int:
        number = self._cells.get(path)
        if number is None:
            number = self._cells[path] = self._outbox.number(messages.CELLS, (self.number, path))
            if value == value:
                self._outbox.row((messages.SIGHTS,), (self._outbox.clock, number, value))
        return number

    def row(self, keys: Path, indexer: str, size: int, trait: str) -> int:
        """The number of the group of cells that was read as one row."""
        try:
            return self._groups[keys, size, trait]
        except (KeyError, TypeError):
            key = keys if _is_steady(keys) else self.plain(keys), size, trait
        if key not in self._groups:
            looked = self.look(keys, indexer)
            if len(looked) > WIDEST or (not keys and any(len(path) > 1 for path, _ in looked)):
                return self._groups.setdefault(key, self.group((), messages.WHOLE))
            if not looked or (len(looked) == 1 and looked[0][1] != looked[0][1]):
                path = looked[0][0] if looked else self.plain(keys)
                return self.group((self.cell((*path, ...)),), messages.MISSING)
            self._groups[key] = self.group(tuple(self.cell(*each) for each in looked), trait)
        return self._groups[key]

    def group(self, cells: tuple[int, ...], trait: str) -> int:
        number = self._groups.get((cells, trait))
        if number is None:
            entry = self.number, cells, trait
            number = self._groups[cells, trait] = self._outbox.number(messages.GROUPS, entry)
        return number

    def start_learning(self, name: str, keys: Path) -> None:
        row = row_holding(self.root, keys)
        holder = self.root if row is None else row
        dtype = str(getattr(holder, "dtype", getattr(holder, "dtypes", "")))
        self.is_exact = dtype in ("", "float64")
        self.learns = self.whole_numbers = True
        dtype = str(as_array(holder).dtype) if KINDS[type(holder)] == ARRAY else ""
        self._outbox.fact(messages.TABLE, self.number, (name, dtype))

    def _see_row(self, keys: Path, indexer: str) -> None:
        """Take the first sight of a cell's neighbours, and find out if its row is another's too."""
        last = keys[-1]
        if len(keys) > 1:
            beside = keys[:-1]
        elif isinstance(last, tuple) and (indexer or KINDS[type(self.root)] == ARRAY):
            beside = ((*last[:-1], ...),)
        else:
            return
        if (mark := (self.plain(beside), "beside")) in self._picked:
            return
        self._picked[mark] = ()
        looked = self.look(beside, indexer)
        for each in looked if len(looked) <= 128 else ():
            self.cell(*each)
        if (row := row_holding(self.root, keys)) is not None:
            _, first = self._rows.setdefault(id(row), (row, path := looked[0][0][:-1]))
            if first != path and messages.ALIASED not in self.scanned:
                self.scanned.add(messages.ALIASED)
                self._outbox.fact(messages.ALIASED, self.number, (first, path))


def _is_steady(key: Any) -> bool:
    """Whether it is hashed by what it holds. A tensor is not."""
    if isinstance(key, tuple):
        return all(map(_is_steady, key))
    return KINDS[type(key)] != ARRAY and type(key).__hash__ is not None


class Tables(dict[int, Table]):
    """By the id of the container."""

    def __init__(self, outbox: Outbox, names: Names) -> None:
        super().__init__()
        self.outbox, self.names, self._count = outbox, names, 0
        self.copies: dict[int, tuple[Any, Table]] = {}  # reading one is reading its original

    def copied(self, table: Table, copy: Any) -> None:
        self.copies[id(copy)] = copy, table
        if len(self.copies) > 4:
            del self.copies[next(iter(self.copies))]

    def add(self, root: Any, whole_numbers: bool = False) -> Table:
        self._count += 1
        self.copies.pop(id(root), None)
        table = self[id(root)] = Table(self._count, root, whole_numbers, self)
        return table

    def move(self, table: Table, root: Any) -> None:
        """The same table goes on in a new container, as after `Q = Q + change`."""
        self.pop(id(table.root), None)
        table.root, self[id(root)] = root, table

    def drop_unused(self) -> None:
        """Let go of the containers that nothing else holds."""
        for key, table in list(self.items()):
            if sys.getrefcount(table.root) <= 2:
                del self[key]
