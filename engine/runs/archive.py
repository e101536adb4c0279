"""A zip of one JSON text and named NumPy arrays, read without trusting any size that it states."""

import io
import lzma
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from qtui.engine.errors import InputError
from qtui.engine.files import reading, writing

Arrays = dict[str, NDArray[Any]]

TEXT = "run.json"
MOST_BYTES = 2_000_000_000  # packed or unpacked
MOST_TEXT_BYTES = 200_000_000
MOST_HEADER_BYTES = 1024

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    tokenize.TokenError,
    msgspec.DecodeError,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    ValueError,
)


def write_archive(path: Path, text: bytes, arrays: Arrays) -> None:
    with (
        writing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(TEXT, text)
        for whole in arrays.items():
            for name, array in _fields(*whole):
                with archive.open(f"{name}.npy", "w") as member:
                    np.lib.format.write_array(
                        member, np.ascontiguousarray(array), version=(1, 0), allow_pickle=False
                    )


class Archive:
    def __init__(self, packed: zipfile.ZipFile) -> None:
        self._zip = packed
        unpacked = sum(member.file_size for member in packed.infolist())
        if unpacked > MOST_BYTES or packed.getinfo(TEXT).file_size > MOST_TEXT_BYTES:
            raise InputError(f"it unpacks to {unpacked / 1e6:,.0f} MB, which is past the limit")
        self.text = self._read(TEXT, MOST_TEXT_BYTES)

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._zip.NameToInfo

    def fill(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        """Read into an array of the expected shape. Numbers may be stored at any width."""
        for part, field in _fields(name, array):
            member = io.BytesIO(self._read(f"{part}.npy", MOST_HEADER_BYTES + 8 * field.size))
            np.lib.format.read_magic(member)
            shape, transposed, dtype = np.lib.format.read_array_header_1_0(member)
            require(shape == field.shape and dtype.kind == field.dtype.kind, part)
            stored = np.frombuffer(member.read(), dtype)
            field[...] = stored = stored.reshape(shape, order="F" if transposed else "C")
            require(np.array_equal(field, stored, equal_nan=True), part)
        return array

    def _read(self, name: str, most_bytes: int) -> bytes:
        size = self._zip.getinfo(name).file_size
        require(size <= most_bytes, name)
        with self._zip.open(name) as member:
            return member.read(size)


def rewrite_archive(path: Path, original: bytes, text: bytes) -> None:
    """Write a copy that has another text."""
    with (
        zipfile.ZipFile(io.BytesIO(original)) as old,
        writing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in dict.fromkeys(old.namelist()):
            new.writestr(name, text if name == TEXT else old.read(name))


def read_packed(path: Path) -> bytes:
    with reading(path, MOST_BYTES), path.open("rb") as file:
        return file.read(path.stat().st_size)  # no more, since a device may have no end


@contextmanager
def opened(packed: bytes) -> Iterator[Archive]:
    """Whatever is found wrong with it while it is open becomes one line."""
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as members:
            yield Archive(members)
    except InputError:
        raise
    except _DAMAGE as error:
        cause = " ".join(str(error).split())[:100].strip('"')
        raise InputError(f"damaged, or not a saved run ({cause}). Get a fresh copy") from None


def require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"something is wrong in its {part}")


def _fields(name: str, array: NDArray[Any]) -> list[tuple[str, NDArray[Any]]]:
    """Records are stored field by field, so that their layout in memory is free to change."""
    names = array.dtype.names
    return [(f"{name}.{field}", array[field]) for field in names] if names else [(name, array)]
