"""Compiled code on disk, in the folder that numba picks but not in numba's own files.

Those share an index that processes race to write, are loaded unchecked, and are never deleted.
Here each entry is one file with a checksum, and whatever goes wrong costs only a compile.
"""

import hashlib
import pickle
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import time
from typing import Any

from qtui.engine.errors import InputError
from qtui.engine.files import writing

SUFFIX = ".compiled"
CHECKSUM_BYTES = 32

_imported_at = time()


def keep_on_disk(dispatcher: Any) -> None:
    """Cache a function that numba will compile. Its `__qualname__` must tell closures apart."""
    function = dispatcher.py_func
    if edition := _edition(Path(function.__code__.co_filename).resolve().parent):
        with suppress(RuntimeError, OSError):  # nowhere to write
            dispatcher.enable_caching()
            folder = Path(dispatcher.stats.cache_path)
            dispatcher._cache._cache_file = Entries(folder, function.__qualname__, edition)


class Entries:
    """One function's compiled forms. numba calls `load` and `save`."""

    def __init__(self, folder: Path, name: str, edition: str) -> None:
        self._folder, self._name, self._edition = folder, name, edition

    def load(self, key: tuple[Any, ...]) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            if stored[:CHECKSUM_BYTES] == _digest(code := stored[CHECKSUM_BYTES:]):
                return pickle.loads(code)
        return None

    def save(self, key: tuple[Any, ...], compiled: Any) -> None:
        from numba.core.serialize import dumps

        for path in self._folder.glob(f"*{SUFFIX}*"):
            if self._edition not in path.name:
                with suppress(OSError):
                    path.unlink()
        code = dumps(compiled)
        with suppress(InputError), writing(self._path(key)) as file:
            file.write(_digest(code) + code)

    def _path(self, key: tuple[Any, ...]) -> Path:
        types, processor, *_ = key
        form = _digest(repr((types, processor, sys.version)).encode()).hex()[:16]
        return self._folder / f"{self._name}-{form}-{self._edition}{SUFFIX}"


@cache
def _edition(folder: Path) -> str | None:
    """A hash of all that is compiled in: the kernels, the driver's folder and the libraries.

    None if qtui was upgraded under this process, whose code is then not the code on disk.
    """
    import numba
    import numpy

    parts = [numba.__version__.encode(), numpy.__version__.encode()]
    with suppress(OSError):
        for path in sorted({*Path(__file__).resolve().parent.rglob("*.py"), *folder.rglob("*.py")}):
            if b"kernel" in (source := path.read_bytes()) or path.is_relative_to(folder):
                if _imported_at < path.stat().st_ctime <= time():
                    return None
                parts.append(source)
        return _digest(b"".join(parts)).hex()[:12]
    return None


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
