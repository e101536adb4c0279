"""Rewrite an expression so that it reports each read, sum and call, and does nothing else new.

    r + gamma * max(Q[s2])

becomes, in effect,

    computed(site, r + gamma * (t1 := called(site, max(t0 := read(site, Q[s2], Q, (s2,))), (t0,))),
             (r, gamma, t1))

The user's own operators still do the work, in their order and on their line.
"""

from __future__ import annotations

import ast
import copy
from itertools import count
from typing import Any, NamedTuple

from . import sites, spellings
from .sites import Site, Sites

# No source can spell these names, so they never clash with the user's.
PREFIX = "_@"
OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
INDEXERS = {"loc": "loc", "at": "loc", "iloc": "iloc", "iat": "iloc"}
_temporaries = count()


class Chain(NamedTuple):
    """A run of subscripts, such as `Q[s][a]`, rewritten to keep its container and its keys."""

    value: ast.expr
    root: ast.expr
    keys: list[ast.expr]
    name: str
    indexer: str = ""  # pandas' loc or iloc


def hook(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(PREFIX + name, ast.Load()), list(arguments), [])


def packed(items: list[ast.expr]) -> ast.expr:
    return ast.Tuple(items, ast.Load())


def temporary() -> tuple[ast.Name, ast.Name]:
    """A new variable, to store to and to load."""
    name = f"{PREFIX}{next(_temporaries)}"
    return ast.Name(name, ast.Store()), ast.Name(name, ast.Load())


def kept(value: ast.expr) -> tuple[ast.expr, ast.expr]:
    """An expression that works the value out, and one that gets it again."""
    if isinstance(value, (ast.Name, ast.Constant)):
        return value, value
    store, load = temporary()
    return ast.NamedExpr(store, value), load


def kept_key(key: ast.expr) -> tuple[ast.expr, ast.expr]:
    """As `kept`. A bare colon is reported as `...`, which can be hashed."""
    if isinstance(key, ast.Tuple) and not any(isinstance(e, ast.Starred) for e in key.elts):
        pairs = [kept_key(each) for each in key.elts]
        return packed([first for first, _ in pairs]), packed([again for _, again in pairs])
    if isinstance(key, ast.Slice):
        ends = key.lower, key.upper, key.step
        if not any(ends):
            return key, ast.Constant(...)
        return kept(hook("slice", *(end or ast.Constant(None) for end in ends)))
    return kept(key)


def is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.USub) and not isinstance(node.operand, ast.Constant)
    if not isinstance(node, ast.BinOp) or type(node.op) not in OPERATORS:
        return False
    return not any(
        isinstance(side, (ast.List, ast.ListComp, ast.Tuple, ast.JoinedStr))
        or isinstance(getattr(side, "value", None), str)
        for side in (node.left, node.right)
    )


def is_lookup(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        named = isinstance(node.func, ast.Attribute) and node.func.attr in ("get", "setdefault")
        return named and len(node.args) in (1, 2) and _is_plain(node)
    return isinstance(node, ast.Subscript)


def _is_plain(call: ast.Call) -> bool:
    return not any(isinstance(argument, ast.Starred) for argument in call.args)


class Expressions:
    def __init__(self, registry: Sites, file: str, value_attributes: set[str]) -> None:
        self._sites, self._file, self._value_attributes = registry, file, value_attributes

    def site(self, kind: str, node: ast.AST, detail: object = None, name: str = "") -> Site:
        site = self._sites.add(kind, self._file, node)
        site.detail, site.name = detail, name
        return site

    def watched(self, node: ast.expr) -> ast.expr:
        """A rewritten copy. Tests and indices are left as they are: no value comes out of them."""
        if is_arithmetic(node):
            site, again = self.site(sites.ARITHMETIC, node), list[ast.expr]()
            value, site.detail = self.terms(node, site, again)
            new = hook("computed", ast.Constant(site.number), value, packed(again))
        elif is_lookup(node) or self.is_value_attribute(node):
            chain = self.chain(node)
            new = self.read(node, chain.value, chain)
        elif isinstance(node, ast.Call):
            new = self._call(node)
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
            (left, a), (right, b) = kept(self.watched(node.left)), kept(self.watched(node.right))
            number = ast.Constant(self.site(sites.CALL, node, spellings.DOT).number)
            new = hook("called", number, ast.BinOp(left, node.op, right), packed([a, b]))
        else:
            new = self._within(node)
        return ast.copy_location(new, node)

    def is_value_attribute(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) and node.attr in self._value_attributes

    def terms(self, node: ast.expr, site: Site, again: list[ast.expr]) -> tuple[ast.expr, Any]:
        """Arithmetic with its operands kept, and its tree."""
        if not is_arithmetic(node):
            first, later = kept(self.watched(node))
            site.parts.append(node)
            again.append(later)
            return first, len(again) - 1
        new: Any = copy.copy(node)
        if isinstance(node, ast.UnaryOp):
            new.operand, tree = self.terms(node.operand, site, again)
            return new, ("neg", tree)
        new.left, left = self.terms(new.left, site, again)
        new.right, right = self.terms(new.right, site, again)
        return new, (OPERATORS[type(new.op)], left, right)

    def chain(self, node: ast.expr) -> Chain:
        new: Any = copy.copy(node)
        if self.is_value_attribute(node):
            new.value, root = kept(new.value)
            return Chain(new, root, [ast.Constant(new.attr)], new.attr, "attribute")
        if isinstance(node, ast.Subscript):
            inner = self.container(node.value)
            new.value, (new.slice, key) = inner.value, kept_key(node.slice)
        else:
            new.func = copy.copy(new.func)
            inner = self.container(new.func.value)
            first, key = kept(new.args[0])
            new.func.value, new.args = inner.value, [first, *new.args[1:]]
        return inner._replace(value=new, keys=[*inner.keys, key])

    def container(self, node: ast.expr) -> Chain:
        if is_lookup(node):
            return self.chain(node)
        if isinstance(node, ast.Attribute) and node.attr in INDEXERS:
            value, root = kept(node.value)
            indexer = ast.copy_location(ast.Attribute(value, node.attr, ast.Load()), node)
            return Chain(indexer, root, [], ast.unparse(node.value), INDEXERS[node.attr])
        return Chain(*kept(self.watched(node)), [], ast.unparse(node))

    def read(self, node: ast.expr, value: ast.expr, chain: Chain) -> ast.expr:
        number = ast.Constant(self.site(sites.READ, node, chain.indexer, chain.name).number)
        return hook("read", number, value, chain.root, packed(chain.keys))

    def looped_over(self, node: ast.expr) -> ast.expr:
        """What a loop goes through, if it may be a row. Python allows no `:=` here."""
        new: Any = copy.copy(node)
        row: Any = node
        name, view, keys = spellings.last_name(node), "", list[ast.expr]()
        if isinstance(node, ast.Call) and name in ("enumerate", "zip"):
            new.args = [self.looped_over(argument) for argument in node.args]
            return new  # type: ignore[no-any-return]
        if isinstance(node, ast.Call) and name in ("values", "items") and not node.args:
            view, row = name, getattr(node.func, "value", node)
        while isinstance(row, ast.Subscript) and not spellings.has(row.slice, ast.Slice):
            row, keys = row.value, [row.slice, *keys]
        if not isinstance(row, (ast.Name, ast.Attribute)):
            return node
        number = ast.Constant(self.site(sites.READ, node, "", ast.unparse(row)).number)
        return ast.copy_location(hook("each", number, ast.Constant(view), row, *keys), node)

    def step(self, node: ast.Call, results: list[str]) -> ast.expr:
        new, again = self._kept_call(node, with_receiver=True)
        if not isinstance(node.func, ast.Attribute):
            again.insert(0, ast.Constant(None))
        site = self.site(sites.STEP, node, (spellings.last_name(node) == "step", tuple(results)))
        return ast.copy_location(hook("stepped", ast.Constant(site.number), new, *again), node)

    def _call(self, node: ast.Call) -> ast.expr:
        name, receiver = spellings.last_name(node), getattr(node.func, "value", None)
        if name == "step":
            return self.step(node, [])
        if name == "reset" and receiver:
            new, again = self._kept_call(node, with_receiver=True)
            self.site(sites.STEP, node)
            return hook("reset", new, again[0])
        if name not in spellings.FOLLOWED or any(k.arg == "key" for k in node.keywords):
            return self._within(node)
        if len(node.args) == 1 and isinstance(each := node.args[0], ast.GeneratorExp):
            node = copy.copy(node)  # a list can be looked at afterwards
            node.args = [ast.copy_location(ast.ListComp(each.elt, each.generators), each)]
        is_method = receiver is not None and spellings.last_name(receiver) not in spellings.MODULES
        site = self.site(sites.CALL, node, spellings.FOLLOWED[name])
        new, again = self._kept_call(node, with_receiver=is_method)
        return hook("called", ast.Constant(site.number), new, packed(again))

    def _kept_call(self, node: ast.Call, with_receiver: bool) -> tuple[ast.expr, list[ast.expr]]:
        new: Any = copy.copy(node)
        again, new.args = [], []
        if with_receiver and isinstance(node.func, ast.Attribute):
            new.func = copy.copy(node.func)
            new.func.value, receiver = kept(self.watched(node.func.value))
            again.append(receiver)
        for argument in node.args:
            inner = argument.value if isinstance(argument, ast.Starred) else argument
            first, later = kept(self.watched(inner))
            new.args.append(first if inner is argument else ast.Starred(first, ast.Load()))
            again.append(later)
        return new, again

    def _within(self, node: Any) -> ast.expr:
        """A copy of any other expression, with the parts that values pass through rewritten."""
        new: Any = copy.copy(node)
        if type(node) in _PASSING and hasattr(node, "generators"):
            new.generators = [copy.copy(loop) for loop in node.generators]
            for loop in new.generators:
                loop.iter = loop.iter if loop.is_async else self.looped_over(loop.iter)
        for name in _PASSING.get(type(node), ()):
            part = getattr(node, name)
            if isinstance(part, list):
                setattr(new, name, [self.watched(each) for each in part])
            elif part is not None:
                setattr(new, name, self.watched(part))
        return new  # type: ignore[no-any-return]


_PASSING: dict[type, tuple[str, ...]] = {
    ast.Attribute: ("value",),
    ast.BinOp: ("left", "right"),
    ast.BoolOp: ("values",),
    ast.Call: ("args", "keywords"),
    ast.Dict: ("values",),
    ast.DictComp: ("value",),
    ast.GeneratorExp: ("elt",),
    ast.IfExp: ("body", "orelse"),
    ast.Lambda: ("body",),
    ast.List: ("elts",),
    ast.ListComp: ("elt",),
    ast.NamedExpr: ("value",),
    ast.Starred: ("value",),
    ast.Tuple: ("elts",),
    ast.keyword: ("value",),
}
