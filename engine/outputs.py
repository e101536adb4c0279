"""Which files qtui may replace without asking: its own earlier outputs, and no others.

What a file holds cannot settle that, since a user's own Q-table looks just like an exported one.
So each output's checksum is noted in the user's state folder. A lost note costs only a question.
"""

import hashlib
import json
import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from qtui.engine.errors import InputError, not_installed


class Output(NamedTuple):
    """A kind of file that qtui writes. Declare each beside the code that writes it."""

    name: str  # as in "an earlier Q-table"
    suffixes: tuple[str, ...] = ()  # none for any
    replaceable: bool = True  # false for work that no command would bring back
    plotted: tuple[str, ...] = ()  # the suffixes that only matplotlib can write

    def check_name(self, path: Path) -> None:
        if self.suffixes and path.suffix.lower() not in self.suffixes:
            *others, last = self.suffixes
            listed = f"{', '.join(others)} or {last}" if others else last
            raise InputError(f"{path}: end the name with {listed}")
        if path.suffix.lower() in self.plotted and not find_spec("matplotlib"):
            raise not_installed(f"a {path.suffix.lower()} file", "matplotlib")


Q_TABLE = Output("Q-table", (".npy", ".csv"))
SUFFIX = ".qtui"  # of a saved run
SAVED_RUN = Output("saved run", (SUFFIX,), replaceable=False)


def is_saved_run(name: str) -> bool:
    return name.lower().endswith(SUFFIX)


def may_replace(path: Path, kind: Output) -> bool:
    """Whether writing here loses nothing but an earlier, unedited output of this kind."""
    with suppress(OSError, ValueError):
        if not path.is_file() or path.stat().st_size == 0:  # nothing, a pipe or a device
            return True
        noted = json.loads(_note_of(path).read_bytes())
        return kind.replaceable and bool(noted == _facts(path, kind))
    return False


def remember(path: Path, kind: Output) -> None:
    """Note that qtui has just written this file."""
    if not kind.replaceable:
        return
    with suppress(OSError):
        note = _note_of(path)
        note.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        note.parent.mkdir(mode=0o700, exist_ok=True)
        note.write_text(json.dumps(_facts(path, kind)))
        for other in note.parent.glob(f"{note.name[:2]}*"):  # tidy a few at each write
            with suppress(ValueError, LookupError):
                if not Path(json.loads(other.read_bytes())["path"]).exists():
                    other.unlink()


def _facts(path: Path, kind: Output) -> dict[str, str]:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return {"path": str(path.resolve()), "kind": kind.name, "sha256": checksum}


def _note_of(path: Path) -> Path:
    from platformdirs import user_state_path

    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]
    return user_state_path("qtui") / "outputs" / name
