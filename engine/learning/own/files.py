"""The users' files that one learner runs, if any: how to name their code, and report on it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from qtui.engine.kernel import UNCACHED
from qtui.engine.learning.own.program import Program, described
from qtui.engine.learning.own.recording import reached
from qtui.engine.learning.tape import Tape


class Files(NamedTuple):
    rule: Program | None
    exploration: Program | None

    def variant(self, *built_in: str) -> str:
        """A name for the compiled step, which changes with each edit."""
        names = (file.key if file else name for file, name in zip(self, built_in, strict=True))
        return "_".join(names) + UNCACHED * any(not f.is_self_contained for f in self if f)

    @property
    def round_alike(self) -> bool:
        return all(file.rounds_alike for file in self if file)

    def excuse(self, error: BaseException) -> str:
        """What to tell the user when compiling has failed."""
        found = [(file, file.line_of(error)) for file in self if file]
        file, line = next((each for each in found if each[1]), found[0])
        return str(file.refusal(line, "cannot be compiled, so it runs as plain Python, slowly"))

    def locating_errors(self, tape: Tape) -> AbstractContextManager[None]:
        return self._locating_errors(tape) if any(self) else nullcontext()

    @contextmanager
    def _locating_errors(self, tape: Tape) -> Iterator[None]:
        """Compiled code leaves no traceback, but the tape knows the line that ran last."""
        try:
            yield
        except (Exception, SystemExit) as error:
            line, slot = reached(tape)
            if not (line and (file := self[slot])):
                raise
            raise file.refusal(file.line_of(error) or line, described(error)) from error
