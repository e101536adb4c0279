"""Which tables are planned, and their writes gathered into backups and sweeps."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from math import copysign, nan

import numpy as np

from qtui.engine.checking.scripts.forms import LOOSELY, Form, Forms, cells_in, value_of
from qtui.engine.checking.scripts.shares import MOST, OFTEN, grouped, sample, share
from qtui.engine.checking.scripts.tables import Table
from qtui.engine.checking.scripts.tally import Tally
from qtui.engine.checking.scripts.watched import Path, Store
from qtui.engine.watching import tape
from qtui.engine.watching.execution import FINISHED
from qtui.engine.watching.tape import DETAIL, KIND, NUMBER, PARTS, SITE, Node, core

SETTLED = 0.01  # of the largest value: a change that one more sweep may still make


@dataclass(eq=False)
class Backup:
    store: Store
    form: Form
    sweep: int
    before: float
    right: float = nan  # its value, if that is known and is not the one stored
    shown: Node = ()  # a wrong sum that was worked out after it, to improve the policy

    @cached_property
    def options(self) -> list[Form]:
        """The sum for each action, if it chose among some."""
        if len(picks := [term for term in self.form if term.options]) != 1:
            return []
        others, options = [term for term in self.form if not term.options], picks[0].options
        is_plain = [term.source[KIND] for term in options[0]] == [tape.PLAIN]
        if is_plain or value_of(options[0]) == -np.inf:  # where a search for the best starts
            options = options[1:]
        return [others + [term.times(picks[0]) for term in option] for option in options]


class FormsOfObjects(Forms):
    def of(self, node: Node) -> Form:
        return [t._replace(path=(f"object {t.root}",)) if t.root else t for t in super().of(node)]


def _by_state(table: Table) -> Table:
    """Where all values are one attribute, a state is told by its object and not by its path."""
    read = {cell.path for s in sample(table.stores) for cell in cells_in(table.forms.of(s.node))}
    stores = {id(s): replace(s, path=(f"object {s.root}",)) for s in table.stores if s.path in read}
    if len(read) != 1 or not stores:
        return table
    writer = {cell: stores.get(id(store), store) for cell, store in table.forms.writer.items()}
    return Table([*stores.values()], FormsOfObjects(table.forms.roots, table.forms.scratch, writer))


def plans(table: Table) -> bool:
    """Whether it takes the best of several sums, or sweeps over its cells without nudging them."""
    table = _by_state(table)
    partial = {id(store) for store, _ in table.repeats()}
    stores = [s for s in table.stores if table.forms.depends(s.node) and id(s) not in partial]
    forms = [(store.path, table.forms.of(store.node)) for store in sample(stores)]
    # A sum that subtracts all its values has no target to nudge towards.
    adding = [(p, form * any(t.depends and t.weight > 0 for t in form)) for p, form in forms]
    own = [[t.weight for t in form if t.root and t.path == path] for path, form in adding]
    is_nudged = [any(w < 0 for w in each) or (len(each) == 1 and 0 < each[0] < 1) for each in own]
    subtracts = share(any(t.root and copysign(1, t.weight) < 0 for t in form) for _, form in adding)
    order = [path for path, _ in groupby(store.path for store in stores)]
    if share(is_nudged) > 1 - OFTEN or min(subtracts, share(own)) > MOST or len(set(order)) < 2:
        return False
    sums = ([o for t in form for o in t.options if len(o) > 1] for _, form in forms)
    if share(len(own) > 1 for own in sums) > MOST > share(own):
        return True
    counts = [len(cells_in(form)) for _, form in forms]
    is_swept = len(set(pairwise(order))) <= (1 + 2 * OFTEN) * len(set(order))
    # With one cell each, it may be a smoothed curve, or the returns of episodes.
    paid = {(path, value_of(term for term in form if not term.depends)) for path, form in forms}
    is_fixed = len(order) > len(set(order)) and len(paid) <= 2 * len(dict(forms))
    reads_others = any(cell.path != path for path, form in forms for cell in cells_in(form))
    is_summed = max(counts) > 1 and (reads_others or 1 not in own[0])
    return is_swept and (is_summed or (is_fixed and reads_others))


@dataclass(eq=False)
class Plan(Tally):
    table: Table

    def __post_init__(self) -> None:
        self.table = _by_state(self.table)
        # `V[s] += …` makes a backup in several stores, and may begin from a 0 that no line wrote.
        sums = [(s, core(s.node)[PARTS][0]) for s in self.table.stores if is_addition(core(s.node))]
        zeros = {id(c) for s, c in sums if _cell(c) == (s.root, s.path) and not c[NUMBER]}
        zeros -= self.watched.writer.keys()
        stores, self.forms = self.table.without({id(a) for a, _ in self.table.repeats()}, zeros)
        self.written, self.values, sweep, done = list[Backup](), dict[Path, float](), 0, set[Path]()
        backups = list[Backup]()
        for store in stores:
            form = self.forms.of(store.node)
            for cell in cells_in(form):
                if cell.root == store.root or cell.path not in self.values:  # a run may begin anew
                    self.values[cell.path] = cell.number
            is_copy = [(term.path, term.weight) for term in form] == [(store.path, 1)]
            if is_backup := any(term.depends for term in form) and not is_copy:
                sweep, done = (sweep + 1, set()) if store.path in done else (sweep, done)
                done.add(store.path)
            self.written.append(Backup(store, form, sweep, self.values.get(store.path, nan)))
            self.values[store.path] = store.after
            backups += self.written[-1:] * is_backup
        # A line that takes part in hardly any sweeps does another job, as one that marks the goal.
        counts = Counter(backup.store.site for backup in backups)
        backups = [backup for backup in backups if counts[backup.store.site] > OFTEN * sweep]
        # At the edges of a burst, only a part of a backup was seen.
        is_whole, self.backups = self.watched.execution.ending == FINISHED, list[Backup]()
        for burst, own in grouped((backup.store.burst, backup) for backup in backups).items():
            is_last = is_whole and burst == self.watched.gaps
            self.backups += own[2 * bool(burst) : None if is_last else -1]
        self.backups = self.backups or backups or self.written
        self.improvements = list(self._improvements())

    def _improvements(self) -> Iterator[tuple[Backup, Node, list[Form]]]:
        """Each choice among the actions' sums that is no backup, and the backup before it."""
        used = {term.source[SITE] for backup in self.backups for term in backup.form}
        later = self.backups[::-1]
        for event in self.watched.events[tape.PICK]:
            while len(later) > 1 and later[-2].store.clock < event.clock:
                later.pop()
            pick = event.details[0]
            if event.clock > later[-1].store.clock and pick[SITE] not in used:
                options = [self.forms.of(part) for part in pick[PARTS]]
                terms = [term for option in options for term in option if term.depends]
                is_sum = all(term.depends != LOOSELY and term.weight >= 0 for term in terms)
                if is_sum and any(term.factors for term in terms):
                    yield later[-1], pick, options


def is_addition(node: Node) -> bool:
    return bool(node[KIND] == tape.ADD and node[PARTS])


def _cell(node: Node) -> object:
    return node[DETAIL][:2] if node[KIND] == tape.CELL else None


def sums_of(form: Form) -> Iterator[Form]:
    """A backup's sum for each action. A max over bare cells is one next value."""
    choices = [t for t in form if any(len(o) > 1 or (o and o[0].factors) for o in t.options)]
    if len(choices) == 1:
        others = [term for term in form if term is not choices[0]]
        for option in choices[0].options:
            yield from sums_of(others + [term.times(choices[0]) for term in option])
    elif any(term.depends and term.weight for term in form):
        yield form
