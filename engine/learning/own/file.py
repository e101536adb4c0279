"""A file as the value of `--algo` or `--explore`."""

import hashlib
import tokenize
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from qtui.engine.errors import InputError
from qtui.engine.learning.own.program import Program, program_of
from qtui.engine.options import Name, Verbatim

LARGEST = 1_000_000  # bytes


def names_a_file(value: object) -> bool:
    return str(value).strip().lower().endswith(".py")


class OwnFile(str):
    """The name as it was typed, with what the file held then. A later edit makes a later run."""

    source: str
    program: Program | None = None

    @staticmethod
    def read(name: str) -> "OwnFile":
        """Read the file and run it. Only a name that the user has given may come here."""
        file, path = OwnFile(name), Path(name).expanduser()
        try:
            if not path.is_file() or path.stat().st_size > LARGEST:
                raise InputError(f"{name} is not a Python file that can be read. Check its path")
            with tokenize.open(path) as opened:
                file.source = opened.read()
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(getattr(error, "strerror", None) or str(error)) from None
        file.program = program_of(name, path.resolve(), file.source)
        return file

    @staticmethod
    def sealed(name: str, source: str) -> "OwnFile":
        """What a saved run names. It is never read or run, wherever it is passed."""
        file = _SealedFile(name)
        file.source = source
        return file

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode(errors="replace")).hexdigest()[:16]

    def __deepcopy__(self, memo: object) -> Self:
        return self


class _SealedFile(OwnFile, Verbatim):
    pass


@dataclass(frozen=True)
class Method(Name):
    """The name of a built-in method, or a Python file."""

    names: Collection[str]
    placeholder: str = "NAME|FILE.py"

    def parse(self, text: str) -> str:
        return OwnFile.read(text) if names_a_file(text) else super().parse(text)
