"""The writes of a learner that samples, each with its terms sorted into old, next and reward."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from math import isfinite, nan
from operator import is_

from qtui.engine.checking.scripts.forms import (
    LINEARLY,
    Form,
    Forms,
    Term,
    cells_in,
    factors_of,
    value_of,
)
from qtui.engine.checking.scripts.shares import ALL, MOST, close, grouped, share
from qtui.engine.checking.scripts.tables import Table
from qtui.engine.checking.scripts.watched import Path, Store, Turn
from qtui.engine.watching import tape
from qtui.engine.watching.tape import DETAIL, KIND, NUMBER, SITE, Node, core

Key = Path | None  # a state or an action as the table has it, or None if it is not known
ARITHMETIC = tape.ADD, tape.SUBTRACT, tape.MULTIPLY, tape.DIVIDE, tape.ROUND


@dataclass(slots=True, eq=False)
class Step:
    clock: int = 0
    episode: Turn = (0, 0, 0, 0)
    site: int | None = None  # of the call, if there was one
    state: Key = None
    action: Key = None
    reward: float = nan
    went: Key = None
    terminated: bool = False
    truncated: bool = False
    takes_action: bool = False  # whether the call was given the action
    is_witness: bool = False  # whether it took the action or gave the next state, as a world does
    is_flagged: bool = False  # whether the call itself said how it ended
    following: "Step | None" = None  # in its episode
    update: "Update | None" = None  # that was made straight after it


NO_STEP = Step()


@dataclass(slots=True, eq=False)
class Update:
    store: Store
    forms: Forms
    old: Form  # the cell that is moved, each time that it is used
    ahead: Form  # the next value
    rest: Form  # what does not come from the table
    cells: Form = field(default_factory=list)  # that the next value was taken from
    is_readable: bool = True
    before: float = nan
    alpha: float = nan  # the weight of the whole target
    reward: float = nan  # what `rest` adds to the target
    discount: float = 0.0  # the weight of the next value in the target
    spread: list["Update"] = field(default_factory=list)  # the writes that share its TD error
    trace: float = nan  # a factor of `alpha`, if it has one
    table: int = 0  # which of two
    state: Path = ()
    action: Path = ()
    next_state: Key = None
    next_action: Key = None  # if a single cell was read
    step: Step = NO_STEP  # whose arrival it should look at
    rewards: float = nan  # the textbook's, where that is not `reward`
    span: int = 1  # how many those are

    @property
    def kept(self) -> float:
        return sum(term.weight for term in self.old)

    @property
    def future(self) -> float:
        """What the next value adds to the target."""
        return value_of(self.ahead) / self.alpha

    @property
    def compares(self) -> bool:
        """Whether it takes the best of several cells. `max(0, x - 1)` only keeps within bounds."""
        return len(self.cells) > 1 and any(term.options for term in self.ahead)

    @property
    def step_size(self) -> float:
        return self.alpha / self.trace if self.trace > 0 else self.alpha

    @property
    def is_replayed(self) -> bool:
        return self.step.update is not self


def updates_of(table: Table) -> list[Update]:
    # Two statements may make one update, as where the second rounds what the first has stored.
    firsts = [a for a, b in table.repeats() if a.site != b.site and a.node[tape.MARKS]]
    counts, totals = Counter(s.site for s in firsts), Counter(s.site for s in table.stores)
    table = table.without({id(s) for s in firsts if counts[s.site] >= ALL * totals[s.site]}, set())
    forms = [(store, table.forms.of(store.node)) for store in table.stores]
    # Where s′ is s, the next value may be the very cell. Only its place in the formula tells.
    uses = grouped((t.use, t.path == store.path) for store, form in forms for t in form if t.root)
    own = {use for use, is_own in uses.items() if share(is_own) >= ALL}
    forms = list(_with_defaults(forms, own, table.forms))
    updates = [_sorted(store, table.forms, form, own) for store, form in forms]
    # A plain `Q[s][a] = reward` is an update if it is of the state that the one before looked at.
    plain = ((v, u) for u, v in pairwise(updates) if not (v.old or v.ahead) and (u.old or u.ahead))
    follows = Counter(v.store.site for v, u in plain if _follows(v.store, u))
    totals = Counter(update.store.site for update in updates if not (update.old or update.ahead))
    sites = {site for site, count in follows.items() if count > MOST * totals[site]}
    learning = _with_traces([u for u in updates if u.old or u.ahead or u.store.site in sites])
    bursts = grouped((update.store.burst, update) for update in learning)
    # The first update of a later burst may use a value that was worked out before it began.
    return [update for burst, own in bursts.items() for update in own[bool(burst) :]]


def _with_defaults(
    writes: list[tuple[Store, Form]], own_uses: set[tuple[int, int]], forms: Forms
) -> Iterator[tuple[Store, Form]]:
    """Until a dict holds a cell, a plain number stands where other updates read the old value."""
    written = set[tuple[int, Path]]()
    for store, form in writes:
        reads_old_value = any(term.use in own_uses for term in form if term.root)
        if not reads_old_value and (store.root, store.path) not in written:
            store.node = _with_cell(store.node, store, own_uses, {})
            form = forms.of(store.node)
        written.add((store.root, store.path))
        yield store, form


def _with_cell(node: Node, store: Store, uses: set[tuple[int, int]], done: dict[int, Node]) -> Node:
    """With the written cell for each plain number at these uses. `done` holds shared parts."""
    kind, site, number, parts, *_ = core(node)
    if kind in ARITHMETIC and id(node) not in done:
        cell, new = (store.root, store.path, ()), list[Node]()
        for index, part in enumerate(parts):
            if (site, min(index, 1)) in uses and core(part)[KIND] == tape.PLAIN:
                new.append((tape.CELL, core(part)[SITE], part[NUMBER], (), cell, tape.READ, 0))
            else:
                new.append(_with_cell(part, store, uses, done))
        done[id(node)] = (
            node if all(map(is_, new, parts)) else tape.made(kind, site, number, (*new,))
        )
    return done.get(id(node), node)


def _follows(store: Store, update: Update) -> bool:
    is_looked_at = any(cell.path[:-1] == store.path[:-1] for cell in update.cells)
    return is_looked_at and store.turn == update.store.turn and len(store.path) > 1


def _sorted(store: Store, forms: Forms, form: Form, own_uses: set[tuple[int, int]]) -> Update:
    form = list(_winners(form))
    old = [term for term in form if term.root and term.use in own_uses and term.path == store.path]
    ahead = [term for term in form if term.depends and not any(term is each for each in old)]
    rest = [term for term in form if not term.depends]
    raised = [i for i, term in enumerate(old) if term.weight >= 0 and term.factors]
    if not ahead and raised and (len(old) > 2 or len(raised) == 2):  # γ × Q(s,a), for Q(s′,a′)
        ahead.append(old.pop(raised[-1]))
    # Another cell may stand where the old value belongs: it has no γ among its factors.
    depth, paid = (len(rest[0].factors), rest[0].weight) if rest else (1, nan)
    for term in [each for each in ahead if each.root and len(each.factors) <= depth]:
        is_kept = not old and (not term.factors or close(term.weight + paid, 1))
        is_subtracted = term.weight < 0 and len(old) == 1 and not old[0].factors
        if (is_kept and len(ahead) > 1) or is_subtracted:
            old.append(ahead.pop([each is term for each in ahead].index(True)))
    update = Update(store, forms, old, ahead, rest, cells_in(ahead))
    update.before = old[0].number if old and old[0].path == store.path else nan
    update.alpha = alpha = _target_weight(update)
    update.reward, update.discount = value_of(rest) / alpha, sum(t.weight for t in ahead) / alpha
    is_followed = all(t.depends == LINEARLY or t.source[KIND] in tape.PICKS for t in ahead)
    is_mixed = len({term.weight < 0 for term in ahead if term.weight}) > 1  # as features are
    update.is_readable = is_followed and not is_mixed and isfinite(value_of(form))
    update.is_readable &= all(len(o) == 1 for term in ahead for o in term.options)
    for factor in factors_of(*(rest or ahead or old)[0].factors) if form else ():
        if factor[KIND] == tape.CELL and factor[DETAIL][1] == store.path:
            update.trace = factor[NUMBER]
    return update


def _winners(form: Form) -> Iterator[Term]:
    """A max over whole targets, or one that only bounds a sum, is the sum that won."""
    for term in form:
        sums = [o for o in term.options if any(t.depends and t.factors for t in o) or len(o) > 1]
        winner = next((option for option in sums if close(value_of(option), term.number)), None)
        pools = tuple(cells_in(o) for o in term.options if isfinite(value_of(o)) and cells_in(o))
        for inner in _winners(winner) if winner else ():
            if inner.root and len(sums) > 1 and all(len(pool) == 1 for pool in pools):
                inner = inner._replace(source=term.source, options=pools, root=0)
            yield inner.times(term)
        if not winner:
            yield term


def _target_weight(update: Update) -> float:
    """1 − the old value's weight; or where the sum is wrong, what seems to have been meant."""
    alpha, weights = 1 - update.kept, reward_weights(update)
    if alpha and (not weights or any(close(abs(weight), alpha) for weight in weights)):
        return abs(alpha)
    if weights and abs(weights[0]) not in (0, 1):
        return abs(weights[0])
    return alpha if 0 < alpha <= 1 else next((w for w in weights if 0 < w < 1), 1.0)


def reward_weights(update: Update) -> list[float]:
    """Those that the reward may have. In `α * r`, either factor may be the reward."""
    weights = [term.weight for term in update.rest]
    for term in update.rest:
        if len(factors := list(factors_of(term.node))) > 1:
            weights += [term.weight * factor[NUMBER] for factor in factors]
    return weights


def _with_traces(updates: list[Update]) -> Iterator[Update]:
    """Writes in a row that use one TD error are one update: that of the cell that it subtracts."""
    runs = groupby(updates, lambda u: id(u.old[-1].source if len(u.old) > 1 else u))
    groups = [list(same) for _, same in runs]
    spreads = any(len({update.store.path for update in group}) > 1 for group in groups)
    for group in groups if spreads else ():
        lead = next((u for u in group if u.old and u.old[-1].path == u.store.path), group[0])
        lead.spread = group
        yield lead
    yield from () if spreads else updates


def averaged(credits: list[Store], forms: Forms) -> Iterator[Update]:
    """A total over a count, or the mean of a list, moves by 1/n towards each return added to it."""
    means: dict[tuple[int, Path], tuple[int, float]] = {}
    for credit in credits:
        count, mean = means.get((credit.root, credit.path), (0, 0.0))
        alpha, target, use = 1 / (count + 1), credit.node[NUMBER], (credit.site, 0)
        after = mean + alpha * (target - mean)
        means[credit.root, credit.path] = count + 1, after
        node, factors = tape.plain(credit.site, mean), (tape.plain(credit.site, alpha),)
        old = Term(node, node, mean, LINEARLY, 1 - alpha, factors, use, path=credit.path)
        rest = Term(credit.node, core(credit.node), target, 0, alpha, factors, use)
        store = replace(credit, after=after)
        yield Update(store, forms, [old], [], [rest], before=mean, alpha=alpha, reward=target)
