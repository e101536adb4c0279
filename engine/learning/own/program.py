"""A user's file, run: its functions, made ready to be recorded and compiled."""

import ast
import hashlib
import pickle
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from qtui.engine.errors import InputError
from qtui.engine.learning.own import inspection
from qtui.engine.learning.own.compiling import checked
from qtui.engine.learning.own.recording import RECORDERS, Statement, recorded

LONGEST_LABEL = 24

_programs: dict[tuple[str, Path], "Program"] = {}


def program_of(name: str, path: Path, source: str) -> "Program":
    """A file runs once, and again after each edit to it or to a module beside it."""
    known = _programs.get((name, path))
    if not (known and known.source == source and known.neighbours == _read(known.neighbours)):
        known = _programs[name, path] = Program(name, path, source)
    return known


def label_of(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else Path(name).name


class Program:
    def __init__(self, name: str, path: Path, source: str) -> None:
        self.name, self.path, self.source = name, path, source
        self.statements: list[Statement] = []
        # Cached machine code imports the module that its functions name, so name a real one.
        self.names: dict[str, Any] = {"__name__": __package__, "__file__": str(path)}
        with self.locating_errors(), _importing_from(path.parent) as neighbours:
            self._tree = ast.parse(source, str(path))
            exec(compile(self._tree, str(path), "exec", dont_inherit=True), self.names)
        self.neighbours = _read(neighbours)
        self.names |= RECORDERS
        self._definitions = {n.name: n for n in self._tree.body if isinstance(n, ast.FunctionDef)}
        self._in_use: dict[str, ast.FunctionDef] = {}

    def defines(self, name: str) -> bool:
        return callable(self.names.get(name))

    def parameters(self, name: str, wanted: str, least: int) -> list[str]:
        """The names that a function gives to the first of the `wanted` arguments."""
        node = self._definitions.get(name)
        if node is None or node.decorator_list:
            raise self.refusal(node, f"define {name} with def, and with no decorator")
        given = node.args
        names = [each.arg for each in (*given.posonlyargs, *given.args)]
        is_odd = given.vararg or given.kwarg or given.kwonlyargs
        if is_odd or not least <= len(names) <= len(wanted.split()):
            usual = ", ".join(wanted.split()[:least])
            raise self.refusal(node, f"write it as def {name}({usual}):")
        return names

    def function(self, name: str, arity: int, slot: int) -> Callable[..., Any]:
        """A copy that takes the tape and then `arity` arguments, and records what it does."""
        used = inspection.reachable(name, self._definitions)
        for node in used.values():
            if fault := inspection.hidden_state(node, self.names):
                raise self.refusal(*fault)
        for other in used.keys() - self._in_use.keys():
            if isinstance(self.names.get(other), FunctionType):
                checked(self.names[other])
        self._in_use |= used
        tree = recorded(used[name], self.source, arity, slot, self.statements)
        made: dict[str, Callable[..., Any]] = {}
        exec(compile(tree, str(self.path), "exec", dont_inherit=True), self.names, made)
        return checked(made[name])

    def reads(self, attribute: str) -> bool:
        """Whether a function in use names this attribute."""
        nodes = (node for function in self._in_use.values() for node in ast.walk(function))
        return any(isinstance(node, ast.Attribute) and node.attr == attribute for node in nodes)

    @property
    def rounds_alike(self) -> bool:
        """Whether it is sure to give the same bits in plain Python as compiled."""
        return all(inspection.rounds_alike(f, self._definitions) for f in self._in_use.values())

    @cached_property
    def is_self_contained(self) -> bool:
        """Whether its source and its constants are all that compiled code can depend on."""
        return inspection.imports(self._tree) <= {"math", "numpy", "__future__"}

    @cached_property
    def key(self) -> str:
        """Tells its machine code apart. Compiling freezes its constants, so they count too."""
        parts: list[object] = [self.source, id(self) * (not self.is_self_contained)]
        for name, value in self.names.items():
            if not (name.startswith("__") or callable(value) or isinstance(value, ModuleType)):
                try:
                    parts.append(pickle.dumps(value))
                except Exception:  # then it cannot be compiled in either
                    continue
        return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:16]

    def refusal(self, where: ast.AST | int | None, problem: str) -> InputError:
        line = where if isinstance(where, int) else getattr(where, "lineno", None)
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {problem}")

    def line_of(self, error: BaseException) -> int | None:
        """The last line of this file that an error passed through, or that its message names."""
        if isinstance(error, SyntaxError) and error.filename == str(self.path):
            return error.lineno
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(self.path)]
        named = re.search(rf'{re.escape(self.path.name)}(?:", line | \()(\d+)', str(error))
        return lines[-1] if lines else int(named[1]) if named else None

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self.refusal(self.line_of(error), described(error)) from error


def described(error: BaseException) -> str:
    """An error on one line."""
    text = " ".join(str(error.msg if isinstance(error, SyntaxError) else error).split())
    if "destination is read-only" in text:
        return "qtui's arrays are only for reading. Change Q with agent.update(s, a, target)"
    kind = "" if isinstance(error, InputError) else type(error).__name__
    return ": ".join(filter(None, (kind, text[:200])))


@contextmanager
def _importing_from(folder: Path) -> Iterator[list[Path]]:
    """Let a file import its neighbours, as `python FILE` does. Lists them, and keeps none."""
    known, wrote, neighbours = set(sys.modules), sys.dont_write_bytecode, list[Path]()
    searched, sys.path = sys.path, [*sys.path, str(folder)]
    sys.dont_write_bytecode = True
    try:
        yield neighbours
    finally:
        sys.path = searched
        sys.dont_write_bytecode = wrote
        for name in set(sys.modules) - known:
            if (path := Path(getattr(sys.modules[name], "__file__", None) or "")).parent == folder:
                neighbours.append(path)
                del sys.modules[name]


def _read(paths: list[Path] | dict[Path, bytes]) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in paths if path.is_file()}
