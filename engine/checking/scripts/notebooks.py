"""A notebook's code cells as plain Python."""

import re
from pathlib import Path

import msgspec

from qtui.engine.errors import InputError

TIMING = "time", "timeit", "capture", "prun"  # magics that only wrap Python code
MAGIC = re.compile(
    r"(\s*)(?:[\w, ]+=\s*(?=!))?(?:!(?!=)|%(?=[A-Za-z%])|\?|pip install |[\w.]+\?+$)"
)


class Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class Notebook(msgspec.Struct):
    cells: list[Cell]


def code_cells(path: Path) -> dict[str, str]:
    """Each cell's source, by the name that tracebacks and reports give it. Lines keep their place.

    Shell commands and other magics are not run.
    """
    try:
        notebook = msgspec.json.decode(path.read_text("utf-8-sig"), type=Notebook)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{path} is not a Jupyter notebook ({error}). Save it again") from None
    sources = ("".join(cell.source) for cell in notebook.cells if cell.cell_type == "code")
    return {f"{path}, cell {number}": _as_python(text) for number, text in enumerate(sources, 1)}


def _as_python(source: str) -> str:
    if _parses(source):
        return source
    if (whole := re.match(r"\s*%%(\w+)", source)) and whole[1] not in TIMING:
        return ""
    lines, continued = source.split("\n"), False
    for index, text in enumerate(lines):
        if continued:
            lines[index] = ""
        elif timed := re.match(r"(\s*)%time\s+(.*)", text):
            lines[index] = timed[1] + timed[2]
        elif magic := MAGIC.match(text):
            lines[index] = magic[1] + "pass"
        continued = lines[index] != text and text.endswith("\\")
    return "\n".join(lines)


def _parses(source: str) -> bool:
    try:
        compile(source, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True
