"""Results go to standard output; progress goes to standard error, on a terminal only."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TypeVar

from qtui.engine.runs.jobs import Job, Progress, finish
from qtui.tui import palette
from qtui.tui.text import Part, line, plain, spelled

T = TypeVar("T")
BAR_WIDTH = 30


class Printer:
    """Prints styled lines: in colour on a terminal, else as plain text."""

    def __init__(self) -> None:
        self.width = shutil.get_terminal_size((100, 24)).columns if sys.stdout.isatty() else 100
        self._console = None
        if sys.stdout.isatty():
            from rich.console import Console

            self._console = Console(soft_wrap=True)

    def show(self, lines: Iterable[Part]) -> None:
        for part in lines:
            spans = spelled(line(part))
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
            _redraw(f"{progress.doing} {bar}")
            next_draw, drawn = monotonic() + 0.1, True

    try:
        yield report
    finally:
        if drawn:
            _redraw("")


def _redraw(text: str) -> None:
    with suppress(OSError):  # the link has dropped, and the work is still to be saved
        print(f"\r{text}\x1b[K", end="", file=sys.stderr, flush=True)


def follow(job: Job[T]) -> T:
    """Run a job to its end, with a progress bar."""
    with progress_bar() as report:
        return finish(job, report)
