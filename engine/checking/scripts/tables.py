"""The containers that may be tables: those whose contents go into their own later contents."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from qtui.engine.checking.scripts.forms import Forms
from qtui.engine.checking.scripts.shares import FEW, MOST, grouped, sample, share
from qtui.engine.checking.scripts.watched import Store, Watched, nodes_in
from qtui.engine.watching import tape
from qtui.engine.watching.tape import DETAIL, KIND, MARKS, WEIGHED


class Groups(dict[Hashable, Hashable]):
    """Things that have been joined, each with one that is nearer to the head of its group."""

    def of(self, item: Hashable) -> Hashable:
        while (parent := self.get(item, item)) != item:
            self[item] = item = self.get(parent, parent)
        return item

    def join(self, one: Hashable, other: Hashable) -> None:
        self[self.of(one)] = self.of(other)


class Table(NamedTuple):
    """All the containers that the same lines write, and their copies."""

    stores: list[Store]
    forms: Forms

    def without(self, partial: set[int], zeros: set[int]) -> "Table":
        """Looking through these stores, and taking these cell nodes for a plain 0. Both by id."""
        writer = self.forms.writer
        forms = replace(self.forms)
        forms.is_partial = lambda cell: id(writer.get(id(cell))) in partial or id(cell) in zeros
        return Table([store for store in self.stores if id(store) not in partial], forms)

    def repeats(self) -> list[tuple[Store, Store]]:
        """The stores that are followed at once by another to the same cell."""
        return [(a, b) for a, b in pairwise(self.stores) if (a.root, a.path) == (b.root, b.path)]


def tables_of(watched: Watched) -> Iterator[Table]:
    groups = Groups()
    for event in watched.events[tape.COPY]:
        groups.join(*event.details)
    for site, root in {(s.site, s.root) for s in watched.stores if watched.roots_read(s.node)}:
        groups.join(("site", site), root)
    stores = grouped((groups.of(store.root), store) for store in _settled(watched.stores))
    roots: defaultdict[Hashable, set[int]] = defaultdict(set)
    ages: defaultdict[Hashable, list[int]] = defaultdict(list)  # of its values, when they are read
    readers: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    for store in watched.stores:
        roots[own := groups.of(store.root)].add(store.root)
        for root, written in watched.roots_read(store.node).items():
            roots[read := groups.of(root)].add(root)
            readers[read].add(own)
            ages[read].append(store.clock - written)
    fed = {group: _reached(readers, group) for group in stores}
    cycles = (tuple(g for g in stores if g in fed[group] and group in fed[g]) for group in stores)
    for cycle in filter(None, dict.fromkeys(cycles)):
        kept = [group for group in cycle if _moves_itself(stores[group])]
        if len(kept) != 2 or len({len(stores[group][-1].path) for group in kept}) > 1:
            kept = [max(cycle, key=lambda group: fmean(ages[group]))]  # the rest is scratch
        inside = {root for group in kept for root in roots[group]}
        scratch = {root for group in fed[kept[0]] for root in roots[group]} - inside
        written_ = sorted((s for group in kept for s in stores[group]), key=lambda s: s.clock)
        yield Table(written_, Forms(inside, scratch, watched.writer))


def _settled(stores: list[Store]) -> Iterator[Store]:
    """A later burst begins in the middle of a loop, where values have no history yet."""
    for burst, own in grouped((store.burst, store) for store in stores).items():
        begun = [store for store in own[: FEW**2] if store.turn == own[0].turn]
        last = (begun if len(begun) < min(len(own), FEW**2) else begun[:FEW])[-1]
        yield from (store for store in own if not burst or store.clock > last.clock)


def _reached(edges: dict[Hashable, set[Hashable]], start: Hashable) -> set[Hashable]:
    found, waiting = set[Hashable](), [start]
    for group in waiting:
        waiting += edges.get(group, set()) - found
        found |= edges.get(group, set())
    return found


def _moves_itself(stores: list[Store]) -> bool:
    """As each of Double Q's two tables does."""
    weighed = sample([store for store in stores if store.node[MARKS] & WEIGHED])
    read = ({n[DETAIL][:2] for n in nodes_in(s.node) if n[KIND] == tape.CELL} for s in weighed)
    return share((s.root, s.path) in cells for s, cells in zip(weighed, read, strict=True)) > MOST
