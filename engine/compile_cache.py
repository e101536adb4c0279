"""Compiled code on disk, but not in numba's own files.

Those share an index that processes race to write, are loaded unchecked, and are never deleted.
Here each entry is one file with a checksum, and whatever goes wrong costs only a compile.
Loading an entry runs it, so each user has a private folder and loads from no other.
"""

import hashlib
import os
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
MOST_ENTRIES = 256  # each edit of a user's rule makes one
USER = os.getuid() if hasattr(os, "getuid") else None

_imported_at = time()


def keep_on_disk(dispatcher: Any) -> None:
    """Cache a function that numba will compile. Its `__qualname__` must tell closures apart."""
    function = dispatcher.py_func
    source = Path(function.__code__.co_filename).parent
    if edition := _edition(source):
        with suppress(RuntimeError, OSError):  # nowhere to write
            dispatcher.enable_caching()
            dispatcher._cache._cache_file = Entries(_folder(source), function.__qualname__, edition)


@cache
def is_on_disk(name: str, file: str) -> bool:
    """Whether a function of this file was compiled before. It is quick, and imports no numba."""
    source = Path(file).parent
    with suppress(OSError):
        entries = _folder(source).glob(f"{name}-*")
        return any(path.stem.endswith(f"-{_edition(source)}") for path in entries)
    return False


def _folder(source: Path) -> Path:
    """In `NUMBA_CACHE_DIR` if that is set, else beside the source, else in the user's cache."""
    source, chosen = source.resolve(), os.environ.get("NUMBA_CACHE_DIR")
    if not chosen and os.access(source, os.W_OK):
        return source / "__pycache__" / f"qtui-{USER or 0}"
    from platformdirs import user_cache_path

    place = _digest(bytes(source)).hex()[:8]
    return Path(chosen or user_cache_path("qtui")) / f"qtui-{USER or 0}-{place}"


class Entries:
    """One function's compiled forms. numba calls `load` and `save`."""

    def __init__(self, folder: Path, name: str, edition: str) -> None:
        self._folder, self._name, self._edition = folder, name, edition

    def load(self, key: tuple[Any, ...]) -> Any:
        with suppress(OSError):
            stored = _read_private(self._path(key))
            if stored[:CHECKSUM_BYTES] == _digest(code := stored[CHECKSUM_BYTES:]):
                return pickle.loads(code)
        return None

    def save(self, key: tuple[Any, ...], compiled: Any) -> None:
        from numba.core.serialize import dumps

        with suppress(OSError, InputError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _require_private(self._folder.lstat())
            self._delete_old()
            code, path = dumps(compiled), self._path(key)
            with writing(path) as file:
                file.write(_digest(code) + code)
            path.chmod(0o600)

    def _delete_old(self) -> None:
        with suppress(OSError):  # another copy is doing the same
            paths = sorted(self._folder.iterdir(), key=os.path.getmtime, reverse=True)
            for age, path in enumerate(paths, 1):
                if age >= MOST_ENTRIES or self._edition not in path.name:
                    path.unlink()

    def _path(self, key: tuple[Any, ...]) -> Path:
        types, processor, *_ = key
        form = _digest(repr((types, processor, sys.version)).encode()).hex()[:16]
        return self._folder / f"{self._name}-{form}-{self._edition}{SUFFIX}"


def _read_private(path: Path) -> bytes:
    """Both checks are of what was opened, so that nothing can be swapped in after them."""
    if USER is None:  # Windows keeps who may write in lists that a stat does not show
        return path.read_bytes()
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    folder = os.open(path.parent, flags)
    try:
        _require_private(os.fstat(folder))
        with os.fdopen(os.open(path.name, flags, dir_fd=folder), "rb") as file:
            _require_private(os.fstat(file.fileno()))
            return file.read()
    finally:
        os.close(folder)


def _require_private(status: os.stat_result) -> None:
    if USER is not None and (status.st_uid != USER or status.st_mode & 0o022):
        raise PermissionError("another user could have written it")


@cache
def _edition(folder: Path) -> str | None:
    """A hash of all that is compiled in: the kernels, the driver's folder and the libraries.

    None if qtui was upgraded under this process, whose code is then not the code on disk.
    """
    from importlib.metadata import version

    parts, folder = [version("numba").encode(), version("numpy").encode()], folder.resolve()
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
