"""The command line. A command is a module here with `add_arguments(parser)` and `run(args)`.

`run` returns the exit status, or None for 0. Only the chosen command is imported, so that none pays
for another's libraries. Even the parser comes late, so that Ctrl+C is quiet from the first moment.
"""

import errno
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    # At the usual rate, collecting slows start-up and stalls keys during a compile.
    gc.set_threshold(20_000, 10, 20)
    try:
        from qtui.tui.cli.signals import signals

        with signals.interrupting():
            try:
                from qtui.tui.console import terminal_charset

                words = list(sys.argv[1:] if argv is None else argv)
                # Help and refusals are printed before the options are parsed.
                with terminal_charset(asked_for_ascii="--ascii" in words):
                    return _run(words)
            except BaseException:  # an import that is interrupted may fail with any error
                if signals.received:
                    return 128 + signals.received
                raise
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        gc.enable()


def _run(words: list[str]) -> int:
    from qtui.engine.errors import InputError
    from qtui.tui.cli.parser import COMMANDS, Parser
    from qtui.tui.console import complain

    name = words.pop(0) if words and words[0] in COMMANDS else ""
    if not name:  # the app's first frame waits for no garbage collection and no BLAS threads
        gc.disable()
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        command = import_module(f"qtui.tui.cli.{name or 'open'}")
        parser = Parser(name)
        command.add_arguments(parser)
        status: int = command.run(parser.read(words)) or 0
        sys.stdout.flush()
    except InputError as error:
        complain(str(error))
        return BAD_INPUT
    except OSError as error:
        # Python flushes standard output again as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        closed_pipe = errno.EINVAL if os.name == "nt" else errno.EPIPE
        if error.errno == closed_pipe and not error.filename:  # a reader such as `head` has left
            return 0
        complain(f"{error.filename or 'standard output'}: {error.strerror or error}")
        return BAD_INPUT
    return status
