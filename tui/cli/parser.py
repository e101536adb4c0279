"""argparse, with options derived from their declarations and errors on one line."""

import argparse
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from qtui import __version__
from qtui.engine.errors import InputError, unknown
from qtui.engine.options import Count, Name, Pairs, options_of
from qtui.engine.outputs import Output
from qtui.engine.trust import Named
from qtui.tui.text import spelled_text

USAGE = "qtui [WORLD | RUN.qtui] [options]\n       qtui COMMAND --help"


class Command(NamedTuple):
    does: str
    example: str  # the words after its name


APP = Command("the debugger for tabular reinforcement learning", "cliff --versus algo=sarsa")
COMMANDS = {
    "learn": Command("take a guided lesson", "cliff"),
    "worlds": Command("list the built-in worlds, or print one to start your own from", "cliff"),
    "train": Command(
        "learn with no screen; save the run or export its Q-table",
        "cliff --episodes 100 --save cliff.qtui",
    ),
    "trace": Command("print each update, worked out", "seminar --steps 2"),
    "snapshot": Command(
        "write the screen, or one pane, as a picture", "maze --goto 20 --output slide.svg"
    ),
    "worksheet": Command(
        "write exercises to solve by hand, and their key",
        "maze --steps 6 --output sheet.html --key key.html",
    ),
    "solve": Command("find a world's exact values and optimal policy", "lake --gamma 0.9"),
    "compare": Command(
        "compare settings over many seeds, with confidence bands", "cliff --algo q,sarsa"
    ),
    "reproduce": Command("run a source's experiment and test its claim", "cliff"),
    "debug": Command("run your own script, unchanged, and check its updates", "train.py"),
    "check": Command("check the updates in your own training log", "run.csv"),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str | None) -> None:
        listing = "".join(f"\n  {name:11}{each.does}" for name, each in COMMANDS.items())
        overview = f"With no command, qtui opens the app. Press ? there.\n\ncommands:{listing}"
        prog, (does, example) = (f"qtui {command}", COMMANDS[command]) if command else ("qtui", APP)
        about = f"{prog}: {does}.\n\nexample:\n  {prog} {example}"
        super().__init__(
            prog=prog,
            usage=None if command else USAGE,
            description=about if command else f"{about}\n\n{overview}",
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(
                prog, max_help_position=28
            ),
            allow_abbrev=False,
        )
        self.add_argument("--ascii", action="store_true", help="draw with 7-bit text only")
        if not command:
            self.add_argument("--version", action="version", version=f"qtui {__version__}")

    def add_world(self, *, optional: bool = False, also: str = "") -> None:
        """The WORLD argument, as `args.world`."""
        about = f"a built-in world, a map or TOML file, or a Gymnasium id{also}"
        self.add_argument(
            "world", metavar="WORLD", nargs="?" if optional else None, type=Named, help=about
        )
        self.usage = self.usage or "%(prog)s WORLD [options]"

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

    def offer_algos(self, about: str, names: Iterable[str], placeholder: str) -> None:
        """Let the help of --algo list only what this command takes."""
        action = self._option_string_actions["--algo"]
        action.help, action.metavar = f"{about}: {', '.join(names)}", placeholder

    def add_length(self, kind: Callable[[str], int] | None = None) -> None:
        """--steps and --episodes, of which at most one may be given."""
        group, kind = self.add_mutually_exclusive_group(), kind or count
        group.add_argument("--steps", type=kind, metavar="N", help="how many learning steps")
        group.add_argument("--episodes", type=kind, metavar="N", help="how many episodes")

    def add_output(self, flag: str, kind: Output, about: str, *, required: bool = False) -> None:
        """An option that names a file to write, for `check_outputs`. It brings --force with it."""
        outputs = self.get_default("outputs") or {}
        if not outputs:
            self._files = self.add_argument_group("files to write")
            self._files.add_argument(
                "--force", action="store_true", help="replace any file without asking"
            )
        formats = f": {', '.join(kind.suffixes)}" if kind.suffixes else ""
        self._files.add_argument(
            flag, type=Path, metavar="FILE", required=required, help=about + formats
        )
        self.set_defaults(outputs=outputs | {flag: kind})

    def add_passed_on(self, about: str) -> None:
        """The words after a bare --, as `args.passed_on`."""
        self.epilog = about
        self.set_defaults(passed_on=())

    def read(self, words: Sequence[str]) -> argparse.Namespace:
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


def given(args: argparse.Namespace, holder: type) -> dict[str, object]:
    """Those of a class's options that the user gave."""
    values = {name: getattr(args, name, None) for name in options_of(holder)}
    return {name: value for name, value in values.items() if value is not None}
