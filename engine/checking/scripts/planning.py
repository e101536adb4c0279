"""Value iteration, policy evaluation and policy iteration, which need no steps.

A backup's weights are its model. They must add up to one γ, and the values must end at that
model's fixed point.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from math import copysign, isfinite, nan

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.evidence import Check, Script, Worked
from qtui.engine.checking.rules import RULES
from qtui.engine.checking.run import RIGHT, JudgedRun, Loop, Working
from qtui.engine.checking.scripts import blame, storage
from qtui.engine.checking.scripts.forms import LOOSELY, Form, Forms, cells_in, factors_of, value_of
from qtui.engine.checking.scripts.shares import (
    ALL,
    MOST,
    OFTEN,
    SLOPPY,
    close,
    grouped,
    sample,
    share,
)
from qtui.engine.checking.scripts.tables import Table
from qtui.engine.checking.scripts.tally import LEAST_DISCOUNT, Tally
from qtui.engine.checking.scripts.transcript import name_of, numbered, setup_of
from qtui.engine.checking.scripts.watched import Event, Path, Store
from qtui.engine.checking.scripts.worked import worked
from qtui.engine.checking.verdict import Verdict
from qtui.engine.errors import InputError
from qtui.engine.logs.log import Log, Updates
from qtui.engine.logs.world import with_world
from qtui.engine.planning.solver import solve
from qtui.engine.watching import tape
from qtui.engine.watching.execution import FINISHED
from qtui.engine.watching.tape import DETAIL, KIND, MARKS, NUMBER, PARTS, SITE, Node, core
from qtui.engine.worlds.world import World

SETTLED = 0.01  # of the largest value: a change that one more sweep may still make
LOWEST = tape.MIN, tape.ARGMIN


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
        sums = [(s, core(s.node)[PARTS][0]) for s in self.table.stores if _is_sum(core(s.node))]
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
            self.backups += own[
                2 * bool(burst) : None if is_whole and burst == self.watched.gaps else -1
            ]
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

    def verdict(self, world: World | None) -> Verdict:
        backups, watched, states = self.backups, self.watched, numbered(self.values)
        picks = [(b, term) for b in backups for term in b.form if term.options]
        improves = any(backup is not backups[-1] for backup, _, _ in self.improvements)
        rule = "policy-iteration" if improves else "policy-evaluation"
        rule = "value-iteration" if len(picks) > MOST * len(backups) else rule
        state = np.array([states[backup.store.path] for backup in backups])
        before, after = np.array([(b.before, b.store.after) for b in backups]).T
        sweep = np.array([backup.sweep for backup in backups])
        next_state = np.array([states.get(_leads_to(b), states[b.store.path]) for b in backups])
        log = Log(
            *(sweep, state, 0 * state, 0.0 * state, next_state),
            source=str(watched.execution.script),
            states=tuple(map(name_of, states)),
            actions=("value",),
            updates=Updates(np.arange(len(backups)), state, 0 * state, before, after),
            setup=setup_of(watched, 1, backups[-1].store.clock),
            state_values=True,
            unit="backup",
        )
        self._check_sums()
        self._check_choices()
        storage.check_container(self, backups, {b: value_of(b.form) for b in backups})
        self._check_earlier_stops()
        self._check_last_stop()
        self._check_reads()
        self._compare(log, world, rule)
        status = np.full(len(backups), RIGHT)
        differences = self.differences(backups, status)
        right = np.where(status == RIGHT, after, [backup.right for backup in backups])
        working, loop = (
            Working(np.nan_to_num(before), right, alpha=np.ones(len(right))),
            Loop(RULES[rule], gamma=self.gamma),
        )
        run = JudgedRun(log, loop, working, status, self.given, knows_steps=False)
        run = replace(run, sums=_action_values(backups))
        lines = tuple(dict.fromkeys(watched.place(backup.store.site) for backup in backups))
        name = blame.table_name(watched, backups[0].store.site)
        with suppress(InputError):
            run = run.in_world(world)
        script = Script(watched.execution, name, lines, len(backups), worked=self._worked)
        return Verdict(run, self.outcomes, differences, self.cannot_tell, script=script)

    def _worked(self, index: int) -> Worked:
        b = self.backups[index]
        if b.shown:
            site, after = self.forms.behind(b.shown)[SITE], b.shown[NUMBER]
            store = replace(b.store, site=site, after=after, node=self.forms.behind(b.shown))
            b = Backup(store, self.forms.of(b.shown), b.sweep, nan)
        return worked(self.watched, self.forms, b.store, b.before, "", next=cells_in(b.form))

    def _check_sums(self) -> None:
        forms = [(backup, backup.form) for backup in self.backups]
        forms += [(backup, form) for backup, _, options in self.improvements for form in options]
        sums = [(b, each) for b, form in forms for each in _sums(form) if isfinite(value_of(each))]
        if share(any(term.depends == LOOSELY for term in form) for _, form in sums) > OFTEN:
            return self.doubt(Check.SUM, "its backups have a form that could not be followed")
        gammas = Counter(gamma for _, form in sample(sums) if (gamma := _discount(form)))
        self.gamma = self.given.gamma or next((g for g, _ in gammas.most_common()), None)
        wrong: defaultdict[tuple[str, int], dict[Backup, None]] = defaultdict(dict)
        for backup, form in sums:
            if name := self._mistake(form):
                wrong[name, [term for term in form if term.depends][-1].use[0]][backup] = None
        for backup, pick, options in reversed(self.improvements):
            for part, form in zip(pick[PARTS], options, strict=True):
                if any(map(self._mistake, _sums(form))):
                    backup.shown = part
        for (name, site), backups in wrong.items():
            self.blame(name, list(backups), site)
        last = [term for term in sums[-1][1] if term.depends][-1]
        if self.gamma == 1 and not last.has_factor(1):
            grows = share(b.store.after > b.before for b in self.backups[-len(self.values) :])
            added = set.intersection(*(_addends(form) for _, form in sample(sums)))
            if grows > MOST and any(LEAST_DISCOUNT < number < 1 for number in added):
                says = "γ is added, where it should multiply"
                self.blame("other-formula", self.backups, last.use[0], says)
            self.blame_spare_discount(self.backups, last.use[0])
        # An end may be left out of a sum, but then it is left out of the policy's sums too.
        own = [form for backup in sample(self.backups) for form in _sums(backup.form)]
        later = [each for _, form in forms[len(self.backups) :] for each in _sums(form)]
        most = max((sum(t.weight for t in form if t.depends) for form in own), default=1)
        is_short = all(most + SLOPPY < (_discount(form) or 0) for form in later)
        if later and is_short and not (self.faults or any(map(_discount, own))):
            self.blame("probabilities-do-not-add-up", self.backups, own[-1][-1].use[0])
        if all(cell.path == b.store.path for b in self.backups for cell in cells_in(b.form)):
            says = "each backup reads the state's own value, not those of the states it leads to"
            self.blame("max-over-wrong-state", self.backups, last.source[SITE], says)
        if self.gamma is None:
            self.doubt(Check.SUM, "the weights of the next values do not add up to one γ")
        return self.confirm(Check.SUM)

    def _mistake(self, form: Form) -> str | None:
        ahead = [term for term in form if term.depends]
        total, gamma = sum(term.weight for term in ahead), _discount(form)
        free = [term for term in form if not term.depends]  # a product may be a whole outcome
        paid = [t for t in free if t.factors or t.number or t.source[KIND] == tape.MULTIPLY]
        # Where each outcome has its own reward, the rewards' weights are the chances.
        is_inside = len(paid) == len(ahead) and all(t.source[KIND] != tape.MULTIPLY for t in paid)
        is_inside &= len({len(term.factors) for term in paid}) == 1
        mass = sum(term.weight for term in paid)
        if any(term.weight < 0 for term in ahead):
            return "gamma-subtracted"
        if is_inside and abs(mass - 1) > SLOPPY and mass and (len(paid) > 1 or paid[0].factors):
            is_bracket = close(mass, total) and bool(gamma and gamma < 1 and len(paid) > 1)
            is_bracket |= close(mass, total) and len(paid) == 1 == len(paid[0].factors)
            return (
                "other-formula"
                if is_bracket or mass == len(paid)
                else "probabilities-do-not-add-up"
            )
        if gamma and self.gamma and not close(gamma, self.gamma):
            is_other = self.given.gamma is not None
            return (
                "other-alpha-or-gamma"
                if is_other
                else "gamma-dropped"
                if gamma == 1 and not ahead[0].has_factor(1)
                else None
            )
        if not gamma and total > (self.gamma or 1) + SLOPPY:
            return "probabilities-do-not-add-up" if len(ahead) > 1 else "discount-above-1"
        if not gamma and all(term.weight for term in ahead) and len(paid) <= len(ahead):
            self.doubt(Check.NEXT_VALUE, "the chances of some moves add up to less than 1")
        return None

    def _check_choices(self) -> None:
        picks = [(b, term) for b in self.backups for term in b.form if term.options]
        for backup, term in picks:
            start, *others = term.options
            is_plain = len(start) == 1 and start[0].source[KIND] == tape.PLAIN and len(others) > 1
            if is_plain and not term.number and all(value_of(other) < 0 for other in others):
                backup.right = backup.store.after + term.weight * max(map(value_of, others))
                self.blame("max-starts-at-zero", [backup], start[0].source[SITE])
        numbers = [(b, t) for b in self.backups for t in b.form if t.source[KIND] == tape.ARGMAX]
        for _, term in numbers[:1]:
            self.blame("argmax-for-max", [backup for backup, _ in numbers], term.source[SITE])
        lowest = [(backup, term.source) for backup, term in picks if term.source[KIND] in LOWEST]
        worst = [(backup, pick) for backup, pick, _ in self.improvements if pick[KIND] in LOWEST]
        sums = (each for backup in sample(self.backups) for each in _sums(backup.form))
        are_costs = share(value_of(t for t in form if not t.depends) > 0 for form in sums) > MOST
        if (
            lowest
            and len(lowest) == len(picks)
            and not worst
            and (self.improvements or not are_costs)
        ):
            self.blame("worst-for-best", [backup for backup, _ in lowest], lowest[0][1][SITE])
        elif worst and not lowest and (picks or not are_costs):
            self.blame("policy-from-worst", [worst[0][0]], worst[0][1][SITE])
        elif (lowest or worst) and not are_costs:
            self.doubt(
                Check.NEXT_VALUE, "it takes the lowest value, which is the best only of costs"
            )
        self.confirm(Check.NEXT_VALUE, Check.CELL)

    def _check_reads(self) -> None:
        """A sweep may read the values of the sweep before, or its own."""
        held: defaultdict[tuple[int, Path], list[float]] = defaultdict(list)
        is_stale = {}
        for backup in self.written:
            for cell in cells_in(backup.form):
                latest = held[backup.store.burst, cell.path][-2:]
                if len(latest) == 2 and all(latest):
                    is_stale[backup] = not any(close(cell.number, value) for value in latest)
            held[backup.store.burst, backup.store.path].append(backup.store.after)
        if share(is_stale.values()) >= ALL and not self.faults:
            says = "each sweep reads old values, and not those that the sweep before wrote"
            self.blame("update-not-stored", list(is_stale), self.backups[0].store.site, says)
        elif share(is_stale.values()) > MOST:
            self.doubt(
                Check.STORAGE, "values change between sweeps, by a line that was not followed"
            )
        self.confirm(Check.STORAGE)

    def _check_earlier_stops(self) -> None:
        """A script may sweep for several policies or worlds, and stop too soon for any of them."""
        tests = {(test.site, test.turn): test for test in self.watched.events[tape.TEST]}
        for test in () if self.faults else tests.values():
            end = bisect(self.backups, test.clock, key=lambda backup: backup.store.clock)
            small, large = _sides(test)
            is_left = 0 < end < len(self.backups) and self.backups[end].store.burst == test.burst
            if is_left and small[KIND] in (tape.MAX, tape.MIN) and not large[MARKS] & tape.LEARNED:
                recent = self.backups[max(end - len(self.values), 0) : end]
                sweep = [backup for backup in recent if backup.sweep == recent[-1].sweep]
                cells = [cell for backup in sweep for cell in cells_in(backup.form)]
                read = {cell.path: cell.number for cell in reversed(cells)}
                moves = (b.store.after - read[b.store.path] for b in sweep if b.store.path in read)
                worst, gap = _unsettled(sweep)
                if min(gap, max(map(abs, moves), default=0)) > large[NUMBER]:
                    self._blame_stop(worst, gap, small[SITE])

    def _check_last_stop(self) -> None:
        watched, last = self.watched, self.backups[-1]
        if watched.execution.ending != FINISHED or last.store.burst < watched.gaps or self.faults:
            return self.doubt(Check.ENDS, "its last sweep was not watched, or not right")
        worst, gap = _unsettled(self.backups, self.values)
        if not gap:
            return self.confirm(Check.ENDS, says="it stops once its values have settled")
        sweep = [b for b in self.written if b.sweep == last.sweep and isfinite(b.before)]
        moved = max(sweep or [last], key=lambda backup: abs(backup.store.after - backup.before))
        if (site := self._wrong_test(moved, gap)) is None:
            return self.doubt(Check.ENDS, f"it stops where it was told to, but {_next(worst, gap)}")
        return self._blame_stop(worst, gap, site)

    def _blame_stop(self, worst: Backup, gap: float, site: int) -> None:
        says = f"it stops before its values settle: {_next(worst, gap)}"
        self.blame("stops-early", [worst], site, says)

    def _wrong_test(self, moved: Backup, gap: float) -> int | None:
        """Where the stopping test missed the largest change, or saw it and stopped at once."""
        watched, tests = self.watched, self.watched.events[tape.TEST]
        test = next((e for e in tests if e.clock > self.backups[-1].store.clock), None)
        if not test:
            return None
        small, large = _sides(test)
        jumps = {(e.clock - 1, e.details[0]): e.site for e in watched.events[tape.JUMP]}
        if large[KIND] not in tape.MEASURES or small[KIND] in tape.MEASURES:
            is_missed = min(gap, abs(moved.store.after - moved.before)) > large[NUMBER]
            return jumps.get((moved.store.clock, "Continue"), small[SITE]) if is_missed else None
        leaves = jumps.get((test.clock, "Break"))
        is_first = sum((e.site, e.turn) == (test.site, test.turn) for e in tests) == 1
        is_why = leaves is not None and watched.guard(leaves) == watched.place(test.site)
        return test.site if is_first and is_why and gap > small[NUMBER] else None

    def _compare(self, log: Log, given: World | None, rule: str) -> None:
        """With the exact answer. A script may have changed the rewards of a world that it makes."""
        says = "the model is the script's own word. Give --world to compare its values"
        is_done = (
            not self.faults
            and self.outcomes[Check.ENDS].result == "confirmed"
            and rule != "policy-evaluation"
        )
        with suppress(InputError):
            if world := with_world(log, given)[1]:
                self._check_terminals(world)
            if is_done and self.gamma and world and not self.faults:
                exact = solve(world, self.gamma).values
                found = {
                    b: exact[world.find_state(name_of(b.store.path))]
                    for b in self.backups[-len(exact) :]
                }
                limit = SETTLED * np.abs(exact).max() / max(1 - self.gamma, SETTLED)
                wrong = [
                    b
                    for b, value in found.items()
                    if abs(self.values[b.store.path] - value) > limit
                ]
                if not wrong:
                    return self.confirm(
                        Check.REWARD, Check.NEXT_STATE, says=f"the values are {world.name}'s"
                    )
                wrong[0].right, says = found[wrong[0]], f"the values are not those of {world.name}"
                self.blame(Check.NEXT_STATE, wrong if given else [], wrong[0].store.site, says)
        self.doubt(Check.REWARD, says)
        return self.doubt(Check.NEXT_STATE, says)

    def _check_terminals(self, world: World) -> None:
        """A terminal state that leads only to itself is harmless, unlike one that plays on."""
        states = {path: world.find_state(name_of(path)) for path in self.values}
        terms = ((b, term) for b in self.backups for form in _sums(b.form) for term in form)
        reads = [(b, term) for b, term in terms if term.root and term.weight and term.number]
        plays_on = {b.store.path for b, cell in reads if cell.path != b.store.path}
        outcomes, size = world.outcomes, world.shape[0]
        moves = np.arange(size)[:, None, None] * size + outcomes["next_state"]
        can, ends = outcomes["probability"] > 0, outcomes["terminated"]
        endings = {
            divmod(move, size) for move in np.setdiff1d(moves[can & ends], moves[can & ~ends])
        }
        past = {
            backup: cell
            for backup, cell in reads
            if cell.path in plays_on and (states[backup.store.path], states[cell.path]) in endings
        }
        for cell in list(past.values())[:1]:
            self.blame("bootstrap-past-terminal", list(past), cell.source[SITE])


def _action_values(backups: list[Backup]) -> Floats | None:
    """[backup, action], if each backup stored the best of the same number of sums."""
    sums = [list(map(value_of, backup.options)) for backup in backups]
    if len(set(map(len, sums))) > 1 or len(sums[0]) < 2:
        return None
    is_best = np.allclose(np.max(sums, axis=1), [backup.store.after for backup in backups])
    return np.array(sums) if is_best else None


def _leads_to(backup: Backup) -> Path:
    """A next state, to draw a map by: the likeliest one of another action in each sweep."""
    options = backup.options or [[term] for term in backup.form if term.root and term.weight]
    chances = Counter[Path]()
    for term in options[backup.sweep % len(options)] if options else ():
        chances[term.path] += round(100 * term.weight) * bool(term.root)
    (path, most), (_, second), *_ = [*chances.most_common(2), ((), 0), ((), 0)]
    return path if most > second else ()


def _sides(test: Event) -> list[Node]:
    """The smaller first."""
    return sorted(map(core, test.details), key=lambda side: side[NUMBER])


def _unsettled(backups: list[Backup], known: Mapping[Path, float] = {}) -> tuple[Backup, float]:
    """The value that one more sweep would move most, and by how much; 0 if all have settled."""
    last = {backup.store.path: backup for backup in backups}
    values = {path: backup.store.after for path, backup in last.items()} | {**known}
    for backup in last.values():
        backup.right = _again(backup.form, values)
    gaps = {backup: abs(backup.right - values[path]) for path, backup in last.items()}
    worst = max(gaps, key=gaps.__getitem__)
    least = SETTLED * max(map(abs, filter(isfinite, values.values())), default=0)
    return worst, gaps[worst] if gaps[worst] > least else 0.0


def _again(form: Form, values: Mapping[Path, float]) -> float:
    """What a backup would give with these values."""
    total = 0.0
    for term in form:
        value = values.get(term.path, term.number) if term.root else term.number
        best = min if term.source[KIND] == tape.MIN else max
        total += term.weight * best((_again(each, values) for each in term.options), default=value)
    return total


def _next(worst: Backup, gap: float) -> str:
    return f"another sweep would move {name_of(worst.store.path)} by {gap:.3g}"


def _is_sum(node: Node) -> bool:
    return bool(node[KIND] == tape.ADD and node[PARTS])


def _cell(node: Node) -> object:
    return node[DETAIL][:2] if node[KIND] == tape.CELL else None


def _addends(form: Form) -> set[float]:
    """The numbers that are added to each next value, if there is one besides a reward."""
    free = [term.source for term in form if not term.depends]
    parts = [part for node in free for part in (node[PARTS] if _is_sum(node) else [node])]
    return {part[NUMBER] for part in parts} if len(parts) > len(form) - len(free) else set()


def _sums(form: Form) -> Iterator[Form]:
    """A backup's sum for each action. A max over bare cells is one next value."""
    choices = [t for t in form if any(len(o) > 1 or (o and o[0].factors) for o in t.options)]
    if len(choices) == 1:
        others = [term for term in form if term is not choices[0]]
        for option in choices[0].options:
            yield from _sums(others + [term.times(choices[0]) for term in option])
    elif any(term.depends and term.weight for term in form):
        yield form


def _discount(form: Form) -> float | None:
    """The factor of all the next values that their weights add up to, if there is one."""
    ahead = [term for term in form if term.depends and term.weight]
    total = sum(term.weight for term in ahead)
    shared = (f[NUMBER] for f in factors_of(*ahead[0].factors) if ahead[-1].has_factor(f[NUMBER]))
    near = (float(n) for n in (*shared, 1.0) if 0 < n <= 1 and abs(total - n) <= SLOPPY * n)
    return min(near, key=lambda number: abs(total - number), default=None)
