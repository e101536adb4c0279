"""What can be told about a user's functions from their source."""

import ast
import random
from collections.abc import Mapping
from typing import Any

import numpy as np

_ALIKE_FUNCTIONS = {"abs", "bool", "enumerate", "float", "int", "len", "max", "min", "range", "sum"}
_ALIKE_METHODS = {"argmax", "argmin", "max", "min", "random", "update"}
_ALIKE_MATH = {"ceil", "exp", "fabs", "floor", "isfinite", "isinf", "isnan", "log", "pow", "sqrt"}
# Powers round otherwise when compiled, and so does Python's own sum of a list.
_UNLIKE = ast.Pow, ast.MatMult, ast.List, ast.ListComp, ast.GeneratorExp

_CHANGES = {"add", "append", "appendleft", "clear", "extend", "fill", "pop", "popleft", "update"}
_GENERATORS = random.Random, np.random.Generator, np.random.RandomState


def reachable(name: str, definitions: Mapping[str, ast.FunctionDef]) -> dict[str, ast.FunctionDef]:
    """A function, and those of the file that it uses."""
    found, waiting = {}, [name]
    while waiting:
        found[name := waiting.pop()] = definitions[name]
        used = {node.id for node in ast.walk(found[name]) if isinstance(node, ast.Name)}
        waiting += sorted(used & definitions.keys() - found.keys() - _locals(found[name]))
    return found


def imports(tree: ast.Module) -> set[str]:
    """The packages that a file imports."""
    names = [n.module or "" for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)]
    names += [each.name for n in ast.walk(tree) if isinstance(n, ast.Import) for each in n.names]
    return {name.partition(".")[0] for name in names}


def rounds_alike(function: ast.FunctionDef, definitions: Mapping[str, ast.FunctionDef]) -> bool:
    """Whether it keeps to what gives the same bits in both modes. See engine/kernel.py."""

    def is_alike(node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Name(name)):
                return name in _ALIKE_FUNCTIONS or name in definitions
            case ast.Call(ast.Attribute(ast.Name("math"), name)):
                return name in _ALIKE_MATH
            case ast.Call(called):
                return isinstance(called, ast.Attribute) and called.attr in _ALIKE_METHODS
        return not isinstance(node, _UNLIKE)

    return all(map(is_alike, ast.walk(function)))


def hidden_state(function: ast.FunctionDef, names: Mapping[str, Any]) -> tuple[ast.AST, str] | None:
    """Where it keeps or draws something that a step back could not restore, and what to do."""
    own = _locals(function)
    keep = "qtui could not rewind it. Keep it in memory(), and write learn()"

    def outer(node: ast.AST) -> Any:
        """The value outside the function that an expression stands for, or is part of."""
        if isinstance(node, ast.Attribute) and (owner := outer(node.value)) is np:
            return getattr(owner, node.attr, None)
        if isinstance(node, ast.Subscript | ast.Attribute):
            return outer(node.value)
        return names.get(node.id) if isinstance(node, ast.Name) and node.id not in own else None

    for node in (node for statement in function.body for node in ast.walk(statement)):
        value = outer(node)
        is_random = isinstance(getattr(value, "__self__", value), _GENERATORS)
        if is_random or value is random or value is np.random:
            advice = "In learn(), draw with agent.rng; an exploration returns probabilities"
            return node, f"these random numbers would differ on each replay. {advice}"
        is_written = isinstance(getattr(node, "ctx", None), ast.Store)
        is_changed = isinstance(node, ast.Attribute) and node.attr in _CHANGES
        is_changed = is_changed and outer(node.value) is not np  # type: ignore[attr-defined]
        if isinstance(node, ast.Global) or (value is not None and (is_written or is_changed)):
            return node, f"this changes a value outside the function, and {keep}"
    return None


def _locals(function: ast.FunctionDef) -> set[str]:
    nodes = list(ast.walk(function))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return stored | {n.arg for n in nodes if isinstance(n, ast.arg)}
