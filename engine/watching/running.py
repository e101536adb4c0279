"""Run a script or a notebook under the watcher, so that it sees what it would see alone."""

from __future__ import annotations

import ast
import atexit
import builtins
import json
import linecache
import os
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import decode_source, find_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType, TracebackType
from typing import Any

from . import seeding
from .execution import STOPPED, ending_by
from .importing import Namespace, watch_imports
from .notebooks import Shell, code_cells
from .pipe import Pipe
from .watcher import Watcher

JOB = "QTUI_JOB"  # the environment variable that holds the pipe and the options
HIDDEN = str(Path(__file__).parent), "<frozen importlib"  # files that tracebacks leave out


class Runner:
    """Compiles the user's code for the watcher, and sends news for `Execution.receive`.

    A file below `root` is named from there.
    """

    def __init__(
        self, send: Callable[[dict[str, Any]], None], steps: int | None = None, root: str = ""
    ) -> None:
        self._send, self._root, self._files = send, root, set[str]()
        self.watcher = Watcher(self._send_batch, steps)

    def compile(self, source: str, file: str, namespace: Namespace, flags: int = 0) -> CodeType:
        self._files.add(file := file.removeprefix(self._root))
        self._send({"sources": {file: source}})
        if not Path(file).is_absolute():  # a cell, for tracebacks
            linecache.cache[file] = len(source), None, source.splitlines(True), file
        return self.watcher.compile(source, file, namespace, flags)

    def compile_file(self, file: str, namespace: Namespace) -> CodeType:
        return self.compile(decode_source(Path(file).read_bytes()), file, namespace)

    def run(self, script: Path) -> None:
        module = ModuleType("__main__")
        vars(module)["__builtins__"] = builtins
        sys.modules["_qtui_main"], sys.modules["__main__"] = sys.modules["__main__"], module
        is_notebook = script.suffix.lower() == ".ipynb"
        try:
            if is_notebook:
                cells = code_cells(script)
                os.chdir(script.resolve().parent)
                sys.path.append("")  # the working folder, also after %cd
                os.environ.setdefault("MPLBACKEND", "Agg")  # plots open no window
                Shell(vars(module), self.compile).run_notebook(cells)
            else:
                module.__file__ = file = str(script.absolute())
                module.__loader__ = SourceFileLoader("__main__", file)
                code = self.compile_file(file, vars(module))
                _join_package(script.resolve(), module)
                exec(code, vars(module))
        except SystemExit:
            raise
        except BaseException as error:
            self.fail(error)
            if isinstance(error, KeyboardInterrupt):
                sys.exit(130)
            error.__traceback__ = _without_watcher(error.__traceback__)
            is_usual = sys.excepthook is sys.__excepthook__  # which cannot show a cell's lines
            show = traceback.print_exception if is_usual and is_notebook else sys.excepthook
            show(type(error), error, error.__traceback__)
            sys.exit(1)

    def stop_after(self, seconds: float) -> None:
        """As Ctrl+C does. qtui keeps the time where it can send a signal, which Windows cannot."""
        if sys.platform == "win32":
            timer = threading.Timer(seconds, signal.raise_signal, [signal.SIGINT])
            timer.daemon = True
            timer.start()
        else:
            signal.signal(signal.SIGUSR2, self._on_timeout)

    def fail(self, error: BaseException) -> None:
        self._send(ending_by(error, self._files))

    def finish(self) -> None:
        self.watcher.finish()

    def _on_timeout(self, *_: object) -> None:
        self.watcher.flush()  # a script that ignores the interruption is about to be killed
        raise KeyboardInterrupt

    def _send_batch(self, batch: object) -> None:
        watcher = self.watcher
        news = {"batches": [batch], "updates": watcher.updates, "is_watched": watcher.watching}
        self._send(news | ({"ending": STOPPED} if watcher.stopped else {}))


def main(preloaded: set[str]) -> None:
    """`preloaded` are the modules that Python had loaded before any of ours."""
    job = json.loads(os.environ.pop(JOB))
    runner, seed = Runner(Pipe(job["pipe"]).send, job["steps"], job["root"]), job["seed"]
    runner.watcher.install()
    atexit.register(runner.finish)  # after the script's own threads and exit functions
    if job["timeout"] is not None:
        runner.stop_after(job["began"] + job["timeout"] - time.time())
    if seed is not None:
        seeding.seed_python(seed)
    watch_imports(runner.compile_file, lambda module: seeding.seed_library(module, seed))
    del sys.argv[0]
    script = Path(sys.argv[0])
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, str(script.resolve().parent))
        for name in set(sys.modules) - preloaded:
            if "." not in name and PathFinder.find_spec(name, sys.path[:1]):
                del sys.modules[name]  # the user has a file of that name, such as token.py
    sys.path += filter(None, [job["beside"]])
    runner.run(script)


def _join_package(script: Path, module: ModuleType) -> None:
    """If a script can only run as `python -m package.script`, run it in that way."""
    folders = [folder.name for folder in script.parents]
    depth = 0  # how many of the folders above it are packages
    with warnings.catch_warnings(record=True):  # compiling it has already shown them
        tree = ast.parse(script.read_bytes())
    for node in tree.body:  # an import inside `try` or `if` may have another way to go
        if isinstance(node, ast.ImportFrom) and node.level:
            depth = max(depth, node.level)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            name = getattr(node, "module", node.names[0].name).partition(".")[0]
            if name in folders and not find_spec(name):
                depth = max(depth, folders.index(name) + 1)
    if not 0 < depth < len(folders):
        return
    while (script.parents[depth] / "__init__.py").is_file():
        depth += 1
    sys.path.insert(0, str(script.parents[depth]))
    module.__package__ = package = ".".join(reversed(folders[:depth]))
    module.__spec__ = spec_from_file_location(f"{package}.{script.stem}", script)
    import_module(package)


def _without_watcher(trace: TracebackType | None) -> TracebackType | None:
    entries = []
    while trace:
        if not trace.tb_frame.f_code.co_filename.startswith(HIDDEN):
            entries.append(trace)
        trace = trace.tb_next
    for entry in reversed(entries):
        entry.tb_next, trace = trace, entry
    return trace
