"""One reason why a loop may not learn, with its evidence."""

from dataclasses import dataclass
from typing import ClassVar

from qtui.engine.logs.log import Log


@dataclass(frozen=True)
class Finding:
    name: str  # stable, for scripts
    message: str
    row: int | None = None  # from 1

    # These fail a loop, however right its updates are.
    TABLE_FAULTS: ClassVar = "values-forgotten", "rows-are-one-object", "row-shuffled"

    @staticmethod
    def drawn_twice(log: Log, index: int) -> "Finding":
        row = log.first_row + index
        return Finding(
            "next-action-drawn-twice",
            f"SARSA's next action is drawn twice: at row {row:,} the target used one, and the "
            "next step took another. Carry it over: state, action = next_state, next_action.",
            row,
        )


def figure(value: float) -> str:
    return f"{value:.3g}".replace("-", "−")


def percent(share: float) -> str:
    return f"{100 * min(share, 1):.0f} %"
