"""The part that each term of a formula plays: old value, bootstrap, reward, α or γ."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.scripts.formulas import (
    CELL,
    Formula,
    Kind,
    Term,
    operands_in,
    td_error,
    weights,
)
from qtui.engine.checking.scripts.layout import Layout, Place
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.learning.agent import NONE
from qtui.engine.watching import messages, spellings

VALUES = re.compile(
    r"(?i)(.*[\W_])?(q|v|u|(?:state_?)?values?|utility|critic|table)(\d|[ab]|[\W_].*|table|val\w*|func\w*|mat\w*)?"
)
FLAG = re.compile(r"(?i).*(\bnot |done|term|mask|\bend).*")


@dataclass(eq=False)
class Roles:
    formula: Formula
    root: Term  # the formula's own, or its TD error if traces spread that
    rows: Floats
    weight: dict[Term, Floats]
    reads: list[Term]  # of the run's tables
    foreign: bool  # whether it also reads another table that learns
    old: list[Term] = field(default_factory=list)
    bootstrap: list[Term] = field(default_factory=list)
    reward: list[Term] = field(default_factory=list)
    alpha: Term | None = None  # by their names alone
    gamma: Term | None = None
    loose: Term | None = None  # a number that may be a bootstrap which was not followed
    others: list[Term] = field(default_factory=list)  # numbers that play none of these parts

    def value(self, term: Term) -> Floats:
        return self.rows[:, term.column]

    def index(self, term: Term) -> Ints:
        """The cell or group that a read was of."""
        return self.rows[:, term.column + 1].astype(int)

    def total(self, terms: list[Term]) -> Floats:
        return sum((self.weight[term] for term in terms), np.zeros(len(self.rows)))


def place_of(term: Term, layout: Layout) -> Place:
    return layout.cells if term.kind == Kind.CELL else layout.groups


def close(a: Floats | float, b: Floats | float, tolerance: float = 1e-6) -> Bools:
    return np.asarray(np.abs(a - b) <= tolerance * np.maximum(np.abs(a), np.abs(b)) + 1e-12)


def roles_of(run: Run, layout: Layout, paid: Floats, spreads: set[int]) -> dict[int, Roles]:
    """By formula. `paid` is the reward of the step before each update.

    `spreads` are the formulas whose TD error goes to many cells.
    """
    found = {}
    for number in run.used:
        formula, rows = run.formulas[number], run.rows(number)
        reads = [term for term in formula.terms if _is_read(term, rows, layout)]
        root, rows = (
            td_error(formula.root, rows, reads) if number in spreads else (formula.root, rows)
        )
        reads = [term for term in root.walk() if term in reads]
        others = (t for t in root.walk() if t.kind in (Kind.CELL, Kind.GROUP) and t not in reads)
        foreign = any(_holds_values(run, term, rows) for term in others)
        found[number] = Roles(formula, root, rows, weights(root, rows), reads, foreign)
    _sort_reads(found, layout, spreads)
    for number, roles in found.items():
        _sort_numbers(roles, paid[run.used[number]])
    followed = sum(len(roles.rows) for roles in found.values() if roles.bootstrap)
    if followed > sum(len(roles.rows) for roles in found.values() if roles.loose) / 20:
        for roles in found.values():  # the script's bootstraps can be followed, so this is none
            roles.loose = None
    return found


def _is_read(term: Term, rows: Floats, layout: Layout) -> bool:
    if term.kind not in (Kind.CELL, Kind.GROUP):
        return False
    return bool((place_of(term, layout).state[rows[:, term.column + 1].astype(int)] != NONE).all())


def _holds_values(run: Run, term: Term, rows: Floats) -> bool:
    owners = run.watched.table_of_cell if term.kind == Kind.CELL else run.watched.table_of_group
    learns = int(owners[int(rows[-1, term.column + 1])]) in run.watched.facts[messages.TABLE]
    return learns and bool(VALUES.fullmatch(term.site.name or term.site.text))


def _sort_reads(found: dict[int, Roles], layout: Layout, spreads: set[int]) -> None:
    """Where s′ = s, a bootstrap is the cell itself. An old value is that in every update."""
    always_own: defaultdict[object, bool] = defaultdict(lambda: True)
    for roles in found.values():
        own = _ours(layout.cells, roles.rows[:, CELL].astype(int))
        for term in roles.reads:
            is_own = (
                term.kind == Kind.CELL and (_ours(layout.cells, roles.index(term)) == own).all()
            )
            always_own[term.slot] &= bool(is_own)
    for number, roles in found.items():
        roles.old = [t for t in roles.reads if always_own[t.slot] and number not in spreads]
        roles.bootstrap = [term for term in roles.reads if term not in roles.old]
        # Another cell may stand where the old value belongs.
        cells = [term for term in roles.bootstrap if term.kind == Kind.CELL]
        taken_off = [term for term in cells if np.nanmean(roles.weight[term]) < 0]
        if number in spreads:
            taken_off = sorted(taken_off, key=lambda term: np.nanmean(roles.weight[term]))[:1]
        if len(taken_off) == 1 and (len(roles.bootstrap) > 1 or number in spreads):
            same = [t for t in cells if t.site.text == taken_off[0].site.text]
            same = [t for t in same if (roles.index(t) == roles.index(taken_off[0])).all()]
            roles.old += same if len(same) < len(roles.bootstrap) else taken_off
            roles.bootstrap = [term for term in roles.bootstrap if term not in roles.old]
    if not any(roles.bootstrap for roles in found.values()):
        for roles in found.values():
            added = [term for term in roles.old if np.nanmean(roles.weight[term]) > 0]
            only_adds = added == roles.old and close(roles.total(added[:1]), 1).all()
            roles.bootstrap = [] if only_adds else added[1:2]
            roles.old = [term for term in roles.old if term not in roles.bootstrap]


def _ours(cells: Place, index: Ints) -> Floats:
    """One number for a cell, whichever container holds it."""
    return np.asarray((cells.state[index] * 4 + cells.table[index]) + 1j * cells.action[index])


def _numbers(term: Term, reads: list[Term]) -> Iterator[Term]:
    """The terms that no table value goes into, the outer first. α and γ are not looked into."""
    if term in reads:
        return
    if not any(each in reads for each in term.walk()):
        yield term
        if spellings.STEP_SIZE.fullmatch(term.name) or spellings.DISCOUNT.fullmatch(term.name):
            return
    for part in term.parts:
        yield from _numbers(part, reads)


def _sort_numbers(roles: Roles, paid: Floats) -> None:
    numbers = list(_numbers(roles.root, roles.reads))
    roles.alpha = next((t for t in numbers if spellings.STEP_SIZE.fullmatch(t.name)), None)
    roles.gamma = next((t for t in numbers if spellings.DISCOUNT.fullmatch(t.name)), None)
    named = {term.text for term in (roles.alpha, roles.gamma) if term}
    numbers = [term for term in numbers if term.text not in named]
    step = (roles.root is roles.formula.root) - roles.total(roles.old)
    reward = _likeliest_reward(roles, numbers, step, paid)
    if reward and not roles.bootstrap:
        _take_reward(roles, numbers, reward, named)
        sums = {term.text for term in numbers if term.parts}  # G is in G = r + γ × G
        rest = (t for term in roles.others for t in term.walk() if t.text not in sums)
        roles.loose = next((t for t in [*rest][::-1] if _is_scaled(roles, t, step)), None)
        if not roles.loose:  # then all that is added to the old value is one return
            around = (t for t in numbers if reward in t.walk() and roles.alpha not in [*t.walk()])
            reward = next(around, reward)
    _take_reward(roles, numbers, reward, named)


def _likeliest_reward(roles: Roles, numbers: list[Term], step: Floats, paid: Floats) -> Term | None:
    ahead = roles.bootstrap or roles.old[1:]
    beside = {term for each in roles.root.walk() for term in _added_to(each, ahead)}

    def likelihood(term: Term) -> float:
        value = roles.value(term)
        is_named = bool(spellings.REWARD.fullmatch(term.name))
        is_paid = bool(value.any() and (value == paid).all()) and not term.is_literal
        has_alpha = bool(close(roles.weight[term], step).all() and step.any())
        has_alpha &= bool(roles.bootstrap) or is_named or not _has_reward(term)
        return 2 * is_named + 2 * is_paid + 2.5 * has_alpha + (term in beside)

    best = max(numbers, key=likelihood, default=None)
    if best and likelihood(best) == 0 and not roles.bootstrap and roles.alpha:
        return next(
            (t for t in numbers if close(roles.weight[t], roles.value(roles.alpha)).all()), None
        )
    return best if best and likelihood(best) > 0 else None


def _take_reward(roles: Roles, numbers: list[Term], reward: Term | None, named: set[str]) -> None:
    """And list the numbers that are left, apart from flags and the 1 in 1 − α."""
    if reward:
        twice = (t for t in numbers if t.text == reward.text and t.used_at == reward.used_at)
        roles.reward = [reward] if reward.is_literal else list(dict.fromkeys([reward, *twice]))
    taken = {each for term in roles.reward for each in term.walk()}
    left = [t for t in numbers if not any(e in taken or e.text in named for e in t.walk())]
    nested = {part for term in left for part in term.walk() if part is not term}
    roles.others = [
        term
        for term in left
        if term not in nested
        and not (
            np.isin(roles.value(term), (0, 1)).all()
            and (term.is_literal or FLAG.fullmatch(term.text))
        )
    ]


def _added_to(term: Term, reads: list[Term]) -> Iterator[Term]:
    """The operands that are added straight to something that holds one of these reads."""
    trees = [term.site.detail] if term.kind == Kind.ARITHMETIC else []
    holding = {i for i, part in enumerate(term.parts) if set(part.walk()) & set(reads)}
    while trees:
        if isinstance(tree := trees.pop(), tuple):
            trees += tree[1:]
            for one, other in (tree[1:], tree[:0:-1]) if tree[0] in "+-" else ():
                if isinstance(one, int) and holding & set(operands_in(other)):
                    yield term.parts[one]


def _has_reward(term: Term) -> bool:
    return any(spellings.REWARD.fullmatch(each.name) for each in term.walk())


def _is_scaled(roles: Roles, term: Term, step: Floats) -> bool:
    """Whether it has a bootstrap's weight: αγ, or 0 at an end."""
    if term.is_literal or term.parts or FLAG.fullmatch(term.name):
        return False
    discounts = (roles.weight[term] / step)[(roles.weight[term] != 0) & (step != 0)]
    steady = len(discounts) and np.ptp(discounts) < 1e-6 and 0 < discounts[0] < 1 + 1e-6
    return bool(steady and (not roles.gamma or close(discounts[0], roles.value(roles.gamma)[0])))
