"""A user's Python file or function, as the value of `--algo`, `--explore` or `--init`."""

import hashlib
import re
import sys
import tokenize
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS
from pathlib import Path
from types import FunctionType
from typing import Any, Self

from qtui.engine.errors import InputError
from qtui.engine.learning.own.compiling import allow_compiling, rounds_alike
from qtui.engine.learning.own.reach import MODULE, Reach
from qtui.engine.learning.own.recording import RECORDERS, definition_of, recorded, source_of
from qtui.engine.learning.rules.rule import Listing
from qtui.engine.options import Verbatim
from qtui.engine.trust import Named

LARGEST = 1_000_000  # bytes
LONGEST_LABEL = 24

# The functions that each setting looks for.
FUNCTIONS = {
    "algo": ("learn", "target"),
    "explore": ("probabilities", "epsilon"),
    "init": ("initial_values",),
}
# What each function is given, and how many of those it must take.
PARAMETERS = {
    "target": (("reward", "gamma", "next_values", "param"), 3),
    "learn": (("agent", "step", "memory"), 2),
    "memory": (("states", "actions"), 2),
    "probabilities": (("values", "visits", "epsilon", "param"), 1),
    "epsilon": (("step", "episode", "param"), 2),
    "initial_values": (("world", "param"), 1),
}


class OwnCode(Verbatim):
    """Its name, with the code as it was when the user named it. A later edit makes a later run.

    Code that the user has not named is never read, and stays a plain `str`.
    """

    def __new__(cls, name: str, *_: str) -> Self:
        return super().__new__(cls, name)

    def __init__(self, name: str, file: str, source: str) -> None:
        self.file, self.listing, self.digest = file, Listing(source, []), _digest(source)
        self.names: dict[str, Any] = {"__name__": MODULE, "__file__": file, **RECORDERS}
        self.rounds_alike = True  # whether the functions in use give the same bits when compiled

    def __eq__(self, other: object) -> bool:
        """Two functions may have the same name."""
        return self is other if isinstance(other, OwnCode) else str(self) == other

    __ne__, __hash__ = object.__ne__, str.__hash__

    def adopt(self, found: dict[str, Any]) -> None:
        """Take these functions, by their roles, and note the values that they can reach."""
        self.functions = {role: each for role, each in found.items() if callable(each)}
        self.reach = Reach(self.functions)
        self.key = _digest(repr((self.digest, self.reach.checksums)))

    def serves(self, setting: str) -> list[str]:
        """The functions that it defines for a setting."""
        return [role for role in FUNCTIONS[setting] if role in self.functions]

    def parameters(self, role: str) -> tuple[str, ...]:
        """The names that a function gives to its parameters, which must fit its role."""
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

    def function(self, role: str) -> Callable[..., Any]:
        """A copy that takes the tape and then all its role's arguments, and records its lines."""
        self.parameters(role)
        function = self.functions[role]
        reached = Reach({role: function}).functions
        used = [each for each in reached if each.__globals__ is self.names]
        for each in used:
            is_here = each.__code__.co_filename == self.file
            found = definition_of(each, self.listing.source if is_here else source_of(each))
            self.rounds_alike &= bool(found and rounds_alike(found, {f.__name__ for f in used}))
        copy = recorded(function, len(PARAMETERS[role][0]), role in FUNCTIONS["algo"], self.listing)
        allow_compiling([copy, *used])
        return copy

    def refusal(self, line: int | None, problem: str) -> InputError:
        return InputError(f"{self}{f', line {line}' if line else ''}: {problem}")

    def line_of(self, error: BaseException) -> int | None:
        """The last line of this file that an error passed through, or that its message names."""
        if isinstance(error, SyntaxError) and error.filename == self.file:
            return error.lineno
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.file]
        named = re.search(rf'{re.escape(Path(self.file).name)}(?:", line | \()(\d+)', str(error))
        return lines[-1] if lines else int(named[1]) if named else None

    def blame(self, error: BaseException, last_line: int | None = None) -> InputError:
        """An error in this code, as one line that says where it is."""
        text = " ".join(str(error.msg if isinstance(error, SyntaxError) else error).split())[:200]
        if "destination is read-only" in text:
            text = "qtui's arrays are only for reading. Change Q with agent.update(s, a, target)"
        elif not isinstance(error, InputError):
            text = f"{type(error).__name__}: {text}".removesuffix(": ")
        return self.refusal(self.line_of(error) or last_line, text)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self.blame(error) from error


_of_files: dict[tuple[str, Path], tuple[OwnCode, dict[Path, bytes]]] = {}  # with its neighbours
_of_functions: dict[tuple[str, str], OwnCode] = {}


def names_code(value: object) -> bool:
    """A file such as `rule.py`, or a function, which a save lists as `rule()`."""
    return callable(value) or str(value).strip().lower().endswith((".py", "()"))


def label_of(name: str) -> str:
    return str(name) if len(name) <= LONGEST_LABEL else Path(name).name


def own_code(value: object, setting: str) -> str:
    """The code, if the user has named it. A file is read again, so a new run has its last edit."""
    if isinstance(value, FunctionType):
        return _of_function(value, _role(value, setting))
    if callable(value):
        raise InputError(f"give a function made by def or lambda, not a {type(value).__name__}")
    if isinstance(value, OwnCode):
        return value if value.endswith("()") else _in_file(str(value))
    return _in_file(value.strip()) if isinstance(value, Named) else str(value)


def _in_file(name: str) -> OwnCode:
    """A file runs once, and again after each edit to it or to a module beside it."""
    try:
        path = Path(name).expanduser().resolve()
        if not path.is_file() or path.stat().st_size > LARGEST:
            raise InputError(f"{name} is not a Python file that can be read. Check its path")
        with tokenize.open(path) as file:
            source = file.read()
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None
    code, neighbours = _of_files.get((name, path), (None, {}))
    if not (code and code.listing.source == source and neighbours == _read(neighbours)):
        code = OwnCode(name, str(path), source)
        with code.locating_errors(), _importing_from(path.parent) as imported:
            exec(compile(source, str(path), "exec", dont_inherit=True), code.names)
        code.adopt({role: code.names.get(role) for role in PARAMETERS})
        _of_files[name, path] = code, _read(imported)
    return code


def _of_function(function: FunctionType, role: str) -> OwnCode:
    """It keeps the global names that it uses as they are now, so a later cell changes no run."""
    name, file = f"{function.__name__.strip('<>')}()", function.__code__.co_filename
    code, names = OwnCode(name, file, source_of(function)), function.__globals__

    def moved(value: Any) -> Any:
        if not (isinstance(value, FunctionType) and value.__globals__ is names):
            return value
        copy = FunctionType(value.__code__, code.names, None, value.__defaults__, value.__closure__)
        copy.__kwdefaults__, copy.__dict__ = value.__kwdefaults__, dict(vars(value))
        return copy

    has_memory = role == "learn" and function.__code__.co_argcount > 2
    found = {role: function, "memory": has_memory and names.get("memory")}
    used = names.keys() & {"MOST_UPDATES", *Reach(found).names} - {"__name__"}
    code.names |= {each: moved(names[each]) for each in used}
    code.adopt({role: moved(each) for role, each in found.items()})
    if (known := _of_functions.get((name, code.key))) and not known.reach.changed():
        return known
    _of_functions[name, code.key] = code
    return code


def _role(function: FunctionType, setting: str) -> str:
    """Which of a setting's functions it is: by its name, or else by its parameters."""
    code = function.__code__
    first = code.co_varnames[:1]
    if function.__name__ in FUNCTIONS[setting]:
        return function.__name__
    if setting == "algo":
        return "learn" if first == ("agent",) or code.co_argcount == 2 else "target"
    if setting == "explore":
        return "epsilon" if first == ("step",) else "probabilities"
    return "initial_values"


@contextmanager
def _importing_from(folder: Path) -> Iterator[list[Path]]:
    """Let a file import its neighbours, as `python FILE` does. Lists them, and keeps none."""
    known, neighbours = set(sys.modules), list[Path]()
    before = sys.path, sys.dont_write_bytecode
    sys.path, sys.dont_write_bytecode = [*sys.path, str(folder)], True
    try:
        yield neighbours
    finally:
        sys.path, sys.dont_write_bytecode = before
        for name in set(sys.modules) - known:
            if (path := Path(getattr(sys.modules[name], "__file__", None) or "")).parent == folder:
                neighbours.append(path)
                del sys.modules[name]


def _read(paths: Iterable[Path]) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in paths if path.is_file()}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
