"""The check `storage`: a cell holds what was last written to it."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from qtui.engine.checking.evidence import Check
from qtui.engine.checking.scripts import blame
from qtui.engine.checking.scripts.forms import value_of
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.shares import ALL, MOST, close
from qtui.engine.checking.scripts.tally import Tally
from qtui.engine.watching import tape
from qtui.engine.watching.tape import NUMBER, SITE, core


def check_container(tally: Tally, writes: Sequence[Any], exact: Mapping[Any, float]) -> None:
    """For updates and backups alike. `exact` is what each of them worked out."""
    watched, roots = tally.watched, {each.store.root for each in writes}
    changing = [each for each in writes if each.store.after != each.before] or writes
    if any(event.details[0] in roots for event in watched.events[tape.ALIAS]):
        made_at = blame.made_at(watched, writes[0].store.site)[0]
        tally.blame("rows-are-one-object", changing, made_at)
    for event in watched.events[tape.SHUFFLE][:1]:
        tally.blame("row-shuffled", changing if event.details[0] in roots else [], event.site)
    lost = [each for each, value in exact.items() if abs(value - each.store.after) > 1e-3]
    if lost and not any(each.store.after % 1 for each in writes):
        store, node = lost[0].store, core(lost[0].store.node)
        at = node[SITE] if node[NUMBER] == store.after else blame.made_at(watched, store.site)[0]
        tally.blame("integer-table", lost, at)


def check_storage(run: Run) -> None:
    _check_wide_writes(run)
    exact = {u: value_of(u.old + u.ahead + u.rest) for u in run.updates if u.is_readable}
    check_container(run, run.updates, exact)
    latest: dict[Any, Any] = {}
    strays, site = [], run.updates[0].store.site
    for update in run.updates:
        last = latest.get((update.store.burst, update.table, update.state, update.action))
        if last and update.old and not close(update.before, last.after):
            strays.append(last.turn == update.store.turn)
        for each in update.spread or [update]:
            latest[each.store.burst, each.table, each.state, each.action] = each.store
    if run.forgotten and any(strays):
        run.blame("update-not-stored", run.forgotten, site)
    elif run.forgotten:
        run.blame("values-forgotten", run.forgotten, blame.made_at(run.watched, site)[-1])
    elif len(strays) > (1 - ALL) * len(run.updates):
        run.doubt(Check.STORAGE, "values change between updates, by a line that was not followed")
    run.confirm(Check.STORAGE)


def _check_wide_writes(run: Run) -> None:
    """One assignment may write a whole row, or several. The first of its cells stands for it."""
    same = groupby(run.updates, lambda u: id(u.ahead[0].source if u.ahead else u))
    sharing = (list(updates) for _, updates in same)
    groups = {own[0]: [write for u in own for write in u.spread or [u]] for own in sharing}
    # A loop over a board's symmetries is several assignments, and traces have weights of their own.
    wide = [g for g in groups.values() if len(g) > 1 and not (g[0].store.trails or g[0].trace >= 0)]
    if len(wide) > MOST * len(groups):
        is_row = all(len({update.state for update in group}) == 1 for group in wide)
        run.updates = list(groups)
        name = "whole-row-written" if is_row else "several-states-written"
        run.blame(name, run.updates, run.updates[0].store.site)
