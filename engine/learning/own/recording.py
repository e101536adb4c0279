"""Make a user's function write on the tape: which line it is on, and what each line gave.

So its explanation shows what it really computed, and compiled code can say where it failed.
"""

import ast
import linecache
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any, TypeVar

import numpy as np

from qtui.engine.kernel import before_compiling, checked, kernel, overload
from qtui.engine.learning.own.reach import nested
from qtui.engine.learning.rules.rule import Listing, Statement
from qtui.engine.learning.tape import NOTED_NUMBERS, About, Tape, note, sentence

T = TypeVar("T")

# In these notes, `state` is the statement's index. For a row of numbers, `action` is its length.
RAN, NUMBER, TRUTH, ROW = (sentence(About.SOURCE, kind) for kind in ("", "number", "truth", "row"))


@kernel
def at_line(tape: Tape, line: int) -> None:
    tape.running[0] = line


@checked  # it may return an array, which a kernel must not
def seen(tape: Tape, statement: int, value: T) -> T:
    if tape.detailed:
        note_value(tape, statement, value)
    return value


def note_value(tape: Tape, statement: int, value: Any) -> None:
    array = np.asarray(value if np.isscalar(value) or isinstance(value, np.ndarray) else None)
    _noting(array.dtype.kind, array.ndim)(tape, statement, value)


@before_compiling
def _register() -> None:
    from numba import types
    from numba.np.numpy_support import as_dtype

    def typed(tape: Any, statement: Any, value: Any) -> Any:
        element = types.unliteral(value.dtype if isinstance(value, types.Array) else value)
        is_numeric = isinstance(element, types.Number | types.Boolean)
        return _noting(as_dtype(element).kind if is_numeric else "O", getattr(value, "ndim", 0))

    overload(note_value, typed)


def _noting(kind: str, dimensions: int) -> Any:
    """The function that notes a value, by the kind of its dtype."""
    scalar = TRUTH if kind == "b" else NUMBER
    if kind not in "biuf" or dimensions > 1:
        return lambda tape, statement, value: note(tape, RAN, statement, 0, (0.0,))
    if dimensions == 0:
        return lambda tape, statement, value: note(tape, scalar, statement, 0, (1.0 * value,))
    return _note_row


def _note_row(tape: Tape, statement: int, value: Any) -> None:
    before = tape.used[2]
    note(tape, ROW, statement, len(value), (0.0,))
    for index in range(min(len(value), NOTED_NUMBERS) * (tape.used[2] - before)):
        tape.noted[before, index] = value[index]


RECORDERS = {"__at_line": at_line, "__seen": seen}


def source_of(function: FunctionType) -> str:
    """Its whole file or notebook cell. Empty if that is gone, or has been edited since."""
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename))
    with suppress(SyntaxError):
        tree = ast.parse(source)
        # A notebook compiles each statement by itself, which gives slightly different code.
        for module in (tree, *(ast.Module([statement], []) for statement in tree.body)):
            if code in nested(compile(module, code.co_filename, "exec", dont_inherit=True)):
                return source
    return ""


def definition_of(function: FunctionType, source: str) -> ast.FunctionDef | ast.Lambda | None:
    every = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef | ast.Lambda))
    found = [node for node in every if node.lineno == function.__code__.co_firstlineno]
    return found[0] if len(found) == 1 else None


def recorded(function: FunctionType, arity: int, is_rule: bool, listing: Listing) -> FunctionType:
    """A copy whose parameters are the tape and `arity` more. It adds to `listing.statements`."""
    code, source = function.__code__, listing.source
    own = list(code.co_varnames[: code.co_argcount])
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    if definition := definition_of(function, source):
        body = definition.body
    else:  # with no source to copy, the copy calls the function
        source = "\n" * (code.co_firstlineno - 1) + f"return function({', '.join(own)})"
        body, cells = ast.parse(source).body, {"function": CellType(function)}
    if not isinstance(body, list):
        body = [ast.copy_location(ast.Return(body), body)]

    # The outer function is never called. It makes the names in `cells` free variables.
    names = ["__tape", *own, *(f"__unused_{index}" for index in range(len(own), arity))]
    tree: Any = ast.parse(f"def outer({', '.join(cells)}):\n def __copy({', '.join(names)}): pass")
    copy = tree.body[0].body[0]
    copy.body = body
    _Recorder(source, is_rule, listing.statements).generic_visit(copy)
    for node in ast.walk(tree):
        match node:  # sum(x for …) becomes sum([x for …]), which means the same and can be compiled
            case ast.Call(ast.Name("sum" | "max" | "min"), [ast.GeneratorExp(item, loops) as each]):
                node.args = [ast.copy_location(ast.ListComp(item, loops), each)]
    ast.fix_missing_locations(tree)
    _, _, inner, *_ = nested(compile(tree, code.co_filename, "exec", dont_inherit=True))
    closure = tuple(cells[name] for name in inner.co_freevars)
    return FunctionType(inner, function.__globals__, closure=closure)


class _Recorder(ast.NodeTransformer):
    def __init__(self, source: str, is_rule: bool, statements: list[Statement]) -> None:
        self._source, self._is_rule, self._statements = source, is_rule, statements

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if not (isinstance(node, ast.stmt) and hasattr(node, "lineno")):  # or it is one of ours
            return self.generic_visit(node)
        line = ast.Constant(node.lineno if self._is_rule else -node.lineno)
        made = ast.Expr(_call("__at_line", line)), *self._recorded(node)
        return [ast.copy_location(each, node) for each in made]

    def _recorded(self, node: ast.stmt) -> list[ast.stmt]:
        made = [node]
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                return made
            case ast.Assign() | ast.AnnAssign() | ast.Return() if node.value:
                node.value = self._seen(node, node.value)
            case ast.AugAssign(target):
                made.append(ast.Expr(self._seen(node, _read(target))))
            case ast.Expr(ast.Call()):
                made.insert(0, ast.Expr(self._seen(node, ast.Constant(None))))
            case ast.If():
                node.test = self._seen(node, node.test)
            case ast.For(target):
                node.body.insert(0, ast.Expr(self._seen(node, _read(target))))
        self.generic_visit(node)
        return made

    def _seen(self, node: ast.stmt, value: ast.expr) -> ast.expr:
        if not self._is_rule:  # a choice is explained by its probabilities
            return value
        self._statements.append(Statement(node.lineno, self._text_of(node)))
        return _call("__seen", ast.Constant(len(self._statements) - 1), value)

    def _text_of(self, node: ast.stmt) -> str:
        """As it was typed, but on one line, and without the block that it opens."""

        def typed(part: ast.AST) -> str:
            return " ".join((ast.get_source_segment(self._source, part) or "").split())

        if isinstance(node, ast.For):
            return f"for {typed(node.target)} in {typed(node.iter)}:"
        return f"if {typed(node.test)}:" if isinstance(node, ast.If) else typed(node)


def _read(target: ast.expr) -> ast.expr:
    """What a statement has assigned to. None if reading it would repeat a call, such as a draw."""
    if any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(target)):
        return ast.Constant(None)
    return ast.increment_lineno(ast.parse(ast.unparse(target), mode="eval").body, target.lineno - 1)


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    tape = ast.Name("__tape", ast.Load())
    return ast.Call(ast.Name(name, ast.Load()), [tape, *arguments], [])
