"""Sort a script's updates into runs. A run learns one table, or Double Q's two."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.scripts.formulas import (
    CELL,
    CLOCK,
    NUMBERS,
    TABLE,
    Formula,
    Kind,
    Term,
    formulas_of,
)
from qtui.engine.checking.scripts.watched import Watched
from qtui.engine.logs.log import Columns
from qtui.engine.watching import messages

MANY = 10


@dataclass(frozen=True, eq=False)
class Stores(Columns):
    """Updates as the watcher saw them, in order."""

    clock: Ints
    table: Ints
    cell: Ints  # or −1, where the whole table was moved
    before: Floats
    after: Floats
    last_row: Ints  # the group of the last row that was read, or −1
    formula: Ints
    row: Ints  # among its formula's rows


@dataclass(frozen=True, eq=False)
class Run:
    watched: Watched
    formulas: list[Formula]  # the whole script's
    stores: Stores
    all_clocks: Ints  # of the updates of every table that learns
    tables: dict[int, int] = field(default_factory=dict)  # the script's, and which of ours each is

    @cached_property
    def used(self) -> dict[int, Ints]:
        """The updates that each formula made."""
        order = self.stores.formula.argsort(kind="stable")
        numbers, starts = np.unique(self.stores.formula[order], return_index=True)
        return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))

    def rows(self, formula: int) -> Floats:
        return self.formulas[formula].rows[self.stores.row[self.used[formula]]]

    @cached_property
    def also(self) -> Floats:
        """[clock, cell, before, after, together] of the further cells that its updates wrote."""
        also, clock = self.watched.rows(messages.ALSO, 5), self.stores.clock
        return also[np.isin(also[:, 0], clock)] if len(also) else also

    @property
    def visits(self) -> Floats:
        """By update: how often its cell has been updated, this time included."""
        cells = self.stores.cell
        order, visits = cells.argsort(kind="stable"), np.empty(len(cells))
        visits[order] = np.arange(len(cells)) - cells[order].searchsorted(cells[order]) + 1
        return visits

    @cached_property
    def written(self) -> Bools:
        """By cell: whether any run wrote it."""
        return _written(self.watched)

    @property
    def is_keyed_by_pairs(self) -> bool:
        """Then it has no rows, and a cell that was never looked at may still be allowed."""
        return len(self.watched.cells[int(self.stores.cell[0])].path) == 1

    @property
    def discounts_in_scope(self) -> dict[str, float]:
        """The variables named like γ, when its line first updated a table."""
        store = self.formulas[self.stores.formula[-1]].store_number
        return dict(self.watched.fact(messages.NAMED, store, {}))

    @property
    def name(self) -> str:
        """The table, as the script calls it."""
        return self.formulas[max(self.used, key=lambda each: len(self.used[each]))].store.name

    @property
    def dtype(self) -> str:
        return str(self.watched.fact(messages.TABLE, int(self.stores.table[0]), ("", ""))[1])


def runs_of(watched: Watched) -> list[Run]:
    """In the order in which they began."""
    formulas = formulas_of(watched)
    if not formulas:
        return []
    stores = _in_order(formulas)
    order = stores.table.argsort(kind="stable")
    tables, starts = np.unique(stores.table[order], return_index=True)
    updates = dict(zip(tables.tolist(), np.split(order, starts[1:]), strict=True))
    runs = []
    for linked in _linked_tables(watched, formulas, stores):
        chosen = np.sort(np.concatenate([updates[each] for each in linked if each in updates]))
        parts = {table: index + (len(linked) > 1) for index, table in enumerate(linked)}
        runs.append(Run(watched, formulas, stores.only(chosen), stores.clock, parts))
    runs.sort(key=lambda run: run.stores.clock[0])
    runs = [part for run in _joined(runs) for part in _split_at_resets(run)]
    return sorted(runs, key=lambda run: run.stores.clock[0])


@cache
def _written(watched: Watched) -> Bools:
    written = np.zeros(len(watched.cells) + 1, bool)
    for (kind, *_), rows in watched.streams.items():
        if kind in (messages.UPDATES, messages.ALSO):
            written[rows[:, CELL if kind == messages.UPDATES else 1].astype(int)] = True
    return written


def _in_order(formulas: list[Formula]) -> Stores:
    heads = np.concatenate([formula.rows[:, CLOCK:NUMBERS] for formula in formulas])
    sizes = [len(formula.rows) for formula in formulas]
    clock, table, cell, last_row = (heads[:, column].astype(int) for column in (0, 1, 2, 5))
    which, row = np.repeat(range(len(sizes)), sizes), np.concatenate(list(map(np.arange, sizes)))
    stores = Stores(clock, table, cell, heads[:, 3], heads[:, 4], last_row, which, row)
    return stores.only(clock.argsort())


def _linked_tables(watched: Watched, formulas: list[Formula], stores: Stores) -> list[list[int]]:
    """Two that are linked are Double Q's. More are the rows of one table, kept by objects."""
    sets = {table: {table} for table in np.unique(stores.table).tolist()}
    for one, other in [
        *_read_together(watched, formulas, set(sets)),
        *_tossed_for(watched, stores),
    ]:
        if sets[one] is not sets.setdefault(other, {other}):
            joined = sets[one] | sets[other]
            sets.update(dict.fromkeys(joined, joined))
    return [sorted(each) for each in {id(each): each for each in sets.values()}.values()]


def _read_together(
    watched: Watched, formulas: list[Formula], learning: set[int]
) -> Iterator[tuple[int, int]]:
    """An actor also reads its critic, but it neither takes its own value off nor is read back."""
    one_way = set()
    for formula in formulas:
        reads = [term for term in formula.terms if term.kind in (Kind.CELL, Kind.GROUP)]
        own, read = formula.rows[:, TABLE], [_owners(watched, formula, term) for term in reads]
        takes_own_off = sum((other == own).all() for other in read) > 1
        for term, other in zip(reads, read, strict=True):
            pairs = np.unique((own + 1j * other)[own != other])
            same_name = f".{formula.store.name.rpartition('.')[2]}" in term.site.text
            for a, b in ((int(pair.real), int(pair.imag)) for pair in pairs.tolist()):
                one_way.add((a, b))
                alike = b in learning and (takes_own_off or (b, a) in one_way)
                if (same_name and len(pairs) > 2) or (alike and _alike(watched, formula, b)):
                    yield a, b


def _owners(watched: Watched, formula: Formula, term: Term) -> Ints:
    owners = watched.table_of_cell if term.kind == Kind.CELL else watched.table_of_group
    return owners.take(formula.rows[:, term.column + 1].astype(int))


def _tossed_for(watched: Watched, stores: Stores) -> Iterator[tuple[int, int]]:
    """Two tables between which a coin decides, step by step within an episode."""
    episode = watched.rows(messages.RESETS, 3)[:, 0].searchsorted(stores.clock)
    within = (np.diff(episode) == 0) & (episode[-1] > 2)
    pairs = np.sort([stores.table[:-1][within], stores.table[1:][within]], axis=0)
    distinct, counts = np.unique(pairs[0] + 1j * pairs[1], return_counts=True)
    times = dict(zip(distinct.tolist(), counts.tolist(), strict=True))
    for pair, switches in times.items():
        stays = [times.get(complex(table, table), 0) for table in (pair.real, pair.imag)]
        if (
            pair.real != pair.imag
            and switches > 50
            and all(0.7 < 2 * n / switches < 1.4 for n in stays)
        ):
            yield int(pair.real), int(pair.imag)


def _alike(watched: Watched, formula: Formula, other: int) -> bool:
    """Whether another table is laid out as this formula's own."""
    own = watched.cells[int(formula.rows[0, 2])]
    theirs = watched.cells[int((watched.table_of_cell == other).argmax())]
    return len(own.path) == len(theirs.path)


def _joined(runs: list[Run]) -> Iterator[Run]:
    """One run may pass through many containers: a copy that has grown, or one for each episode."""
    by_line: defaultdict[int, list[Run]] = defaultdict(list)
    for run in runs:
        if len(run.tables) > 1:
            yield run
        else:
            by_line[min(run.formulas[each].store_number for each in run.used)].append(run)
    for same in by_line.values():
        chains, values = [[same[0]]], _last_values(same[0])
        each_episode = _one_episode_each(same)
        for earlier, run in pairwise(same):
            follows = earlier.stores.clock[-1] < run.stores.clock[0]
            if not (each_episode or (follows and _goes_on_from(values, run))):
                chains.append([])
                values = {}
            chains[-1].append(run)
            values |= _last_values(run)
        yield from map(_as_one, chains)


def _last_values(run: Run) -> dict[object, float]:
    paths = (run.watched.cells[cell].path for cell in run.stores.cell[-1000:].tolist())
    return dict(zip(paths, run.stores.after[-1000:].tolist(), strict=True))


def _goes_on_from(values: dict[object, float], run: Run) -> bool:
    """Whether a table begins where another left off. Only frames are copied to add a row."""
    store = run.formulas[run.stores.formula[0]].store
    cells, first = np.unique(run.stores.cell, return_index=True)
    paths = (run.watched.cells[cell].path for cell in cells.tolist())
    starts = zip(paths, run.stores.before[first].tolist(), strict=True)
    shared = [(values[path], value) for path, value in starts if path in values]
    is_frame = store.detail in ("loc", "iloc") or cells[0] < 0
    learned = len({old for old, _ in shared}) > 2
    return cells[0] < 0 or (all(old == new for old, new in shared) and (is_frame or learned))


def _one_episode_each(runs: list[Run]) -> bool:
    resets = runs[0].watched.rows(messages.RESETS, 3)[:, 0]
    first, last = (resets.searchsorted([run.stores.clock[end] for run in runs]) for end in (0, -1))
    return len(runs) >= MANY and bool((first == last).all() and (np.diff(first) == 1).all())


def _as_one(runs: list[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    columns = zip(*(vars(run.stores).values() for run in runs), strict=True)
    tables = {table: 0 for run in runs for table in run.tables}
    return replace(runs[0], stores=Stores(*map(np.concatenate, columns)), tables=tables)


def _split_at_resets(run: Run) -> Iterator[Run]:
    """A table that is filled afresh, in place, starts a new run; unless that is every episode."""
    stores = run.stores
    order = stores.cell.argsort(kind="stable")
    is_first = np.diff(stores.cell[order], prepend=-2) != 0
    before, earlier = stores.before[order], np.roll(order, 1)
    initial = before[is_first][is_first.cumsum() - 1]
    moved = ~is_first & (before != stores.after[earlier]) & ~np.isnan(before)
    cuts = [0]
    if moved.any() and (before == initial)[moved].all() and not len(run.also):
        resets = run.watched.rows(messages.RESETS, 3)[:, 0]
        for update, last_written in sorted(zip(order[moved], earlier[moved], strict=True)):
            if last_written >= cuts[-1]:
                began = resets[: resets.searchsorted(stores.clock[update])][-1:]
                start = stores.clock.searchsorted(began[0]) if len(began) else update
                cuts.append(max(start, last_written + 1))
        episodes = np.ptp(resets.searchsorted(stores.clock[[0, -1]])) or len(stores) / 100
        cuts = cuts if len(cuts) * 3 < episodes else [0]
    for start, stop in pairwise([*cuts, len(stores)]):
        yield replace(run, stores=stores.only(slice(start, stop))) if len(cuts) > 1 else run
