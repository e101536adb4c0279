"""What the checks have found so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qtui.engine.arrays import Ints
from qtui.engine.checking.evidence import Check, Difference, Outcome, Place, Result
from qtui.engine.checking.mistakes import BY_NAME
from qtui.engine.checking.options import Given
from qtui.engine.checking.run import WRONG
from qtui.engine.checking.scripts.watched import Watched

LEAST_DISCOUNT = 0.5  # a number below this is more likely to be meant as α or ε than as γ


class Fault(NamedTuple):
    check: Check
    name: str | None
    wrong: Sequence[Any]  # updates or backups, the best example first
    place: Place
    says: str


@dataclass(eq=False)
class Tally:
    """A check is confirmed only if nothing speaks against it, in whichever order that is said."""

    watched: Watched
    given: Given
    outcomes: dict[Check, Outcome] = field(default_factory=dict, init=False)
    faults: list[Fault] = field(default_factory=list, init=False)
    gamma: float | None = field(default=None, init=False)

    def confirm(self, *checks: Check, says: str = "") -> None:
        for check in checks:
            self.outcomes.setdefault(check, Outcome(Result.CONFIRMED, says))

    def doubt(self, check: Check, says: str) -> None:
        if check not in self.outcomes or self.outcomes[check].result is Result.CONFIRMED:
            self.outcomes[check] = Outcome(Result.UNCHECKED, says)

    def blame(self, what: str, wrong: Sequence[Any], at: int | Place, says: str = "") -> None:
        """`what` is a name in the catalogue, or a check. `at` may be a site."""
        check, name = (what, None) if isinstance(what, Check) else (BY_NAME[what].check, what)
        place = self.watched.place(at) if isinstance(at, int) else at
        if wrong and not any((each.name, each.place) == (name, place) for each in self.faults):
            self.faults.append(Fault(check, name, wrong, place, says))

    def blame_spare_discount(self, wrong: Sequence[Any], at: int) -> None:
        """No formula shows that γ 1 was not meant. A variable that is never used does."""
        for name, number in self.watched.unused if not self.faults else ():
            if number > LEAST_DISCOUNT:
                says = f"the discount is dropped: {name} is set to {number:g}, and never used"
                self.blame("gamma-dropped", wrong, at, says)
                self.gamma = number

    def is_broken(self, *checks: Check) -> bool:
        return any(fault.check in checks for fault in self.faults)

    @property
    def is_sound(self) -> bool:
        """Whether the table's values mean what they should, so that checks may rest on them."""
        return not self.is_broken(Check.CELL, Check.NEXT_STATE, Check.STORAGE)

    @property
    def cannot_tell(self) -> str:
        result, why = self.outcomes.get(Check.SUM, (Result.UNCHECKED, "none could be checked"))
        return why if result is Result.UNCHECKED and not self.faults else ""

    def differences(self, updates: Sequence[Any], status: Ints) -> list[Difference]:
        """It marks the updates that have them."""
        index, found = {id(update): number for number, update in enumerate(updates)}, []
        for check, name, wrong, place, says in self.faults:
            numbers = [index[id(each)] for each in wrong if id(each) in index] or [0]
            status[numbers] = WRONG
            found.append(
                Difference(check, numbers[0], len(wrong), place, name, says, updates=numbers)
            )
        return found
