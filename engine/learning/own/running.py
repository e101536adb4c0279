"""Running users' code: saying where it failed, and noticing state that qtui could not rewind.

A step back replays from qtui's own arrays and generator, so the code may depend on nothing else.
Compiled code cannot: numba freezes all that is outside a function, and has no clock. Its only
hidden state is numba's pair of generators. Plain Python can do anything, so it is run twice.
"""

import io
import random
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from datetime import date, datetime
from threading import RLock
from types import FrameType
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.learning.own.program import Program, described
from qtui.engine.learning.own.recording import reached
from qtui.engine.learning.tape import Tape

T = TypeVar("T")

_ADVICE = "Keep what changes in memory(), and draw only from agent.rng or world.rng"
_CLOCKS = {id(time), id(datetime), id(date)}

_alone = RLock()  # so that what one thread's code does is never blamed on another's
_passed: set[object] = set()  # the uses of code that have given one result twice


class Programs(NamedTuple):
    """The users' code in one learner's step, in the order of `recording`'s slots."""

    rule: Program | None
    exploration: Program | None

    @property
    def given(self) -> list[Program]:
        return [program for program in self if program]

    def why_not_compiled(self, error: BaseException) -> str:
        found = [(program, program.line_of(error)) for program in self.given]
        program, line = next((each for each in found if each[1]), found[0])
        return str(program.refusal(line, "cannot be compiled, so it runs as plain Python, slowly"))

    @contextmanager
    def running(self, tape: Tape) -> Iterator[None]:
        """Compiled code leaves no traceback, but the tape knows the line that ran last."""
        before = _numba_generators()
        try:
            yield
        except (Exception, SystemExit) as error:
            line, slot = reached(tape)
            if not (line and (program := self[slot])) or any(p.fault for p in self.given):
                raise
            raise program.refusal(program.line_of(error) or line, described(error)) from error
        if before and before != _numba_generators():
            _refuse_random_numbers(self.given)


def repeatably(programs: Sequence[Program], attempt: Callable[[], T], *, twice: bool = True) -> T:
    """The result of running some users' code, unless that depends on more than qtui gave it.

    Each call of `attempt` must start from the same state. Without `twice`, the second call is
    made only the first time, or if a random number may have been drawn.
    """
    with _alone:
        for program in programs:
            if program.fault:
                raise program.fault
        before = _shared_generators()
        first = attempt()
        between = _shared_generators()
        require_unchanged(programs)
        is_new = (test := (attempt.__code__, *programs)) not in _passed
        if twice or is_new or before != between:
            # Watching for a clock is slow, so later it is kept for code that mentions time.
            watched = [each for each in programs if is_new or "time" in each.listing.source]
            with redirect_stdout(io.StringIO()), _without_a_clock(watched):  # it has printed once
                second = attempt()
            if before != between != _shared_generators():  # once may be another thread's draw
                _refuse_random_numbers(programs)
            if _contents(first) != _contents(second):
                _refuse(programs, None, "it gave two different results from the same start.")
            _passed.add(test)
        return first


def require_unchanged(programs: Sequence[Program]) -> None:
    for program in programs:
        if name := program.reach.changed():
            problem = f"this changes a value outside the function, `{name}`"
            _refuse([program], rf"\b{name}\b", f"{problem}, and qtui could not rewind it.")


@contextmanager
def _without_a_clock(programs: Sequence[Program]) -> Iterator[None]:
    """Two calls may fall in the same second, so watch for the reading of a clock itself."""
    files = {each.__code__.co_filename for program in programs for each in program.reach.functions}
    reads = []

    def notice(frame: FrameType, event: str, called: Any) -> None:
        is_users_call = event == "c_call" and frame.f_code.co_filename in files
        if is_users_call and called is not time.sleep and id(called.__self__) in _CLOCKS:
            reads.append(called.__name__)

    if programs and sys.getprofile() is None:
        sys.setprofile(notice)
    try:
        yield
    finally:
        if sys.getprofile() is notice:
            sys.setprofile(None)
    if reads:
        _refuse(programs, rf"\b{reads[0]}\(", "the clock would differ on each replay.")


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


def _refuse_random_numbers(programs: Sequence[Program]) -> NoReturn:
    _refuse(programs, r"\brandom\.", "these random numbers would differ on each replay.")


def _refuse(programs: Sequence[Program], pattern: str | None, problem: str) -> NoReturn:
    """Point to the first indented line that has the pattern. That code is never run again."""
    for program in programs:
        for number, line in enumerate(program.listing.source.split("\n"), 1):
            if pattern and re.match(rf"\s[^#]*{pattern}", line):
                program.fault = program.refusal(number, f"{problem} {_ADVICE}")
                raise program.fault
    names = " or ".join(dict.fromkeys(program.name for program in programs))
    fault = InputError(f"{names}: {problem} {_ADVICE}")
    for program in programs:
        program.fault = fault
    raise fault
