"""What the source alone suggests. These only choose what to watch; the numbers decide the rest."""

from __future__ import annotations

import ast
import re

MAX, MIN, ARGMAX, ARGMIN, MEAN, SUM, DOT = "max", "min", "argmax", "argmin", "mean", "sum", "dot"
SAME, ROUND, WHOLE, CHANGED, REORDER = "same", "round", "whole", "changed", "reorder"

# The functions and methods that a value is followed through, by what they do to it.
FOLLOWED = {
    name: does
    for does, names in {
        MAX: "max amax nanmax maximum",
        MIN: "min amin nanmin minimum",
        ARGMAX: "argmax nanargmax idxmax",
        ARGMIN: "argmin nanargmin idxmin",
        MEAN: "mean nanmean fmean",
        SUM: "sum nansum fsum",
        DOT: "dot inner vdot matmul average",
        SAME: "float float16 float32 float64 item values list tuple array asarray tensor copy "
        "deepcopy clone detach cpu numpy to_numpy tolist squeeze flatten ravel astype sorted",
        ROUND: "round around",
        REORDER: "shuffle sort reverse",
        WHOLE: "int floor trunc",
        CHANGED: "where multiply masked_fill masked_array clip",
    }.items()
    for name in names.split()
}
MODULES = {"np", "numpy", "torch", "math", "statistics", "copy", "ma"}

REWARD = re.compile(
    r"(?i)(?!total|sum|ep|cum|avg|av|mean|max|min|best|all|acc)"
    r"(_?r|_?(\w+_)?(rew|rwd|rewards?|recompensa|recompense|belohnung|payoff|cost))"
    r"(_?(\d|t|t?p?1|next|new|prime|val|value)?)_?"
)
REMEMBERED = re.compile(r"(?i)model|memory|buffer|replay|queue|experience|history|batch|\.pop")
DISCOUNT = re.compile(r"(?i)_?(gamm?a|γ|discount(_?(factor|rate))?(_g)?|reward_decay)_?")
STEP_SIZE = re.compile(r"(?i)_?(alpha|alfa|α|lr|learn(ing)?_?rate(_a)?|step_?size)_?")


def last_name(node: ast.AST) -> str:
    """`table` for `table`, `self.table` or `self.table()`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def result_names(target: ast.expr) -> list[str]:
    return [last_name(each) for each in getattr(target, "elts", [target])]


def gives_reward(statement: ast.Assign) -> bool:
    """Whether it takes a reward from a call, as `s2, r = move(s, a)` does."""
    names = result_names(statement.targets[0])
    return (
        isinstance(statement.value, ast.Call)
        and last_name(statement.value) not in FOLLOWED
        and any(map(REWARD.fullmatch, names))
        and not {"c", "col"} & set(names)  # then r is a row
        and not REMEMBERED.search(ast.unparse(statement.value.func))
    )


def is_average(value: ast.AST) -> bool:
    """Whether it reads like `total[s] / count[s]` or `mean(returns[s])`."""
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Div):
        return all(has(side, ast.Subscript) for side in (value.left, value.right))
    return last_name(value) in ("mean", "average", "fmean") and has(value, ast.Subscript)


def multiplies(value: ast.AST) -> bool:
    return has(value, ast.Mult) or has(value, ast.Div)


def is_compiled(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Whether numba or the like will read its code, and so cannot be given hooks."""
    return any(re.search("jit|vectorize|compile", ast.unparse(d)) for d in function.decorator_list)


def has(tree: ast.AST, kind: type) -> bool:
    return any(isinstance(node, kind) for node in ast.walk(tree))
