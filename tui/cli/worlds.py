"""qtui worlds: list the built-in worlds, or print one."""

import sys
import tomllib
from argparse import Namespace

from qtui.engine.errors import require_known
from qtui.engine.worlds.load import BUILT_IN
from qtui.tui import palette
from qtui.tui.cli.output import show
from qtui.tui.cli.parser import Parser
from qtui.tui.text import Span, columns


def add_arguments(parser: Parser) -> None:
    parser.introduce("[NAME]", "cliff")
    parser.add("name", "NAME", "print this world as TOML; leave it out for a list", nargs="?")


def run(args: Namespace) -> None:
    if args.name is not None:
        require_known("world", [args.name], BUILT_IN)
        sys.stdout.buffer.write(BUILT_IN[args.name].read_bytes())
        return
    files = {name: tomllib.loads(path.read_text("utf-8")) for name, path in BUILT_IN.items()}
    rows = [(Span(name, palette.STRONG), file["summary"]) for name, file in files.items()]
    show(columns(rows, "<<"))
    show(["", "Open one with `qtui NAME`. `qtui worlds NAME > mine.toml` starts your own."])
