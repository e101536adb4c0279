"""The stores to a table. One whose formula reads the table itself shows that the table learns,
and from then on each store to it is reported."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from . import messages, sites, spellings
from .formulas import unfold
from .notes import Note, Notes, Span, cell_of
from .outbox import Outbox
from .sites import Site, Sites
from .tables import Table, Tables
from .values import (
    ARRAY,
    DICT,
    FRAME,
    INTEGER,
    KINDS,
    LIST,
    NAN,
    OTHER,
    as_array,
    is_one_number,
    number_of,
)

Place = tuple[Site, Table, Any, Any]  # and the keys, and the value or values there before
Write = tuple[int, float, float]  # cell, before, after


class Updates:
    def __init__(
        self, registry: Sites, tables: Tables, notes: Notes, on_update: Callable[[], None]
    ) -> None:
        self.count = 0
        self.writes = 0  # to further cells, as traces make
        self._needed = registry.needed
        self._sites, self._tables, self._notes = registry.all, tables, notes
        self._outbox: Outbox = tables.outbox
        self._on_update = on_update
        self._shapes: set[tuple[Any, ...]] = set()
        self._lost: set[int] = set()
        self._averages: dict[int, bool] = {}

    def storing(self, number: int, root: Any, keys: tuple[Any, ...], value: Any) -> Place | None:
        """Called before a store, to see what it replaces."""
        self._notes.calls.append(number)
        site, table = self._sites[number], self._tables.get(id(root))
        if table is None:
            row = self._notes.traced.get(id(root))
            if row and row[0].kind == sites.READ and not row[0].detail:
                table, keys = row[3][0], row[3][1] + keys
            elif KINDS[type(root)] != OTHER and id(value) in self._notes.traced:
                table = self._tables.add(root)
            elif (table := self._notes.table_of(site, root)) is None:
                return None
        if site.adds and isinstance(value, float):  # `value` is then what `+=` has just read
            return site, table, keys, value
        try:
            return site, table, keys, _held(table, keys, site.detail)
        except Exception:  # the store itself will say what is wrong with its keys
            return None

    def stored(self, place: Place | None, value: Any) -> None:
        if place is None:
            return
        site, table, _, before = place
        note = self._notes.traced.get(id(value))
        if note is None and not (table.learns or self._is_average(site)):
            table.whole_numbers |= id(value) in self._notes.plain
            return
        try:
            if type(before) is list:
                reported = note is not None and self._report_several(place, value, note)
            else:
                reported = self._report_one(place, value, note)
        except Exception as error:  # the script must go on, whatever it stored
            reported = self._lose(site, table, error)
        if reported:
            self._on_update()

    def _report_one(self, place: Place, value: Any, note: Note | None) -> bool:
        site, table, keys, before = place
        after = value if table.is_exact else _held(table, keys, site.detail)
        if not isinstance(after, float):
            after = number_of(after)
        if note is None and after != after:
            return False
        write = cell_of((site, None, None, (table, keys))), before, after
        if note and self._uses_last_error(table, note):
            self._report_further(table, [write])
        elif not self._report(site, table, keys, value, write):
            return False
        elif note and site.adds:
            del self._notes.traced[id(value)]
        elif note and KINDS[type(value)] <= INTEGER:
            self._note_as_cell(note, site.read_back, (table, keys))
        return True

    def _report_several(self, place: Place, value: Any, note: Note) -> bool:
        site, table, keys, before = place
        after = (held for _, held in table.look(keys, site.detail))
        writes = list(zip(table.cells(keys, site.detail), before, after))
        if self._uses_last_error(table, note):
            self._report_further(table, writes)
        elif self._report(site, table, keys, value, writes[0]):
            self._report_further(table, writes[1:], together=True)
        else:
            return False
        return True

    def sweeping(self, number: int, whole: Any) -> Place | None:
        """Called before `x += …`, in case x is a whole table."""
        if KINDS[type(whole)] not in (ARRAY, FRAME) or is_one_number(whole):
            return None
        site = self._sites[number]
        table = self._tables.get(id(whole)) or self._notes.table_of(site, whole)
        return (site, table, (), as_array(whole).copy()) if table else None

    def swept(self, place: Place | None, whole: Any) -> None:
        if place is None or id(whole) not in self._notes.traced:
            return
        site, table, _, before = place
        try:
            self._tables.move(table, whole)
            reported = self._report(site, table, (), whole, (-1, NAN, NAN))
            if reported:
                self._report_further(table, _changes(table, before))
        except Exception as error:
            reported = self._lose(site, table, error)
        del self._notes.traced[id(whole)]
        if reported:
            self._on_update()

    def _lose(self, site: Site, table: Table, error: Exception) -> bool:
        if table.learns and site.number not in self._lost:
            self._lost.add(site.number)
            site.tell(self._outbox)
            self._outbox.fact(messages.LOST, site.number, repr(error))
        return False

    def _report(self, site: Site, table: Table, keys: Any, value: Any, write: Write) -> bool:
        outbox = self._outbox
        shape, numbers = (
            [messages.UPDATES, site.number],
            [outbox.clock + 1, table.number, *write, -1],
        )
        try:
            traced = unfold(self._notes, value, shape, numbers)
        except OverflowError:
            shape[2:], numbers[6:], traced = [messages.NUMBER], [NAN], []
        if not table.learns:
            if not (_is_learning(traced, table, write[0]) or self._is_average(site)):
                return False
            table.start_learning(site.name, keys)
        if table.last_row and messages.GROUP not in shape:
            numbers[5] = Span(table, table.last_row).group()
        stream = tuple(shape)
        if stream not in self._shapes:
            self._introduce(site, stream)
            self._keep_watching(traced)
        elif not self.count % 61:  # one shape may come by several ways
            self._keep_watching(traced)
        table.last_row = None
        table.last_clock = outbox.clock = outbox.clock + 1
        outbox.row(stream, numbers)
        self.count += 1
        return True

    def _report_further(self, table: Table, writes: list[Write], together: bool = False) -> None:
        self.writes += len(writes)
        for write in writes:
            if together or write[1] != write[2]:
                self._outbox.row((messages.ALSO,), (table.last_clock, *write, together))

    def _uses_last_error(self, table: Table, note: Note) -> bool:
        """Whether one TD error is being passed to cell after cell."""
        last, table.last_note = table.last_note, note
        if not (last and last[0] is note[0] and note[0].kind == sites.ARITHMETIC and table.learns):
            return False
        for operand, earlier in zip(note[3], last[3]):
            inner = self._notes.traced.get(id(operand)) if operand is earlier else None
            if inner and inner[0].kind == sites.ARITHMETIC:
                return True
        return False

    def _note_as_cell(self, note: Note, read: Site, cell: tuple[Table, Any]) -> None:
        """A value that was stored is that cell's from now on: a backward pass hands it on."""
        while True:
            self._notes.traced[id(note[1])] = read, note[1], note[2], cell
            if note[0].kind != sites.CALL or type(note[3]) is Span or len(note[3]) != 1:
                return
            note = note[3][0]

    def _is_average(self, site: Site) -> bool:
        if site.number not in self._averages:
            self._averages[site.number] = spellings.is_average(
                getattr(site.node, "value", site.node)
            )
        return self._averages[site.number]

    def _keep_watching(self, traced: list[Note]) -> None:
        """The reads behind a max are in no shape, and are needed all the same."""
        for span in (note[3] for note in traced if type(note[3]) is Span):
            self._needed.update(read[0].statement for read in (span.row, *span.cells) if read)

    def _introduce(self, store: Site, stream: tuple[Any, ...]) -> None:
        self._shapes.add(stream)
        if not store.told:
            self._outbox.fact(messages.NAMED, store.number, _discounts_in_scope())
        terms = iter(stream[1:])
        for number in terms:
            site = self._sites[next(terms) if number == messages.GROUP else max(number, 0)]
            if number >= 0 and site.kind == sites.CALL:
                next(terms)
            if number != messages.NUMBER:
                self._needed.add(site.statement)
                site.tell(self._outbox)


def _held(table: Table, keys: Any, indexer: str) -> Any:
    """The number at some keys, NaN if there is none yet, or a list if there are several."""
    held = table.root
    for key in keys if not indexer else ():
        kind = KINDS[type(held)]
        if kind == DICT:
            held = dict.get(held, key, NAN)
        elif kind in (LIST, ARRAY) and key is not ...:
            held = held[key]
        else:
            break
    else:
        if KINDS[type(held)] <= INTEGER:
            return held
    looked = table.look(keys, indexer)
    return looked[0][1] if len(looked) == 1 else [value for _, value in looked]


def _is_learning(traced: list[Note], table: Table, own: int) -> bool:
    """Counts and totals read their own cell once, and little else."""
    cells = [cell_of(n) for n in traced if n[0].kind == sites.READ and n[3][0] is table]
    spans = sum(type(note[3]) is Span and note[3].table is table for note in traced)
    operands = sum(len(note[3]) for note in traced if note[0].kind == sites.ARITHMETIC)
    if len(cells) + spans == 1:
        sums = (note[0].parts for note in traced if note[0].kind == sites.ARITHMETIC)
        names = (spellings.last_name(part) for parts in sums for part in parts)
        has_alpha = any(map(spellings.STEP_SIZE.fullmatch, names))
        return has_alpha or bool(spans) or operands > (3 if cells == [own] else 1)
    return len(cells) + spans > 1


def _changes(table: Table, before: Any) -> list[Write]:
    after = as_array(table.root)
    changed = (before != after).nonzero()
    axes = [axis.tolist() for axis in changed]
    if KINDS[type(table.root)] == FRAME:
        axes = [table.plain(table.root.axes[i][places]) for i, places in enumerate(changed)]
    cells = map(table.cell, zip(*axes))
    return list(zip(cells, before[changed].tolist(), after[changed].tolist()))


def _discounts_in_scope() -> dict[str, float]:
    """A discount that is set and then never used is a mistake that no formula shows."""
    frame: Any = sys._getframe()
    while frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    scope = {**frame.f_globals, **frame.f_locals}
    scope.update(getattr(scope.get("self"), "__dict__", {}))
    return {
        name: float(value)
        for name, value in scope.items()
        if spellings.DISCOUNT.fullmatch(name) and KINDS[type(value)] <= INTEGER
    }
