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
WIDTH, BAR_WIDTH = 100, 30  # of lines that go to a file, and of the progress bar


def output_width() -> int:
    return shutil.get_terminal_size((WIDTH, 24)).columns if sys.stdout.isatty() else WIDTH


def show(lines: Iterable[Part]) -> None:
    """Print styled lines: in colour on a terminal, else as plain text."""
    shown = (spelled(line(part)) for part in lines)
    if not sys.stdout.isatty():
        sys.stdout.writelines(plain(spans).rstrip() + "\n" for spans in shown)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for spans in shown:
        if console.color_system == "standard":
            spans = [span._replace(style=palette.basic(span.style)) for span in spans]
        console.print(Text.assemble(*spans))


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
