"""Decide what a user's file is, by what it holds: text, or data such as arrays, lists and dicts."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
from numpy.lib import format as npy

from qtui.engine.errors import InputError, error_at
from qtui.engine.files import as_text_file, check_bytes, reading
from qtui.engine.pickles import MOST_BYTES, SAVE_AGAIN, Allowance, array_of, unpickle
from qtui.engine.separated import without_fences

MOST_BRACKETED = 8_000_000  # characters of JSON or of printed lists, which are held whole
DEEPEST = 30

# How other kinds of file begin.
_OTHERS = {
    rb"(?s)PK\x03\x04.*(\[Content_Types\]|opendocument|xl/)|\xd0\xcf\x11\xe0": (
        "a spreadsheet or an office document. Save it as CSV"
    ),
    rb"(?s)PK\x03\x04.*data\.pkl": "a PyTorch file. Save the table with np.save",
    rb"\x89HDF|MATLAB \d|PAR1|SQLite format": "a database or a MATLAB file. Export it as CSV",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc|\x28\xb5\x2f\xfd": "a compressed file. Unpack it first",
    rb"\x89PNG|\xff\xd8\xff|GIF8|%PDF": "a picture or a PDF, which qtui cannot read",
    rb"\{\\rtf": "rich text. Save it as plain text",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with git lfs pull",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. If you downloaded it, take the raw file",
    rb'(?s)\{\s*"cells".*"cell_type"': "a notebook. Check the code in it with qtui debug",
    rb"(?sm).*^(import [\w.]+( as \w+)?\r?$|from [\w.]+ import |def \w+\()": (
        "Python code. Check it with qtui debug"
    ),
}
# How .npy, .npz and pickles begin.
_PACKED = re.compile(
    rb"(?s)\x93NUMPY|PK\x03\x04.{26}[^\0/]+\.npy"
    rb"|\x80[\2-\5]|\(*(\([dl]p\d+\n|[]}]q[\0\1]|c[\w.]+\n[\w.]+\n[pq(])"
)
_COMMENTS = r"(?:\s*(?:# |//)[^\n]*\n)*"
_BRACKETED = re.compile(_COMMENTS + r"\s*(?:\w+ *= *)?((?:[\w.]+\((?:<[^\n]*?>, )?)?[\[{])")
_TOML_TABLE = re.compile(r"(?m)^\[(?!true|false)[a-z]{4,}[].]")
_TOKEN = re.compile(
    r"""(?P<text>"[^"\n]*"|'[^'\n]*')|(?P<skipped>\bdtype=\w+|<class '\w+'>|<function [^,]*)"""
    r"|(?P<open>[\[{]|[\w.]*+\()|(?P<close>[])}])|[^][(){},:\s]+"
)


@contextmanager
def contents(path: Path, most_bytes: int) -> Iterator[Any]:
    """The file's data, or else the file open as text. `most_bytes` is the limit for text."""
    with reading(path, max(most_bytes, MOST_BYTES)) as file:
        if _PACKED.match(_head(file)):
            check_bytes(file, MOST_BYTES)
            yield _unpacked(file.read())
        else:
            refuse_other_kinds(file, path)
            check_bytes(file, most_bytes)
            text = as_text_file(file)
            yield text if path.suffix.lower() == ".toml" else _parsed(text)


def refuse_other_kinds(file: BinaryIO, path: Path) -> None:
    """Say what a file looks like, if its first bytes are not those of a plain text."""
    head = _head(file)
    for start, kind in _OTHERS.items():
        if re.match(start, head):
            raise InputError(f"this looks like {kind}")
    if head.startswith(b"PK\3\4"):
        kind = "a saved run" if path.suffix == ".qtui" else "a zip archive. Unpack it first"
        raise InputError(f"this is {kind}")
    if b"\0" in head and json.detect_encoding(head).startswith("utf-8"):
        raise InputError("this is binary data of a kind that qtui does not know")


def is_text(found: object) -> bool:
    return isinstance(found, io.TextIOBase)


def is_list(data: object) -> bool:
    return isinstance(data, list | tuple) or (isinstance(data, np.ndarray) and data.ndim > 0)


def is_nested(data: object) -> bool:
    return is_list(data) or isinstance(data, Mapping)


def entries(table: Any) -> Any:
    """The keys and values of a dict, or the same of a list."""
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def described(data: Any) -> str:
    """What some data is, for a message that refuses it."""
    if isinstance(data, Mapping) and data:
        keys = [repr(str(key)[:20]) for key, _ in zip(data, range(6), strict=False)]
        return f"a dict with the keys {', '.join(keys)}{', ...' * (len(data) > 6)}"
    if isinstance(data, np.ndarray):
        return f"an array of {' × '.join(map(str, data.shape)) or 'one number'}"
    if is_list(data) and data:
        return f"a list of {len(data):,} that begins with {type(data[0]).__name__}"
    return f"{'an empty' if is_nested(data) else 'a value of type'} {type(data).__name__}"


def numbers(data: Any) -> np.ndarray[Any, np.dtype[np.float64]]:
    """Lists in lists as an array."""
    try:
        return np.asarray(data, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        word = re.search(r"string to float: .*?('.{0,30}')", str(error))
        problem = f"{word[1]} is no number" if word else "not real numbers in rows of one length"
        raise InputError(problem) from None


def _head(file: BinaryIO) -> bytes:
    head = file.read(2048)
    file.seek(0)
    return head


def _unpacked(raw: bytes) -> Any:
    allowance = Allowance()
    try:
        with warnings.catch_warnings(action="ignore"):
            if not raw.startswith(b"PK"):
                return _array_or_pickle(raw, allowance)
            with zipfile.ZipFile(io.BytesIO(raw)) as archive:
                members = [m for m in archive.infolist() if m.compress_type <= zipfile.ZIP_DEFLATED]
                Allowance().spend(sum(member.file_size for member in members))
                return {
                    member.filename.removesuffix(".npy"): _array_or_pickle(
                        archive.open(member).read(member.file_size), allowance
                    )
                    for member in members
                }
    except InputError:
        raise
    except Exception:  # damage can make these readers raise nearly anything
        raise InputError(f"cut short or damaged. {SAVE_AGAIN}") from None


def _array_or_pickle(raw: bytes, allowance: Allowance) -> Any:
    """`np.save` writes a dict or an object array as a header and then a pickle."""
    file = io.BytesIO(raw)
    if raw.startswith(npy.MAGIC_PREFIX):
        is_first = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
        if not dtype.hasobject:
            data = memoryview(raw)[file.tell() :]
            return array_of(data, dtype, shape, "F" if by_column else "C", allowance)
    return unpickle(file, allowance)


def _parsed(file: TextIO) -> Any:
    """The data of JSON, or of lists and dicts as Python and NumPy print them. Or else the file."""
    start = _BRACKETED.match(without_fences(file.read(2048)))
    file.seek(0)
    if not start:
        return file
    text = without_fences(file.read(MOST_BRACKETED + 1))
    file.seek(0)
    if _TOML_TABLE.search(text):
        return file
    if len(text) > MOST_BRACKETED:
        limit = f"{MOST_BRACKETED // 10**6} MB for JSON and printed lists"
        raise InputError(f"larger than the limit of {limit}. Use .npy, .npz or CSV")
    with suppress(ValueError, RecursionError):
        return json.loads(text[start.start(1) :])
    values = _printed(text, start.start(1))
    if not all(isinstance(value, list | dict) for value in values):
        return file  # its rows only begin with a cell, such as [0, 1]
    return values if len(values) > 1 else values[0]  # several are the rows, as in JSON Lines


def _printed(text: str, start: int) -> list[Any]:
    """Only brackets and quotes count, so commas may be missing. Numbers are left as text."""

    def unmatched(bracket: re.Match[str]) -> InputError:
        problem = f"this {bracket[0][-1]} closes nothing, or is not closed. Is a part missing?"
        return error_at(text.count("\n", 0, bracket.start()) + 1, problem)

    openings: list[re.Match[str]] = []
    groups: list[list[Any]] = [[]]
    for token in _TOKEN.finditer(text, start):
        if token.lastgroup == "open":
            openings.append(token)
            groups.append([])
        elif token.lastgroup == "close":
            if not openings:
                raise unmatched(token)
            items = groups.pop()
            groups[-1].append(_group(openings.pop()[0], items))
        elif token.lastgroup != "skipped":
            groups[-1].append(token[0][1:-1] if token.lastgroup else token[0])
        if len(openings) > DEEPEST:
            break
    if openings:
        raise unmatched(openings[-1])
    return groups[0]


def _group(opening: str, items: list[Any]) -> Any:
    if opening == "{" and len(items) % 2 == 0:
        return dict(zip(map(_key, items[::2]), items[1::2], strict=True))
    return items[-1] if len(opening) > 1 and items else items  # such as np.float64(0.5)


def _key(item: Any) -> str:
    return f"({', '.join(map(_key, item))})" if isinstance(item, list) else str(item)
