"""The command line. A command is a module here with `add_arguments(parser)` and `run(args)`.

Only the chosen command is imported, so that none pays for another's libraries.
"""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from qtui.engine.errors import InputError
from qtui.tui.cli.output import complain
from qtui.tui.cli.parser import COMMANDS, Parser

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    # At the usual rate, collecting slows start-up and stalls keys during a compile.
    gc.set_threshold(20_000, 10, 20)
    words = list(sys.argv[1:] if argv is None else argv)
    name = words.pop(0) if words and words[0] in COMMANDS else None
    try:
        command = import_module(f"qtui.tui.cli.{name or 'open'}")
        parser = Parser(name)
        command.add_arguments(parser)
        status: int = command.run(parser.read(words))
        sys.stdout.flush()
    except InputError as error:
        complain(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        # Python flushes standard output again as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # the reader, such as `head`, has had enough
            return 0
        complain(f"{error.filename or 'standard output'}: {error.strerror or error}")
        return BAD_INPUT
    return status
