"""A saved run whose rule or exploration is code that the user has not named."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

from qtui.engine.errors import InputError
from qtui.engine.learning.own.code import FUNCTIONS, names_code, own_code
from qtui.engine.runs.archive import Archive
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import Run
from qtui.engine.trust import part_of

Stored = Mapping[str, object]  # a saved run's settings


class SealedRun(Run):
    """It shows its stored moment, and goes nowhere else."""

    saved: Archive  # it holds arrays that only the rule knows the shapes of
    advice: str  # how to go on

    def warnings(self) -> tuple[str, ...]:
        return self.advice, *super().warnings()

    def seek(self, position: int) -> Job[None]:
        if position != self.position:
            self._refuse()
        yield from self._reach(self.steps)

    def _reach(self, step: int, pin: int = 0, in_bulk: bool = False) -> Job[None]:
        if step != self.steps:
            self._refuse()
        return super()._reach(step)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InputError(self.advice)

    intervene = undo = episode_end = scan = _refuse


def with_code(stored: Sequence[Stored], given: Stored) -> list[dict[str, object]]:
    """Each run's settings, with the code that the user gives in place of the names saved."""
    new: dict[tuple[str, object], object] = {}
    for key, value in given.items():
        if not (names := _names(stored, key)):
            flag = "--" + key.rstrip("_").replace("_", "-")
            raise InputError(f"{flag} would be ignored: a saved run keeps its world and settings")
        parts = [part_of(value, part) for part in str(value).split(",")] if names[1:] else [value]
        if len(parts) != len(names) or not all(map(names_code, parts)):
            raise InputError(f"--{key}: this run needs its file, {','.join(names)}")
        for name, part in zip(names, parts, strict=True):
            new[key, name] = code = own_code(part, key)
            for other in FUNCTIONS:  # a file that served several settings is named once
                new.setdefault((other, name), code)
    return [{key: new.get((key, old), old) for key, old in each.items()} for each in stored]


def how_to_go_on(stored: Sequence[Stored]) -> str:
    rules, explorations = _names(stored, "algo"), _names(stored, "explore")
    flags = {"--algo": rules, "--explore": explorations if {*explorations} - {*rules} else []}
    listed = " ".join(f"{flag} {','.join(names)}" for flag, names in flags.items() if names)
    return f"a saved run never runs a file. To go on, open it with {listed}"


def _names(stored: Sequence[Stored], key: str) -> list[str]:
    values = (str(each.get(key)) for each in stored if key in FUNCTIONS)
    return list(dict.fromkeys(filter(names_code, values)))
