"""Saving the run when the link drops or the process is told to end, and finding it again."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from platformdirs import user_state_path

from qtui.engine.errors import InputError
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import SUFFIX, save_run

KEPT = 20


def rescue(run: Run) -> Path:
    """Each process writes its own file, so that two copies never overwrite each other."""
    folder = user_state_path("qtui")
    path = folder / f"{datetime.now():%Y-%m-%d-%H%M%S}-{os.getpid()}{SUFFIX}"
    with suppress(OSError):  # saving reports it
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    save_run(run, path)
    with suppress(OSError):
        for old in rescued()[KEPT:]:
            old.unlink()
    return path


def rescued() -> list[Path]:
    """The latest first."""
    runs = user_state_path("qtui").glob(f"????-??-??-*{SUFFIX}")
    return sorted(runs, key=lambda path: path.stat().st_mtime_ns, reverse=True)


def latest_rescued() -> Path:
    if not (runs := rescued()):
        raise InputError(
            f"nothing to resume in {user_state_path('qtui')}. "
            "A run is kept there when its link drops or its process is told to end"
        )
    return runs[0]
