"""What is made of a run's updates before the judge sees them."""

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.evidence import Finding
from qtui.engine.checking.judge import Loop, Working
from qtui.engine.checking.mistakes import BY_NAME, Mistake
from qtui.engine.checking.scripts.roles import close
from qtui.engine.logs.log import Updates


class Blame(Enum):
    """Where in the source a mistake is to be mended."""

    STORE = "the line that writes the table"
    SUM = "the first sum that the textbook's update does not hold"
    BOOTSTRAP = "the line that asks for the next value"
    REDUCTION = "the line of the max itself"
    NEXT_ACTION = "the line that picks the action to bootstrap from"
    TABLE = "the line that makes the table"
    SHUFFLE = "the line that reorders a row"
    END = "the line that tests for the end of an episode"
    ZERO = "the line that starts a search for the max at 0"
    RETURN = "the line that sums the rewards"
    LOOP = "the loop that goes through the episode"
    TARGET = "the sum that the next value goes into"
    SKIP = "the test that passes over the update"


class Suspicion(NamedTuple):
    """It becomes a cause only where the judge finds a value wrong, unless it is `evident`."""

    mistake: Mistake
    where: Bools
    blame: Blame = Blame.STORE
    evident: bool = False  # the formula is wrong even while its values happen to be right
    astray: bool = False  # the update belongs elsewhere


@dataclass(eq=False)
class Assessment:
    loop: Loop
    working: Working
    updates: Updates
    origin: Ints  # for each of `updates`, the script's update that it is or follows
    suspicions: list[Suspicion] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    cannot_tell: str = ""  # the reason to give, if most updates are left unchecked


def known(name: str, says: str = "", fix: str = "") -> Mistake:
    """A mistake from the catalogue, in sharper words if the script allows them."""
    mistake = BY_NAME[name]
    return replace(mistake, says=says or mistake.says, fix=fix or mistake.fix)


def usual(values: Floats) -> float | None:
    """The value that most of them have."""
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    middle = float(np.partition(values, len(values) // 2)[len(values) // 2])
    return float(f"{middle:.6g}") if close(values, middle, 1e-5).mean() > 0.5 else None


def measured_alpha(alpha: Floats) -> float | str | None:
    alpha = alpha[np.isfinite(alpha)]
    if not len(alpha):
        return None
    if close(alpha, alpha[0], 1e-5).mean() > 0.999:
        return float(f"{alpha[0]:.6g}")
    return f"varying, from {alpha.max():.3g} to {alpha.min():.3g}"
