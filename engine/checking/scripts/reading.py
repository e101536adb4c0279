"""Each update of a run as a sum: kept × old + weight × next value + rest."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.scripts.formulas import LAST_ROW, Kind, Term, without
from qtui.engine.checking.scripts.layout import SEVERAL, Layout
from qtui.engine.checking.scripts.roles import Roles, close, place_of
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import Columns
from qtui.engine.watching import messages, spellings


class How(IntEnum):
    """How a bootstrap was made from the table."""

    NOTHING = 0
    CELL = 1
    LOOSE = 2  # by code that was not followed
    MAX = 3
    MIN = 4
    ARGMAX = 5
    MEAN = 6  # with equal weights
    SUM = 7
    MIXTURE = 8  # with other weights


GROUPS = {
    spellings.MAX: How.MAX,
    spellings.MIN: How.MIN,
    spellings.ARGMAX: How.ARGMAX,
    spellings.MEAN: How.MEAN,
    spellings.SUM: How.SUM,
}


@dataclass(frozen=True, eq=False)
class Reading(Columns):
    readable: Bools  # whether the sum gives the formula's value
    table: Ints
    state: Ints
    action: Ints
    old: Floats
    kept: Floats
    old_state: Ints  # of the cell that was subtracted, which should be the one written
    old_action: Ints
    subtracted: Floats
    how: Ints
    weight: Floats
    next_value: Floats
    next_table: Ints
    next_state: Ints  # NONE if not known, or SEVERAL
    next_action: Ints
    group: Ints
    bound: Floats  # a number that took part in a max
    rest: Floats
    reward: Floats  # NaN where no term is taken for it
    reward_weight: Floats
    named_alpha: Floats
    named_gamma: Floats
    closed: Bools  # whether all of its numbers are α, γ, the reward and flags
    has_extra: Bools  # whether a number of the script's own is added or taken off, as a bonus is
    exact: Floats  # the formula's value, before any rounding
    rounded: Floats  # how far the script's own round() moved the value

    @property
    def step(self) -> Floats:
        """α, if the formula is right."""
        return 1 - self.kept


def read(run: Run, layout: Layout, roles: dict[int, Roles]) -> Reading:
    size = len(run.stores)
    columns = {
        name: np.zeros(size, bool)
        if kind is Bools
        else np.full(size, NONE if kind is Ints else np.nan)
        for name, kind in Reading.__annotations__.items()
    }
    for number, each in roles.items():
        updates = run.used[number]
        own, before = run.stores.cell[updates], run.stores.before[updates]
        for name, values in _columns(each, layout, run, own, before).items():
            columns[name][updates] = values
    return Reading(**columns)


def _columns(
    roles: Roles, layout: Layout, run: Run, own: Ints, before: Floats
) -> dict[str, object]:
    spreads, cells = roles.root is not roles.formula.root, layout.cells
    taken_off = min(roles.old, key=lambda term: np.nanmean(roles.weight[term]), default=None)
    subtracted = roles.index(taken_off) if taken_off else own
    own = subtracted if spreads else own
    same = next((term for term in roles.old if (roles.index(term) == own).all()), None)
    ahead = roles.bootstrap or ([roles.loose] if roles.loose else [])
    rest = without(roles.root, roles.rows, {*roles.reads, *ahead})
    parts = [roles.weight[term] * roles.value(term) for term in {*roles.reads, *ahead}]
    exact, scale = rest + sum(parts), np.abs(rest) + sum(map(np.abs, parts))
    calls = [t for t in roles.root.walk() if t.kind == Kind.CALL and t.parts]
    rounds = any(term.site.detail == spellings.ROUND for term in calls)
    cuts = any(term.site.detail == spellings.WHOLE for term in calls)
    value = roles.value(roles.root)
    followed = not any(t.kind == Kind.CALL and not t.parts for t in roles.root.walk())
    adds_up = np.abs(exact - value) <= 1e-3 * scale + 1e-12 + (rounds or cuts)
    found = _bootstrap(roles, ahead, layout, run)
    # Features, models and critics mix the values of many states. No tabular target does.
    mixes = (found.get("next_state") == SEVERAL) & (found["how"] != How.MAX)
    paid = np.abs(roles.total(roles.reward))
    extras = [t for t in roles.others if not {*ahead} & {*t.walk()} and roles.value(t).any()]
    return {
        "readable": adds_up & followed & ~np.asarray(mixes) & (own >= 0) & (not roles.foreign),
        "has_extra": paid.any()
        and any(close(np.abs(roles.weight[term]), paid).all() for term in extras),
        "exact": exact,
        "table": np.maximum(cells.table[own], 0),
        "state": cells.state[own],
        "action": cells.action[own],
        "old": roles.value(same) if same else before,
        "kept": roles.total(roles.old) + spreads,
        "old_state": cells.state[subtracted],
        "old_action": cells.action[subtracted],
        "subtracted": roles.value(taken_off) if taken_off else before,
        "rest": rest,
        "reward": roles.value(roles.reward[0]) if roles.reward else np.nan,
        "reward_weight": roles.total(roles.reward) if roles.reward else np.nan,
        "named_alpha": roles.value(roles.alpha) if roles.alpha else np.nan,
        "named_gamma": roles.value(roles.gamma) if roles.gamma else np.nan,
        "closed": bool((roles.alpha or spreads) and roles.reward and not roles.others),
        "rounded": np.abs(exact - value) * rounds,
        **found,
    }


def _bootstrap(roles: Roles, terms: list[Term], layout: Layout, run: Run) -> dict[str, object]:
    if not terms:
        return {"how": How.NOTHING, "weight": 0.0, "next_value": 0.0}
    first = terms[0]
    found: dict[str, object] = {"weight": roles.weight[first], "next_value": roles.value(first)}
    if first is roles.loose:
        state = layout.groups.state[roles.rows[:, LAST_ROW].astype(int)]
        return found | {"how": How.LOOSE, "next_state": np.maximum(state, NONE), "next_table": 0}
    place, index = place_of(first, layout), roles.index(first)
    states = np.array([place_of(term, layout).state[roles.index(term)] for term in terms])
    state = np.where((states == states[0]).all(axis=0), states[0], SEVERAL)
    found |= {"next_table": place.table[index], "next_state": state}
    if len(terms) == 1 and first.kind == Kind.CELL:
        return found | {"how": How.CELL, "next_action": place.action[index]}
    if len(terms) == 1:
        how = GROUPS.get(first.site.detail, How.MIXTURE)
        derived = run.watched.groups[index[0]].trait == messages.DERIVED
        how = How.MIXTURE if derived and how in (How.SUM, How.MEAN) else how
        found |= {"how": how, "group": index, "bound": roles.rows[:, first.column + 2]}
        if how != How.SUM:
            return found
    weight = sum(roles.weight[term] * _count(term, roles, run) for term in terms)
    total = sum(roles.weight[term] * roles.value(term) for term in terms)
    even = all(
        t.kind == Kind.CELL and close(roles.weight[t], roles.weight[first]).all() for t in terms
    )
    how = How.SUM if len(terms) == 1 else How.MEAN if even else How.MIXTURE
    value = np.where(weight == 0, roles.value(first), total / weight)
    return found | {"how": how, "weight": weight, "next_value": value}


def _count(term: Term, roles: Roles, run: Run) -> Floats | float:
    """A plain sum of n values weighs n times as much as their mean."""
    if term.kind != Kind.GROUP or term.site.detail != spellings.SUM:
        return 1.0
    distinct, which = np.unique(roles.index(term), return_inverse=True)
    groups = [run.watched.groups[each] for each in distinct.tolist()]
    return np.array([1.0 if g.trait == messages.DERIVED else len(g.cells) for g in groups])[which]
