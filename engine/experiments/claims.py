"""What a source claims, beside what was measured."""

from typing import NamedTuple

from qtui.engine.experiments.estimates import Estimate


class Claim(NamedTuple):
    source: str
    says: str
    measure: str  # a quantity that is above `bar` if the claim is true
    measured: Estimate
    bar: float = 0.0

    @property
    def verdict(self) -> str:
        """It held, or failed, only if the whole interval says so."""
        if self.measured.low > self.bar:
            return "held"
        return "failed" if self.measured.high < self.bar else "undecided"

    def summary(self) -> dict[str, object]:
        judged = {"verdict": self.verdict, "held": self.verdict == "held"}
        return self._asdict() | {"measured": self.measured._asdict()} | judged
