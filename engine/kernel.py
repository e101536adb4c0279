"""One source, two modes: plain Python at once, or compiled by numba for bulk work.

Importing this module does not import numba. Code marked `@kernel` must give the same bits
in both modes: `math.exp`, `math.log`, float powers and explicit loops do; `np.exp`,
`float ** int` and `.sum()` do not. A kernel must not allocate or return an array.
"""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_unregistered: list[Callable[..., Any]] = []
_lock = threading.Lock()


def kernel(function: F) -> F:
    """Mark a small function as callable from compiled code. It stays plain Python."""
    _unregistered.append(function)
    return function


@kernel
def as_index(number: Any) -> int:
    """A plain int that cannot be negative, which spares compiled code a check at each use."""
    return int(number) & 0xFFFFFFFF


def compiled(driver: F, variant: str = "", example: tuple[Any, ...] = ()) -> F:
    """Return `driver` as machine code that releases the GIL, cached on disk if possible.

    `variant` tells apart closures that share one source. Given `example` arguments, it is
    compiled for their types now and not on its first call.
    """
    with _lock:
        import numba
        from numba.extending import register_jitable

        while _unregistered:
            # Reference counting on array arguments would cost nine tenths of the speed.
            register_jitable(_nrt=False, forceinline=True, error_model="numpy")(_unregistered.pop())

    # numba keys its cache on the name and watches only the driver's own file, so the name
    # must change with the variant and with every other source.
    twin = FunctionType(driver.__code__, driver.__globals__, closure=driver.__closure__)
    sources = _sources_hash(Path(driver.__code__.co_filename).resolve().parent)
    twin.__qualname__ = f"{driver.__name__}_{variant}_{sources}".replace("-", "_")
    jit = numba.njit(nogil=True, error_model="numpy")(twin)
    with suppress(RuntimeError):  # with nowhere to write, compile afresh each time
        jit.enable_caching()
    if example:
        with suppress(OSError):  # a full disk spoils only the cache; the code is ready
            jit.compile(tuple(map(numba.typeof, example)))
    return cast(F, jit)


@cache
def _sources_hash(folder: Path) -> str:
    """Of every kernel, and of the driver's folder, whose constants are compiled in too."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).resolve().parent.rglob("*.py")):
        if b"kernel" in (source := path.read_bytes()) or path.is_relative_to(folder):
            digest.update(source)
    return digest.hexdigest()[:12]
