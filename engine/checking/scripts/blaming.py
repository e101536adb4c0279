"""The line on which a mistake is to be mended. It need not be the one that writes the table."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from qtui.engine.checking.scripts.formulas import TABLE, Kind, Term
from qtui.engine.checking.scripts.roles import Roles, close
from qtui.engine.checking.scripts.suspicions import Blame
from qtui.engine.checking.scripts.watched import Site, Watched
from qtui.engine.watching import messages

ENDING = re.compile(r"(?i)done|term|\bend|_end|over\b|trunc|\bcut")
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef


class Place(NamedTuple):
    file: str
    line: int


def blamed(watched: Watched, roles: Roles, row: int, blame: Blame, gamma: float | None) -> Place:
    """`row` is among the formula's rows."""
    store, ahead = roles.formula.store, next(iter(roles.bootstrap), roles.loose)
    finders: dict[Blame, Callable[[], Place | None]] = {
        Blame.SUM: lambda: _place(
            (_first_odd_sum(roles, roles.root, row, gamma) or _outermost_sum(roles)).site
        ),
        Blame.BOOTSTRAP: lambda: _asked_for(watched, ahead or _stand_in(roles, row)),
        Blame.TARGET: lambda: _place(ahead.used_at) if ahead else None,
        Blame.REDUCTION: lambda: _place(ahead.site) if ahead else None,
        Blame.NEXT_ACTION: lambda: _picked(watched, ahead) if ahead else None,
        Blame.END: lambda: _end_tested(watched, roles, ahead or _stand_in(roles, row)),
        Blame.ZERO: lambda: _started(watched, ahead or _stand_in(roles, row)),
        Blame.RETURN: lambda: _summed(watched, roles),
        Blame.LOOP: lambda: _around(watched, _summed(watched, roles) or _place(store), ast.For),
        Blame.TABLE: lambda: _made(watched, store),
        Blame.SHUFFLE: lambda: _shuffled(watched, int(roles.rows[row, TABLE])),
        Blame.SKIP: lambda: _left_early(watched, store),
        Blame.STORE: lambda: None,
    }
    return finders[blame]() or _place(store)


def statement_at(watched: Watched, place: Place) -> tuple[int, str]:
    """The first line and the text of the statement that a line is part of."""
    around = [
        (node.lineno, node.end_lineno or node.lineno)
        for node in ast.walk(_parsed(watched, place.file))
        if isinstance(node, ast.stmt) and not hasattr(node, "body")
        if node.lineno <= place.line <= (node.end_lineno or 0)
    ]
    first, last = around[0] if around else (place.line, place.line)
    return first, "\n".join(watched.source(place.file).split("\n")[first - 1 : last])


def _place(site: Site) -> Place:
    return Place(site.file, site.line)


def _stand_in(roles: Roles, row: int) -> Term:
    """What an update that has no bootstrap holds in its place: a 0, or else the bare reward."""
    numbers = (t for t in roles.root.walk() if t.kind == Kind.NUMBER and t not in roles.reward)
    zeros = [term for term in numbers if not roles.value(term)[row]]
    return (zeros or roles.reward or [roles.root])[-1]


def _picked(watched: Watched, term: Term) -> Place:
    index = re.findall(r"\w+", term.site.text if term.kind == Kind.CELL else term.text)[-1]
    return _assigned(watched, index, term.site) or _place(term.site)


def _end_tested(watched: Watched, roles: Roles, term: Term) -> Place:
    for each in roles.root.walk():
        if not each.parts and ENDING.search(each.text) and not each.text.isidentifier():
            return _place(each.used_at)
    asked = _asked_for(watched, term)
    if (
        ENDING.search(statement_at(watched, asked)[1].partition("=")[2])
        and term not in roles.reward
    ):
        return asked
    tests = (_around(watched, at, ast.If) for at in (asked, _place(term.used_at)))
    lines = (at for at in tests if at and ENDING.search(statement_at(watched, at)[1]))
    return next(lines, _place(term.used_at))


def _started(watched: Watched, term: Term) -> Place | None:
    scope = _scope(_parsed(watched, term.used_at.file), term.used_at.line)
    starts = [n.lineno for n in _assignments(scope, term.text) if isinstance(n.value, ast.Constant)]
    return Place(term.used_at.file, starts[-1]) if starts else _asked_for(watched, term)


def _summed(watched: Watched, roles: Roles) -> Place | None:
    """A bare reward, in a return's place, is to be mended where it is used."""
    total = next(iter(roles.reward), None)
    if not total or (not total.parts and re.fullmatch(r"(?i)r|reward", total.name)):
        return None
    return _asked_for(watched, total)


def _shuffled(watched: Watched, table: int) -> Place:
    return _place(watched.sites[watched.fact(messages.SHUFFLED, table)])


def _around(watched: Watched, place: Place, kind: type[ast.For | ast.If]) -> Place | None:
    """The innermost loop or test that a line lies in."""
    nodes = (node for node in ast.walk(_parsed(watched, place.file)) if isinstance(node, kind))
    lines = [node.lineno for node in nodes if node.lineno < place.line <= (node.end_lineno or 0)]
    return Place(place.file, max(lines)) if lines else None


def _asked_for(watched: Watched, term: Term) -> Place:
    """Where the function that uses a value gets it, even if another function works it out."""
    used = term.used_at
    if not term.text.isidentifier():
        return _place(term.site if term.site.text in used.text else used)
    if term.kind != Kind.NUMBER and term.site.file == used.file:
        tree = _parsed(watched, used.file)
        if _scope(tree, term.site.line) is _scope(tree, used.line):
            return _place(term.site)
    return _assigned(watched, term.text, used) or _place(term.site)


def _outermost_sum(roles: Roles) -> Term:
    return next((term for term in roles.root.walk() if term.kind == Kind.ARITHMETIC), roles.root)


def _first_odd_sum(roles: Roles, term: Term, row: int, gamma: float | None) -> Term | None:
    """Each part of a right update is the target, the TD error or the like, times some number."""
    for part in term.parts:
        if odd := _first_odd_sum(roles, part, row, gamma):
            return odd
    if term.kind != Kind.ARITHMETIC or term is _outermost_sum(roles):
        return None
    inside, outer = set(term.walk()), roles.weight[term][row]
    ahead = roles.bootstrap or ([roles.loose] if roles.loose else [])
    groups = [[t for t in each if t in inside] for each in (roles.reward, ahead, roles.old)]
    with np.errstate(all="ignore"):
        reward, later, old = (roles.total(each)[row] / outer if each else None for each in groups)
    if reward is None or not np.isfinite(reward):
        return term if later is not None and later < 0 else None
    is_odd = reward < 0 or not (close(reward, 1) or (roles.alpha in inside))
    if later and gamma is not None:
        is_odd |= not close(later, gamma * reward)
    if old is None and re.search(r"(?i)delta|err|diff|^td$", term.text):
        return term
    if old is not None:
        is_odd |= not (close(old, -reward) or close(old, 1 - reward))
    return term if is_odd else None


@cache
def _parsed(watched: Watched, file: str) -> ast.Module:
    with suppress(SyntaxError, ValueError):  # it may be for a later Python than ours
        return ast.parse(watched.source(file))
    return ast.Module([], [])


def _scope(tree: ast.Module, line: int) -> ast.AST:
    functions = (node for node in ast.walk(tree) if isinstance(node, FUNCTIONS))
    around = [node for node in functions if node.lineno <= line <= (node.end_lineno or 0)]
    return around[-1] if around else tree


def _assignments(scope: ast.AST, name: str) -> list[ast.Assign | ast.AnnAssign]:
    found = [
        node
        for node in ast.walk(scope)
        if isinstance(node, (ast.Assign, ast.AnnAssign))
        for target in getattr(node, "targets", None) or [node.target]  # type: ignore[union-attr]
        if name in map(ast.unparse, getattr(target, "elts", [target]))
    ]
    return sorted(found, key=lambda node: node.lineno)


def _assigned(watched: Watched, name: str, used: Site) -> Place | None:
    """The last assignment to a variable above a line, in the same function."""
    scope = _scope(_parsed(watched, used.file), used.line)
    above = [node.lineno for node in _assignments(scope, name) if node.lineno < used.line]
    return Place(used.file, above[-1]) if above else None


def _made(watched: Watched, store: Site) -> Place | None:
    for file in dict.fromkeys([store.file, *watched.sources]):
        for node in _assignments(_parsed(watched, file), store.name):
            if isinstance(node.value, (ast.Call, ast.BinOp, ast.DictComp, ast.ListComp)):
                return Place(file, node.lineno)
    return None


def _left_early(watched: Watched, store: Site) -> Place | None:
    """The test that keeps an episode's last step from the update."""
    tests = [
        node.lineno
        for node in ast.walk(_scope(_parsed(watched, store.file), store.line))
        if isinstance(node, ast.If)
        and node.lineno < store.line
        and ENDING.search(ast.unparse(node.test))
    ]
    return Place(store.file, max(tests)) if tests else None
