"""One table from its first value to its last, with its states and actions told apart."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise

from qtui.engine.checking.options import Given
from qtui.engine.checking.scripts import shares
from qtui.engine.checking.scripts.shares import close, grouped, sample, share
from qtui.engine.checking.scripts.tables import Groups
from qtui.engine.checking.scripts.tally import Tally
from qtui.engine.checking.scripts.updates import Key, Step, Update
from qtui.engine.checking.scripts.watched import Event, Path, Watched
from qtui.engine.watching import tape
from qtui.engine.watching.tape import DETAIL, KIND, PARTS, Node, core

FIRST, LAST = (0,), (-1,)  # where in a path the action is


@dataclass(eq=False)
class Run(Tally):
    updates: list[Update]
    begun: int = 0  # the clock at the end of the run before
    forgotten: list[Update] = field(default_factory=list)  # that found the table as it began
    copies: set[int] = field(default_factory=set)  # other roots from which actions are chosen
    steps: list[Step] = field(default_factory=list)
    missing: list[Update] = field(default_factory=list)  # that steps should have had
    rule: str = "q"
    span: int | None = None  # n
    fading: float | None = None  # γλ
    costs: bool = False
    sees_arrivals: bool = False  # whether a call said where each step went
    is_walk: bool = False  # whether each update is of the state that the one before led to

    def __post_init__(self) -> None:
        self._bursts = grouped((update.store.burst, update) for update in self.updates)
        self.roots = list(dict.fromkeys(update.store.root for update in self.updates))
        turns = sum(a.store.root != b.store.root for a, b in pairwise(self.updates))
        self._in_turn = len(self.roots) if turns > 2 * len(self.roots) else 1  # copies are not
        self._is_one_cell = len({update.store.path for update in self.updates}) == 1
        self._in_turn += self._in_turn == 2 and self._is_one_cell
        # Where choices compare along the first index, that is the action.
        firsts = ({cell[DETAIL][1][0] for cell in cells} for _, cells in sample(self.picks))
        is_halved = _is_halved(self.updates) and share(len(own) > 1 for own in firsts) < shares.MOST
        self._half = self.updates[0].store.path[0] if is_halved else None
        self.tables = 2 if self._in_turn == 2 or self._half is not None else 1
        self.lay_out(self._varying_axes())

    def lay_out(self, action_axes: tuple[int, ...]) -> None:
        self.action_axes = action_axes
        self._cells: dict[tuple[int, Path], tuple[int, Path, Path]] = {}
        self.tried: defaultdict[Key, Counter[Key]] = defaultdict(Counter)  # actions, by state
        for update in self.updates:
            for each in update.spread or [update]:
                each.table, each.state, each.action = self.cell(each.store.root, each.store.path)
            self.tried[update.state][update.action] += 1
            read = [cell.source for cell in update.cells]
            read = read or [cell for term in update.ahead for cell in self.cells_of(term.source)]
            places = [self.cell(*cell[DETAIL][:2]) for cell in read]
            update.next_state = places[0][1] if len({place[1] for place in places}) == 1 else None
            is_single = len(update.ahead) == 1 and update.ahead[0].root
            update.next_action = places[0][2] if is_single else None

    def cell(self, root: int, path: Path) -> tuple[int, Path, Path]:
        """Its table, state and action."""
        if (root, path) not in self._cells:
            table, rest = int(self._in_turn == 2 and root != self.roots[0]), path
            if self._half is not None:  # Double Q in one array
                table, rest = int(path[0] != self._half), path[1:]
            elif self._in_turn > 2:  # each state is an object, which keeps its own values
                rest = f"object {root}", *path * (not self._is_one_cell)
            cut = len(rest) - len(self.action_axes)
            split = (rest[1:], rest[:1]) if self.action_axes == FIRST else (rest[:cut], rest[cut:])
            self._cells[root, path] = table, *split
        return self._cells[root, path]

    def cells_of(self, pick: Node) -> list[Node]:
        """The table's cells among what a max or the like compared."""
        cells = [part for part in map(core, pick[PARTS]) if part[KIND] == tape.CELL]
        return [cell for cell in cells if cell[DETAIL][0] in self._own]

    @cached_property
    def _own(self) -> set[int]:
        return {*self.roots, *self.copies}

    @cached_property
    def picks(self) -> list[tuple[Event, list[Node]]]:
        """Each max or the like over this table that is not in a target, and its cells."""
        used = {id(term.source[PARTS]) for update in self.updates for term in update.ahead}
        others = (e for e in self.within(tape.PICK) if id(e.details[0][PARTS]) not in used)
        reading = (e for e in others if self._own & self.watched.roots_read(e.details[0]).keys())
        return [(event, self.cells_of(event.details[0])) for event in reading]

    @cached_property
    def pick_kinds(self) -> set[str]:
        kinds = Counter(event.details[0][KIND] for event, cells in self.picks if len(cells) > 1)
        return {kind for kind, count in kinds.items() if count >= shares.FEW}

    @property
    def direct(self) -> list[Update]:
        """Those that are made straight after their steps."""
        return [step.update for step in self.steps if step.update]

    @property
    def pairs(self) -> list[tuple[Update, Update]]:
        """Of those, each with the next in its episode."""
        pairs = ((step.update, step.following.update) for step in self.steps if step.following)
        return [(update, later) for update, later in pairs if update and later]

    def within(self, kind: str) -> list[Event]:
        """The events from each burst's first update to its last. Others may be half of a step."""
        events, found = self.watched.events[kind], list[Event]()
        for burst, own in self._bursts.items():
            ends = own[0].store.clock if burst else self.begun, own[-1].store.clock
            start, stop = (bisect(events, clock, key=lambda event: event.clock) for clock in ends)
            found += events[start:stop]
        return found

    def _varying_axes(self) -> tuple[int, ...]:
        """The action is the part of a path that differs among the cells of a max."""
        in_targets = [[cell.source for cell in update.cells] for update in sample(self.updates)]
        depth = len(self.updates[-1].store.path) + (self._in_turn > 2)
        for pools in ([cells for _, cells in sample(self.picks)], in_targets):
            rows = [{cell[DETAIL][1] for cell in pool} for pool in pools]
            rows = [row for row in rows if len(row) > 1 and len(set(map(len, row))) == 1]
            found = Counter(map(_differing_axes, rows))
            if len(rows) >= shares.FEW:
                axes = max(
                    (a for a in found if found[a] > shares.OFTEN * len(rows)), key=len, default=()
                )
                if axes == LAST and depth > 1 and _are_afterstates(rows):
                    return ()
                if len(axes) < depth or not any(in_targets):
                    return axes
        has_max = any(term.options for update in self.updates for term in update.ahead)
        return LAST if has_max and depth > 1 else ()


def _differing_axes(row: set[Path]) -> tuple[int, ...]:
    differs = [len(set(axis)) > 1 for axis in zip(*row, strict=True)]
    is_first = differs[0] and differs[1:] and not any(differs[1:])
    return FIRST if is_first else (*range(differs.index(True) - len(differs), 0),)


def _are_afterstates(rows: list[set[Path]]) -> bool:
    """A state offers the same actions again. In `V[player][board]`, the boards keep changing."""
    visits = grouped((next(iter(row))[:-1], row) for row in rows).values()
    are_new = [one.isdisjoint(other) for own in visits for one, other in pairwise(own)]
    return len(are_new) >= shares.FEW and share(are_new) > shares.MOST


def _is_halved(updates: list[Update]) -> bool:
    """Whether the first index says which of two tables it is, and is no part of the state."""
    pairs = [
        (u.cells[0].path, v.store.path) for u, v in pairwise(updates[: shares.SAMPLE]) if u.cells
    ]
    onward = [read[0] != then[0] for read, then in pairs if read[1:-1] == then[1:-1] != ()]
    has_two = len({update.store.path[0] for update in updates}) == 2
    return has_two and len(onward) > shares.MOST * len(pairs) and share(onward) > 2 * shares.OFTEN


def chains(updates: Iterable[Update], lag: int = 1) -> float:
    """How often the next value is read in the state of the update that comes `lag` later."""
    turns = grouped((u.step.episode if u.step.clock else u.store.turn, u) for u in updates)
    lists = (each if lag > 0 else each[::-1] for each in turns.values())
    pairs = (pair for each in lists for pair in zip(each, each[abs(lag) :], strict=False))
    return share(u.next_state == v.state for u, v in pairs if u.next_state is not None)


def runs_of(watched: Watched, given: Given, updates: list[Update]) -> Iterator[Run]:
    """`updates` are those of all tables, in order."""
    lives: list[list[Update]] = []
    learners = list(_learners(watched, updates))
    number = {update.store.root: i for i, own in enumerate(learners) for update in own}
    for learner in learners:
        site, clock = learner[0].store.site, learner[0].store.clock
        ended = (life for life in lives if life[-1].store.clock < clock)
        continued = (each for each in ended if site in {u.store.site for u in each[-shares.FEW :]})
        if life := next(continued, None):
            life += learner
        else:
            lives.append(learner)
    spoilt = {e.details[0] for kind in (tape.ALIAS, tape.SHUFFLE) for e in watched.events[kind]}
    for life in lives:
        parts = [life] if life[0].store.root in spoilt else _restarted(life, number)
        if _forgets(parts):
            yield Run(watched, given, life, forgotten=[part[0] for part in parts[1:]])
            continue
        for part, earlier in zip(parts, [None, *parts], strict=False):
            yield Run(watched, given, part, earlier[-1].store.clock if earlier else 0)


def _learners(watched: Watched, updates: list[Update]) -> Iterable[list[Update]]:
    """Containers learn as one if they read each other, or take turns along one walk."""
    groups, states = Groups(), grouped((u.store.root, u.store.path[:-1]) for u in updates)
    for pair in {(u.store.root, term.root) for u in updates for term in u.cells + u.old[1:]}:
        groups.join(*pair) if pair[1] in states and len(states[pair[1]]) else None
    paths = grouped((update.store.root, update.store.path) for update in updates)
    single = {root for root, own in paths.items() if len({*own}) == 1}
    for event in watched.events[tape.PICK] if len(single) > 1 else ():  # objects that are compared
        for one, other in pairwise(single & watched.roots_read(event.details[0]).keys()):
            groups.join(one, other)
    in_a_row = ((u, v) for u, v in pairwise(updates) if u.store.turn == v.store.turn)
    turns = ((u, v) for u, v in in_a_row if u.cells and v.cells)
    links = grouped(
        ((u.store.root, v.store.root), u.cells[0].path[:-1] == v.store.path[:-1]) for u, v in turns
    )
    for (one, other), follows in links.items():
        if share(follows) > 1 - shares.OFTEN and len({*states[one]} & {*states[other]}) > 1:
            groups.join(one, other)
    return grouped((groups.of(update.store.root), update) for update in updates).values()


def _restarted(life: list[Update], learner: dict[int, int]) -> list[list[Update]]:
    """A run begins with a container that carries no values over, or with values put back."""
    parts: list[list[Update]] = []
    first: dict[Path, float] = {}
    latest: dict[tuple[int, Path], float] = {}
    roots: set[int] = set()
    for _, same in groupby(life, lambda update: update.store.turn):
        turn = list(same)
        fresh = {update.store.path: update for update in reversed(turn)}.values()
        held = [(u, latest.get((u.store.burst, u.store.path), u.before)) for u in fresh]
        is_carried = any(u.before == was != first.get(u.store.path, was) for u, was in held)
        at_start = ((u, was) for u, was in held if u.before == first.get(u.store.path))
        is_reset = any(not close(u.before, was) for u, was in at_start)
        is_one = len({update.store.root for update in turn} | roots) == 1
        is_new = not roots or learner[turn[0].store.root] not in map(learner.get, roots)
        if not is_carried and (is_new or (is_reset and is_one)):
            parts.append([])
            latest, roots = {}, set()
        for update in turn:
            first.setdefault(update.store.path, update.before)
            latest[update.store.burst, update.store.path] = update.store.after
            roots.add(update.store.root)
        parts[-1] += turn
    return parts


def _forgets(parts: list[list[Update]]) -> bool:
    """Whether it begins again after each episode, which a bandit's run is not."""
    are_episodes = (len({update.store.turn for update in part}) == 1 for part in parts)
    if len(parts) < 3 or share(are_episodes) < 1 - shares.OFTEN:
        return False
    parts = [a for a, b in pairwise(parts) if a[-1].store.burst == b[0].store.burst]
    states = {update.store.path[:-1] for part in parts for update in part}
    lasts = (part[-1] for part in parts)
    ends = (not (u.discount and u.cells) or u.cells[0].path[:-1] not in states for u in lasts)
    return share(ends) > shares.MOST and any(update.ahead for part in parts for update in part)
