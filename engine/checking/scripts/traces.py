"""Eligibility traces: each fades by γλ a step, and ends with its episode."""

from itertools import pairwise
from math import isnan

from qtui.engine.checking.evidence import Check
from qtui.engine.checking.scripts.forms import factors_of
from qtui.engine.checking.scripts.next_values import AllRows, leads
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.shares import ALL, FEW, MOST, close, commonest, share
from qtui.engine.watching import tape
from qtui.engine.watching.tape import DETAIL, KIND


def check_traces(run: Run, rows: AllRows) -> None:
    run.rule, direct = {"q": "q-lambda", "td": "td"}.get(run.rule, "sarsa-lambda"), run.direct
    if any(isnan(write.trace) for update in direct for write in update.spread):
        return run.doubt(Check.SUM, "the traces could not be told apart from the step size")
    held = {u: {w.store.path: w.trace for w in u.spread if w.trace} for u in direct}
    faded, is_greedy, carried = {}, {}, []
    for before, update in pairwise(direct):
        earlier = {path: trace for path, trace in held[before].items() if path != update.store.path}
        if before.step.following is update.step and earlier:
            path = max(earlier, key=earlier.__getitem__)
            faded[update] = held[update].get(path, 0.0) / earlier[path]
            is_greedy[update] = leads(update.before, rows[before].read, -1 if run.costs else 1)
        elif len(held[update]) > 1 and before.store.burst == update.store.burst and run.is_walk:
            carried += [] if before.step.following else [update]
    run.blame("traces-not-cleared", carried if len(carried) > 1 else [], run.updates[0].store.site)
    run.fading = fading = commonest(float(f"{ratio:.5g}") for ratio in faded.values() if ratio)
    if fading and fading > (run.gamma or 1) + 1e-4:
        run.blame("traces-never-fade", [u for u in faded if faded[u]], _faded_at(run))
    elif fading and share(close(ratio, fading, FEW) for ratio in faded.values() if ratio) < ALL:
        run.doubt(Check.SUM, "the traces do not fade by the same factor at each step")
    # Watkins cuts the traces after an action that is not greedy.
    explored = [update for update in faded if not is_greedy[update]]
    kept = [update for update in explored if faded[update]]
    if run.rule == "q-lambda" and len(kept) >= max(FEW, MOST * len(explored)):
        if run.given.algo or share(not faded[u] for u in faded if is_greedy[u]) > MOST:
            run.blame("traces-not-cut", kept, _faded_at(run))
        says = "the traces are never cut, as in naive Q(λ). For Watkins's, give --algo q-lambda"
        run.doubt(Check.NEXT_VALUE, says)
    return None


def _faded_at(run: Run) -> int:
    update = run.updates[-1]
    factors = factors_of(*(update.rest or update.ahead)[0].factors)
    roots = {factor[DETAIL][0] for factor in factors if factor[KIND] == tape.CELL}
    weighed = (store for store in run.watched.stores if store.node[tape.MARKS] & tape.WEIGHED)
    stores = (store for store in weighed if store.root in roots)
    return next(stores, update.store).site
