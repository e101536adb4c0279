"""Rewrite a module. Each statement that matters gets a watched copy beside the original:

    if switch.on: <the watched copy>
    else: <the user's statement>

Switches and hooks are constants of the compiled code, so the script sees no new variable.
"""

from __future__ import annotations

import ast
import copy
import warnings
from types import CodeType
from typing import Any, TypeVar

from . import tape
from .bursts import Switch
from .calls import Call, Callee, Entered, Item
from .expressions import (
    Arithmetic,
    Attribute,
    Compared,
    Each,
    Either,
    Equal,
    Gathered,
    Read,
    Site,
    Variable,
)
from .recording import ATTRIBUTE, GLOBAL, Recording, Slot
from .statements import Assignment, Cell, Change, Field, Mark, Name, Return, Several, Test
from .syntax import FUNCTIONS, ORDERINGS, contains, handed_to_numba, is_telling, locals_of
from .tape import NO_LOOP

S = TypeVar("S", bound=Site)
OPERATORS = {
    ast.Add: tape.ADD,
    ast.Sub: tape.SUBTRACT,
    ast.Mult: tape.MULTIPLY,
    ast.Div: tape.DIVIDE,
    ast.MatMult: "@",
    ast.USub: tape.NEGATE,
}
INDEXERS = {"loc": "label", "at": "label", "iloc": "position", "iat": "position"}
PAUSES = ast.Yield, ast.YieldFrom, ast.Await  # other code runs in the middle of the statement
LEAVES = ast.Break, ast.Return


def watched_code(source: str, file: str, flags: int, recording: Recording) -> CodeType:
    with warnings.catch_warnings():  # compiling the source as it is has shown them
        warnings.simplefilter("ignore")
        tree = ast.parse(source, file)
        rewriter = Rewriter(recording, file, tree)
        tree.body = rewriter.block(tree.body)
        code = compile(ast.fix_missing_locations(tree), file, "exec", flags, dont_inherit=True)
    recording.files.add(file)
    return _with_constants(code, rewriter.constants)


def _with_constants(code: CodeType, constants: dict[str, object]) -> CodeType:
    def filled(constant: object) -> object:
        if isinstance(constant, CodeType):
            return _with_constants(constant, constants)
        return constants.get(constant, constant) if isinstance(constant, str) else constant

    return code.replace(co_consts=tuple(map(filled, code.co_consts)))


class Rewriter:
    def __init__(self, recording: Recording, file: str, tree: ast.Module) -> None:
        self.constants: dict[str, object] = {}
        self._recording, self._file = recording, file
        self._scopes: list[tuple[int, set[str]]] = []
        self._loop, self._guard = NO_LOOP, 0
        self._switch = Switch(recording.bursts)
        self._search: Slot | None = None  # the variable that an enclosing test compares with
        self._in_class = False
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.Import))
        self._modules = {each.asname or each.name for node in imports for each in node.names}
        recording.compiled |= handed_to_numba(tree)

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [new for each in statements for new in self._statement(each)]

    def _statement(self, node: Any) -> list[ast.stmt]:
        if isinstance(node, FUNCTIONS):
            return [self._function(node)]
        if not hasattr(node, "body") and not hasattr(node, "cases"):
            self._note_uses(node)
            return [node] if self._in_class else self._simple(node)
        outer = self._loop, self._guard, self._search, self._in_class
        self._in_class |= isinstance(node, ast.ClassDef)
        for part in ast.iter_child_nodes(node):
            self._note_uses(part) if isinstance(part, (ast.expr, ast.withitem)) else None
        before = [] if self._in_class else self._header(node)
        for holder in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for name in ("body", "orelse", "finalbody"):
                if hasattr(holder, name):
                    setattr(holder, name, self.block(getattr(holder, name)))
        self._loop, self._guard, self._search, self._in_class = outer
        return [*before, node]

    def _function(self, node: Any) -> ast.stmt:
        if node.name in self._recording.compiled:
            self._note_uses(node)
            return node  # type: ignore[no-any-return]
        outer = self._loop, self._guard, self._in_class
        self._loop, self._guard, self._in_class = NO_LOOP, 0, False
        self._note_uses(node.args)
        parameters = *node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs
        names = [each.arg for each in parameters]
        self._scopes.append((len(self._recording.sites) + 1, {*names, *locals_of(node)}))
        self._begin()
        site = self._site(Entered, node, slots=list(map(self._slot, names)))
        entering = self._call(site, "enter", node, *(ast.Name(name, ast.Load()) for name in names))
        start = [self._either(node, [ast.Expr(entering)], [])] if names else []
        has_text = ast.get_docstring(node) is not None
        node.body = [*node.body[:has_text], *start, *self.block(node.body[has_text:])]
        self._scopes.pop()
        self._loop, self._guard, self._in_class = outer
        return node  # type: ignore[no-any-return]

    def _header(self, node: Any) -> list[ast.stmt]:
        """Rewrite the first line of a loop or an `if`, and return what goes before it."""
        before = []
        if isinstance(node, (ast.For, ast.While)):
            self._begin().wakes = True
            mark = self._site(Mark, node)
            before = [self._either(node, [ast.Expr(self._call(mark, "loop_begins", node))], [])]
            self._loop, self._guard = mark.number, 0
            lines = range(node.lineno, (node.end_lineno or 0) + 1)
            self._recording.loops.update({(self._file, line): mark.number for line in lines})
        if isinstance(node, ast.For) and not contains(node.iter, PAUSES):
            self._begin()
            watched = self._each(node.target, node.iter, None, is_statement=True)
            node.iter = self._chosen(watched, node.iter)
        elif isinstance(node, (ast.If, ast.While)):
            self._guard, self._search = node.lineno, None
            if not contains(node.test, PAUSES) and any(map(is_telling, ast.walk(node.test))):
                self._begin()
                watched = self._test(node.test, node)
                node.test = self._chosen(watched, node.test)
        return before

    def _test(self, node: ast.expr, statement: ast.stmt | None = None) -> ast.expr:
        if not any(map(is_telling, ast.walk(node))):
            return node
        site = self._site(Test, node, is_statement=bool(statement))
        return self._hook(site, self._value(node, site, True, statement), node)

    def _simple(self, node: Any) -> list[ast.stmt]:
        self._begin()
        attributes = (each for each in ast.walk(node) if isinstance(each, ast.Attribute))
        resized = (each.value for each in attributes if each.attr == "resize")
        if any(getattr(each, "id", "") not in self._modules for each in resized):  # in place
            return [self._statement_of(self._site(Mark, node), "lets_go", node), node]
        if isinstance(node, (ast.Break, ast.Continue)):
            mark = self._site(Mark, node, kind=type(node).__name__)
            return [self._either(node, [self._statement_of(mark, "jumps", node)], []), node]
        value, new = getattr(node, "value", None), copy.copy(node)
        if value is None or contains(node, PAUSES) or type(node).__name__ == "TypeAlias":
            return [node]
        if isinstance(value, ast.Lambda) and not isinstance(node, ast.AugAssign):
            site = self._site(Return, value.body)
            watched = self._hook(site, self._value(value.body, site, True), value.body)
            value.body = self._chosen(watched, value.body)
            return [node]
        if isinstance(node, ast.Return):
            site = self._site(Return, node)
            new.value = self._hook(site, self._value(value, site, True), value)
            return [self._either(node, [new], [node])]
        if isinstance(node, ast.AugAssign):
            return [self._either(node, self._change(node), [node])]
        if isinstance(node, ast.Expr) and not isinstance(value, ast.Call):
            return [node]
        store = self._site(Assignment, node)
        new.value = self._value(value, store, True)
        written = getattr(node, "targets", [node.target] if hasattr(node, "target") else [])
        pairs = [self._target(each, store) for each in written]
        store.targets = [target for _, target in pairs]
        store.is_in_search = Name(self._search) in store.targets if self._search else False
        if pairs and isinstance(node, ast.Assign):
            new.targets = [each for each, _ in pairs]
        elif pairs:  # the original keeps the annotation, which is evaluated only once
            new = ast.copy_location(ast.Assign([pairs[0][0]], new.value), node)
            if not self._scopes:
                return [node]
        return [self._either(node, [new, self._statement_of(store, "done", node)], [node])]

    def _change(self, node: ast.AugAssign) -> list[ast.stmt]:
        site = self._site(Change, node, kind=OPERATORS.get(type(node.op), tape.FUNCTION))
        site.marker = self._site(Site, node, site, True)
        new, before, again = copy.copy(node), [], []
        new.target, target = self._target(node.target, site, leads=True)
        if isinstance(node.target, ast.Name):
            again = [ast.copy_location(ast.Name(node.target.id, ast.Load()), node.target)]
            before = [ast.copy_location(ast.Expr(self._value(again[0], site, True)), node)]
        site.targets = [target]
        new.value = self._call(site, "change", node.value, self._value(node.value, site))
        return [*before, new, self._statement_of(site, "changed", node, *again)]

    def _target(self, node: Any, site: Site | None, leads: bool = False) -> tuple[Any, Any]:
        """With no site, it is a loop's, of which only names are followed."""
        new = copy.copy(node)
        if isinstance(node, ast.Name):
            return node, Name(self._slot(node.id))
        if isinstance(node, (ast.Tuple, ast.List)):
            pairs = [self._target(each, site) for each in node.elts]
            new.elts = [each for each, _ in pairs]
            return new, Several([target for _, target in pairs])
        if not site or isinstance(node, ast.Starred):
            return node, Several([])
        if isinstance(node, ast.Attribute):
            new.value = self._value(node.value, site, leads)
            return new, Field((ATTRIBUTE, node.attr))
        self._switch.wakes = True
        return new, Cell(self._subscript(new, site, leads))

    def _subscript(self, new: Any, site: Site, leads: bool) -> str:
        indexer = INDEXERS.get(getattr(new.value, "attr", ""), "")
        holder = copy.copy(new.value) if indexer else new
        holder.value = self._value(holder.value, site, leads)
        new.value, new.slice = holder if indexer else new.value, self._key(new.slice, site)
        return indexer

    def _key(self, node: Any, parent: Site) -> Any:
        """Python allows a colon only straight inside brackets."""
        if not any(isinstance(each, ast.Slice) for each in getattr(node, "elts", [node])):
            return self._value(node, parent)
        same = ast.Subscript(self._constant(_Keys()), node, ast.Load())
        return self._hook(self._site(Site, node, parent), same, node)

    def _value(self, node: Any, parent: Site, leads: bool = False, test_of: Any = None) -> Any:
        """A copy that leaves one entry for its parent. `test_of` is the `if` that it decides."""
        new = copy.copy(node)
        if isinstance(node, ast.IfExp):
            new.test = self._test(node.test)
            new.body, new.orelse = (self._value(n, parent, leads) for n in (node.body, node.orelse))
            return new
        if isinstance(node, (ast.Starred, ast.NamedExpr)):
            new.value = self._value(node.value, parent, leads)
            return new
        kind = _site_kind(node)
        site: Any = self._site(kind, node, parent, leads)
        if kind is Variable:
            site.slot = self._slot(node.id)
        elif kind is Attribute:
            site.slot, new.value = (ATTRIBUTE, node.attr), self._value(node.value, site, True)
        elif kind is Read:
            site.indexer = self._subscript(new, site, True)
        elif kind is Call:
            self._arguments(new, site)
        elif kind in (Compared, Equal):
            new.left = self._value(node.left, site, True)
            new.comparators = [self._value(node.comparators[0], site)]
            self._read_test(site, node, test_of if kind is Compared else None)
        elif isinstance(node, ast.UnaryOp) and kind is Arithmetic:
            site.kind = OPERATORS.get(type(node.op), tape.FUNCTION)
            new.operand = self._value(node.operand, site, True, test_of)
        elif kind is Arithmetic:
            site.kind = OPERATORS.get(type(node.op), tape.FUNCTION)
            new.left, new.right = self._value(node.left, site, True), self._value(node.right, site)
        elif hasattr(node, "generators") and kind is Gathered:
            self._comprehension(new, site, True)
        elif kind is not Site:
            name = "values" if hasattr(node, "values") else "elts"
            items = enumerate(getattr(node, name))
            setattr(new, name, [self._value(item, site, not i, test_of) for i, item in items])
        return self._hook(site, new, node)

    def _arguments(self, new: Any, site: Call) -> None:
        site.is_method, new.func = isinstance(new.func, ast.Attribute), copy.copy(new.func)
        if site.is_method:
            new.func.value = self._value(new.func.value, site, True)
        callee = self._site(Callee, new.func, site, not site.is_method)
        new.func = self._hook(callee, new.func, new.func)
        new.args, new.keywords = list(map(copy.copy, new.args)), list(map(copy.copy, new.keywords))
        for index, argument in enumerate(new.args):
            if isinstance(argument, ast.GeneratorExp) and _site_kind(argument, True) is Gathered:
                self._comprehension(argument, site, False)
            else:
                new.args[index] = self._value(argument, site)
        for each in new.keywords:
            if each.arg == "key" and isinstance(each.value, ast.Lambda):
                each.value = copy.copy(each.value)
                each.value.body = self._item(each.value.body, site)
            first = len(self._recording.sites)
            each.value = self._value(each.value, site)
            for made in self._recording.sites[first:]:
                made.keyword = (each.arg or "**") if made.parent is site else made.keyword

    def _item(self, node: ast.expr, call: Site) -> ast.expr:
        site = self._site(Item, node, call)
        return self._hook(site, self._value(node, site, True), node)

    def _comprehension(self, new: Any, site: Site, leads: bool) -> None:
        parts = (part for loop in new.generators for part in ast.walk(loop.target))
        names = {part.id for part in parts if isinstance(part, ast.Name)}
        new.generators = list(map(copy.copy, new.generators))
        self._scopes.append((site.number + 1, names))
        for index, loop in enumerate(new.generators):
            loop.iter = self._each(loop.target, loop.iter, None if index else site, leads=leads)
            loop.ifs = list(map(self._test, loop.ifs))
        name = "value" if isinstance(new, ast.DictComp) else "elt"
        item = getattr(new, name)
        setattr(new, name, self._value(item, site) if leads else self._item(item, site))
        self._scopes.pop()

    def _each(
        self, target: Any, node: Any, parent: Site | None, leads: bool = False, **more: Any
    ) -> Any:
        site = self._site(Each, node, parent, leads, sources=[], **more)
        site.target = self._target(target, None)[1]

        def gone_through(node: Any, target: Any, backwards: bool) -> Any:
            new, function = copy.copy(node), getattr(node, "func", None)
            name = getattr(function, "id", getattr(function, "attr", ""))
            parts, count = getattr(target, "targets", []), len(getattr(node, "args", ()))
            if name in ("reversed", "list") and count == 1:
                new.args = [gone_through(node.args[0], target, backwards ^ (name == "reversed"))]
            elif name == "enumerate" and count and len(parts) == 2:
                new.args = [gone_through(node.args[0], parts[1], backwards), *node.args[1:]]
            elif name == "zip" and count == len(parts) > 0:
                new.args = [gone_through(*pair, backwards) for pair in zip(node.args, parts)]
            elif isinstance(function, ast.Attribute) and (name, len(parts)) == ("items", 2):
                new.func = copy.copy(function)
                new.func.value = gone_through(function.value, parts[1], backwards)
            elif isinstance(function, ast.Attribute) and name == "values" and not count:
                new.func = copy.copy(function)
                new.func.value = gone_through(function.value, target, backwards)
            elif name != "range":
                new = self._value(node, site, not site.sources)
                site.sources.append((target, backwards))
            return new

        return self._hook(site, gone_through(node, site.target, False), node)

    def _read_test(self, site: Compared, node: Any, test_of: Any) -> None:
        """`if value > best: best = value` is a max."""
        body = getattr(test_of, "body", [])
        breaks_out = any(isinstance(statement, LEAVES) for statement in body)
        site.leaves_loop = breaks_out or isinstance(test_of, ast.While)
        if not isinstance(test_of, ast.If):
            return
        targets = [each for n in body if isinstance(n, ast.Assign) for each in n.targets]
        assigned = {getattr(n, "id", "") for each in targets for n in getattr(each, "elts", [each])}
        for side, name in enumerate((node.left, node.comparators[0])):
            if isinstance(name, ast.Name) and name.id in assigned:
                is_lower = isinstance(node.ops[0], (ast.Lt, ast.LtE)) != side
                self._search = self._slot(name.id)
                site.best = side, self._search, tape.MAX if is_lower else tape.MIN

    def _note_uses(self, node: ast.AST) -> None:
        is_print = getattr(getattr(node, "func", None), "id", "") == "print"
        if is_print or isinstance(node, ast.JoinedStr):
            return
        if isinstance(getattr(node, "ctx", None), ast.Load):
            if isinstance(node, ast.Name):
                self._recording.used.add(self._slot(node.id))
            elif isinstance(node, ast.Attribute):
                self._recording.used |= {(ATTRIBUTE, node.attr), (GLOBAL, node.attr)}
        elif isinstance(node, ast.AugAssign):
            self._recording.used.add(self._slot(getattr(node.target, "id", "")))
            self._recording.used.add((ATTRIBUTE, getattr(node.target, "attr", "")))
        elif isinstance(node, ast.alias) and node.asname:
            self._recording.used.add((GLOBAL, node.name))
        for part in ast.iter_child_nodes(node):
            self._note_uses(part)

    def _slot(self, name: str) -> Slot:
        scopes = (scope for scope, names in reversed(self._scopes) if name in names)
        return next(scopes, GLOBAL), name

    def _begin(self) -> Switch:
        self._switch = Switch(self._recording.bursts)
        return self._switch

    def _site(
        self,
        kind: type[S],
        node: Any,
        parent: Site | None = None,
        leads: bool = False,
        /,
        **more: Any,
    ) -> S:
        site = kind(self._recording, self._switch, self._loop)
        site.parent, site.leads = parent, parent if leads else None
        vars(site).update(more)
        place = self._file, node.lineno
        self._recording.untold.append((*place, kind.__name__, self._loop, self._guard))
        return site

    def _constant(self, value: object) -> ast.expr:
        name = f"\0{len(self.constants)}"  # no source spells this
        self.constants[name] = value
        return ast.Constant(name)

    def _call(self, site: Site, method: str, at: ast.AST, *arguments: ast.expr) -> ast.expr:
        function = ast.Attribute(self._constant(site), method, ast.Load())
        call = ast.copy_location(ast.Call(function, list(arguments), []), at)
        function.lineno = function.end_lineno = call.lineno
        function.col_offset = function.end_col_offset = call.col_offset
        return call

    def _hook(self, site: Site, value: ast.expr, at: ast.AST) -> ast.expr:
        return self._call(site, "hook", at, value)

    def _statement_of(self, site: Site, method: str, at: ast.AST, *arguments: ast.expr) -> ast.stmt:
        return ast.copy_location(ast.Expr(self._call(site, method, at, *arguments)), at)

    def _is_on(self) -> ast.expr:
        return ast.Attribute(self._constant(self._switch), "on", ast.Load())

    def _chosen(self, watched: ast.expr, plain: ast.expr) -> ast.expr:
        return ast.copy_location(ast.IfExp(self._is_on(), watched, plain), plain)

    def _either(self, at: ast.AST, watched: list[ast.stmt], plain: list[ast.stmt]) -> ast.stmt:
        return ast.copy_location(ast.If(self._is_on(), watched, plain), at)


class _Keys:
    def __getitem__(self, key: object) -> object:
        return key

    def __reduce__(self) -> tuple[Any, ...]:
        return object, ()


def _site_kind(node: Any, is_argument: bool = False) -> type[Site]:
    if isinstance(node, (ast.ListComp, ast.DictComp)) or is_argument:
        return Site if any(loop.is_async for loop in node.generators) else Gathered
    if isinstance(node, (ast.Tuple, ast.List, ast.Dict)):
        items = node.values if isinstance(node, ast.Dict) else node.elts
        return Gathered if any(not isinstance(each, ast.Constant) for each in items) else Site
    if isinstance(node, ast.UnaryOp):
        return Site if isinstance(node.operand, ast.Constant) else Arithmetic
    kinds = {ast.Name: Variable, ast.Attribute: Attribute, ast.Subscript: Read, ast.Call: Call}
    kinds |= {ast.BinOp: Arithmetic, ast.BoolOp: Either}
    if is_telling(node):
        return Compared if isinstance(node.ops[0], ORDERINGS) else Equal
    return kinds.get(type(node), Site)
