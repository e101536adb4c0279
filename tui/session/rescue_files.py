"""The rescue files: where they lie, which copy of qtui has each, and when they are deleted."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from time import time

from qtui.engine.errors import InputError
from qtui.engine.outputs import SUFFIX

KEPT, KEPT_SECONDS = 20, 7 * 24 * 3600  # a run is deleted only when it is beyond both
SECOND = f".b{SUFFIX}"  # of two runs side by side
Writer = Callable[[Path], None]
_versions, _until_exit = count(1), ExitStack()


class RescueFile:
    """This process's own. Each version has a new name, so two runs are only ever seen together."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._locks = ExitStack()

    def replace(self, writers: Sequence[Writer]) -> Path | None:
        """With no runs to write, it is only deleted. If writing fails, the old one stays."""
        old, self._path = self._path, _written(writers) if writers else None
        self._locks.close()
        if old:
            _delete(old)
        if self._path:
            _claim(self._path, self._locks)
        return self._path


def claim_latest() -> list[Path]:
    """The latest run that no other copy has open, and the one beside it if there was one."""
    paths = [path for path, _ in _rescued()]
    if not paths:
        raise InputError(
            f"nothing to resume in {next(_folders())}. A run is kept there when the app is "
            "cut off, or when you quit with unsaved work"
        )
    path = next(filter(_claim, paths), paths[0])
    return [path, *filter(Path.exists, [path.with_suffix(SECOND)])]


def _written(writers: Sequence[Writer]) -> Path:
    name, refusals = f"{datetime.now():%Y-%m-%d-%H%M%S}-{os.getpid()}-{next(_versions)}", []
    for folder in _folders(create=True):
        path = folder / f"{name}{SUFFIX}"
        try:
            for write, suffix in reversed([*zip(writers, (SUFFIX, SECOND), strict=False)]):
                write(path.with_suffix(suffix))
        except InputError as refusal:
            refusals.append(refusal)
            _delete(path)
        else:
            _flush(folder)
            for old, saved_at in _rescued()[KEPT:]:
                if saved_at < time() - KEPT_SECONDS:
                    _delete(old)
            return path
    raise refusals[0]


def _folders(*, create: bool = False) -> Iterator[Path]:
    """The user's state folder, then a private spare for when that is full or read-only."""
    import tempfile

    from platformdirs import user_state_path

    own = user_state_path("qtui")
    if create:
        with suppress(OSError):  # saving reports it
            own.mkdir(mode=0o700, parents=True, exist_ok=True)
    yield own
    if hasattr(os, "getuid"):
        with suppress(OSError):
            spare = Path(tempfile.gettempdir()) / f"qtui-{os.getuid()}"
            if create:
                spare.mkdir(mode=0o700, exist_ok=True)
            if spare.lstat().st_uid == os.getuid():
                yield spare


def _rescued() -> list[tuple[Path, float]]:
    """With the time of each, the latest first."""
    found = []
    for folder in _folders():
        with suppress(OSError):
            for path in folder.glob(f"????-??-??-??????-*[0-9]{SUFFIX}"):
                with suppress(OSError):  # another copy has just deleted it
                    found.append((path, path.stat().st_mtime))
    return sorted(found, key=lambda entry: entry[1], reverse=True)


def _flush(folder: Path) -> None:
    """The new name must be on the disk before the old file goes, or a power cut loses both."""
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _delete(path: Path) -> None:
    for each in path, path.with_suffix(SECOND):
        with suppress(OSError):
            each.unlink()


def _claim(path: Path, locks: ExitStack = _until_exit) -> bool:
    """Lock a file until `locks` is closed. False if another process has done so."""
    try:
        import fcntl

        locks.callback(os.close, descriptor := os.open(path, os.O_RDWR))
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (ImportError, OSError) as error:  # some systems and disks have no locks
        return not isinstance(error, BlockingIOError)
    return True
