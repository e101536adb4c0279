"""A zip of one JSON text and named NumPy arrays, read without trusting any size that it states."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray

from qtui.engine.errors import InputError, located
from qtui.engine.files import reading, writing

Arrays = dict[str, NDArray[Any]]

TEXT = "run.json"
MOST_BYTES = 2_000_000_000  # packed or unpacked
MOST_TEXT_BYTES = 200_000_000
MOST_HEADER_BYTES = 1024


def write_archive(path: Path, text: bytes, arrays: Arrays, copied: "Archive | None" = None) -> None:
    """With the arrays of another archive too, if one is `copied`."""
    members = {TEXT: text} | (copied.arrays_as_stored() if copied else {})
    with writing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
        for whole in arrays.items():
            for name, array in _fields(*whole):
                with archive.open(f"{name}.npy", "w") as opened:
                    np.save(opened, np.ascontiguousarray(array), allow_pickle=False)


class Archive:
    """It is held in memory, so its file may be replaced. Read it only while `checking`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with reading(path, MOST_BYTES) as file:
            packed = file.read(path.stat().st_size)  # no more, since a device may have no end
        with self.checking():
            self._zip = ZipFile(io.BytesIO(packed))
            unpacked = sum(member.file_size for member in self._zip.infolist())
            if unpacked > MOST_BYTES or self._zip.getinfo(TEXT).file_size > MOST_TEXT_BYTES:
                raise InputError(f"it unpacks to {unpacked / 1e6:,.0f} MB, which is past the limit")
            self.text = self._read(TEXT, MOST_TEXT_BYTES)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Whatever is found wrong becomes one line that names the file."""
        with located(str(self._path)):
            try:
                yield
            except InputError:
                raise
            except Exception as error:  # zipfile and NumPy have a dozen kinds for damage
                cause = " ".join(str(error).split())[:100].strip('"')
                problem = f"damaged, or not a saved run ({cause}). Get a fresh copy"
                raise InputError(problem) from None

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

    def arrays_as_stored(self) -> dict[str, bytes]:
        with self.checking():
            return {n: self._read(n, MOST_BYTES) for n in self._zip.namelist() if n != TEXT}

    def _read(self, name: str, most_bytes: int) -> bytes:
        size = self._zip.getinfo(name).file_size
        require(size <= most_bytes, name)
        with self._zip.open(name) as member:
            return member.read(size)


def require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"something is wrong in its {part}")


def _fields(name: str, array: NDArray[Any]) -> list[tuple[str, NDArray[Any]]]:
    """Records are stored field by field, so that their layout in memory is free to change."""
    names = array.dtype.names
    return [(f"{name}.{field}", array[field]) for field in names] if names else [(name, array)]
