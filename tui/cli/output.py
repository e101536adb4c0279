"""Results go to standard output; progress goes to standard error, on a terminal only."""

import locale
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

from qtui.engine.runs.jobs import Job, Progress, finish
from qtui.tui import palette
from qtui.tui.text import Part, line, plain, printable, spelled

T = TypeVar("T")
BAR_WIDTH = 30


def needs_ascii() -> bool:
    """Whether the user asked for it, or has a locale other than UTF-8."""
    if "--ascii" in sys.argv:  # help and refusals are printed before it is parsed
        return True
    # Python replaces a C or missing locale with C.UTF-8, and switches on its UTF-8 mode to say so.
    replaced = sys.flags.utf8_mode and "utf" not in (os.environ.get("LANG") or "utf").lower()
    encodings = [sys.stdout.encoding]
    if os.name == "posix":
        encodings.append(locale.getencoding())
    return bool(replaced) or any(name.lower().replace("-", "") != "utf8" for name in encodings)


class Printer:
    """Prints styled lines: in colour on a terminal, else as plain text."""

    def __init__(self, ascii_only: bool) -> None:
        self.ascii_only = ascii_only or needs_ascii()
        self.width = shutil.get_terminal_size((100, 24)).columns if sys.stdout.isatty() else 100
        self._console = None
        if sys.stdout.isatty():
            from rich.console import Console

            self._console = Console(soft_wrap=True)

    def show(self, lines: Iterable[Part]) -> None:
        for part in lines:
            spans = spelled(line(part), self.ascii_only)
            if self._console:
                from rich.text import Text

                if self._console.color_system == "standard":
                    spans = [span._replace(style=palette.basic(span.style)) for span in spans]
                self._console.print(Text.assemble(*spans))
            else:
                print(plain(spans).rstrip())


def show_json(value: object) -> None:
    """Infinities and NaN become null, as JSON has no way to write them."""
    import json

    import msgspec

    encoded = msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
    print(json.dumps(json.loads(encoded)))  # once more, to escape all but ASCII


def complain(message: str) -> None:
    print(printable(f"qtui: {message}", needs_ascii()), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """A bar that appears once the work has taken a moment, and leaves no trace."""
    next_draw, drawn = monotonic() + 0.3, False

    def report(progress: Progress) -> None:
        nonlocal next_draw, drawn
        if monotonic() >= next_draw and sys.stderr.isatty():
            bar = ""
            if (share := progress.share) is not None:
                bar = f"[{'#' * round(share * BAR_WIDTH):.<{BAR_WIDTH}}] {share:.0%}"
            print(f"\r{progress.doing} {bar}\x1b[K", end="", file=sys.stderr, flush=True)
            next_draw, drawn = monotonic() + 0.1, True

    try:
        yield report
    finally:
        if drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def follow(job: Job[T]) -> T:
    """Run a job to its end, with a progress bar."""
    with progress_bar() as report:
        return finish(job, report)
