"""argparse, with options derived from their declarations and errors on one line."""

import argparse
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from qtui.engine.errors import InputError, unknown
from qtui.engine.options import Count, Name, Pairs, options_of
from qtui.engine.outputs import Output
from qtui.engine.trust import Named
from qtui.tui.cli.destinations import check_outputs
from qtui.tui.text import spelled_text

SMALLEST, USUAL_SIZE, LARGEST = (40, 10), (120, 40), (400, 150)  # of a screen
# What each command does.
COMMANDS = {
    "learn": "take a guided lesson",
    "worlds": "list the built-in worlds, or print one to start your own from",
    "train": "learn with no screen; save the run or export its Q-table",
    "trace": "print each update, worked out",
    "snapshot": "write the screen, or one pane, as a picture",
    "worksheet": "write exercises to solve by hand, and their key",
    "solve": "find a world's exact values and optimal policy",
    "compare": "compare settings over many seeds, with confidence bands",
    "reproduce": "run a published experiment, and test its claims",
    "debug": "run your own script, unchanged, and check its updates",
    "check": "check the updates in your own training log",
}


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str = "") -> None:
        formatter = partial(argparse.RawDescriptionHelpFormatter, max_help_position=28)
        super().__init__(f"qtui {command}".strip(), formatter_class=formatter, allow_abbrev=False)
        self._does = COMMANDS.get(command, "the debugger for tabular reinforcement learning")
        self._outputs: dict[str, Output] = {}  # by flag
        self.add_switch("--ascii", "use only ASCII characters")

    def introduce(self, usage: str, example: str) -> None:
        """Each is the words after the command's name."""
        self.usage = f"{self.prog} {usage}"
        self.description = f"{self.prog}: {self._does}.\n\nexample:\n  {self.prog} {example}"

    def add(self, name: str, metavar: str, about: str, **how: Any) -> None:
        self.add_argument(name, metavar=metavar, help=about, **how)

    def add_switch(self, flag: str, about: str) -> None:
        self.add_argument(flag, action="store_true", help=about)

    def add_options(
        self,
        holder: type,
        title: str,
        only: Collection[str] | None = None,
        *,
        repeated: bool = False,
        listed: bool = True,
    ) -> None:
        """A flag for each of a class's options. Values stay text, and None if not given."""
        group = self.add_argument_group(title)
        for option in options_of(holder).values():
            if only is None or option.name in only:
                names = f": {', '.join(option.kind.names)}" if isinstance(option.kind, Name) else ""
                group.add_argument(
                    option.flag,
                    dest=option.name,
                    type=Named,
                    action="append" if repeated or isinstance(option.kind, Pairs) else "store",
                    metavar=option.kind.placeholder,
                    help=option.help + names if listed else argparse.SUPPRESS,
                )

    def reword(self, flag: str, metavar: str, about: str) -> None:
        """Let an option's help offer only what this command takes."""
        action = self._option_string_actions[flag]
        action.metavar, action.help = metavar, about

    def add_screen_options(self) -> None:
        """They stand in for a terminal, where a command draws the screen without one."""
        self.add("--size", "COLSxROWS", "screen size (120x40)", type=_size, default=USUAL_SIZE)
        self.add_switch("--light", "draw for a light background")

    def add_length(self, kind: Callable[[str], int] | None = None) -> None:
        """--steps and --episodes, of which at most one may be given."""
        group, kind = self.add_mutually_exclusive_group(), kind or count
        group.add_argument("--steps", type=kind, metavar="N", help="how many learning steps")
        group.add_argument("--episodes", type=kind, metavar="N", help="how many episodes")

    def add_output(self, flag: str, kind: Output, about: str, *, required: bool = False) -> None:
        """An option that names a file to write, which `read` checks. It brings --force with it."""
        about += f" ({', '.join(kind.suffixes)})" if kind.suffixes else ""
        self.add(flag, "FILE", about, type=Path, required=required)
        self._outputs[flag] = kind

    def read(self, words: Sequence[str]) -> argparse.Namespace:
        """If a command has a default for `passed_on`, that takes the words after a bare --."""
        if self._outputs:
            self.add_switch("--force", "replace an existing file without asking")
        if self.get_default("passed_on") is not None and "--" in words:
            self.set_defaults(passed_on=words[words.index("--") + 1 :])
            words = words[: words.index("--")]
        # argparse would take a value such as -1e3 or -5,0 for an option.
        glued: list[str] = []
        for word in words:
            if glued and re.fullmatch(r"--[\w-]+", glued[-1]) and re.match(r"-(\.?\d|inf|=)", word):
                glued[-1] += f"={word}"
            else:
                glued.append(word)
        args, extra = self.parse_known_args(glued)
        if flags := [word.partition("=")[0] for word in extra if word.startswith("-")]:
            raise unknown(f"{self.prog} option", flags[0], self._option_string_actions)
        if extra and self.prog == "qtui":
            raise unknown("command", words[0], COMMANDS)
        if extra:
            self.error(f"unexpected {extra[0]!r}")
        check_outputs(args, self._outputs)
        return args

    def format_help(self) -> str:
        return "\n".join(map(spelled_text, super().format_help().split("\n")))

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.removeprefix('argument ')}. See {self.prog} --help")


def count(text: str) -> int:
    """An argparse type for a whole number from 0, such as 500 or 1e6."""
    try:
        return Count().parse(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def given(args: argparse.Namespace, *holders: type) -> dict[str, object]:
    """Those of some classes' options that the user gave."""
    values = {name: getattr(args, name, None) for each in holders for name in options_of(each)}
    return {name: value for name, value in values.items() if value is not None}


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,9})\s*[x×,]\s*(\d{1,9})\s*", text.lower())
    columns, rows = map(int, found.groups()) if found else (0, 0)
    if not (SMALLEST[0] <= columns <= LARGEST[0] and SMALLEST[1] <= rows <= LARGEST[1]):
        limits = "from {}x{} to {}x{}".format(*SMALLEST, *LARGEST)
        raise argparse.ArgumentTypeError(f"must be columns and rows, {limits}, not {text!r}")
    return columns, rows
