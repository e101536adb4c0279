"""A user's functions, from a file or from Python, made ready to be recorded and compiled."""

import hashlib
import re
import sys
import tokenize
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.kernel import checked
from qtui.engine.learning.own.definitions import definition_of, rounds_alike, source_of
from qtui.engine.learning.own.reach import MODULE, Reach
from qtui.engine.learning.own.recording import RECORDERS, recorded
from qtui.engine.learning.rules.rule import Listing
from qtui.engine.trust import require_named

LARGEST = 1_000_000  # bytes

# What each function is given, and how many of those it must take.
PARAMETERS = {
    "target": (("reward", "gamma", "next_values", "param"), 3),
    "learn": (("agent", "step", "memory"), 2),
    "memory": (("states", "actions"), 2),
    "probabilities": (("values", "visits", "epsilon", "param"), 1),
    "epsilon": (("step", "episode", "param"), 2),
    "initial_values": (("world", "param"), 1),
}

_of_files: dict[tuple[str, Path], tuple["Program", dict[Path, bytes]]] = {}  # with its neighbours
_of_functions: dict[tuple[str, str], "Program"] = {}


def program_in_file(name: str) -> "Program":
    """A file runs once, and again after each edit to it or to a module beside it."""
    require_named(name)
    try:
        path = Path(name).expanduser().resolve()
        if not path.is_file() or path.stat().st_size > LARGEST:
            raise InputError(f"{name} is not a Python file that can be read. Check its path")
        with tokenize.open(path) as file:
            source = file.read()
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None
    program, neighbours = _of_files.get((name, path), (None, {}))
    if not (program and program.listing.source == source and neighbours == _read(neighbours)):
        program = Program(str(name), str(path), source)
        with program.locating_errors(), _importing_from(path.parent) as imported:
            exec(compile(source, str(path), "exec", dont_inherit=True), program.names)
        program.adopt({role: program.names.get(role) for role in PARAMETERS})
        _of_files[name, path] = program, _read(imported)
    return program


def program_of_function(function: FunctionType, role: str) -> "Program":
    """It keeps the global names as they are now, so that a later cell changes no open run."""
    code, name = function.__code__, f"{function.__name__.strip('<>')}()"
    program = Program(name, code.co_filename, source_of(function))

    def moved(value: Any) -> Any:
        if not (isinstance(value, FunctionType) and value.__globals__ is function.__globals__):
            return value
        copy = FunctionType(value.__code__, program.names, None, None, value.__closure__)
        copy.__defaults__, copy.__kwdefaults__ = value.__defaults__, value.__kwdefaults__
        vars(copy).update(vars(value))
        return copy

    program.names |= {k: moved(v) for k, v in function.__globals__.items() if k != "__name__"}
    has_memory = role == "learn" and code.co_argcount > 2
    program.adopt({role: moved(function), "memory": has_memory and program.names.get("memory")})
    for unused in program.names.keys() - program.reach.names - {"MOST_UPDATES"}:
        if not unused.startswith("__"):
            del program.names[unused]  # or it would keep a notebook's old data in memory
    known = _of_functions.get((name, program.key))
    if known and not known.reach.changed():
        return known
    _of_functions[name, program.key] = program
    return program


class Program:
    def __init__(self, name: str, file: str, source: str) -> None:
        self.name, self.file, self.listing = name, file, Listing(source, [])
        self.is_file = not name.endswith("()")
        self.digest = _digest(source)
        self.names: dict[str, Any] = {"__name__": MODULE, "__file__": file, **RECORDERS}
        self.rounds_alike = True  # whether the functions in use give the same bits when compiled
        self.fault: InputError | None = None  # once it is known to keep hidden state

    def adopt(self, found: dict[str, Any]) -> None:
        self.functions = {role: each for role, each in found.items() if callable(each)}
        self.reach = Reach(self.functions)
        self.key = _digest(repr((self.digest, list(self.functions), self.reach.checksums)))

    def parameters(self, role: str) -> tuple[str, ...]:
        """The names that a function gives to its parameters."""
        function, (given, least) = self.functions[role], PARAMETERS[role]
        if not (isinstance(function, FunctionType) and function.__globals__ is self.names):
            raise self.refusal(None, f"define {role} with def, and with no decorator")
        code = function.__code__
        if role == "learn":
            given = given[: (least := 2 + ("memory" in self.functions))]
        if code.co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR):
            raise self.refusal(code.co_firstlineno, f"define {role} with no yield and no async")
        has_more = code.co_kwonlyargcount or code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)
        if has_more or not least <= code.co_argcount <= len(given):
            usual = f"write it as def {role}({', '.join(given[:least])}):"
            raise self.refusal(code.co_firstlineno, usual)
        return code.co_varnames[: code.co_argcount]

    def takes_param(self, role: str) -> bool:
        return "param" in PARAMETERS[role][0][: len(self.parameters(role))]

    def function(self, role: str, slot: int) -> Callable[..., Any]:
        """A copy that takes the tape and then all its role's arguments, and records its lines."""
        self.parameters(role)
        function = self.functions[role]
        reach = Reach({role: function})
        used = [each for each in reach.functions if each.__globals__ is self.names]
        for each in used:
            is_here = each.__code__.co_filename == self.file
            found = definition_of(each, self.listing.source if is_here else source_of(each))
            self.rounds_alike &= bool(found and rounds_alike(found, {f.__name__ for f in used}))
        copy = recorded(function, len(PARAMETERS[role][0]), slot, self.listing)
        # numba refuses to write to a constant, but misses `.flat` and default arguments.
        defaults = (value for each in used for value in each.__defaults__ or ())
        if not (reach.reads("flat") or any(isinstance(value, np.ndarray) for value in defaults)):
            for each in (copy, *used):
                checked(each)
        return copy

    def refusal(self, line: int | None, problem: str) -> InputError:
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {problem}")

    def line_of(self, error: BaseException) -> int | None:
        """The last line of this file that an error passed through, or that its message names."""
        if isinstance(error, SyntaxError) and error.filename == self.file:
            return error.lineno
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.file]
        named = re.search(rf'{re.escape(Path(self.file).name)}(?:", line | \()(\d+)', str(error))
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


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
