"""Reading and writing users' files, with faults turned into one-line messages."""

import io
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from qtui.engine.errors import InputError, located
from qtui.engine.outputs import Output, remember


@contextmanager
def reading(path: Path, most_bytes: int) -> Iterator[BinaryIO]:
    """The file, open and seekable. Whatever goes wrong while it is open gets the file's name."""
    with located(str(path)):
        try:
            with path.open("rb") as opened:
                file = opened if opened.seekable() else io.BytesIO(opened.read(most_bytes + 1))
                check_bytes(file, most_bytes)
                yield file
        except OSError as error:
            raise InputError(f"cannot read it ({error.strerror or error})") from error
        except UnicodeDecodeError as error:
            raise InputError("not UTF-8 text. Save it as UTF-8") from error


def check_bytes(file: BinaryIO, most: int) -> None:
    """Refuse an oversized file, and go back to the start of any other."""
    if file.seek(0, io.SEEK_END) > most:
        raise InputError(f"larger than the limit of {most / 1e6:,.0f} MB")
    file.seek(0)


def read_text(path: Path, most_bytes: int) -> str:
    with reading(path, most_bytes) as file, as_text_file(file) as text:
        return text.read()


def as_text_file(file: BinaryIO) -> TextIO:
    """Text from UTF-8, or from the UTF-16 that Windows PowerShell's `>` writes."""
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
