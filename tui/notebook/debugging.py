"""`qtui debug` from Python: for a file, and for a cell."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from threading import Thread
from typing import IO, Any

from qtui.engine.checking.launching.foreground import run_script
from qtui.engine.checking.launching.live import run_cell
from qtui.engine.checking.launching.process import Launch, LaunchOptions, find_python
from qtui.engine.checking.options import parse_given
from qtui.engine.checking.scripts.debugging import judge_script
from qtui.engine.checking.verdict import Verdict
from qtui.engine.errors import InputError
from qtui.engine.options import options_of, parse_options
from qtui.engine.worlds.load import WorldLike, load_world
from qtui.tui.cli.check import add_judging_arguments
from qtui.tui.cli.debug import judge_for
from qtui.tui.cli.parser import Parser
from qtui.tui.session.typed import split


def debug(
    path: str | PathLike[str],
    world: WorldLike | None = None,
    *,
    arguments: Sequence[object] = (),
    python: str = sys.executable,
    **options: object,
) -> Verdict:
    """Run a script or a notebook, and judge its updates. `options` are those of `qtui debug`."""
    if not isinstance(path, str | PathLike):
        raise InputError("give the path of a script or a notebook. For a cell, use %%qtui")
    limits = {name: options.pop(name) for name in options_of(LaunchOptions) if name in options}
    words = split(arguments) if isinstance(arguments, str) else list(map(str, arguments))
    launch = Launch(find_python(python), words, **parse_options(LaunchOptions, limits))
    meant, world = parse_given(options), None if world is None else load_world(world)
    with _printed_here() as output:
        execution = run_script(Path(path), launch, stdout=output, stderr=output)
    return judge_script(execution, meant, world)


@contextmanager
def _printed_here() -> Iterator[IO[bytes]]:
    """A file for another process's output, which would not reach the notebook by itself."""

    def copy() -> None:
        with os.fdopen(reading, errors="replace", newline="") as lines:
            sys.stdout.writelines(iter(lambda: lines.readline(1 << 16), ""))

    reading, writing = os.pipe()
    (copier := Thread(target=copy, daemon=True)).start()
    with os.fdopen(writing, "wb") as file:
        yield file
    copier.join(1)  # a process that the script left running may keep the pipe open


def load_ipython_extension(shell: Any) -> None:
    from IPython.core.error import UsageError
    from IPython.display import display

    def name_of(file: str) -> str:
        """In[3], for a cell."""
        return str((shell.compile.format_code_name(file) or [file])[-1])

    def qtui(line: str, cell: str) -> Verdict:
        """Run this cell, and judge its updates. It takes --algo, --alpha, --gamma and --world."""
        try:
            add_judging_arguments(parser := Parser("debug"))
            judge = judge_for(parser.read(split(line)))
        except InputError as error:
            raise UsageError(str(error)) from None
        cell = re.sub(r"\A%%time\b.*", "", cell)  # it would run the rest unwatched
        blank = cell[: len(cell) - len(cell.lstrip())].count("\n")  # which IPython would drop
        source = "\n" * (1 + blank) + shell.transform_cell(cell)
        number = len(shell.history_manager.input_hist_raw) - 1
        file = shell.compile.cache(source, number, raw_code=f"%%qtui {line}\n{cell}")
        execution, failure = run_cell(file, shell.user_ns, name_of)
        verdict = judge(execution)
        if failure:
            display(verdict)  # type: ignore[no-untyped-call]
            raise failure
        return verdict

    shell.register_magic_function(qtui, "cell")
