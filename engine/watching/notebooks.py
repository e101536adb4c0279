"""Run a notebook as Jupyter's Run All does, with no IPython. Shell lines are skipped."""

from __future__ import annotations

import ast
import importlib
import json
import os
import re
import runpy
import shlex
import sys
import tokenize
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

WRAPPERS = "time", "timeit", "capture", "prun", "qtui"  # magics that only wrap Python code
MAGIC = re.compile(  # with the indent and any assignment before it
    r"(\s*(?:[\w.,\[\] ]+=\s*(?=[!%]))?)(?:%+(\w+)\s*(.*)|[!?].*|pip3? install .*|[\w.*]+\?+\s*)"
)
BARE_MAGIC = re.compile(
    r"(pip|conda|cd|ls|pwd|mkdir|cat)( +[\w./~\"'-][^=\n]*)?\s*"
)  # a whole cell


def code_cells(path: Path) -> dict[str, str]:
    """Each code cell's text, by the name that tracebacks and reports give it."""
    cells = json.loads(path.read_bytes())["cells"]
    texts = ("".join(cell.get("source", "")) for cell in cells if cell["cell_type"] == "code")
    return {f"{path}, cell {number}": text for number, text in enumerate(texts, 1)}


def as_python(cell: str) -> str:
    """Magics become calls of `Shell`, as in IPython. Every line keeps its number."""
    indent = re.match(r"(?:\s*\n)?([ \t]*)", cell)[1]  # type: ignore[index]
    cell = re.sub(f"(?m)^{indent}", "", "%" * bool(BARE_MAGIC.fullmatch(cell)) + cell)
    if whole := re.match(r"(\s*)%%(\w+)(.*)\n?([\s\S]*)", cell):
        blank, name, argument, body = whole.groups()
        call = f"get_ipython().run_cell_magic({name!r}, {argument.strip()!r}, {body!r})"
        return f"{blank}\n{as_python(body)}" if name in WRAPPERS else call
    lines = cell.split("\n")
    for index, text in enumerate(lines):
        if MAGIC.fullmatch(text) and _is_between_statements(lines[:index]):
            last = index
            while text.endswith("\\") and (last := last + 1) < len(lines):
                text, lines[last] = text[:-1] + lines[last], ""
            start, name, argument = MAGIC.fullmatch(text).groups("")  # type: ignore[union-attr]
            call = f"get_ipython().run_line_magic({name!r}, {argument.strip()!r})"
            is_python = name in WRAPPERS and argument and not argument.startswith("-")
            lines[index] = start + (argument if is_python else call)
    return "\n".join(lines)


def _is_between_statements(before: list[str]) -> bool:
    """Inside a string or brackets, a line that looks like a magic is not one."""
    try:
        list(tokenize.generate_tokens((f"{text}\n" for text in before).__next__))
    except (tokenize.TokenError, SyntaxError):
        return False
    return True


class Shell:
    """What `get_ipython()` returns. It obeys the magics that later cells may depend on."""

    def __init__(self, namespace: dict[str, Any], compile_cell: Callable[..., CodeType]) -> None:
        self._namespace, self._compile_cell = namespace, compile_cell
        self._loop: Any = None
        namespace.update(get_ipython=lambda: self, display=lambda *values, **_: print(*values))

    def run_notebook(self, cells: dict[str, str]) -> None:
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        for name, text in cells.items():
            code = self._compile_cell(as_python(text), name, self._namespace, flags)
            flags |= code.co_flags & annotations.compiler_flag  # it holds for later cells too
            if awaited := eval(code, self._namespace):
                self._loop = self._loop or importlib.import_module("asyncio").new_event_loop()
                self._loop.run_until_complete(awaited)

    def run_line_magic(self, name: str, argument: str) -> Any:
        path = Path(argument.strip("'\"")).expanduser()
        if name == "cd":
            with suppress(OSError):  # IPython goes on too
                os.chdir(path)
        elif name == "env" and (setting := re.fullmatch(r"(\w+)[= ](.*)", argument)):
            os.environ[setting[1]] = setting[2]
        elif name == "pylab":
            exec("import numpy, matplotlib; from pylab import *", self._namespace)
        elif name == "run":
            self._run(*(word.strip("'\"") for word in shlex.split(argument, posix=False)))
        return str(Path.cwd()) if name == "pwd" else []

    def run_cell_magic(self, name: str, argument: str, body: str) -> None:
        if name in ("writefile", "file"):
            path = Path(argument.removeprefix("-a ").strip(" '\""))
            with path.open("a" if argument.startswith("-a ") else "w", encoding="utf-8") as file:
                print(body.removesuffix("\n"), file=file)
            importlib.invalidate_caches()

    def system(self, command: str) -> None:
        """A shell line."""

    def _run(self, file: str, *arguments: str) -> None:
        if file == "-i":  # the script sees the notebook's variables, as it always does here
            self._run(*arguments)
        elif file.endswith(".ipynb"):
            self.run_notebook(code_cells(Path(file)))
        elif Path(file := file.removesuffix(".py") + ".py").is_file():
            before, sys.argv = sys.argv, [file, *arguments]
            self._namespace.update(runpy.run_path(file, self._namespace, "__main__"))
            sys.argv = before
