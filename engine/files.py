"""Reading and writing users' files, with faults turned into one-line messages."""

import io
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from qtui.engine.errors import InputError
from qtui.engine.outputs import Output, remember


@contextmanager
def reading(path: Path, most_bytes: int) -> Iterator[None]:
    """Refuse an oversized file at once, and name the file in whatever goes wrong."""
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path}: larger than the limit of {most_bytes / 1e6:,.0f} MB")
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror or error})") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8") from error


def read_text(path: Path, most_bytes: int) -> str:
    with reading(path, most_bytes), as_text_file(path.open("rb")) as file:
        return file.read()


def as_text_file(file: BinaryIO) -> TextIO:
    """Seekable text from UTF-8, or from the UTF-16 that Windows PowerShell's `>` writes."""
    file = file if file.seekable() else io.BytesIO(file.read())
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    return io.TextIOWrapper(file, encoding)


@contextmanager
def writing(path: Path, kind: Output | None = None) -> Iterator[BinaryIO]:
    """Write a file whole or not at all: a failure leaves what was there before.

    Given its `kind`, `may_replace` will know the file as qtui's own.
    """
    target = path.resolve()
    draft = target.parent / f".{target.name}.{os.getpid()}.part"
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                yield file
            return
        with draft.open("wb") as file:
            with suppress(OSError):  # there is no earlier file, or the disk keeps no permissions
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
        if kind:
            remember(target, kind)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot write it ({error.strerror or error})")
