"""All that a user's functions can reach outside themselves, and a checksum of each value there.

If a checksum changes, the code keeps something that qtui could not rewind. The checksums also tell
compiled code apart, since compiling freezes these values into it.
"""

import dis
import hashlib
import pickle
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

# The `__name__` that users' code runs under. Cached machine code imports it, so it must exist.
MODULE = __package__
_STANDARD_LIBRARY = str(Path(dis.__file__).parent)


class Reach:
    def __init__(self, functions: Mapping[str, Any]) -> None:
        self._places = [(name, functions) for name in functions]  # each name, and what holds it
        self.functions: list[FunctionType] = []  # the user's own, with those that they use
        for name, holder in self._places:  # which grows meanwhile
            for function in _Checksum(holder.get(name)).functions:
                if function not in self.functions:
                    self.functions.append(function)
                    used = dict.fromkeys(_names_in(function, "LOAD_GLOBAL", "STORE_GLOBAL"))
                    self._places += [(each, function.__globals__) for each in used]
        self.names = {name for name, _ in self._places}
        self.checksums = self._checksums_now()

    def changed(self) -> str | None:
        """The name of a value that is no longer what it was at first."""
        compared = zip(self.checksums, self._checksums_now(), strict=True)
        return next((old[0] for old, new in compared if old != new), None)

    def _checksums_now(self) -> list[tuple[str, bytes]]:
        return [(name, _Checksum(holder.get(name)).hash.digest()) for name, holder in self._places]


class _Checksum(pickle.Pickler):
    """Hashes a value's pickle, which is never loaded. The user's functions, classes and modules
    count by what they hold, where a pickle would have only their names."""

    def __init__(self, value: object) -> None:
        self.hash, self.functions = hashlib.sha256(), list[FunctionType]()
        super().__init__(SimpleNamespace(write=self.hash.update), protocol=4)
        try:
            self.dump(value)
        except Exception:  # such as an open file, or an iterator: only a replay can judge those
            self.hash.update(b"%d" % id(value))

    def reducer_override(self, value: Any) -> Any:
        parts: object
        if isinstance(value, CodeType):
            parts = value.co_code, value.co_consts, value.co_names
        elif isinstance(value, FunctionType) and _is_users(value.__module__):
            self.functions.append(value)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            parts = value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), cells
        elif isinstance(value, ModuleType | type) and _is_users(_module_of(value)):
            parts = {name: held for name, held in vars(value).items() if not name.startswith("__")}
        elif isinstance(value, ModuleType):
            parts = value.__name__, vars(value).get("__version__")
        elif _changes_by_itself(value):
            parts = id(value)
        else:
            return NotImplemented
        return object, (), parts


def _changes_by_itself(value: object) -> bool:
    """A package's object may fill a cache as it is read, and any code may use NumPy's generator."""
    module = type(value).__module__
    is_of_package = not (_is_users(module) or module.partition(".")[0] in sys.stdlib_module_names)
    has_cache = is_of_package and hasattr(value, "__dict__") and not callable(value)
    return has_cache or value is np.random.rand.__self__  # type: ignore[attr-defined]


def _module_of(value: ModuleType | type) -> str:
    return value.__module__ if isinstance(value, type) else value.__name__


def _is_users(module: str) -> bool:
    """Whether it is neither installed, nor part of Python or qtui."""
    if module in (MODULE, "__main__") or module not in sys.modules:
        return True
    file = getattr(sys.modules[module], "__file__", None) or _STANDARD_LIBRARY
    is_library = "-packages" in file or file.startswith(_STANDARD_LIBRARY)
    return not (is_library or module.partition(".")[0] == "qtui")


def attributes_in(functions: list[FunctionType]) -> set[str]:
    """The names of the attributes that these functions read."""
    return {name for each in functions for name in _names_in(each, "LOAD_ATTR")}


def _names_in(function: FunctionType, *operations: str) -> list[str]:
    steps = (step for code in nested(function.__code__) for step in dis.get_instructions(code))
    return [step.argval for step in steps if step.opname in operations]


def nested(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of the functions that are defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)
