"""Run a script in the user's own Python, with the watcher around it."""

import json
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from qtui.engine import watching
from qtui.engine.checking.scripts.notebooks import code_cells
from qtui.engine.checking.scripts.watched import Watched
from qtui.engine.errors import InputError
from qtui.engine.watching import messages

POLL_SECONDS = 0.2
GRACE_SECONDS = 1.0, 3.0  # for a script to heed Ctrl+C by itself, and then when we send it one

OnProgress = Callable[[int, bool], None]  # updates seen, and whether it is still watched


def watch(
    script: Path,
    arguments: Sequence[str] = (),
    python: str | None = None,
    steps: int | None = None,
    output: IO[Any] | None = None,
    on_progress: OnProgress = lambda updates, watching: None,
) -> Watched:
    """What the script did until it ended, however it ended. `output` is for what it prints."""
    if not script.is_file():
        raise InputError(f"{script}: no such file. Give a .py script or an .ipynb notebook")
    if script.suffix.lower() in (".csv", ".jsonl"):
        raise InputError(f"{script} is a log, not a script. Use qtui check {script}")
    cells = code_cells(script) if script.suffix.lower() == ".ipynb" else None
    python = _interpreter(python)
    with TemporaryDirectory(prefix="qtui-") as folder:
        job, told, progress = (Path(folder, name) for name in ("job", "told", "progress"))
        files = {"script": str(script), "output": str(told), "progress": str(progress)}
        job.write_text(json.dumps(files | {"arguments": arguments, "steps": steps, "cells": cells}))
        command = [python, str(Path(watching.__file__).with_name("__main__.py")), str(job)]
        with subprocess.Popen(command, stdout=output) as process:
            interrupted = _wait(process, progress, on_progress)
        if not told.exists() and not interrupted:
            raise InputError(
                f"{python} did not start the script. --python needs Python 3.9 or later"
            )
        watched = Watched(script, python, cells or {})
        if told.exists():
            watched.read(told)
    if interrupted:
        watched.ending = messages.INTERRUPTED
    elif not watched.ending:
        watched.ending = messages.CRASHED if process.returncode else messages.FINISHED
        watched.error = f"exit status {process.returncode}"
    return watched


def _interpreter(python: str | None) -> str:
    if python is None:
        return shutil.which("python") or shutil.which("python3") or sys.executable
    if found := shutil.which(python):
        return found
    raise InputError(f"--python {python}: no such program. Give the path of a Python, 3.9 or later")


def _wait(process: subprocess.Popen[bytes], progress: Path, on_progress: OnProgress) -> bool:
    """Whether it had to be interrupted."""
    try:
        while not _ends_within(process, POLL_SECONDS):
            with suppress(OSError, ValueError):  # it is being written
                updates, watching = map(int, progress.read_text().split())
                on_progress(updates, bool(watching))
    except KeyboardInterrupt:
        # A terminal sends Ctrl+C to the script too; a signal sent to qtui alone does not reach it.
        with suppress(KeyboardInterrupt, ValueError):  # Windows cannot send it
            if not _ends_within(process, GRACE_SECONDS[0]):
                process.send_signal(signal.SIGINT)
                _ends_within(process, GRACE_SECONDS[1])
        process.kill()
        return True
    return False


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None
