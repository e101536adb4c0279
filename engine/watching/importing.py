"""Watch the user's own files however they are loaded: by name, by path or through `runpy`."""

from __future__ import annotations

import runpy
import sysconfig
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

LIBRARY = Path(sysconfig.get_path("stdlib"))

Namespace = dict[str, Any]
CompileFile = Callable[[str, Namespace], CodeType]


def is_users(file: str, namespace: Namespace) -> bool:
    """Whether a module is the user's own, and not installed."""
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & set(path.parts) or LIBRARY in path.parents
    is_qtui = namespace.get("__name__", "").partition(".")[0] == "qtui"  # perhaps in a clone
    return not (installed or is_qtui) and path.suffix == ".py" and path.is_file()


def watch_imports(
    compile_file: CompileFile, on_import: Callable[[ModuleType], None] = lambda module: None
) -> Callable[[], None]:
    """Returns what undoes it. Watched code is never cached, as the script may next run alone."""
    exec_plainly, run_plainly = SourceFileLoader.exec_module, vars(runpy)["_run_code"]

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        if is_users(loader.path, vars(module)):
            exec(compile_file(loader.path, vars(module)), vars(module))
        else:
            exec_plainly(loader, module)
        on_import(module)

    def run_code(code: CodeType, namespace: Namespace, *args: Any, **keywords: Any) -> Any:
        if is_users(code.co_filename, namespace):
            code = compile_file(code.co_filename, namespace)
        return run_plainly(code, namespace, *args, **keywords)

    def use(exec_module: Any, run_code: Any) -> None:
        SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign]
        vars(runpy)["_run_code"] = run_code

    use(exec_module, run_code)
    return lambda: use(exec_plainly, run_plainly)
