"""What it takes for a user's code to mean the same compiled as it does in plain Python."""

import ast
import math
import operator
from collections.abc import Callable, Collection
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from qtui.engine.errors import InputError
from qtui.engine.kernel import before_compiling, checked, kernel, lower, overload
from qtui.engine.learning.own.reach import MODULE, attributes_in

T = TypeVar("T")

_ALIKE_FUNCTIONS = {"abs", "bool", "enumerate", "float", "int", "len", "max", "min", "range", "sum"}
_ALIKE_METHODS = {"argmax", "argmin", "max", "min", "random", "update"}
_ALIKE_MATH = {"ceil", "exp", "fabs", "floor", "isfinite", "isinf", "isnan", "log", "pow", "sqrt"}
# Powers round differently when compiled, and so does Python's own sum of a list.
_UNLIKE = ast.Pow, ast.MatMult, ast.List, ast.ListComp, ast.GeneratorExp

# The size of each operator's result. Compiled, a negative power of a whole number would be 0.
_SIZES: dict[Any, Callable[[float, float], float]] = {
    operator.add: lambda left, right: left + right,
    operator.sub: lambda left, right: left - right,
    operator.mul: lambda left, right: left * right,
    operator.lshift: lambda left, right: left * 2**right,
    operator.pow: lambda left, right: left**right if right >= 0 else math.inf,
}


def rounds_alike(definition: ast.AST, helpers: Collection[str]) -> bool:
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


def allow_compiling(functions: list[FunctionType]) -> None:
    """Unless they could write to a constant unnoticed: numba misses `.flat` and defaults."""
    defaults = (value for each in functions for value in each.__defaults__ or ())
    if not ("flat" in attributes_in(functions) or any(isinstance(v, np.ndarray) for v in defaults)):
        for each in functions:
            checked(each)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def lent(value: T) -> T:
    """The same arrays, with no counts of references: counting would take nine tenths of the time.

    Only for what outlives the call that it is passed to.
    """
    return value


@before_compiling
def _lower_arrays() -> None:
    from numba import types

    def uncounted(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.MemInfoPointer):
            return value.type(None)
        is_tuple = isinstance(kind, types.BaseTuple)
        if is_tuple or isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
            parts = kind if is_tuple else context.data_model_manager[kind]._members
            for index, part in enumerate(parts):
                inner = uncounted(context, builder, part, builder.extract_value(value, index))
                value = builder.insert_value(value, inner, index)
        return value

    lower(lent, lambda kind: kind, uncounted)
    lower(read_only, lambda kind: kind.copy(readonly=True), lambda *given: given[-1])


@before_compiling
def _check_whole_numbers() -> None:
    """Compiled whole numbers have 64 bits. So a check goes before each of the user's operators."""
    from numba.core import ir, rewrites, types
    from numba.core.ir_utils import find_callname, guard

    def check_of(size: Callable[[float, float], float]) -> Callable[[int, int], None]:
        def check(left: int, right: int) -> None:
            if abs(size(float(left), float(right))) >= 2.0**63:
                raise InputError("this is no whole number of 64 bits. Use floats: 2.0, not 2")

        def typed(left: Any, right: Any) -> Any:
            is_whole = {left, right} <= types.signed_domain
            return check if is_whole else lambda left, right: None

        overload(check, typed)
        return check

    checks = {operation: check_of(kernel(size)) for operation, size in _SIZES.items()}

    def operation_of(made: Any, function: Any) -> tuple[Any, list[Any]]:
        kind = made.op if isinstance(made, ir.Expr) else None
        if kind in ("binop", "inplace_binop"):
            return made.fn if kind == "binop" else made.immutable_fn, [made.lhs, made.rhs]
        is_pow = kind == "call" and guard(find_callname, function, made) == ("pow", "builtins")
        return (operator.pow, made.args) if is_pow else (None, [])

    @rewrites.register_rewrite("before-inference")
    class AddChecks(rewrites.Rewrite):  # type: ignore[misc]
        def match(self, function: Any, block: Any, *types: Any) -> bool:
            """numba offers each block again after a change, so this makes it and reports none."""
            is_users = function.func_id.modname == MODULE
            for line in list(block.find_insts(ir.Assign)) if is_users else ():
                (operation, operands), place = operation_of(line.value, function), line.loc
                if check := checks.get(operation):
                    called, result = block.scope.make_temp(place), block.scope.make_temp(place)
                    call = ir.Expr.call(called, operands, (), place)
                    for value, name in (ir.Global("check", check, place), called), (call, result):
                        block.body.insert(block.body.index(line), ir.Assign(value, name, place))
            return False
