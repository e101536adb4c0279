"""The options that stand in for a terminal, where a command draws the screen without one."""

import re
from argparse import ArgumentTypeError

from qtui.tui.cli.parser import Parser

SMALLEST, USUAL_SIZE, LARGEST = (40, 10), (120, 40), (400, 150)


def add_screen_options(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--size", type=_size, default=USUAL_SIZE, metavar="COLSxROWS", help="of the screen (120x40)"
    )
    add("--light", action="store_true", help="draw for a light background")


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,9})\s*[x×,]\s*(\d{1,9})\s*", text.lower())
    columns, rows = map(int, found.groups()) if found else (0, 0)
    if not (SMALLEST[0] <= columns <= LARGEST[0] and SMALLEST[1] <= rows <= LARGEST[1]):
        limits = "from {}x{} to {}x{}".format(*SMALLEST, *LARGEST)
        raise ArgumentTypeError(f"must be columns and rows, {limits}, not {text!r}")
    return columns, rows
