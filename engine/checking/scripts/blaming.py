"""The line on which a mistake is to be mended. It need not be the one that writes the table."""

import ast
import re
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from qtui.engine.checking.scripts.formulas import TABLE, Kind, Term
from qtui.engine.checking.scripts.roles import Roles, close
from qtui.engine.checking.scripts.suspicions import Blame
from qtui.engine.checking.scripts.watched import Site, Watched
from qtui.engine.watching import messages

FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef


class Place(NamedTuple):
    file: str
    line: int


def blamed(watched: Watched, roles: Roles, row: int, blame: Blame, gamma: float | None) -> Place:
    """`row` is among the formula's rows."""
    store = roles.formula.store
    ahead = next(iter(roles.bootstrap), roles.loose)
    place = None
    if blame is Blame.SUM:
        odd = _first_odd_sum(roles, roles.root, row, gamma) or roles.root
        place = _place(odd.site)
    elif blame is Blame.TABLE:
        place = _made(watched, store)
    elif blame is Blame.SHUFFLE:
        place = _place(watched.sites[watched.fact(messages.SHUFFLED, int(roles.rows[row, TABLE]))])
    elif blame is Blame.SKIP:
        place = _left_early(watched, store)
    elif ahead and blame is Blame.NEXT_ACTION:
        index = re.findall(r"\w+", ahead.site.text)[-1]
        place = _assigned(watched, index, ahead.site) or _place(ahead.site)
    elif ahead and blame is Blame.REDUCTION:
        place = _place(ahead.site)
    elif ahead and blame is Blame.BOOTSTRAP:
        place = _asked_for(watched, ahead)
    elif blame is Blame.BOOTSTRAP:  # it is the lack of one that is wrong
        names = (term for term in roles.root.walk() if term.kind == Kind.NUMBER)
        zero = [t for t in names if not roles.value(t)[row] and t not in roles.reward]
        place = _asked_for(watched, zero[-1]) if zero else _target_line(watched, roles)
    return place or _place(store)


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


def _target_line(watched: Watched, roles: Roles) -> Place | None:
    return (
        _asked_for(watched, roles.reward[0])
        if roles.reward and "targ" in roles.reward[0].text
        else None
    )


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


def _first_odd_sum(roles: Roles, term: Term, row: int, gamma: float | None) -> Term | None:
    """Each part of a right update is the target, the TD error or the like, times some number."""
    for part in term.parts:
        if odd := _first_odd_sum(roles, part, row, gamma):
            return odd
    if term.kind != Kind.ARITHMETIC or term is roles.root:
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
    for file in dict.fromkeys([store.file, *watched.notebook_cells]):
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
        and re.search(r"(?i)done|term|end|over", ast.unparse(node.test))
    ]
    return Place(store.file, max(tests)) if tests else None
