"""Questions about a syntax tree, which change nothing in it."""

from __future__ import annotations

import ast
from typing import Any

FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
ORDERINGS = ast.Lt, ast.LtE, ast.Gt, ast.GtE


def contains(tree: ast.AST, kinds: Any) -> bool:
    return any(isinstance(node, kinds) for node in ast.walk(tree))


def is_telling(node: ast.AST) -> bool:
    """`a < b` may be a coin or a search for the max, and `row == max(row)` is a choice."""
    if not isinstance(node, ast.Compare) or len(node.ops) > 1:
        return False
    is_choice = isinstance(node.ops[0], ast.Eq) and contains(node, ast.Call)
    return is_choice or isinstance(node.ops[0], ORDERINGS)


def locals_of(function: ast.AST) -> set[str]:
    nodes = list(ast.walk(function))
    outer = {name for n in nodes if isinstance(n, (ast.Global, ast.Nonlocal)) for name in n.names}
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)} - outer


def handed_to_numba(tree: ast.Module) -> set[str]:
    """The functions that numba may be given. It reads their code, which must have no hooks."""
    nodes = list(ast.walk(tree))
    imports = (node for node in nodes if isinstance(node, (ast.Import, ast.ImportFrom)))
    imported = [getattr(node, "module", None) or node.names[0].name for node in imports]
    if not any(name.partition(".")[0] == "numba" for name in imported):
        return set()
    given = [each for node in nodes if isinstance(node, ast.Call) for each in node.args]
    decorated = {n.name for n in nodes if isinstance(n, FUNCTIONS) and n.decorator_list}
    return decorated | {getattr(each, "id", getattr(each, "attr", "")) for each in given}
