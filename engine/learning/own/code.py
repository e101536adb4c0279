"""A Python file or a function as the value of `--algo`, `--explore` or `--init`."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType

from qtui.engine.errors import InputError
from qtui.engine.learning.own.program import Program, program_in_file, program_of_function
from qtui.engine.options import Name, Verbatim
from qtui.engine.trust import Named

LONGEST_LABEL = 24

# The functions that each setting looks for, the preferred one first.
FUNCTIONS = {
    "algo": ("learn", "target"),
    "explore": ("probabilities", "epsilon"),
    "init": ("initial_values",),
}


class OwnCode(Verbatim):
    """Its name, with the code as it was when it was named. A later edit makes a later run."""

    program: Program | None = None  # None if the user has not named it, so that it was never read

    def serves(self, setting: str) -> list[str]:
        """The functions that it defines for a setting."""
        defined = self.program.functions if self.program else {}
        return [name for name in FUNCTIONS[setting] if name in defined]

    def __eq__(self, other: object) -> bool:
        """Two functions may have the same name."""
        theirs = getattr(other, "program", None)
        differs = self.program and theirs and self.program.key != theirs.key
        return str.__eq__(self, other) is True and not differs

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def names_code(value: object) -> bool:
    """A file such as `rule.py`, or a function, which a save lists as `rule()`."""
    return callable(value) or str(value).strip().lower().endswith((".py", "()"))


def own_code(value: object, setting: str) -> OwnCode:
    """A file is read again each time, so that each new run has the latest edit."""
    program = getattr(value, "program", None)
    if isinstance(value, FunctionType):
        program = program_of_function(value, _role(value, setting))
    elif callable(value):
        raise InputError(f"give a function made by def or lambda, not a {type(value).__name__}")
    elif isinstance(value, Named) or (program and program.is_file):
        program = program_in_file(Named(str(value).strip()))
    code = OwnCode(program.name if program else value)
    code.program = program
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


def label_of(name: str) -> str:
    return str(name) if len(name) <= LONGEST_LABEL else Path(name).name


@dataclass(frozen=True)
class Method(Name):
    """The name of a built-in method, or the user's own."""

    placeholder: str = "NAME|FILE.py"
    setting: str = field(kw_only=True)
    takes_objects = True

    def parse(self, text: object) -> str:
        if names_code(text):
            return own_code(text, self.setting)
        if not isinstance(text, str | os.PathLike):
            raise InputError(f"give a name, a Python file or a function, not {type(text).__name__}")
        return super().parse(str(text).strip())
