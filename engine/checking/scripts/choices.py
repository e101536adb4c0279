"""The choice of action: which row it reads, and how a random draw decides whether to explore."""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, islice

from qtui.engine.checking.evidence import Coin, Finding, Phase, Role
from qtui.engine.checking.scripts import blame
from qtui.engine.checking.scripts.next_values import AllRows, leads
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.shares import ALL, FEW, MOST, OFTEN, T, commonest, grouped, share
from qtui.engine.checking.scripts.updates import Key, Step
from qtui.engine.checking.scripts.watched import Event, Path, nodes_in
from qtui.engine.watching import tape
from qtui.engine.watching.tape import DETAIL, KIND, NUMBER, SITE, Node, core

LEARNS_WHILE_TESTED = (
    "A later loop always takes the best action, as a test does, and still updates the table. "
    "Its score is then not that of the table that was trained. Leave the update out of it."
)


def rows_searched(run: Run, clocks: dict[T, int]) -> dict[T, dict[Path, list[Node]]]:
    """For each of these moments: the states whose rows were searched since the one before."""
    moments, times, found = list(clocks), list(clocks.values()), dict[T, dict[Path, list[Node]]]()
    for event, cells in run.picks:
        states, index = {run.cell(*c[DETAIL][:2])[1] for c in cells}, bisect(times, event.clock)
        if len(states) == 1 < len(cells) and index < len(times):
            found.setdefault(moments[index], {})[states.pop()] = cells
    return found


def check_rows(run: Run) -> None:
    """An action is chosen from its own state's row, before the call that takes it.

    With no such call, the choice before an update may also be SARSA's, in the next state.
    """
    steps = [s for s in run.steps if s.state is not None and s.went not in (None, s.state)]
    clocks = {
        s: s.update.store.clock if s.update and not s.takes_action else s.clock for s in run.steps
    }
    searched = rows_searched(run, clocks) if run.action_axes and run.is_sound else {}
    wrong = {
        step: row
        for step in steps
        if step.state not in (rows := searched.get(step, {}))
        and (step.takes_action or step.went not in rows)
        for row in rows.values()
        if _leads(run, step.action, row)
    }
    if len(wrong) >= max(FEW, MOST * len(searched.keys() & steps)):
        cell = next(iter(wrong.values()))[0]
        written = (trail[1] for trail in blame.keys(cell)[:1] if not trail[2:])  # as 0 is in Q[0]
        site = next(written, blame.passed_in(run.watched, blame.keys(cell), cell[SITE]))
        updates = [step.update for step in wrong if step.update] or run.updates
        run.blame("action-from-wrong-state", updates, site)


def _leads(run: Run, action: Key, row: list[Node]) -> bool:
    best = max(cell[NUMBER] for cell in row)
    return any(cell[NUMBER] == best and run.cell(*cell[DETAIL][:2])[2] == action for cell in row)


def phases_of(run: Run, steps: list[Step], rows: AllRows) -> Iterator[tuple[Phase, list[Finding]]]:
    """One for each loop that takes steps. `steps` are the rows of the log."""
    first, has_explored, calls = 0, False, run.within(tape.CALL)
    for _, same in islice(groupby(steps, lambda step: step.episode[1]), FEW):
        own = list(same)
        clocks = range(steps[first - 1].clock if first else 0, own[-1].clock)
        picks = [event for event, _ in run.picks if event.clock in clocks]
        sites = {Role.STEP: own[0].site, Role.GREEDY: commonest(event.site for event in picks)}
        stores = [step.update.store for step in own if step.update]
        for store in stores[:1]:
            sites[Role.UPDATE] = sites[Role.CALL] = store.site
            later = (call for call in calls if call.clock > store.clock)
            callers = (call.site for call in later if run.watched.sites[call.site].loop >= 0)
            if run.watched.sites[store.site].loop < 0:
                sites[Role.CALL] = next(callers, store.site)
        tests = [event for event in run.within(tape.TEST) if event.clock in clocks]
        coin = _coin(run, own, tests, picks, rows, sites)
        places = {role: run.watched.place(site) for role, site in sites.items() if site is not None}
        is_test = has_explored and not coin and min(len(picks), len(stores)) >= ALL * len(own) > FEW
        found = Finding("learns-while-tested", LEARNS_WHILE_TESTED, first + 1, role=Role.CALL)
        yield Phase(first, places, coin), [found] * is_test
        first, has_explored = first + len(own), has_explored or bool(coin)


def _coin(
    run: Run,
    steps: list[Step],
    tests: list[Event],
    picks: list[Event],
    rows: AllRows,
    sites: dict[Role, int | None],
) -> Coin | None:
    """A world may throw coins too. The one that counts decides whether the best action is taken."""
    clocks, picked = [step.clock for step in steps], [event.clock for event in picks]
    for throws in grouped((e.site, e) for e in tests if _sides(e)[0][KIND] == tape.DRAW).values():
        looks, leading = [], []
        for index, event in {bisect(clocks, each.clock): each for each in throws}.items():
            (draw, threshold), update = _sides(event), steps[index].update
            is_below = draw[NUMBER] < threshold[NUMBER]
            looks.append((is_below, bisect(picked, clocks[index]) > bisect(picked, event.clock)))
            if update in rows and len({*(here := rows[update].here).values()}) > 1:
                leading.append((is_below, leads(update.before, here, -1 if run.costs else 1)))
        # The best action may be looked up before the throw. Then only the actions taken tell.
        lead = (
            _lead(looks) if abs(_lead(looks)) > MOST else _lead(leading) * (len(leading) > FEW**2)
        )
        if abs(lead) > 2 * OFTEN and len(looks) > OFTEN * len(steps):
            named = (n for n in nodes_in(_sides(throws[-1])[1], FEW) if n[KIND] == tape.PASSED)
            sites[Role.CHOICE] = throws[0].site
            sites[Role.EPSILON] = next((core(node)[SITE] for node in named), throws[0].site)
            # An ε that falls within each episode counts at its lowest.
            late = throws[-len(throws) // 4 :] if lead > 0 else throws[-1:]
            return Coin(_threshold(throws[0]), min(map(_threshold, late)), explores_below=lead > 0)
    return None


def _lead(tests: list[tuple[bool, bool]]) -> float:
    """How much more often it holds above the threshold. An unused branch is the opposite."""
    shares = {is_below: share(own) for is_below, own in grouped(tests).items()}
    above, below = (shares.get(side, 1 - shares.get(not side, MOST)) for side in (False, True))
    return above - below


def _sides(event: Event) -> tuple[Node, Node]:
    left, right = event.details
    return (core(left), right) if core(left)[KIND] == tape.DRAW else (core(right), left)


def _threshold(event: Event) -> float:
    draw, threshold = _sides(event)
    low, high = draw[DETAIL]
    return float(min(max((threshold[NUMBER] - low) / (high - low or 1), 0), 1))
