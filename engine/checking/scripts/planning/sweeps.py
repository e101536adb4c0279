"""The checks of the sweeps: each reads the latest values, and they go on until those settle."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from math import isfinite

from qtui.engine.checking.evidence import Check
from qtui.engine.checking.scripts.forms import Form, cells_in
from qtui.engine.checking.scripts.planning.backups import SETTLED, Backup, Plan
from qtui.engine.checking.scripts.shares import ALL, MOST, close, share
from qtui.engine.checking.scripts.transcript import name_of
from qtui.engine.checking.scripts.watched import Event, Path
from qtui.engine.watching import tape
from qtui.engine.watching.execution import FINISHED
from qtui.engine.watching.tape import KIND, MARKS, NUMBER, SITE, Node, core


def check_sweeps(plan: Plan) -> None:
    _check_earlier_stops(plan)
    _check_last_stop(plan)
    _check_reads(plan)


def _check_reads(plan: Plan) -> None:
    """A sweep may read the values of the sweep before, or its own."""
    held: defaultdict[tuple[int, Path], list[float]] = defaultdict(list)
    is_stale = {}
    for backup in plan.written:
        for cell in cells_in(backup.form):
            latest = held[backup.store.burst, cell.path][-2:]
            if len(latest) == 2 and all(latest):
                is_stale[backup] = not any(close(cell.number, value) for value in latest)
        held[backup.store.burst, backup.store.path].append(backup.store.after)
    if share(is_stale.values()) >= ALL and not plan.faults:
        says = "each sweep reads old values, and not those that the sweep before wrote"
        plan.blame("update-not-stored", list(is_stale), plan.backups[0].store.site, says)
    elif share(is_stale.values()) > MOST:
        plan.doubt(Check.STORAGE, "values change between sweeps, by a line that was not followed")
    plan.confirm(Check.STORAGE)


def _check_earlier_stops(plan: Plan) -> None:
    """A script may sweep for several policies or worlds, and stop too soon for any of them."""
    tests = {(test.site, test.turn): test for test in plan.watched.events[tape.TEST]}
    for test in () if plan.faults else tests.values():
        end = bisect(plan.backups, test.clock, key=lambda backup: backup.store.clock)
        small, large = _sides(test)
        is_left = 0 < end < len(plan.backups) and plan.backups[end].store.burst == test.burst
        if is_left and small[KIND] in (tape.MAX, tape.MIN) and not large[MARKS] & tape.LEARNED:
            recent = plan.backups[max(end - len(plan.values), 0) : end]
            sweep = [backup for backup in recent if backup.sweep == recent[-1].sweep]
            cells = [cell for backup in sweep for cell in cells_in(backup.form)]
            read = {cell.path: cell.number for cell in reversed(cells)}
            moves = (b.store.after - read[b.store.path] for b in sweep if b.store.path in read)
            worst, gap = _unsettled(sweep)
            if min(gap, max(map(abs, moves), default=0)) > large[NUMBER]:
                _blame_stop(plan, worst, gap, small[SITE])


def _check_last_stop(plan: Plan) -> None:
    watched, last = plan.watched, plan.backups[-1]
    if watched.execution.ending != FINISHED or last.store.burst < watched.gaps or plan.faults:
        return plan.doubt(Check.ENDS, "its last sweep was not watched, or not right")
    worst, gap = _unsettled(plan.backups, plan.values)
    if not gap:
        return plan.confirm(Check.ENDS, says="it stops once its values have settled")
    sweep = [b for b in plan.written if b.sweep == last.sweep and isfinite(b.before)]
    moved = max(sweep or [last], key=lambda backup: abs(backup.store.after - backup.before))
    if (site := _wrong_test(plan, moved, gap)) is None:
        return plan.doubt(Check.ENDS, f"it stops where it was told to, but {_next(worst, gap)}")
    return _blame_stop(plan, worst, gap, site)


def _blame_stop(plan: Plan, worst: Backup, gap: float, site: int) -> None:
    says = f"it stops before its values settle: {_next(worst, gap)}"
    plan.blame("stops-early", [worst], site, says)


def _wrong_test(plan: Plan, moved: Backup, gap: float) -> int | None:
    """Where the stopping test missed the largest change, or saw it and stopped at once."""
    watched, tests = plan.watched, plan.watched.events[tape.TEST]
    test = next((e for e in tests if e.clock > plan.backups[-1].store.clock), None)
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
