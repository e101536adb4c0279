"""Run a class's submissions, several at a time, so that none can spoil another.

This guards against accidents, not against malice: their code runs with the user's rights.
"""

import os
import re
import shutil
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from threading import Event, Lock

import psutil

from qtui.engine.checking.launching.process import Launch, ScriptProcess, check_script, kill
from qtui.engine.checking.verdict import Verdict
from qtui.engine.errors import InputError
from qtui.engine.experiments.threads import cores
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.watching.execution import CRASHED, Execution

CODE = ".py", ".ipynb"
QUOTED_PATH = r"""["'](?:\./)?([^"'/\\\n]+)"""  # its first part
MOST_TRIED = 4  # of a project's scripts
WEIGHING_SECONDS = 0.5  # between looks at the memory that a submission holds
UNATTENDED = {  # no windows, no sound, and one core each
    **dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY"], ""),
    **dict.fromkeys(["SDL_VIDEODRIVER", "SDL_AUDIODRIVER"], "dummy"),
    **dict.fromkeys(["OMP_NUM_THREADS", "PYTHONDONTWRITEBYTECODE"], "1"),
    "MPLBACKEND": "Agg",
    "QT_QPA_PLATFORM": "offscreen",
    "PYTHONIOENCODING": "utf-8",
}


def entries_of(folder: Path) -> list[Path]:
    """Without hidden files, caches and virtual environments."""
    return sorted(
        path
        for path in folder.iterdir()
        if not path.name.startswith((".", "__pycache__", "__MACOSX"))
        and not os.path.exists(path / "pyvenv.cfg")  # noqa: PTH110 (it never raises)
    )


def is_submission(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in CODE


class Marking:
    """With a `driver`, that script is run for each submission, and is given its path."""

    def __init__(
        self, launch: Launch, driver: Path | None, judge: Callable[[Execution], Verdict]
    ) -> None:
        self._launch, self._driver, self._judge = launch, driver, judge
        self._workers = max(2, cores())
        self._most_bytes = psutil.virtual_memory().total // (self._workers + 1)
        self._judging, self._cancelled = Lock(), Event()

    def job(self, submissions: Sequence[Path], take: Callable[[Path, Verdict], None]) -> Job[None]:
        """Hands each verdict to `take`, in any order. Closing the job ends every script."""

        def hand_in(submission: Path, verdict: Verdict) -> None:
            with self._judging:
                if not self._cancelled.is_set():
                    take(submission, verdict)

        def mark(submission: Path) -> None:
            try:
                hand_in(submission, self._verdict(submission))
            except Exception as error:  # one that cannot be read or judged must not stop the rest
                why = error if isinstance(error, InputError) else f"qtui failed on it: {error!r}"
                hand_in(submission, Verdict(None, cannot_tell=str(why)))

        pool = ThreadPoolExecutor(self._workers)
        try:
            left = {pool.submit(mark, each) for each in submissions}
            while left:
                done = len(submissions) - len(left)
                yield Progress(f"{done} of {len(submissions)} judged", done / len(submissions))
                finished, left = wait(left, 0.1)
                for each in finished:
                    each.result()
        finally:
            self._cancelled.set()
            pool.shutdown(cancel_futures=True)

    def _verdict(self, submission: Path) -> Verdict:
        """Of a project, on the first of its scripts in which a table learns."""
        verdicts = []
        if submission.is_file():
            check_script(submission)
        with TemporaryDirectory(prefix="qtui-", ignore_cleanup_errors=True) as folder:
            copy = _copied(submission, scratch := Path(folder).resolve())
            for script in [copy] if self._driver or copy.is_file() else _main_scripts(copy):
                execution = self._run(script, scratch)
                with self._judging:
                    if self._cancelled.is_set():
                        break
                    verdicts.append(self._judge(execution))
                if verdicts[-1].run:
                    return verdicts[-1]
        return next(iter(verdicts), Verdict(None, cannot_tell="it holds no script or notebook"))

    def _run(self, script: Path, scratch: Path) -> Execution:
        launch = replace(self._launch, root=f"{scratch}{os.sep}")
        if self._driver:
            launch = replace(launch, arguments=[str(script), *launch.arguments])
        running = ScriptProcess(
            self._driver.absolute() if self._driver else script,
            launch,
            UNATTENDED,
            cwd=script if script.is_dir() else script.parent,
            start_new_session=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], DEVNULL),
        )
        try:
            while not running.has_ended(WEIGHING_SECONDS):
                if self._cancelled.is_set() or _bytes_held(running) > self._most_bytes:
                    running.end_as(CRASHED, kill_in=0)
                    running.execution.error = f"MemoryError: over {self._most_bytes / 1e9:.1f} GB"
        finally:
            _end_leftovers(running.process.pid, scratch)
        running.execution.script = script.relative_to(scratch)
        return running.finish()


def _copied(submission: Path, scratch: Path) -> Path:
    """A lone script takes with it the files beside it that it names, such as a map or a module."""
    pending = [submission]
    beside = entries_of(submission.parent) if submission.is_file() else []
    for path in pending:
        if path.is_dir():
            shutil.copytree(path, scratch / path.resolve().name, symlinks=True, ignore=_left_out)
        else:
            shutil.copyfile(path, scratch / path.name)
        words = _words(path)
        pending += [
            each
            for each in beside
            if each not in pending
            and (each.name in words or (each.stem in words and not _hides_a_module(each)))
        ]
    return scratch / (submission.resolve() if submission.is_dir() else submission).name


def _left_out(folder: str, names: list[str]) -> set[str]:
    return set(names) - {path.name for path in entries_of(Path(folder))}


def _words(path: Path) -> set[str]:
    """The names of the modules and the files that some code may use."""
    text = path.read_text("utf-8", "replace") if path.is_file() and path.suffix in CODE else ""
    return {*re.findall(r"(?:import|from) +(\w+)", text), *re.findall(QUOTED_PATH, text)}


def _hides_a_module(path: Path) -> bool:
    """One student's random.py must not be imported by the others."""
    spec = find_spec(path.stem) if path.stem.isidentifier() else None
    return bool(spec and spec.origin and not Path(spec.origin).is_relative_to(path.resolve()))


def _main_scripts(project: Path) -> list[Path]:
    """Those that no other file imports, likeliest first."""
    scripts = list(_scripts_below(project))
    imported = set().union(*(_words(script) - {script.stem} for script in scripts))

    def rank(script: Path) -> tuple[object, ...]:
        is_packaging = script.stem in ("setup", "__init__")
        return is_packaging, script.stem in imported, script.stem not in ("main", "train")

    return sorted(scripts, key=lambda script: (*rank(script), len(script.parts)))[:MOST_TRIED]


def _scripts_below(folder: Path) -> Iterator[Path]:
    for path in entries_of(folder):
        if path.is_dir() and not path.is_symlink():
            yield from _scripts_below(path)
        elif path.suffix.lower() in CODE:
            yield path


def _bytes_held(running: ScriptProcess) -> int:
    with suppress(psutil.Error):
        return sum(process.memory_info().rss for process in running.family())
    return 0


def _end_leftovers(group: int, scratch: Path) -> None:
    """A process that has left the script's group is still known by its working folder."""
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    kill(
        process
        for process in psutil.process_iter(["cwd"])
        if Path(process.info["cwd"] or "/").is_relative_to(scratch)
    )
