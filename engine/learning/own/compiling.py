"""What numba has to be taught so that users' code compiles. Nothing here imports it early."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from qtui.engine.kernel import before_compiling

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


def checked(function: F) -> F:
    """Like `kernel`, for code that may allocate, and whose indices cannot be trusted."""
    before_compiling(partial(_register, function))
    return function


def _register(function: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    register_jitable(_nrt=True, forceinline=True, boundscheck=True, error_model="numpy")(function)


def by_type(choose: Callable[[np.dtype[Any] | None, int], Any]) -> Callable[[Any, int, Any], None]:
    """A function that calls the kernel which suits its last argument's dtype and dimensions."""

    def call(tape: Any, statement: int, value: Any) -> None:
        is_numeric = isinstance(value, int | float | np.generic | np.ndarray)
        chosen = choose(np.asarray(value).dtype, np.ndim(value)) if is_numeric else choose(None, 0)
        chosen(tape, statement, value)

    @before_compiling
    def register() -> None:
        from numba import types
        from numba.extending import overload
        from numba.np.numpy_support import as_dtype

        def typed(tape: Any, statement: Any, value: Any) -> Any:
            element = types.unliteral(value.dtype if isinstance(value, types.Array) else value)
            is_numeric = isinstance(element, types.Number | types.Boolean)
            return choose(as_dtype(element) if is_numeric else None, getattr(value, "ndim", 0))

        overload(call, strict=False, jit_options={"_nrt": False, "forceinline": True})(typed)

    return call


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


@before_compiling
def _register_read_only() -> None:
    from numba.extending import lower_builtin, type_callable, types

    type_callable(read_only)(lambda context: lambda array: array.copy(readonly=True))
    lower_builtin(read_only, types.Array)(lambda context, builder, signature, given: given[0])


def lent(value: T) -> T:
    """The same arrays, with no counts of references: counting would take nine tenths of the time.

    Only for what outlives the call that it is passed to.
    """
    return value


@before_compiling
def _register_lent() -> None:
    from numba.extending import lower_builtin, type_callable, types

    def uncounted(models: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.MemInfoPointer):
            return value.type(None)
        is_tuple = isinstance(kind, types.BaseTuple)
        if is_tuple or isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
            for index, part in enumerate(kind if is_tuple else models[kind]._members):
                inner = uncounted(models, builder, part, builder.extract_value(value, index))
                value = builder.insert_value(value, inner, index)
        return value

    type_callable(lent)(lambda context: lambda value: value)
    lower_builtin(lent, types.Any)(
        lambda context, builder, signature, given: uncounted(
            context.data_model_manager, builder, signature.args[0], given[0]
        )
    )


def with_update_method(holder: type[T]) -> type[T]:
    """Make the `update` of a NamedTuple callable from compiled code."""
    method = holder.update  # type: ignore[attr-defined]

    @before_compiling
    def register() -> None:
        from numba.extending import overload_method, types

        def typed(self: Any, state: Any, action: Any, target: Any, alpha: Any = None) -> Any:
            return method if self.instance_class is holder else None

        options = {"_nrt": False, "forceinline": True}
        overload_method(types.NamedTuple, "update", strict=False, jit_options=options)(typed)

    return holder
