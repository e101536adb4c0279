"""The check `next_value`, which also tells the rules apart."""

from collections import Counter, defaultdict
from collections.abc import Callable
from math import inf, isfinite, nan, prod
from typing import NamedTuple

from qtui.engine.checking.evidence import Check
from qtui.engine.checking.scripts import blame
from qtui.engine.checking.scripts.forms import factors_of
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.shares import ALL, FEW, MOST, SLOPPY, close, grouped, share
from qtui.engine.checking.scripts.updates import Key, Update
from qtui.engine.watching import tape
from qtui.engine.watching.tape import DETAIL, KIND, NUMBER, SITE

Row = dict[Key, float]  # by action
TRIES = 10  # visits for each of a state's actions, after which a legal one has been taken


class Rows(NamedTuple):
    """The values of the actions tried so far, just before an update."""

    here: Row
    ahead: Row  # in the table that is written
    read: Row  # in the table that is read, which is another only for Double Q


AllRows = dict[Update, Rows]


def rows_before(run: Run) -> AllRows:
    held: defaultdict[tuple[int, int, Key], Row] = defaultdict(dict)
    found = {}
    for update in run.updates:
        read = next((run.cell(cell.root, cell.path)[0] for cell in update.cells), update.table)
        tables, states = (update.table,) * 2 + (read,), (update.state, *[update.next_state] * 2)
        keys = zip(tables, states, strict=True)
        found[update] = Rows(*(held[update.store.burst, *key] for key in keys))
        for each in update.spread or [update]:
            key = each.store.burst, each.table, each.state
            held[key] = held[key] | {each.action: each.store.after}
    return found


def leads(value: float, row: Row, sign: int = 1) -> bool:
    return not any(sign * (other - value) > 0 and not close(other, value) for other in row.values())


def check_next_values(run: Run, rows: AllRows) -> None:
    updates = [update for update in run.updates if update.discount and update.is_readable]
    rules = Counter[str]()
    for own in grouped(((_kind(u), u.store.site), u) for u in updates).values():
        rules[_kind(own[0])(run, own, rows)] += len(own)
    run.rule = "double-q" if run.tables == 2 else max(rules, key=rules.__getitem__, default="q")
    same = [u for u in updates if rows[u].read is rows[u].ahead or _kind(u) is _picked]
    if run.tables == 2 and same:
        term = same[0].ahead[0]
        run.blame("double-q-one-table", same, term.source[SITE] if term.root else term.use[0])
    _check_new_states(run)
    run.confirm(Check.NEXT_VALUE) if updates else None


def _kind(update: Update) -> Callable[[Run, list[Update], AllRows], str]:
    if any(term.source[KIND] in (tape.ARGMAX, tape.ARGMIN) for term in update.ahead):
        return _numbered
    return _mixed if len(update.ahead) > 1 else _single if update.ahead[0].root else _picked


def _numbered(run: Run, updates: list[Update], rows: AllRows) -> str:
    run.blame("argmax-for-max", updates, updates[0].ahead[0].source[SITE])
    return "q"


def _picked(run: Run, updates: list[Update], rows: AllRows) -> str:
    site = updates[0].ahead[0].source[SITE]
    pools: dict[Update, Row] = {
        u: {run.cell(cell.root, cell.path)[2]: cell.number for cell in u.cells} for u in updates
    }
    wide = [update for update in updates if update.next_state is None]
    if not run.action_axes:
        run.doubt(Check.NEXT_VALUE, "it is the best of several states' values")
        return "td"
    if len(wide) > MOST * len(updates):
        is_whole = all(len(pools[update]) != 1 for update in wide)
        run.blame("max-over-whole-table" if is_whole else "max-over-several-states", wide, site)
        return "q"
    tried = Counter(update.action for update in run.updates)
    left_out = {a for a, count in tried.items() if count >= FEW}.difference(*pools.values())
    wrong = _telling([u for u in updates if left_out & rows[u].read.keys()], rows)
    if len(wrong) >= FEW:
        run.blame("max-leaves-out-action", wrong, blame.next_cell(wrong[0])[SITE])
    leaders = {u: [a for a, v in pools[u].items() if close(v, u.ahead[0].number)] for u in updates}
    for update in (update for update in updates if pools[update] and not leaders[update]):
        # A number may stand in for the cells that a dict does not hold yet.
        known, count = run.tried.get(update.next_state, tried), len(pools[update])
        if count >= len(tried) or (count >= len(known) and known.total() >= TRIES * (count + 1)):
            bound = next(option[0] for option in update.ahead[0].options if not option[0].depends)
            says = f"the max starts at {bound.number:g}, so it misses values below that"
            wrong = [each for each in updates if pools[each] and not leaders[each]]
            run.blame("max-starts-at-zero", wrong, bound.source[SITE], says)
            break
    _check_legal(run, leaders, {update: len(pool) for update, pool in pools.items()})
    return "q"


def _telling(updates: list[Update], rows: AllRows) -> list[Update]:
    """First those whose next value is not the best anyway."""
    return sorted(updates, key=lambda update: leads(update.ahead[0].number, rows[update].read))


def _check_legal(run: Run, leaders: dict[Update, list[Key]], sizes: dict[Update, int]) -> None:
    """An action that looks best would be taken, if the choice were allowed to take it."""
    known = (u for u in leaders if leaders[u] and u.next_state in run.tried)
    untried = [u for u in known if run.tried[u.next_state].keys().isdisjoint(leaders[u])]
    since = {update.next_state: update.store.clock for update in reversed(untried)}
    visits = Counter[Key](u.state for u in run.direct if u.store.clock > since.get(u.state, inf))
    wrong = [update for update in untried if visits[update.next_state] >= TRIES * sizes[update]]
    # A choice that compares only some of a state's actions shows the legal ones at once.
    cells = (run.cell(*cell[DETAIL][:2]) for _, pool in run.picks for cell in pool)
    compared = grouped((state, action) for _, state, action in cells)
    offered: dict[Key, set[Key]] = {state: {*own} for state, own in compared.items()}
    barred = [u for u in untried if offered.get(u.next_state, {*leaders[u]}).isdisjoint(leaders[u])]
    wrong = wrong or barred * (len(barred) >= FEW)
    if wrong and run.is_sound and (run.is_walk or run.sees_arrivals) and preference(run) >= 0:
        run.blame("max-over-illegal-actions", wrong, wrong[0].ahead[0].source[SITE])
    elif barred:
        run.doubt(Check.NEXT_VALUE, "the max is won by an action that the choice leaves out")


def _single(run: Run, updates: list[Update], rows: AllRows) -> str:
    if not run.action_axes:
        return "td"
    on_the_way = (update for update in updates if update.span > 1 or not update.is_replayed)
    followed = [(u, u.step.following) for u in on_the_way if u.step.following]
    is_taken = share(u.next_action == s.action for u, s in followed if s and s.action) >= ALL
    worse = [u for u in updates if not leads(u.ahead[0].number, rows[u].read)]
    cell = blame.next_cell(updates[0])
    trail, site = (blame.keys(cell) or [(0, cell[SITE])])[-1], cell[SITE]
    chosen_at = trail[1] if any(event.site == trail[1] for event, _ in run.picks) else site

    def is_best_in(row: Row, update: Update) -> bool:
        return leads(row.get(update.next_action, nan), row, preference(run, 1))

    if run.tables == 2:
        wrong = [update for update in updates if not is_best_in(rows[update].ahead, update)]
        if wrong and not worse:
            run.blame("double-q-one-table", wrong, chosen_at)
        elif len(wrong) >= FEW and all(is_best_in(rows[u].here, u) for u in updates):
            run.blame("best-action-of-wrong-state", wrong, chosen_at)
        elif len(wrong) > (1 - ALL) * len(updates) and not is_taken:
            run.doubt(Check.NEXT_VALUE, "its action is not the best of either table")
        return "double-q"
    if is_taken and (worse or run.given.algo != "q"):
        return "sarsa"
    if not worse:
        count = len({update.action for update in run.updates})
        ties = {
            u: [a for a, v in rows[u].read.items() if close(v, u.ahead[0].number)] for u in updates
        }
        known = (u for u in updates if len(rows[u].read) == len(run.tried.get(u.next_state, ())))
        leaders = {update: [update.next_action, *ties[update]] for update in known}
        _check_legal(run, leaders, dict.fromkeys(updates, count))
        return "q"
    given_at = blame.parting([trail], updates[0].store.trails, site)
    labels: list[tuple[str, int, Callable[[Update], bool]]] = [
        ("worst-for-best", chosen_at, lambda u: leads(u.ahead[0].number, rows[u].read, -1)),
        ("same-action-bootstrap", given_at, lambda u: u.next_action == (u.step.action or u.action)),
        ("fixed-action-bootstrap", site, lambda u: u.next_action == updates[0].next_action),
        ("best-action-of-wrong-state", chosen_at, lambda u: is_best_in(rows[u].here, u)),
    ]
    for name, at, fits in labels if run.is_sound and len(updates) >= FEW else ():
        if share(map(fits, updates)) >= ALL:
            is_lowest = name == "worst-for-best"
            check_lowest(run, worse, at) if is_lowest else run.blame(name, worse, at)
            return "q"
    redrawn = {u: v for u, v in run.pairs if u.next_action not in (None, v.action) and u.span == 1}
    if run.is_walk and run.is_sound and len(redrawn) >= FEW and len(worse) < MOST * len(updates):
        later = next(iter(redrawn.values())).store
        hops = blame.assignments(run.watched, (later.trails or [()])[-1])
        in_loop = (hop for hop in reversed(hops) if run.watched.sites[hop].loop >= 0)
        run.blame("next-action-drawn-twice", list(redrawn), next(in_loop, site))
    run.doubt(Check.NEXT_VALUE, "its action is neither the best nor the one that is taken next")
    return "sarsa"


def _mixed(run: Run, updates: list[Update], rows: AllRows) -> str:
    first, site = updates[0], updates[0].ahead[0].use[0]
    if any(update.next_state is None for update in updates) or not run.action_axes:
        if len(updates) > (1 - ALL) * len(run.updates):
            run.doubt(Check.SUM, "the target mixes several states' values, as no tabular rule does")
    elif all(
        term.root and close(term.weight, u.ahead[0].weight) for u in updates for term in u.ahead
    ):
        if first.discount > 1 + SLOPPY:
            run.gamma = float(f"{first.discount / len(first.ahead):.6g}")
            run.blame("sum-for-max", updates, site)
        elif all(len({cell.number for cell in u.cells}) == 1 for u in updates):
            run.doubt(Check.NEXT_VALUE, "the next values never differed")
        elif len(run.picks) > MOST * len(run.direct) > 0:  # under a random policy it is right
            run.blame("mean-for-max", updates, site)
    elif len(wrong := [u for u in updates if not _adds_up(u)]) > MOST * len(updates):
        run.blame("probabilities-do-not-add-up", wrong, site)
    elif len(wrong) > 1 or any(u.future < u.discount * _mean(u) - 1e-9 for u in updates):
        run.doubt(Check.NEXT_VALUE, "it is not an expectation that favours the best action")
    return "expected-sarsa"


def _mean(update: Update) -> float:
    return sum(cell.number for cell in update.cells) / len(update.cells)


def _adds_up(update: Update) -> bool:
    """Whether the next values weigh γ together: the factors that they all share, but for α."""
    each = [{id(f): f[NUMBER] for f in factors_of(*term.factors)} for term in update.ahead]
    shared = prod(n for key, n in each[0].items() if all(key in other for other in each))
    is_shared = abs(abs(update.discount) - shared / update.alpha) <= SLOPPY
    return bool(is_shared) or update.ahead[0].has_factor(abs(update.discount))


def preference(run: Run, otherwise: int = 0) -> int:
    """1 if the actions are chosen by the highest values, and −1 if by the lowest."""
    kinds = run.pick_kinds & {tape.ARGMAX, tape.ARGMIN} or run.pick_kinds
    signs = {-1 if kind in (tape.MIN, tape.ARGMIN) else 1 for kind in kinds}
    return signs.pop() if len(signs) == 1 else otherwise


def _may_be_costs(run: Run) -> bool:
    return share(u.reward > 0 for u in run.updates) > MOST and not all(
        close(u.reward, u.step.reward) and run.watched.events[tape.WORLD] for u in run.updates[:FEW]
    )


def check_lowest(run: Run, wrong: list[Update], site: int) -> None:
    """The lowest value is the best of costs."""
    is_paid = run.watched.events[tape.WORLD] or share(u.reward < 0 for u in run.updates) > MOST
    if preference(run) > 0 or (is_paid and not _may_be_costs(run)):
        run.blame("worst-for-best", wrong, site)
    elif _may_be_costs(run):
        run.costs = True
    else:
        run.doubt(Check.NEXT_VALUE, "it is the lowest value, which is the best only of costs")


def check_direction(run: Run, rows: AllRows) -> None:
    """The targets and the choices of action must agree on which end is best."""
    picked = [u for u in run.updates if u.discount and u.ahead[0].options]
    worst = [e.site for e, _ in run.picks if e.details[0][KIND] in (tape.MIN, tape.ARGMIN)]
    lowest = [update for update in picked if update.ahead[0].source[KIND] == tape.MIN]
    if len({update in lowest for update in picked[: FEW**2] if not update.is_replayed}) > 1:
        says = "it is the highest value in some states, and the lowest in others"
        run.doubt(Check.NEXT_VALUE, says)
    elif lowest:
        check_lowest(run, _telling(lowest, rows), lowest[0].ahead[0].source[SITE])
    elif preference(run) < 0 and not (run.costs or run.is_broken(Check.NEXT_VALUE)):
        run.costs = not picked and _may_be_costs(run)
        run.blame("policy-from-worst", [] if run.costs else run.updates, worst[0])


def _check_new_states(run: Run) -> None:
    """A state that a dict does not hold yet is worth the starting value, and not 0."""
    early = [update for update in run.direct if not update.store.burst]
    starts = {update.before for update in {u.store.path: u for u in reversed(early)}.values()}
    first_seen = {update.state: update.store.clock for update in reversed(early)}
    zeros = [u for u in early if u.step.following and not u.future and u.step.went in first_seen]
    are_new = all(first_seen[u.step.went or ()] > u.store.clock for u in zeros)
    if len(starts) == 1 and isfinite(min(starts)) and min(starts) and len(zeros) > 1 and are_new:
        run.blame("new-state-reads-zero", zeros, (zeros[0].ahead or zeros[0].rest)[-1].source[SITE])
