"""What a source claims, beside what was measured."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.estimates import Curve, Estimate, confidence_for
from qtui.engine.experiments.exports import summary

BOOK, SEMINAR = "Sutton and Barto", "the seminar"

Moves = tuple[tuple[int, int], ...]  # (state, action), from the start to the goal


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


class Route(NamedTuple):
    """A variant's commonest greedy path at the end."""

    moves: Moves  # empty if no seed's path reaches the goal
    share: float  # of the seeds that take it
    looping: float  # the share whose path never arrives


class Reproduction(NamedTuple):
    """An experiment that is made of comparisons."""

    comparisons: dict[str, Comparison]
    claims: list[Claim]
    routes: Sequence[Route] = ()  # of each variant, if the claims are about paths

    def summary(self) -> dict[str, object]:
        """One comparison stands alone, and several go by name."""
        parts = {name: summary(each) for name, each in self.comparisons.items()}
        whole: dict[str, object] = dict(parts) if len(parts) > 1 else parts["comparison"]
        if self.routes:
            whole["routes"] = [route._asdict() for route in self.routes]
        return whole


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
