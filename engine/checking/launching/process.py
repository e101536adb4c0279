"""A script that runs in the user's own Python, with the watcher around it."""

import json
import math
import os
import pickle
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from subprocess import DEVNULL
from threading import Thread
from time import monotonic, time
from typing import Any

import psutil

from qtui.engine.errors import InputError
from qtui.engine.options import Count, Number, option
from qtui.engine.watching import running
from qtui.engine.watching.execution import CRASHED, FINISHED, TIMED_OUT, Execution
from qtui.engine.watching.notebooks import code_cells

GRACE_SECONDS = 5.0  # between telling a script to stop and killing it
IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 9))"


@dataclass(frozen=True, kw_only=True)
class LaunchOptions:
    steps: int | None = option(None, Count(), "stop it after N steps")
    timeout: float | None = option(
        None,
        Number(0, 1e6, above_low=True, placeholder="SECONDS"),
        "stop it after so long (for a class: 20)",
    )
    seed: int | None = option(None, Count(), "seed what it leaves to chance (for a class: 0)")


@dataclass(frozen=True)
class Launch(LaunchOptions):
    """How to run a script."""

    python: str = sys.executable
    arguments: Sequence[str] = ()
    root: str = ""  # what to leave off the front of its files' names
    beside: str = ""  # a folder to import from, after all others


def find_python(named: str | None) -> str:
    """Each is tried first, since Windows has a `python` that only advertises its Store."""
    for name in [named] if named else ["python", "python3", "py", sys.executable]:
        if path := shutil.which(name):
            with suppress(OSError):
                command = [path, "-S", "-c", IS_NEW_ENOUGH]
                if not subprocess.run(command, stdin=DEVNULL, capture_output=True).returncode:
                    return str(Path(path).absolute())
    problem = "it did not start" if path else "no such program"
    raise InputError(f"--python {named}: {problem}. Give the path of a Python, 3.9 or later")


def check_script(script: Path) -> None:
    if not script.is_file():
        raise InputError(f"{script}: no such file. Give a .py script or an .ipynb notebook")
    if script.suffix.lower() in (".csv", ".jsonl"):
        raise InputError(f"{script} is a log, not a script. Use qtui check {script}")
    if script.suffix.lower() == ".ipynb":
        try:
            code_cells(script)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{script} is not a Jupyter notebook. Save it again") from None


class ScriptProcess:
    """Starts at once. Call `has_ended` until it has, and then `finish`."""

    def __init__(
        self, script: Path, launch: Launch, variables: Mapping[str, str] = {}, **popen: Any
    ) -> None:
        self.execution = Execution(Path(str(script).removeprefix(launch.root)), launch.python)
        self.ending = ""  # if qtui is the cause
        self._kill_at = math.inf
        self._timeout_at = monotonic() + (launch.timeout or math.inf)
        reading, writing = os.pipe()
        handle, inheriting = _inheritable(writing)
        job = asdict(launch) | {"pipe": handle, "arguments": None, "began": time()}
        variables = {**os.environ, **variables, running.JOB: json.dumps(job)}
        if launch.seed is not None:
            variables["PYTHONHASHSEED"] = str(launch.seed % 2**32)  # the order of a set
        starter = Path(running.__file__).with_name("__main__.py")
        command = [launch.python, str(starter), str(script), *launch.arguments]
        try:
            self.process = subprocess.Popen(command, env=variables, **inheriting, **popen)
        finally:
            os.close(writing)
        self._reader = Thread(target=self._read, args=[reading], daemon=True)
        self._reader.start()

    def has_ended(self) -> bool:
        """Waits a moment for it, and keeps to the timeout."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(0.1)
        if monotonic() > self._timeout_at:
            self._timeout_at = math.inf
            self.end_as(TIMED_OUT, kill_in=GRACE_SECONDS)
            if sys.platform != "win32":
                self.process.send_signal(signal.SIGUSR2)
        if monotonic() > self._kill_at and self.process.returncode is None:
            with suppress(psutil.Error):
                kill(psutil.Process(self.process.pid).children(recursive=True))
            self.process.kill()
        return self.process.returncode is not None

    def end_as(self, ending: str, kill_in: float = math.inf) -> None:
        """Note why the script is about to end."""
        self.ending = self.ending or ending
        self._kill_at = min(self._kill_at, monotonic() + kill_in)

    def finish(self) -> Execution:
        self._reader.join(GRACE_SECONDS)  # it ends at once, unless another process has the pipe
        execution, status = self.execution, self.process.returncode
        if status and execution.ending == FINISHED:
            execution.ending = CRASHED
            execution.error = f"exit status {status}" if status > 0 else f"signal {-status}"
        execution.ending = self.ending or execution.ending
        return execution

    def _read(self, handle: int) -> None:
        # A script that was killed may have left its last message unfinished.
        with os.fdopen(handle, "rb") as file, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.execution.receive(pickle.load(file))


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _inheritable(descriptor: int) -> tuple[int, dict[str, Any]]:
    """A file's number in a new process, and what `Popen` needs to pass on that file alone."""
    if sys.platform == "win32":
        import msvcrt

        os.set_handle_inheritable(handle := msvcrt.get_osfhandle(descriptor), True)
        handles = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
        return handle, {"startupinfo": handles}
    return descriptor, {"pass_fds": [descriptor]}
