"""How arrays are handed to users' code, in plain Python and compiled."""

from typing import Any, TypeVar

from numpy.typing import NDArray

from qtui.engine.kernel import before_compiling, lower

T = TypeVar("T")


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
def _register() -> None:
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
