"""One source, two modes: plain Python at once, or compiled by numba for bulk work.

Importing this module does not import numba. Code marked `@kernel` must give the same bits
in both modes: `math.exp`, `math.log`, float powers and explicit loops do; `np.exp`,
`float ** int` and `.sum()` do not. A kernel must not allocate or return an array.
"""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, TypeVar, cast

from qtui.engine.compile_cache import keep_on_disk

F = TypeVar("F", bound=Callable[..., Any])

# Reference counting on array arguments would cost nine tenths of the speed.
INLINED = {"_nrt": False, "forceinline": True, "error_model": "numpy"}

_unregistered: list[Callable[[], object]] = []
_lock = threading.Lock()


def kernel(function: F, **options: bool) -> F:
    """Mark a small function as callable from compiled code. It stays plain Python."""
    before_compiling(lambda: overload(function, lambda *types, **named: function, **options))
    return function


def checked(function: F) -> F:
    """Like `kernel`, for code that may allocate, and whose indices cannot be trusted."""
    return kernel(function, _nrt=True, boundscheck=True)


def before_compiling(register: Callable[[], object]) -> None:
    """Put off what needs numba until something is compiled."""
    _unregistered.append(register)


def overload(function: Any, choose: Callable[..., Any], **options: bool) -> None:
    """Compile, in place of `function`, the one that `choose` returns for its arguments' types."""
    from numba import extending

    extending.overload(function, strict=False, jit_options=INLINED | options)(choose)


def lower(function: Any, result_type: Callable[[Any], Any], build: Callable[..., Any]) -> None:
    """Compile a function of one argument as the LLVM of `build(context, builder, type, value)`."""
    from numba.extending import lower_builtin, type_callable, types

    type_callable(function)(lambda context: result_type)
    lower_builtin(function, types.Any)(
        lambda context, builder, signature, given: build(context, builder, *signature.args, *given)
    )


@kernel
def as_index(number: Any) -> int:
    """A plain int that cannot be negative, which spares compiled code a check at each use."""
    return int(number) & 0xFFFFFFFF


def rarely(condition: bool) -> bool:
    """Tells the compiler to keep its registers, and the straight path, for the other case."""
    return condition


@before_compiling
def _lower_rarely() -> None:
    from numba.core.cgutils import false_bit, ir, types

    def expect_false(context: Any, builder: Any, kind: Any, condition: Any) -> Any:
        signature = ir.FunctionType(false_bit.type, [false_bit.type] * 2)
        expect = builder.module.declare_intrinsic("llvm.expect", [false_bit.type], signature)
        return builder.call(expect, [condition, false_bit])

    lower(rarely, lambda condition: types.boolean, expect_false)


def name_of(driver: Callable[..., Any], variant: str) -> str:
    return re.sub(r"\W", "_", f"{driver.__name__}_{variant}")


def compiled(driver: F, example: tuple[Any, ...], variant: str = "") -> F:
    """Return `driver` as machine code that releases the GIL, cached on disk if possible.

    It is compiled now, for the types of the `example` arguments. `variant` tells apart closures
    that share one source.
    """
    with _lock:
        import numba

        if numba.config.DISABLE_JIT:
            return driver
        while _unregistered:
            _unregistered.pop()()

    # The cache and the linker both go by the name, which closures of one source would share.
    twin = FunctionType(driver.__code__, driver.__globals__, closure=driver.__closure__)
    twin.__qualname__ = name_of(driver, variant)
    jit = numba.njit(nogil=True, error_model="numpy")(twin)
    keep_on_disk(jit)
    with suppress(OSError):  # the cache's folder has gone; the code is ready all the same
        jit.compile(tuple(map(numba.typeof, example)))
    return cast(F, jit)
