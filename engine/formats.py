"""Decide what a user's file is, by what it holds: text, or data such as arrays, lists and dicts."""

import io
import json
import re
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, error_at
from qtui.engine.files import as_text_file, check_bytes, reading
from qtui.engine.pickles import MOST_BYTES, PACKED, unpacked
from qtui.engine.separated import without_fences

MOST_BRACKETED = 8_000_000  # characters of JSON or of printed lists, which are held whole
DEEPEST = 30  # brackets within brackets
HEAD = 2048  # so much of its beginning tells what a file is

# How other kinds of file begin.
_OTHERS = {
    rb"(?s)PK\x03\x04.*(\[Content_Types\]|opendocument|xl/)|\xd0\xcf\x11\xe0": (
        "a spreadsheet or an office document. Save it as CSV"
    ),
    rb"(?s)PK\x03\x04.*data\.pkl": "a PyTorch file. Save the table with np.save",
    rb"\x89HDF|MATLAB \d|PAR1|SQLite format": "a database or a MATLAB file. Export it as CSV",
    rb"PK\x03\x04": "a zip archive. Unpack it first",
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
_COMMENTS = r"(?:\s*(?:# |//)[^\n]*\n)*"
_BRACKETED = re.compile(_COMMENTS + r"\s*(?:\w+ *= *)?((?:[\w.]+\((?:<[^\n]*?>, )?)?[\[{])")
TOML_TABLE = re.compile(r"(?m)^\[(states|(grid|gambler|blackjack)\])")
_TOKEN = re.compile(
    r"""(?P<text>"[^"\n]*"|'[^'\n]*')|(?P<skipped>\bdtype=\w+|<class '\w+'>|<function [^,]*)"""
    r"|(?P<open>[\[{]|[\w.]*+\()|(?P<close>[])}])|[^][(){},:\s]+"
)


@contextmanager
def contents(path: Path, most_bytes: int) -> Iterator[Any]:
    """The file's data, or else the file open as text. `most_bytes` is the limit for text."""
    with reading(path, max(most_bytes, MOST_BYTES)) as file:
        if PACKED.match(_head(file)):
            check_bytes(file, MOST_BYTES)
            yield unpacked(file.read())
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
            raise InputError(f"this looks like {'a saved run' if path.suffix == '.qtui' else kind}")
    if b"\0" in head and json.detect_encoding(head).startswith("utf-8"):
        raise InputError("this is binary data of a kind that qtui does not know")


def is_text(found: object) -> bool:
    return isinstance(found, io.TextIOBase)


def is_list(data: object) -> bool:
    return isinstance(data, list | tuple) or (isinstance(data, np.ndarray) and data.ndim > 0)


def is_nested(data: object) -> bool:
    return is_list(data) or isinstance(data, Mapping)


def are_records(data: Any) -> bool:
    return is_list(data) and len(data) > 0 and all(isinstance(row, Mapping) for row in data)


def entries(table: Any) -> Any:
    """The keys and values of a dict, or the same of a list."""
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def described(data: Any) -> str:
    """What some data is, for a message that refuses it."""
    if isinstance(data, Mapping):
        return f"a dict with the keys {reprlib.repr(list(data))[1:-1]}"
    if isinstance(data, np.ndarray):
        return f"an array of {' × '.join(map(str, data.shape)) or 'one number'}"
    return f"a list of {len(data):,}" if is_list(data) else f"a value of type {type(data).__name__}"


def numbers(data: Any) -> Floats:
    """Lists in lists as an array."""
    try:
        return np.asarray(data, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        word = re.search(r"string to float: .*?('.{0,30}')", str(error))
        problem = f"{word[1]} is no number" if word else "not real numbers in rows of one length"
        raise InputError(problem) from None


def _head(file: BinaryIO) -> bytes:
    head = file.read(HEAD)
    file.seek(0)
    return head


def _parsed(file: TextIO) -> Any:
    """The data of JSON, or of lists and dicts as Python and NumPy print them. Or else the file."""
    text = without_fences(file.read(MOST_BRACKETED + 1))
    file.seek(0)
    if not (start := _BRACKETED.match(text[:HEAD])) or TOML_TABLE.search(text):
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
    groups: list[tuple[str, list[Any]]] = [("", [])]  # each open bracket, and what is in it so far
    for token in _TOKEN.finditer(text, start):
        if token.lastgroup == "open":
            groups.append((token[0], []))
        elif token.lastgroup == "close":
            closed = groups.pop()
            if groups:
                groups[-1][1].append(_group(*closed))
        elif token.lastgroup != "skipped":
            groups[-1][1].append(token[0][1:-1] if token.lastgroup else token[0])
        if not 0 < len(groups) <= DEEPEST:
            break
    if len(groups) != 1:
        line = text.count("\n", 0, token.start()) + 1
        raise error_at(line, "the brackets do not match. Is a part missing?")
    return groups[0][1]


def _group(opening: str, items: list[Any]) -> Any:
    if opening == "{" and len(items) % 2 == 0:
        return dict(zip(map(_key, items[::2]), items[1::2], strict=True))
    return items[-1] if len(opening) > 1 and items else items  # such as np.float64(0.5)


def _key(item: Any) -> str:
    return f"({', '.join(map(_key, item))})" if isinstance(item, list) else str(item)
