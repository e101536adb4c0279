"""Run a script or a notebook's cells as `__main__`, with the user's own files rewritten."""

from __future__ import annotations

import ast
import atexit
import builtins
import gc
import json
import linecache
import os
import sys
import sysconfig
import traceback
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType, TracebackType
from typing import Any

from . import messages
from .expressions import PREFIX
from .rewriting import rewritten
from .sites import Sites
from .watcher import Watcher

HERE = str(Path(__file__).parent)
LIBRARY = Path(sysconfig.get_path("stdlib"))


def watched_code(source: str | bytes, file: str, registry: Sites) -> CodeType:
    tree = ast.parse(source, file)
    try:
        return compile(rewritten(tree, file, registry), file, "exec", dont_inherit=True)
    except Exception:  # then it runs unwatched, or says what is wrong with it
        return compile(source, file, "exec", dont_inherit=True)


class WatchingLoader(SourceFileLoader):
    """It neither reads nor writes cached bytecode, which is for the script when it runs alone."""

    registry: Sites

    def exec_module(self, module: ModuleType) -> None:
        vars(module)[PREFIX + "on"] = self.registry.on
        exec(watched_code(self.get_data(self.path), self.path, self.registry), vars(module))


class UserFiles(PathFinder):
    @classmethod
    def find_spec(cls, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = super().find_spec(fullname, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            file = Path(spec.origin)
            installed = {"site-packages", "dist-packages"} & set(file.parts)
            if not (installed or LIBRARY in file.parents or fullname.partition(".")[0] == "qtui"):
                spec.loader = WatchingLoader(fullname, spec.origin)
        return spec


def main(job_file: str) -> None:
    job = json.loads(Path(job_file).read_text("utf-8"))
    watcher = Watcher(job["output"], job["progress"], job["steps"])
    watcher.install()
    gc.set_threshold(20_000)  # notes are many, and none of them is part of a cycle
    WatchingLoader.registry = watcher.sites
    sys.meta_path.insert(sys.meta_path.index(PathFinder), UserFiles)

    script, module = Path(job["script"]), ModuleType("__main__")
    vars(module).update({"__builtins__": builtins, PREFIX + "on": watcher.sites.on})
    sys.modules["_qtui_main"], sys.modules["__main__"] = sys.modules["__main__"], module
    sys.argv[:] = [job["script"], *job["arguments"]]
    sys.path.insert(0, str(script.resolve().parent))
    ending = [messages.FINISHED, ""]
    atexit.register(lambda: watcher.finish(*ending))  # after the script's own threads have ended
    try:
        if job["cells"] is None:
            module.__file__ = file = str(script.absolute())
            exec(watched_code(script.read_bytes(), file, watcher.sites), vars(module))
        else:
            _run_cells(script, job["cells"], module, watcher.sites)
    except SystemExit:
        raise
    except BaseException as error:
        error.__traceback__ = _without_watcher(error.__traceback__)
        if isinstance(error, KeyboardInterrupt):
            ending[0] = messages.INTERRUPTED
            sys.exit(130)
        ending[:] = messages.CRASHED, traceback.format_exception_only(type(error), error)[-1]
        is_usual = sys.excepthook is sys.__excepthook__  # which cannot show a cell's lines
        show = traceback.print_exception if is_usual and job["cells"] else sys.excepthook
        show(type(error), error, error.__traceback__)
        sys.exit(1)


def _run_cells(notebook: Path, cells: dict[str, str], module: ModuleType, registry: Sites) -> None:
    """As Jupyter's Run All does, but with no window for plots."""
    os.chdir(notebook.resolve().parent)
    os.environ.setdefault("MPLBACKEND", "Agg")
    vars(module)["display"] = print
    for name, source in cells.items():
        linecache.cache[name] = len(source), None, source.splitlines(True), name
        exec(watched_code(source, name, registry), vars(module))


def _without_watcher(trace: TracebackType | None) -> TracebackType | None:
    entries = []
    while trace:
        file = trace.tb_frame.f_code.co_filename
        if not file.startswith((HERE, "<frozen importlib")):
            entries.append(trace)
        trace = trace.tb_next
    for entry in reversed(entries):
        entry.tb_next, trace = trace, entry
    return trace
