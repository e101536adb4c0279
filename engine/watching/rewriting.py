"""Rewrite a module. Each statement that matters gets a watched copy beside the original:

    if on[17]: <the watched copy>
    else: <the user's statement>

so a statement that turns out to play no part in learning soon costs almost nothing.
"""

from __future__ import annotations

import ast
import copy
from typing import Any

from . import sites, spellings
from .expressions import (
    OPERATORS,
    PREFIX,
    Chain,
    Expressions,
    hook,
    is_arithmetic,
    is_lookup,
    packed,
    temporary,
)
from .sites import Sites


def rewritten(tree: ast.Module, file: str, registry: Sites) -> ast.Module:
    _guess_tables(tree, registry)
    statements = Statements(registry, Expressions(registry, file, _value_attributes(tree)))
    return ast.fix_missing_locations(statements.visit(tree))  # type: ignore[no-any-return]


def _stores(tree: ast.AST) -> list[tuple[ast.expr, ast.expr, bool]]:
    """Each assignment's target and value, and whether it adds to the target."""
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            found.append((node.targets[0], node.value, _adds_to_itself(node)))
        elif isinstance(node, ast.AugAssign):
            found.append((node.target, node.value, isinstance(node.op, (ast.Add, ast.Sub))))
    return found


def _adds_to_itself(node: ast.Assign) -> bool:
    first = node.value
    while isinstance(first, ast.BinOp) and isinstance(first.op, (ast.Add, ast.Sub)):
        first = first.left
    return first is not node.value and ast.unparse(first) == ast.unparse(node.targets[0])


def _root_name(node: Any) -> str:
    while is_lookup(node) or getattr(node, "attr", "") in ("loc", "iloc", "at", "iat"):
        node = getattr(node, "func", node).value
    return spellings.last_name(node)


def _guess_tables(tree: ast.AST, registry: Sites) -> None:
    """A table's first update can be read only if its reads were noted before the first store."""
    indexed = {_root_name(node) for node in ast.walk(tree) if is_lookup(node)}
    for target, value, adds in _stores(tree):
        name, scales = _root_name(target), spellings.multiplies(value)
        if isinstance(target, ast.Subscript):
            if scales or isinstance(value, (ast.Name, ast.Call, ast.BinOp)):
                registry.table_names.add(name)
            if scales and sum(isinstance(node, ast.BinOp) for node in ast.walk(value)) > 1:
                registry.sure_names.add(name)
        elif adds and scales and (name in indexed or name in _value_attributes_of(target, value)):
            registry.table_names.add(name)
    for target, value, _ in _stores(tree):  # as in `row = Q[s]`, and then `row[a] += …`
        for name, row in zip(getattr(target, "elts", [target]), getattr(value, "elts", [value])):
            if spellings.last_name(name) in registry.sure_names and is_lookup(row):
                registry.table_names.add(_root_name(row))


def _value_attributes(tree: ast.AST) -> set[str]:
    """The attributes that are updated as values are: `node.value += α * (… - node.value)`."""
    stores = _stores(tree)
    return {name for t, value, adds in stores if adds for name in _value_attributes_of(t, value)}


def _value_attributes_of(target: ast.expr, value: ast.expr) -> set[str]:
    if not isinstance(target, ast.Attribute) or not spellings.multiplies(value):
        return set()
    owners = {
        ast.unparse(node.value)
        for node in ast.walk(value)
        if isinstance(node, ast.Attribute) and node.attr == target.attr
    }
    return {target.attr} if len(owners) > 1 else set()


def _assign(target: ast.expr, value: ast.expr) -> ast.stmt:
    return ast.Assign([target], value)


def _as(node: ast.expr, context: ast.expr_context) -> ast.expr:
    new: Any = copy.copy(node)
    new.ctx = context
    return new  # type: ignore[no-any-return]


class Statements(ast.NodeTransformer):
    def __init__(self, registry: Sites, expressions: Expressions) -> None:
        self._sites, self._expressions = registry, expressions
        self._in_class = False  # where a new variable would become an attribute

    def visit(self, node: Any) -> Any:
        if isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
            if not isinstance(node, ast.ClassDef) and spellings.is_compiled(node):
                return node
            outer, self._in_class = self._in_class, isinstance(node, ast.ClassDef)
            self.generic_visit(node)
            self._in_class = outer
            return node
        if isinstance(node, ast.For) and not self._in_class:
            known, watched_row = len(self._sites.all), self._expressions.looped_over(node.iter)
            if len(self._sites.all) > known:
                node.iter = ast.copy_location(
                    ast.IfExp(self._switch(), watched_row, node.iter), node.iter
                )
        if not isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Expr)):
            return node if isinstance(node, ast.expr) else self.generic_visit(node)
        if self._in_class or node.value is None:
            return node
        known = len(self._sites.all)
        watched = [ast.copy_location(each, node) for each in self._watched(node)]
        if len(self._sites.all) == known:
            return node
        return ast.copy_location(ast.If(self._switch(), watched, [node]), node)

    def _switch(self) -> ast.expr:
        number = ast.Constant(self._sites.end_statement())
        return ast.Subscript(ast.Name(PREFIX + "on", ast.Load()), number, ast.Load())

    def _watched(self, node: Any) -> list[ast.stmt]:
        new, watched = copy.copy(node), self._expressions.watched
        if isinstance(node, ast.AugAssign) and type(node.op) in OPERATORS:
            return self._changed_cell(node) if self._is_cell(node.target) else self._changed(node)
        if not isinstance(node, ast.Assign) or len(node.targets) > 1:
            new.value = watched(node.value)
        elif isinstance(node.value, ast.Call) and (
            spellings.last_name(node.value) == "step" or spellings.gives_reward(node)
        ):
            new.value = self._expressions.step(node.value, spellings.result_names(node.targets[0]))
        elif self._is_cell(node.targets[0]):
            return self._stored(node)
        elif is_arithmetic(node.value) and _adds_to_itself(node) and _is_variable(node.targets[0]):
            return self._maybe_whole(node, node.targets[0], new, watched(node.value))
        else:
            new.value = watched(node.value)
        return [new]

    def _is_cell(self, target: ast.expr) -> bool:
        return isinstance(target, ast.Subscript) or self._expressions.is_value_attribute(target)

    def _located(self, target: ast.expr) -> tuple[list[ast.stmt], ast.expr, Chain]:
        """Statements that work out a target's container and key once, and the target from them."""
        chain = self._expressions.chain(_as(target, ast.Load()))
        cell: Any = chain.value
        store, holder = temporary()
        steps = [_assign(store, cell.value)]
        cell.value = holder
        if isinstance(cell, ast.Subscript):
            key: Any = cell.slice
            parts = key.elts if isinstance(key, ast.Tuple) else [key]
            steps += [ast.Expr(part) for part in parts if _keeps(part)]
            cell.slice = _again(key)
        return steps, cell, chain

    def _store_site(self, node: ast.Assign | ast.AugAssign, chain: Chain) -> ast.expr:
        site = self._expressions.site(sites.STORE, node, chain.indexer, chain.name)
        site.parts = [node.target if isinstance(node, ast.AugAssign) else node.targets[0]]
        site.read_back = self._expressions.site(
            sites.READ, site.parts[0], chain.indexer, chain.name
        )
        return ast.Constant(site.number)

    def _stored(self, node: ast.Assign) -> list[ast.stmt]:
        (store, value), (keep, before) = temporary(), temporary()
        worked_out = _assign(store, self._expressions.watched(node.value))
        steps, cell, chain = self._located(node.targets[0])
        place = [self._store_site(node, chain), chain.root, packed(chain.keys)]
        return [
            worked_out,
            *steps,
            _assign(keep, hook("storing", *place, value)),
            _assign(_as(cell, ast.Store()), hook("bare", value)),
            ast.Expr(hook("stored", before, value)),
        ]

    def _changed_cell(self, node: ast.AugAssign) -> list[ast.stmt]:
        (store, value), (keep, before) = temporary(), temporary()
        steps, cell, chain = self._located(node.target)
        place = [self._store_site(node, chain), chain.root, packed(chain.keys)]
        return [
            *steps,
            _assign(store, self._expressions.read(node.target, cell, chain)),
            _assign(keep, hook("storing", *place, value)),
            *self._in_place(node, store, value),
            _assign(_as(cell, ast.Store()), hook("bare", value)),
            ast.Expr(hook("stored", before, value)),
        ]

    def _changed(self, node: ast.AugAssign) -> list[ast.stmt]:
        """`x += …`, where x is a variable or an attribute."""
        if not _is_variable(node.target):
            return [node]
        store, value = temporary()
        steps = [_assign(store, _as(node.target, ast.Load())), *self._in_place(node, store, value)]
        last = ast.Assign([node.target], value)
        if isinstance(node.op, (ast.Add, ast.Sub)) and spellings.multiplies(node.value):
            before, *after = self._maybe_whole(node, node.target, last, value)
            return [before, *steps, *after]
        return [*steps, last]

    def _in_place(self, node: ast.AugAssign, store: ast.Name, value: ast.Name) -> list[ast.stmt]:
        keep, old = temporary()
        site, again = self._expressions.site(sites.ARITHMETIC, node), list[ast.expr]([old])
        site.parts.append(node.target)
        change, tree = self._expressions.terms(node.value, site, again)
        site.detail = OPERATORS[type(node.op)], 0, tree
        return [
            _assign(keep, value),
            ast.AugAssign(store, node.op, change),
            _assign(store, hook("computed", ast.Constant(site.number), value, packed(again))),
        ]

    def _maybe_whole(
        self, node: ast.stmt, target: ast.expr, assignment: ast.Assign, value: ast.expr
    ) -> list[ast.stmt]:
        """An assignment that may move a whole table at once, as traces do."""
        (keep, before), whole = temporary(), _as(target, ast.Load())
        site = self._expressions.site(sites.STORE, node, "", ast.unparse(target))
        site.parts, assignment.value = [target], value
        return [
            _assign(keep, hook("sweeping", ast.Constant(site.number), whole)),
            assignment,
            ast.Expr(hook("swept", before, whole)),
        ]


def _is_variable(node: ast.expr) -> bool:
    """Whether it can be looked up twice: `x` or `self.x`."""
    return isinstance(node, ast.Name) or (
        isinstance(node, ast.Attribute) and _is_variable(node.value)
    )


def _keeps(key: ast.expr) -> bool:
    return any(isinstance(node, ast.NamedExpr) for node in ast.walk(key))


def _again(key: ast.expr) -> ast.expr:
    """A key that `kept_key` rewrote, from the variables that it has set."""
    if isinstance(key, ast.Tuple):
        return packed([_again(part) for part in key.elts])
    return _as(key.target, ast.Load()) if isinstance(key, ast.NamedExpr) else key
