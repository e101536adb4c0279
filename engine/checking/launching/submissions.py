"""Run a class's submissions, several at a time, so that none can spoil another.

This guards against accidents, not against malice: their code runs with the user's rights.
"""

import os
import re
import shutil
import signal
import sys
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from threading import Event

import psutil

from qtui.engine.checking.launching.process import Launch, ScriptProcess, check_script, kill
from qtui.engine.errors import InputError
from qtui.engine.experiments.threads import cores
from qtui.engine.watching.execution import INTERRUPTED, Execution

CODE = ".py", ".ipynb"
MOST_TRIED = 4  # of a project's scripts
UNATTENDED = {  # no windows, no sound, and one core each
    **dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY"], ""),
    **dict.fromkeys(["SDL_VIDEODRIVER", "SDL_AUDIODRIVER"], "dummy"),
    **dict.fromkeys(["OMP_NUM_THREADS", "PYTHONDONTWRITEBYTECODE"], "1"),
    "MPLBACKEND": "Agg",
    "QT_QPA_PLATFORM": "offscreen",
    "PYTHONIOENCODING": "utf-8",
}


def left_out(folder: str | Path, names: Iterable[str]) -> list[str]:
    """Hidden files, caches and virtual environments."""
    return [
        name
        for name in names
        if name.startswith((".", "__pycache__", "__MACOSX"))
        or os.path.exists(Path(folder, name, "pyvenv.cfg"))  # noqa: PTH110 (it never raises)
    ]


def run_all(
    submissions: Iterable[Path], launch: Launch, driver: Path | None
) -> Generator[Future[Execution]]:
    """In their order. Closing this ends every script. A `driver` is run on each one's path."""
    pool, cancelled = ThreadPoolExecutor(max(2, cores())), Event()

    def run(submission: Path) -> Execution:
        with TemporaryDirectory(prefix="qtui-", ignore_cleanup_errors=True) as folder:
            copy = _copied(submission, scratch := Path(folder).resolve())
            beside = str(submission.parent.resolve())
            how = replace(launch, root=f"{scratch}{os.sep}", beside=beside)
            if driver:
                how = replace(how, arguments=[str(copy), *how.arguments])
                home = copy if copy.is_dir() else scratch
                return _shut_away(driver.absolute(), how, home, cancelled)
            tried = []
            for script in _main_scripts(copy) if copy.is_dir() else [copy]:
                tried.append(_shut_away(script, how, script.parent, cancelled))
                if tried[-1].updates or cancelled.is_set():
                    return tried[-1]
            return tried[0]

    try:
        waiting = [pool.submit(run, each) for each in submissions]
        while waiting:
            yield waiting.pop(0)  # so that none is kept once it has been judged
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def _shut_away(script: Path, launch: Launch, home: Path, cancelled: Event) -> Execution:
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], DEVNULL)
    running = ScriptProcess(script, launch, UNATTENDED, cwd=home, start_new_session=True, **streams)
    while not running.has_ended():
        if cancelled.is_set():
            running.end_as(INTERRUPTED, kill_in=0)
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(running.process.pid, signal.SIGKILL)
    # A process that has left the script's group is still known by its working folder.
    folders = ((each, Path(each.info["cwd"] or "")) for each in psutil.process_iter(["cwd"]))
    kill(each for each, folder in folders if folder.is_relative_to(launch.root))
    return running.finish()


def _copied(submission: Path, scratch: Path) -> Path:
    """A lone script takes with it the files beside it that it names, such as a map."""
    copy = scratch / submission.resolve().name
    if submission.is_dir():
        return shutil.copytree(
            submission, copy, symlinks=True, ignore=left_out, copy_function=shutil.copy
        )
    check_script(submission)
    text = submission.read_text("utf-8", "replace")
    for path in submission.parent.iterdir():
        if path.name in text and path.suffix not in CODE and path.is_file():
            shutil.copyfile(path, scratch / path.name)
    return shutil.copyfile(submission, copy)


def _main_scripts(project: Path) -> list[Path]:
    """Those that no other file imports, likeliest first."""
    scripts = sorted(path for path in project.rglob("*") if path.suffix in CODE and path.is_file())
    if not scripts:
        raise InputError("it holds no script or notebook")
    text = "\n".join(script.read_text("utf-8", "replace") for script in scripts)
    imported = {"setup", "__init__", *re.findall(r"(?:import|from) +(?:\w*\.)*(\w+)", text)}

    def rank(script: Path) -> tuple[bool, bool, int]:
        return script.stem in imported, script.stem not in ("main", "train"), len(script.parts)

    return sorted(scripts, key=rank)[:MOST_TRIED]
