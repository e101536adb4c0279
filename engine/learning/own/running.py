"""Running users' code: saying where it failed, and noticing state that qtui could not rewind.

A step back replays from qtui's own arrays and generator, so the code may depend on nothing else.
Compiled code cannot: numba freezes all that is outside a function, and has no clock. Its only
hidden state is numba's pair of generators. Plain Python can do anything, so it is run twice.
"""

import io
import random
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from threading import RLock
from typing import TypeVar

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.learning.own.code import OwnCode
from qtui.engine.learning.tape import Tape

T = TypeVar("T")

_ADVICE = "Keep what changes in memory(), and draw only from agent.rng or world.rng"
_RANDOM = r"\brandom\.", "these random numbers would differ on each replay"

_alone = RLock()  # so that what one thread's code does is never blamed on another's


@contextmanager
def locating_errors(codes: Sequence[OwnCode], tape: Tape) -> Iterator[None]:
    """Compiled code leaves no traceback, but the tape knows the line that ran last.

    `codes` are a learner's own rule, its own exploration, or both in that order.
    """
    before = _numba_generators() if codes else None
    try:
        yield
    except (Exception, SystemExit) as error:
        if not (line := int(tape.running[0])) or _ADVICE in str(error):
            raise
        raise codes[0 if line > 0 else -1].blame(error, abs(line)) from error
    if before and before != _numba_generators():
        raise _refusal(codes, *_RANDOM)


def why_not_compiled(codes: Sequence[OwnCode], error: BaseException) -> str:
    code = next((each for each in codes if each.line_of(error)), codes[0])
    problem = "cannot be compiled, so it runs as plain Python, slowly"
    return str(code.refusal(code.line_of(error), problem))


def repeatably(codes: Sequence[OwnCode], attempt: Callable[[], T]) -> T:
    """The arrays that some users' code gives, unless they depend on more than qtui gave it.

    Each call of `attempt` must start from the same state.
    """
    with _alone:
        before, first, between = _shared_generators(), attempt(), _shared_generators()
        require_unchanged(codes)
        with redirect_stdout(io.StringIO()):  # it has printed once
            second = attempt()
        if before != between != _shared_generators():  # once may be another thread's draw
            raise _refusal(codes, *_RANDOM)
        if _contents(first) != _contents(second):
            raise _refusal(codes, None, "it gave two different results from the same start")
        return first


def require_unchanged(codes: Sequence[OwnCode]) -> None:
    for code in codes:
        if name := code.reach.changed():
            problem = f"this changes a value outside the function, `{name}`"
            raise _refusal([code], rf"\b{name}\b", f"{problem}, and qtui could not rewind it")


def _contents(result: object) -> object:
    if isinstance(result, tuple):
        return list(map(_contents, result))
    return result.tobytes() if isinstance(result, np.ndarray) else result


def _shared_generators() -> object:
    return random.getstate(), _contents(np.random.get_state())


def _numba_generators() -> object:
    """This thread's. None before numba is loaded."""
    if numba := sys.modules.get("numba._helperlib"):
        pointers = numba.rnd_get_py_state_ptr(), numba.rnd_get_np_state_ptr()
        return list(map(numba.rnd_get_state, pointers))
    return None


def _refusal(codes: Sequence[OwnCode], pattern: str | None, problem: str) -> InputError:
    """It points to the first indented line that has the pattern."""
    for code in codes:
        for number, line in enumerate(code.listing.source.split("\n"), 1):
            if pattern and re.match(rf"\s[^#]*{pattern}", line):
                return code.refusal(number, f"{problem}. {_ADVICE}")
    return InputError(f"{' or '.join(dict.fromkeys(codes))}: {problem}. {_ADVICE}")
