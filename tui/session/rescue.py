"""Saving runs when the link drops or the process is told to end, and finding them again."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from time import time

from qtui.engine.errors import InputError
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import SUFFIX, save_run

KEPT, KEPT_SECONDS = 20, 7 * 24 * 3600  # a run is deleted only when it is beyond both
REPLAY_SECONDS = 2.0
CUT_OFF = "cut-off"  # a bookmark: where the user was, if that was too far to replay to
SECOND = f".b{SUFFIX}"  # of two runs side by side


def rescue(runs: Sequence[Run], *, may_replay: bool) -> Path:
    """Each process writes its own file, so that two copies never overwrite each other."""
    too_far = {run: run.position for run in runs if not (may_replay and run.settle(REPLAY_SECONDS))}
    for run, position in too_far.items():
        run.bookmarks[CUT_OFF] = position
        run.place(0)
    name, refusals = f"{datetime.now():%Y-%m-%d-%H%M%S}-{os.getpid()}", []
    for folder in _folders(create=True):
        try:
            for run, suffix in zip(runs, (SUFFIX, SECOND), strict=False):
                save_run(run, folder / f"{name}{suffix}")
        except InputError as refusal:
            refusals.append(refusal)
        else:
            _delete_old()
            return folder / f"{name}{SUFFIX}"
    for run in too_far:  # the user may choose to go on
        run.place(run.bookmarks.pop(CUT_OFF))
    raise refusals[0]


def claim_latest() -> list[Path]:
    """The latest run that no other copy has open, and the one beside it if there was one."""
    paths = [path for path, _ in _rescued()]
    if not paths:
        raise InputError(
            f"nothing to resume in {next(_folders())}. A run is kept there when its link "
            "drops or its process is told to end; if it is still running, end it with kill"
        )
    path = next(filter(_claim, paths), paths[0])
    return [path, *filter(Path.exists, [path.with_suffix(SECOND)])]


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


def _delete_old() -> None:
    for path, saved_at in _rescued()[KEPT:]:
        if saved_at < time() - KEPT_SECONDS:
            with suppress(OSError):
                path.unlink()
                path.with_suffix(SECOND).unlink()


def _claim(path: Path) -> bool:
    """Lock the file for as long as this process lives. False if another has done so."""
    try:
        import fcntl

        fcntl.flock(os.open(path, os.O_RDWR), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (ImportError, OSError) as error:
        return not isinstance(error, BlockingIOError)
    return True
