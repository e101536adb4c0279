"""The breakpoint language: a condition is parsed, never run as code, into a mask over the tape."""

import ast
import operator
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Ints
from qtui.engine.errors import InputError, nearest, unknown
from qtui.engine.runs.timeline import Stretch
from qtui.engine.worlds.world import World

LONGEST = 500  # characters
_TYPESET = str.maketrans({"−": "-", "≤": "<=", "≥": ">=", "≠": "!="})

# What each name holds. A "value" is a number that users see as a cost in a cost world.
STEP_NAMES = {
    "step": "number",
    "episode": "number",
    "episode_step": "number",
    "state": "state",
    "action": "action",
    "reward": "value",
    "next_state": "state",
    "next_action": "action",
    "explored": "truth",
    "slipped": "truth",
    "terminated": "truth",
    "truncated": "truth",
}
UPDATE_NAMES = {
    "target": "value",
    "td_error": "value",
    "q_before": "value",
    "q_after": "value",
    "policy_changed": "truth",
    "updated_state": "state",
    "updated_action": "action",
}
NAMES = STEP_NAMES | UPDATE_NAMES
# Planning has only these names. Each reads the column of one of those above.
PLANNING_NAMES = {
    "step": "step",
    "sweep": "episode",
    "episode": "episode",
    "state": "state",
    "action": "action",
    "v_before": "q_before",
    "v_after": "q_after",
    "change": "td_error",
    "policy_changed": "policy_changed",
}

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Eq: operator.eq,
    ast.NotEq: lambda a, b: (a < b) | (a > b),  # false where a step made no update to compare
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
}
_SIGNS: dict[type, Callable[[Any], Any]] = {ast.USub: np.negative, ast.UAdd: np.positive}

Columns = Callable[[str], Any]


class _Term(NamedTuple):
    kind: str  # number, truth, state or action
    of: Callable[[Columns], Any]


@dataclass(frozen=True)
class Condition:
    text: str
    _term: _Term
    reads_updates: bool

    def hits(self, stretch: Stretch) -> Ints:
        """The numbers of the steps that meet it. One of a step's updates is enough."""
        is_paired = stretch.paired or not self.reads_updates
        met = self._mask(stretch, slice(None), len(stretch.steps), with_updates=is_paired)
        if not is_paired:
            rows = stretch.updates["row"]
            met[rows] = False
            met[rows[self._mask(stretch, rows, len(rows), with_updates=True)]] = True
        return np.flatnonzero(met) + stretch.first

    def _mask(self, stretch: Stretch, rows: Ints | slice, size: int, with_updates: bool) -> Bools:
        def column(name: str) -> Any:
            if name == "step":
                return np.arange(stretch.first, stretch.first + len(stretch.steps))[rows]
            if name == "slipped":
                return stretch.steps["slip"][rows] > 0
            if name in STEP_NAMES:
                return stretch.steps[name][rows]
            if with_updates:
                return stretch.updates[name.removeprefix("updated_")]
            return False if NAMES[name] == "truth" else np.nan

        with np.errstate(all="ignore"):
            return np.broadcast_to(self._term.of(column), size).copy()


def names_for(plans: bool) -> dict[str, str]:
    """The names that a condition may use, each with the column that it reads."""
    return PLANNING_NAMES if plans else {name: name for name in NAMES}


def parse_condition(text: str, world: World, plans: bool = False) -> Condition:
    text = re.sub(r"[\r\n]+", " ", text.strip()).translate(_TYPESET)
    if len(text) > LONGEST:
        raise InputError(f"a condition may have at most {LONGEST} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
        parser = _Parser(text, world, names_for(plans))
        return Condition(text, parser.expect(tree, "truth"), parser.reads_updates)
    except SyntaxError as error:
        example = "abs(change) > 1 and sweep > 2" if plans else "reward <= -100 and not explored"
        advice = f"write it like {example}, with == to compare"
        raise _pointed(text, (error.offset or len(text) + 1) - 1, advice) from None
    except (UnicodeError, RecursionError, MemoryError, OverflowError):
        raise _pointed(text, 0, "this is too intricate to read") from None


def _pointed(text: str, column: int, problem: str) -> InputError:
    rest = text[column:].split()
    place = f"at {rest[0]!r}" if rest else "at its end"
    return InputError(f"in {text!r}, column {column + 1}, {place}: {problem}")


class _Parser:
    def __init__(self, text: str, world: World, columns: dict[str, str]) -> None:
        self.text, self.world, self.columns, self.reads_updates = text, world, columns, False

    def expect(self, node: ast.expr, kind: str) -> _Term:
        if kind in ("state", "action") and not self._is_name(node):
            return self._place(node, kind)
        term = self._term(node)
        if term.kind != kind:
            wanted = "true or false, such as a comparison" if kind == "truth" else f"a {kind}"
            raise self._refuse(node, f"this should be {wanted}")
        return term

    def _term(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(bool(truth)):
                return _Term("truth", lambda columns: truth)
            case ast.Constant(int() | float() as value):
                number = float(value)
                return _Term("number", lambda columns: number)
            case ast.Name("true" | "false" as word):
                return self._term(ast.Constant(word == "true"))
            case ast.Name():
                return self._column(node)
            case ast.UnaryOp(ast.Not(), operand):
                return self._applied(np.logical_not, operand, "truth")
            case ast.UnaryOp(sign, operand) if type(sign) in _SIGNS:
                return self._applied(_SIGNS[type(sign)], operand, "number")
            case ast.Call(ast.Name("abs"), [operand], []):
                return self._applied(np.abs, operand, "number")
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _joined(op, [self.expect(each, "number") for each in (left, right)])
            case ast.BoolOp(op, parts):
                return _joined(op, [self.expect(part, "truth") for part in parts])
            case ast.Compare(left, ops, rights):
                for inner in ast.walk(node):
                    if isinstance(inner, ast.Compare) and inner is not node:
                        raise self._refuse(inner, "join comparisons with and, or, not")
                links = map(self._comparison, [left, *rights], ops, rights)
                return _joined(ast.And(), list(links))
        raise self._refuse(node, "use names, numbers, + - * / %, abs(), comparisons, and, or, not")

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> _Term:
        listed = right.elts if isinstance(right, ast.List | ast.Set) else []
        if listed and isinstance(op, ast.In | ast.NotIn):
            each, join = (ast.Eq, ast.Or) if isinstance(op, ast.In) else (ast.NotEq, ast.And)
            return _joined(join(), [self._comparison(left, each(), o) for o in listed])
        if type(op) not in _OPERATORS:
            raise self._refuse(right, "compare with == != < <= > >=, or with in [a, b]")
        kind = self._term(right if self._is_name(right) and not self._is_name(left) else left).kind
        return _joined(op, [self.expect(left, kind), self.expect(right, kind)])

    def _applied(self, function: Callable[[Any], Any], operand: ast.expr, kind: str) -> _Term:
        term = self.expect(operand, kind)
        return _Term(kind, lambda columns: function(term.of(columns)))

    def _name(self, node: ast.Name) -> str:
        return "reward" if self.world.costs and node.id.lower() == "cost" else node.id.lower()

    def _is_name(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and self._name(node) in self.columns

    def _column(self, node: ast.Name) -> _Term:
        known = self.columns
        if not (name := known.get(self._name(node))):
            listed = f" Names: {', '.join(known)}" if nearest(self._name(node), known) else ""
            raise self._refuse(node, f"{unknown('name', node.id, known)}{listed}")
        self.reads_updates |= name in UPDATE_NAMES
        if NAMES[name] == "value":
            return _Term("number", lambda columns: self.world.convert(columns(name)))
        return _Term(NAMES[name], lambda columns: columns(name))

    def _place(self, node: ast.expr, kind: str) -> _Term:
        """A state or an action, by its name, cell or number."""
        quoted = isinstance(node, ast.Constant) and isinstance(node.value, str)
        spelling = str(node.value) if quoted else ast.unparse(node)  # type: ignore[attr-defined]
        try:
            index = (self.world.find_state if kind == "state" else self.world.find_action)(spelling)
        except InputError as error:
            raise self._refuse(node, str(error)) from None
        return _Term(kind, lambda columns: index)

    def _refuse(self, node: ast.expr, problem: str) -> InputError:
        column = len(self.text.encode()[: node.col_offset].decode(errors="ignore"))
        return _pointed(self.text, column, problem)


def _joined(op: ast.AST, terms: list[_Term]) -> _Term:
    function, kind = _OPERATORS[type(op)], "number" if isinstance(op, ast.operator) else "truth"
    return _Term(kind, lambda columns: reduce(function, (term.of(columns) for term in terms)))
