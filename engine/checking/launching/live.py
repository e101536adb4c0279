"""Run a notebook's cell under the watcher, in the notebook's own Python.

The functions that it calls were compiled before. Each gets watched code while the cell runs.
"""

import gc
import linecache
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from types import CodeType, FunctionType

from qtui.engine.learning.own.reach import nested
from qtui.engine.watching.execution import Execution
from qtui.engine.watching.importing import Namespace, is_users, watch_imports
from qtui.engine.watching.running import Runner


def run_cell(
    file: str, namespace: Namespace, name_of: Callable[[str], str]
) -> tuple[Execution, BaseException | None]:
    """With the error that ended it. A cell's `file` is its key in `linecache`."""
    execution, failure = Execution(Path(name_of(file)), sys.executable), None
    runner = Runner(execution.receive)
    plain: dict[int, tuple[CodeType, CodeType]] = {}  # each watched code and its twin, by its id

    def compiled(file: str, namespace: Namespace) -> CodeType:
        linecache.checkcache(file)
        name = name_of(file) if name_of(file) not in execution.sources else file
        watched = runner.compile(source := "".join(linecache.getlines(file)), name, namespace)
        twins = {_key(code): code for code in nested(compile(source, file, "exec"))}
        for code in nested(watched):
            plain[id(code)] = code, twins.get(_key(code), code)
        return watched

    with ExitStack() as undo:
        runner.watcher.install()
        undo.callback(runner.watcher.uninstall)
        for home, functions in _users_functions(namespace).items():
            with suppress(SyntaxError):  # a cell that awaits, or a file in the middle of an edit
                codes = list(nested(compiled(home, functions[0].__globals__)))
                is_cell = functions[0].__globals__ is namespace
                for function in functions:
                    own = function.__code__
                    found = [code for code in codes if _key(code) == _key(own)]
                    # A file may have been edited since it was imported.
                    if len(found) == 1 and (is_cell or plain[id(found[0])][1] == own):
                        function.__code__, plain[id(found[0])] = found[0], (found[0], own)
        undo.callback(watch_imports(compiled))
        try:
            exec(compiled(file, namespace), namespace)
        except BaseException as error:
            runner.fail(failure := error)
        runner.finish()
    for function in _functions():
        if id(function.__code__) in plain:
            function.__code__ = plain[id(function.__code__)][1]
    return execution, failure


def _functions() -> list[FunctionType]:
    """All that exist: methods, closures and what decorators hold are among them."""
    return [each for each in gc.get_objects() if type(each) is FunctionType]


def _users_functions(namespace: Namespace) -> dict[str, list[FunctionType]]:
    by_file = defaultdict(list)
    for function in _functions():
        if function.__name__ != "<module>":  # the cell that called us is one too
            by_file[function.__code__.co_filename].append(function)
    homes = {file: functions[0].__globals__ for file, functions in by_file.items()}
    own = (file for file, home in homes.items() if home is namespace or is_users(file, home))
    return {file: by_file[file] for file in own}


def _key(code: CodeType) -> tuple[object, ...]:
    """What a function's watched code has in common with its plain code."""
    return code.co_qualname, code.co_firstlineno, code.co_freevars
