"""What a source claims, beside what was measured."""

from collections.abc import Mapping
from typing import NamedTuple

from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.estimates import Curve, Estimate, confidence_for
from qtui.engine.experiments.exports import summary

BOOK, SEMINAR = "Sutton and Barto", "the seminar"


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
        return self._asdict() | {"measured": self.measured.summary()} | judged


class Reproduction(NamedTuple):
    """An experiment that needs nothing but comparisons."""

    comparisons: dict[str, Comparison]
    claims: list[Claim]

    def summary(self) -> dict[str, object]:
        """One comparison stands alone, and several go by name."""
        summaries = {name: summary(each) for name, each in self.comparisons.items()}
        return next(iter(summaries.values())) if len(summaries) == 1 else dict(summaries)


def claim_of_all(source: str, says: str, measure: str, cases: Mapping[str, Curve]) -> Claim:
    """That a quantity is above 0 in every case. Each case is a curve of one point."""
    # One case of many may fail by chance, so a failure must show in Bonferroni's wider interval.
    plain = {where: case.at(0) for where, case in cases.items()}
    wide = {where: case.at(0, confidence_for(len(cases))) for where, case in cases.items()}
    where = min(wide, key=lambda each: wide[each].high)
    if not wide[where].high < 0:
        where = min(plain, key=lambda each: plain[each].low)
    measured = wide[where] if plain[where].high < 0 else plain[where]
    return Claim(
        source, says, f"{measure}, in the weakest of {len(cases)} cases ({where})", measured
    )
