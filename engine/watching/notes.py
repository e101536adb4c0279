"""Where each number came from. Notes are kept beside the values, by identity, so that a value
keeps its type and its note follows it through variables, calls and containers.

A note is (site, the value, its number, its parts). The parts are
    for a read:        (table, keys)
    for arithmetic:    its operands, or their notes
    for a call:        the notes of what it was given, or a `Span` of cells
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from . import messages, sites, spellings
from .sites import Site, Sites
from .tables import Table, Tables
from .values import (
    ARRAY,
    DICT,
    FLOAT,
    FRAME,
    INTEGER,
    KINDS,
    LIST,
    NAN,
    OTHER,
    fresh,
    is_one_number,
    number_of,
)

Note = tuple[Site, Any, Any, Any]
GENERATION = 4000  # calls of the hooks, after which older notes are forgotten
REMEMBERED = 600  # notes
LONGEST = 512  # items of a list that are looked at
REDUCING = spellings.MAX, spellings.MIN, spellings.MEAN, spellings.SUM, spellings.DOT
CHOOSING = spellings.ARGMAX, spellings.ARGMIN


@dataclass
class Span:
    """The cells that a max or the like was taken over: a row, or cells that were read singly."""

    table: Table
    row: Note | None
    cells: Sequence[Note] = ()
    trait: str = messages.PLAIN
    bound: float = NAN  # a number that took part beside them, as the 0 in max(0, …)

    def group(self) -> int:
        if self.row:
            site, value, _, (_, keys) = self.row
            return self.table.row(keys, site.detail if keys else "", len(value), self.trait)
        return self.table.group(tuple(map(cell_of, self.cells)), self.trait)


class Settled(NamedTuple):
    """An operand that may change in place, such as a tensor, as it was when it was used."""

    note: Note | None
    number: float


def cell_of(note: Note) -> int:
    """The cell that a read picked, or the first of them."""
    table, keys = note[3]
    try:
        return table.known[keys]  # type: ignore[no-any-return]
    except (KeyError, TypeError):
        return table.cells(keys, note[0].detail)[0]  # type: ignore[no-any-return]


class Notes:
    def __init__(self, registry: Sites, tables: Tables, review: Callable[[], None]) -> None:
        self.traced: dict[int, Note] = {}  # of values that come from a table
        self.plain: dict[int, Note] = {}  # of other arithmetic
        self.calls: list[int] = []  # the site of each, since the last review
        self._sites, self._registry, self._tables = registry.all, registry, tables
        self._review = review

    def forget_older(self) -> Counter[int]:
        """Keep only the latest notes, and say how often each site has run since last time."""
        for notes in (self.traced, self.plain):
            latest = list(islice(reversed(notes.items()), REMEMBERED))
            notes.clear()
            notes.update(reversed(latest))
        calls = Counter(self.calls)
        self.calls.clear()
        return calls

    def table_of(self, site: Site, root: Any) -> Table | None:
        """A container is taken for a table as soon as its name suggests one."""
        name = site.name.rpartition(".")[2]
        holds = KINDS[type(root)] not in (FLOAT, INTEGER, OTHER) or site.detail == "attribute"
        if holds and name in self._registry.table_names:
            return self._tables.add(root, name in self._registry.sure_names)
        return None

    def read(self, number: int, value: Any, root: Any, keys: tuple[Any, ...]) -> Any:
        self.calls.append(number)
        if len(self.calls) > GENERATION:
            self._review()
        site, table = self._sites[number], self._tables.get(id(root))
        if table is None:
            row = self.traced.get(id(root))
            if row and row[0].kind == sites.READ and not row[0].detail:
                table, keys = row[3][0], row[3][1] + keys
                self._registry.needed.add(row[0].statement)
            elif id(root) in self._tables.copies:
                table = self._tables.copies[id(root)][1]
            elif (table := self.table_of(site, root)) is None:
                return value
        kind = KINDS[type(value)]
        if kind <= INTEGER:
            if not table.learns and (
                id(value) in self.traced or (kind == INTEGER and not table.whole_numbers)
            ):
                return value  # it may be only a list that values pass through
            if not table.is_array:  # which makes a new object for each read
                value = fresh(value)
            self.traced[id(value)] = site, value, value, (table, keys)
        elif kind == ARRAY and (not value.ndim or len(value) == 1):
            self.traced[id(value)] = site, value, number_of(value), (table, keys)
        elif kind != OTHER:
            self.traced.pop(id(value), None)  # so that it is among the newest
            table.last_row = self.traced[id(value)] = site, value, NAN, (table, keys)
        return value

    def each(self, number: int, view: str, root: Any, *keys: Any) -> Any:
        """`root[key]…`, or its `view`, to loop over. A table's values come with their notes."""
        self.calls.append(number)
        row = root
        for key in keys:
            row = row[key]
        items = getattr(row, view)() if view else row
        if id(root) not in self._tables and id(root) not in self.traced:
            return items
        kind, read = KINDS[type(row)], self.read
        if kind == DICT and view:
            pairs = ((key, read(number, value, root, (*keys, key))) for key, value in row.items())
            return pairs if view == "items" else (value for _, value in pairs)
        if kind in (LIST, ARRAY) and not view:
            return (read(number, value, root, (*keys, i)) for i, value in enumerate(row))
        return items

    def computed(self, number: int, value: Any, operands: tuple[Any, ...]) -> Any:
        self.calls.append(number)
        if len(self.calls) > GENERATION:
            self._review()
        kind, traced = KINDS[type(value)], self.traced
        if traced.keys().isdisjoint(map(id, operands)):
            if kind == FLOAT:
                self.plain[id(value)] = self._sites[number], value, value, operands
        elif kind <= INTEGER:
            if isinstance(value, int):
                value = fresh(value)
            traced[id(value)] = self._sites[number], value, value, operands
        elif kind in (ARRAY, FRAME):
            self._registry.needed.add(self._sites[number].statement)
            settled = tuple(map(self._settled, operands))
            traced[id(value)] = self._sites[number], value, number_of(value), settled
        return value

    def _settled(self, operand: Any) -> Any:
        if KINDS[type(operand)] <= INTEGER:
            return operand
        note = self.traced.get(id(operand))
        return Settled(note, note[2] if note and note[2] == note[2] else number_of(operand))

    def called(self, number: int, value: Any, given: tuple[Any, ...]) -> Any:
        self.calls.append(number)
        site = self._sites[number]
        if site.detail == spellings.MAX and len(given) == 1 and isinstance(value, float):
            row = self.traced.get(id(given[0]))  # the commonest call of all, by a short way
            if row and row[0].kind == sites.READ and spellings.MAX in row[3][0].scanned:
                value = value if row[3][0].is_array else fresh(value)
                self.traced[id(value)] = site, value, value, Span(row[3][0], row)
                return value
        try:
            if site.detail in REDUCING or site.detail in CHOOSING:
                parts = self._reduced(site, value, given) if is_one_number(value) else None
            elif site.detail == spellings.REORDER:
                parts = None
                self._reordered(site, value, given)
            else:
                parts = self._passed(site, value, given)
        except Exception:  # the script must go on, whatever it gave
            parts = None
        if parts is not None:
            if KINDS[type(value)] <= INTEGER:
                value = fresh(value)
            self.traced[id(value)] = site, value, number_of(value), parts
        return value

    def _reordered(self, site: Site, value: Any, given: tuple[Any, ...]) -> None:
        for note in filter(None, map(self.traced.get, map(id, given))):
            is_row = note[0].kind == sites.READ and value is None
            if is_row and messages.SHUFFLED not in note[3][0].scanned:
                note[3][0].scanned.add(messages.SHUFFLED)
                site.tell(self._tables.outbox)
                self._tables.outbox.fact(messages.SHUFFLED, note[3][0].number, site.number)

    def _passed(self, site: Site, value: Any, given: tuple[Any, ...]) -> Any:
        """The parts of a call that hands a value on, such as float(x) or list(row)."""
        original = self._tables.get(id(given[0])) if given else None
        if original and "copy" in spellings.last_name(site.node):
            self._registry.needed.add(site.statement)
            return self._tables.copied(original, value)
        note = next(filter(None, map(self.traced.get, map(id, given))), None)
        if note is None:
            is_list = given and type(given[0]) is list and KINDS[type(value)] == ARRAY
            span = self._span(site, given[:1]) if is_list else None
            self._registry.needed.update([site.statement] if span else ())
            return span
        if not is_one_number(note[1]) or not is_one_number(value):
            self._registry.needed.add(site.statement)  # a max cannot tell that its row came by here
            span = self._span(site, (note[1],))
            changed = span and site.detail == spellings.CHANGED
            return replace(span, trait=messages.DERIVED) if span and changed else span
        is_choice = note[0].kind == sites.CALL and note[0].detail in CHOOSING
        if is_choice or (value is note[1] and site.detail == spellings.SAME):
            return None
        return (note,)

    def _reduced(self, site: Site, value: Any, given: tuple[Any, ...]) -> Any:
        span = self._span(site, given)
        if span and site.detail not in span.table.scanned and span.table.learns:
            span.table.scanned.add(site.detail)
            self._tables.outbox.fact(
                messages.SCANNED, span.table.number, (site.detail, span.group())
            )
        if site.detail in CHOOSING and isinstance(value, int):
            return None  # an action must stay a plain int
        if span:
            return replace(span, trait=messages.DERIVED) if site.detail == spellings.DOT else span
        items = _items(given)
        notes = [note for note in map(self.traced.get, map(id, items)) if note]
        if site.detail == spellings.SUM and notes and len(notes) == len(items):
            return tuple(notes)
        # The max of one sum and a bound is a clip: the sum keeps its note if it wins.
        return () if len(notes) > 1 or (notes and site.detail not in REDUCING[:2]) else None

    def _span(self, site: Site, given: tuple[Any, ...]) -> Span | None:
        """The cells among some arguments, unless something else from a table is there too."""
        for argument in given:
            if KINDS[type(argument)] <= INTEGER:
                continue
            if table := self._tables.get(id(argument)):
                return Span(table, (site, argument, NAN, (table, ())))
            note = self.traced.get(id(argument))
            if note and not is_one_number(argument):
                span, first = _span_behind(note), given[0]
                has_bound = span and KINDS[type(first)] <= INTEGER and id(first) not in self.traced
                return replace(span, bound=first) if span and has_bound else span
        cells: list[Note] = []
        row, bounds = None, []
        for item in _items(given):
            note = self.traced.get(id(item))
            if note is None:
                bounds.append(number_of(item))
            elif note[0].kind == sites.READ:
                cells.append(note)
            elif type(note[3]) is Span and note[0].detail == site.detail:
                row, cells = note[3].row, [*cells, *note[3].cells]
                bounds.append(note[3].bound)
            else:
                return None
        first = row or (cells[0] if cells else None)
        if first is None or (row and cells) or any(c[3][0] is not first[3][0] for c in cells):
            return None
        if not bounds:
            return Span(first[3][0], row, cells)
        bounds = [bound for bound in bounds if bound == bound]
        bound = (min if site.detail == spellings.MIN else max)(bounds, default=NAN)
        return Span(first[3][0], row, cells, bound=bound)


def _items(given: tuple[Any, ...]) -> list[Any]:
    first = given[0] if given else ()
    if KINDS[type(first)] == DICT or type(first).__name__ == "dict_values":
        first = list(first.values() if isinstance(first, dict) else first)
    if isinstance(first, (list, tuple)):
        return list(first) if len(first) <= LONGEST else []
    return list(given)


def _span_behind(note: Note) -> Span | None:
    """The row that an array or list was made from."""
    site, _, _, parts = note
    if site.kind == sites.READ:
        return Span(parts[0], note)
    if type(parts) is Span:
        return parts
    for part in parts:
        inner = part.note if type(part) is Settled else None
        if inner and not is_one_number(inner[1]) and (span := _span_behind(inner)):
            return replace(span, trait=messages.DERIVED)
    return None
