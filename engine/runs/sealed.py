"""A saved run whose rule or exploration is a user's file. Opening it never runs that file."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from qtui.engine.errors import InputError
from qtui.engine.learning.own.file import OwnFile, names_a_file
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.archive import require
from qtui.engine.runs.interventions import Intervention
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import Run
from qtui.engine.runs.timeline import Stretch

MAY_BE_FILES = "algo", "explore"


class SealedRun(Run):
    """It shows its stored moment, and goes nowhere else. `saved.unsealed` gives one that does."""

    saved: bytes  # the whole file, which holds arrays that only the rule knows the shapes of

    @property
    def advice(self) -> str:
        files = {str(file): key for key, file in reversed(files_of(self.settings).items())}
        flags = " ".join(f"--{key} {name}" for name, key in files.items())
        return f"a saved run never runs a file. To go on, open it with {flags}"

    def warnings(self) -> tuple[str, ...]:
        return self.advice, *super().warnings()

    def settle(self, seconds: float) -> bool:
        return True

    def seek(self, position: int) -> Job[None]:
        if position != self.position:
            self._refuse()
        yield from self._reach(self.steps)

    def intervene(self, intervention: Intervention) -> None:
        self._refuse()

    def undo(self) -> Job[Intervention]:
        self._refuse()

    def episode_end(self, episode: int) -> Job[int]:
        self._refuse()

    def scan(self, start: int, stop: int, with_updates: bool = True) -> Iterator[Stretch]:
        self._refuse()

    def _reach(self, step: int, pin: int = 0, in_bulk: bool = False) -> Job[None]:
        if step != self.steps:
            self._refuse()
        return super()._reach(step)

    def _refuse(self) -> NoReturn:
        raise InputError(self.advice)


def files_of(settings: Settings) -> dict[str, OwnFile]:
    values = {key: getattr(settings, key) for key in MAY_BE_FILES}
    return {key: value for key, value in values.items() if isinstance(value, OwnFile)}


def with_files(stored: Mapping[str, Any], named: Mapping[str, object]) -> dict[str, Any]:
    """A file's settings, in which a Python file is either one that the user named, or sealed."""
    files = {key: value for key, value in stored.items() if key != "init" and names_a_file(value)}
    require(files.keys() <= {*MAY_BE_FILES}, "settings")  # under any spelling of the keys
    settings = {**stored, **{key: OwnFile.sealed(name, "") for key, name in files.items()}}
    for key, value in named.items():
        if key not in files:
            raise InputError(f"--{key} would be ignored: a saved run keeps its world and settings")
        if not names_a_file(value):
            raise InputError(f"--{key}: this run needs its file, {files[key]}")
    for key, value in sorted(named.items()):
        file = OwnFile.read(str(value))
        settings |= {
            k: file for k in files if k == key or (files[k] == files[key] and k not in named)
        }
    return settings
