"""An update as the script made it: in the textbook's symbols, and as source with its values in."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.scripts.formulas import Kind, Term
from qtui.engine.checking.scripts.layout import SEVERAL, name_of
from qtui.engine.checking.scripts.reading import How
from qtui.engine.checking.scripts.roles import Roles, place_of
from qtui.engine.checking.scripts.watched import Site
from qtui.engine.learning.agent import NONE

OLD, NEXT, REWARD, OTHER = "old", "next", "reward", "other"
BINDING = {"+": 0, "-": 0, "*": 1, "/": 1, "neg": 2}
REDUCTIONS = {How.MAX: "max ", How.MIN: "min ", How.ARGMAX: "argmax ", How.SUM: "Σ "}
REDUCTIONS |= {How.MEAN: "mean ", How.MIXTURE: "Σ π·"}


class Value(NamedTuple):
    number: float
    role: str


class Sum(NamedTuple):
    """One expression of the source, worked out."""

    site: Site
    name: str  # of its result, where it is used
    pieces: list[str | Value]
    result: float


class Read(NamedTuple):
    """A value that was taken from the table."""

    site: Site
    number: float
    role: str
    state: str
    action: str


def sums(roles: Roles, row: int) -> list[Sum]:
    """In the order in which they were worked out. Of a loop, only the last turn."""
    found: dict[Site, Sum] = {}

    def visit(term: Term) -> None:
        holds_read = any(each in roles.reads for each in term.walk())
        if not holds_read and term is not roles.formula.root:
            return
        for part in term.parts:
            visit(part)
        if term.kind == Kind.ARITHMETIC:
            values = [Value(roles.rows[row, p.column], _role(roles, p)) for p in term.parts]
            pieces = list(_pieces(term.site.detail, values))
            found.pop(term.site, None)
            name = term.text if term.text.isidentifier() else ""
            found[term.site] = Sum(term.site, name, pieces, roles.rows[row, term.column])

    visit(roles.formula.root)
    return list(found.values())


def reads(experience: Experience, roles: Roles, row: int) -> list[Read]:
    layout, found = experience.layout, {}
    states, actions = list(layout.states), list(layout.actions)
    for term in roles.reads:
        place, index = place_of(term, layout), int(roles.rows[row, term.column + 1])
        state, action = place.state[index], place.action[index]
        found[term.site.text, index] = Read(
            term.site,
            roles.rows[row, term.column],
            _role(roles, term),
            "" if state == SEVERAL else name_of(states[state]),
            "" if action == NONE or layout.state_values else name_of(actions[action]),
        )
    return list(found.values())


def _role(roles: Roles, term: Term) -> str:
    inside = set(term.walk())
    ahead = {*roles.bootstrap, roles.loose}
    parts = [
        r
        for r, terms in ((OLD, roles.old), (NEXT, ahead), (REWARD, roles.reward))
        if inside & set(terms)
    ]
    return parts[0] if len(parts) == 1 else OTHER


def _pieces(tree: Any, values: list[Value], least: int = 0) -> Iterator[str | Value]:
    """With brackets around what binds less tightly than `least`."""
    if isinstance(tree, int):
        yield values[tree]
        return
    sign, binding = tree[0], BINDING[tree[0]]
    yield "(" * (binding < least)
    if sign == "neg":
        yield "-"
    else:
        yield from _pieces(tree[1], values, binding)
        yield f" {sign} "
    yield from _pieces(tree[-1], values, binding + 1)
    yield ")" * (binding < least)


def in_symbols(experience: Experience, update: int) -> str:
    """Such as `Q(s,a) ← 0.5 × Q(s,a) + 0.5 × r + 0.45 × max Q(s,·)`."""
    reading, journey = experience.reading.only(np.array([update])), experience.journey
    own = experience.alignment.own[update]
    states = {int(reading.state[0]): "s"}
    if own >= 0:
        states = {int(journey.next_state[own]): "s′", int(journey.state[own]): "s"}
    states[SEVERAL] = "·"
    is_v = experience.layout.state_values

    def cell(state: int, action: str, where: str = "") -> str:
        where = where or states.get(state, "s′" if own < 0 else "another")
        return f"V({where})" if is_v else f"Q({where},{action})"

    reached = "s′" if own >= 0 and reading.next_state[0] == journey.next_state[own] else ""
    how, same = How(reading.how[0]), reading.next_action[0] == reading.action[0]
    ahead = cell(reading.next_state[0], "·" if how != How.CELL else "a" if same else "a′", reached)
    reward = reading.reward_weight[0]
    terms = [
        (reading.kept[0], cell(reading.old_state[0], "a")),
        (reading.step[0] if np.isnan(reward) and reading.rest[0] else reward, "r"),
        (reading.weight[0], "next" if how == How.LOOSE else REDUCTIONS.get(how, "") + ahead),
    ]
    text = "".join(
        f" {'−' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{abs(weight):.4g} × '}{name}"
        for weight, name in terms
        if weight and np.isfinite(weight)
    )
    return f"{cell(reading.state[0], 'a')} ← {text.removeprefix(' + ').strip() or 0}"
