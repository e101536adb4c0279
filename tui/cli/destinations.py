"""The files that a command writes. None replaces a user's work unasked."""

import csv
import io
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from qtui.engine.errors import InputError, located
from qtui.engine.files import writing
from qtui.engine.outputs import SAVED_RUN, Output, may_replace
from qtui.engine.separated import as_text
from qtui.tui.console import complain


def check_outputs(args: Namespace, kinds: Mapping[str, Output]) -> None:
    """Refuse, before the work starts, a file that one of these flags must not or cannot write."""
    values = {"--" + name.replace("_", "-"): value for name, value in vars(args).items()}
    inputs = [value for flag, value in values.items() if value and flag not in kinds]
    flags: dict[Path, str] = {}
    for flag, kind in kinds.items():
        if (path := values[flag]) is None:
            continue
        _check_place(path)
        is_resumed = kind is SAVED_RUN and _names(args.world, path)  # the longer run holds it all
        if _names(inputs, path) and not is_resumed:
            raise InputError(f"{path}: that is one of the inputs. Choose another name")
        if (other := flags.setdefault(path.resolve(), flag)) != flag:
            raise InputError(f"{path}: {other} and {flag} need a file each")
        with located(flag):
            kind.check_name(path)
        if not (args.force or is_resumed or may_replace(path, kind)):
            _ask_to_replace(path, kind)


def write(path: Path, kind: Output, content: bytes) -> None:
    with writing(path, kind) as file:
        file.write(content)


@contextmanager
def writing_in_parts(path: Path, kind: Output) -> Iterator[Callable[[Iterable[bytes]], None]]:
    """Yields a function that adds one part, such as a seed's rows, after a first: the header.

    If the work stops early, the whole parts are kept under a name that says they are not all.
    """
    ends: list[int] = []

    def add(part: Iterable[bytes]) -> None:
        file.writelines(part)
        if file.seekable():
            ends.append(file.tell())

    with writing(path, kind) as file:
        try:
            yield add
        except (KeyboardInterrupt, InputError):
            if len(ends) > 1 and Path(file.name) != path:
                with suppress(OSError):
                    file.truncate(ends[-1])
                    file.close()  # Windows renames no open file
                    kept = Path(file.name).rename(_unused_partial(path.resolve()))
                    complain(f"stopped early; what had finished is in {kept}")
            raise


def csv_line(fields: Iterable[object]) -> bytes:
    """No name in it is taken for a formula by a spreadsheet."""
    csv.writer(text := io.StringIO(), lineterminator="\n").writerow(
        as_text(field) if isinstance(field, str) else field for field in fields
    )
    return text.getvalue().encode()


def _unused_partial(path: Path) -> Path:
    names = (f"{path.stem}.partial{f'-{n}' if n > 1 else ''}{path.suffix}" for n in count(1))
    return next(each for each in map(path.with_name, names) if not os.path.lexists(each))


def _check_place(path: Path) -> None:
    folder = path.resolve().parent
    if path.is_dir() or not folder.is_dir():
        problem = "that is a folder" if path.is_dir() else "there is no such folder"
        raise InputError(f"{path}: cannot write it, since {problem}")
    if (path.is_file() or not path.exists()) and not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot write it, since its folder is read-only")


def _names(value: object, path: Path) -> bool:
    """Whether an argument names this file, alone or in a list."""
    if isinstance(value, list):
        return any(_names(each, path) for each in value)
    for name in (str(value), *str(value).split(",")):
        with suppress(OSError, ValueError):  # most arguments are no files
            if path.samefile(name.strip()):
                return True
    return False


def _ask_to_replace(path: Path, kind: Output) -> None:
    found = f"{path} exists"
    if kind.replaceable:
        found += f", and qtui does not know it as its own earlier {kind.name}"
    if sys.stdin and sys.stdin.isatty():
        complain(f"{found}. Replace it? [y/N]")
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    raise InputError(f"{found}. It is kept: choose another name, or add --force")
