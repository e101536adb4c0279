"""Judge each run of a watched script, and choose the one to show."""

import gc
from collections.abc import Iterator
from dataclasses import replace
from heapq import merge
from warnings import catch_warnings

import numpy as np

from qtui.engine.checking.evidence import Script
from qtui.engine.checking.options import Given
from qtui.engine.checking.scripts.forms import Forms
from qtui.engine.checking.scripts.planning.backups import Plan, plans
from qtui.engine.checking.scripts.planning.judging import judge_plan
from qtui.engine.checking.scripts.runs import Run, runs_of
from qtui.engine.checking.scripts.sampling import judge_run
from qtui.engine.checking.scripts.shares import FEW, MOST, close, grouped, share
from qtui.engine.checking.scripts.tables import tables_of
from qtui.engine.checking.scripts.updates import Update, averaged, updates_of
from qtui.engine.checking.scripts.watched import Store, Watched, flat
from qtui.engine.checking.verdict import Verdict, of_runs
from qtui.engine.errors import InputError
from qtui.engine.watching import tape
from qtui.engine.watching.execution import FINISHED, Execution
from qtui.engine.watching.tape import KIND, NUMBER, core
from qtui.engine.worlds.world import World


def judge_script(execution: Execution, given: Given, world: World | None = None) -> Verdict:
    collects = gc.isenabled()
    gc.disable()  # looking for garbage among so many nodes would double the time
    try:
        with np.errstate(all="ignore"), catch_warnings(action="ignore"):
            return _judged(Watched(execution), given, world)
    except InputError:
        raise
    except Exception as error:  # a fault of ours says nothing about the script
        why = f"qtui failed to follow this script ({type(error).__name__}: {error})"
        return Verdict(None, cannot_tell=why, script=Script(execution))
    finally:
        gc.enable() if collects else None


def _judged(watched: Watched, given: Given, world: World | None) -> Verdict:
    verdicts, updates, credits = [], list[Update](), list[Store]()
    for table in tables_of(watched):
        if plans(table):
            verdicts.append(judge_plan(Plan(watched, given, table), world))
            continue
        own = updates_of(table)
        if share(map(_only_adds, own)) > MOST:
            credits += [replace(u.store, node=u.rest[0].node) for u in own if _only_adds(u)]
        elif _may_learn(own):
            updates = list(merge(updates, own, key=lambda update: update.store.clock))
    for event in watched.events[tape.APPEND]:
        root, path, node = event.details
        credits.append(Store(*event[:4], root, path, (), node[NUMBER], node))
    runs = [*runs_of(watched, given, updates), *_averages(watched, given, credits)]
    for same in grouped((run.updates[-1].store.site, run) for run in runs).values():
        # A run that was cut short says little, if its lines were judged in a longer one.
        least = min(FEW**2, max(len(run.updates) for run in same)) / 2
        whole = [run for run in same if len(run.updates) >= least and _may_learn(run.updates)]
        verdicts += filter(None, (judge_run(run, world) for run in whole))
    if not verdicts:
        return Verdict(None, script=Script(watched.execution))
    shown, scripts = of_runs(verdicts), [each.script for each in verdicts if each.script]
    lines = {place for script in scripts for place in script.update_lines}
    judged = sum(script.updates for script in scripts)
    made = sum(count for site, count in watched.counts.items() if watched.place(site) in lines)
    script = replace(
        shown.script or scripts[0],
        updates=judged,
        all_updates=max(made, judged) if watched.gaps else judged,
        watched_all=not watched.gaps and watched.execution.ending == FINISHED,
        other_rules=tuple({v.rule: 0 for v in verdicts if v.rule and v.rule != shown.rule}),
    )
    return replace(shown, script=script)


def _may_learn(updates: list[Update]) -> bool:
    """A smoothed curve writes each cell once, a position is only added to, and traces only fade."""
    cells = len({(update.store.root, update.store.path) for update in updates})
    terms = (term for update in updates for term in update.old + update.ahead + update.rest)
    is_weighed = any(term.factors or term.node[KIND] == tape.MULTIPLY for term in terms)
    is_moved = is_weighed and 1 < cells < len(updates) and share(map(_has_target, updates)) > MOST
    return is_moved or any(update.compares for update in updates)


def _has_target(update: Update) -> bool:
    return any(term.weight for term in update.rest + update.ahead) or bool(update.spread)


def _only_adds(update: Update) -> bool:
    """As `total[key] += number` does. `Q[key] += α * target` has a product."""
    is_plain = len(update.rest) == 1 and update.rest[0].node[KIND] != tape.MULTIPLY
    return is_plain and not update.ahead and [term.factors for term in update.old] == [()]


def _averages(watched: Watched, given: Given, credits: list[Store]) -> Iterator[Run]:
    """Totals and lists of returns hold values if they are averaged. A gap loses the count."""
    means = [s for s in watched.stores if core(s.node)[KIND] in (tape.DIVIDE, tape.MEAN)]
    sites = grouped((each.site, each) for each in credits).values()
    counts = [{c.path for c in own[:FEW]} for own in sites if {c.node[NUMBER] for c in own} == {1}]
    for own in (own for own in sites if len({each.node[NUMBER] for each in own}) > 1):
        own = [each for each in own if (each.burst, each.root) == (own[0].burst, own[0].root)]
        updates = list(averaged(own, Forms(set(), set(), {})))
        latest, seen = {}, []
        for store in merge((u.store for u in updates), means, key=lambda store: store.clock):
            if store.root == own[0].root:
                latest[flat(store.path)] = store.after
            elif own[0].root in watched.roots_read(store.node):
                mean = latest.get(flat(store.path), store.after)
                seen.append((store, store.burst > own[0].burst or close(store.after, mean)))
        is_counted = {each.path for each in own[:FEW]} in counts
        if share(is_mean for _, is_mean in seen) > MOST or is_counted:
            run = Run(watched, given, updates, copies={store.root for store, _ in seen})
            if share(not is_mean for _, is_mean in seen) > MOST and is_counted:
                says = "the value is not the mean of the returns that were collected for it"
                run.blame("other-formula", updates, seen[0][0].site, says)
            yield run
