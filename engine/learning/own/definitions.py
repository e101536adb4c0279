"""The source of a user's function, to explain it by, and to tell how it will round."""

import ast
import linecache
from collections.abc import Collection
from contextlib import suppress
from types import FunctionType

from qtui.engine.learning.own.reach import nested

Definition = ast.FunctionDef | ast.Lambda

_ALIKE_FUNCTIONS = {"abs", "bool", "enumerate", "float", "int", "len", "max", "min", "range", "sum"}
_ALIKE_METHODS = {"argmax", "argmin", "max", "min", "random", "update"}
_ALIKE_MATH = {"ceil", "exp", "fabs", "floor", "isfinite", "isinf", "isnan", "log", "pow", "sqrt"}
# Powers round differently when compiled, and so does Python's own sum of a list.
_UNLIKE = ast.Pow, ast.MatMult, ast.List, ast.ListComp, ast.GeneratorExp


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


def definition_of(function: FunctionType, source: str) -> Definition | None:
    code = function.__code__
    found = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, Definition) and node.lineno == code.co_firstlineno
    ]
    return found[0] if len(found) == 1 else None


def rounds_alike(definition: Definition, helpers: Collection[str]) -> bool:
    """Whether it keeps to what gives the same bits in both modes. See engine/kernel.py."""

    def is_alike(node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Name(name)):
                return name in _ALIKE_FUNCTIONS or name in helpers
            case ast.Call(ast.Attribute(ast.Name("math"), name)):
                return name in _ALIKE_MATH
            case ast.Call(called):
                return isinstance(called, ast.Attribute) and called.attr in _ALIKE_METHODS
        return not isinstance(node, _UNLIKE)

    return all(map(is_alike, ast.walk(definition)))
