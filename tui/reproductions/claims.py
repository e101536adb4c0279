"""What a source claims, beside what was measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.estimates import Curve, Estimate, confidence_for
from qtui.tui import palette
from qtui.tui.numbers import number
from qtui.tui.reports import comparison as report
from qtui.tui.reports.charts import Picture
from qtui.tui.reports.estimates import interval
from qtui.tui.text import Line, Span, paragraph

MARGIN = 11
STYLES = {"held": palette.GOOD, "failed": palette.ALERT, "undecided": palette.STRONG}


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


@dataclass(frozen=True, eq=False)
class Reproduction:
    """An experiment that is made of comparisons. Others have the same three methods."""

    claims: list[Claim]
    comparisons: dict[str, Comparison]

    def pictures(self) -> Sequence[Picture]:
        return [picture for each in self.comparisons.values() for picture in report.pictures(each)]

    def lines(self, width: int) -> list[Line]:
        parts = ([[], *report.lines(each, width)] for each in self.comparisons.values())
        return [row for part in parts for row in part][1:]

    def summary(self) -> dict[str, object]:
        """One comparison stands alone, and several go by name."""
        parts = {name: each.summary() for name, each in self.comparisons.items()}
        return dict(parts) if len(parts) > 1 else parts["comparison"]


def claim_of_all(source: str, says: str, measure: str, cases: Mapping[str, Curve]) -> Claim:
    """That a quantity is above 0 in every case. Each case is a curve of one point."""
    # One case of many may fail by chance, so a failure must show in Bonferroni's wider interval.
    plain = {where: case.at(0) for where, case in cases.items()}
    wide = {where: case.at(0, confidence_for(len(cases))) for where, case in cases.items()}
    where = min(wide, key=lambda each: wide[each].high)
    if not wide[where].high < 0:
        where = min(plain, key=lambda each: plain[each].low)
    measured = wide[where] if plain[where].high < 0 else plain[where]
    measure += f", in the weakest of {len(cases)} cases ({where})"
    return Claim(source, says, measure, measured)


def claim_lines(claims: list[Claim], width: int) -> list[Line]:
    lines: list[Line] = []
    for claim in claims:
        verdict = Span(claim.verdict.ljust(MARGIN), STYLES[claim.verdict])
        figure = Span(interval(claim.measured), palette.STRONG)
        needs = Span(f" (the claim needs more than {number(claim.bar)})" if claim.bar else "")
        measure = Span(f": {claim.measure}", palette.FAINT)
        lines += paragraph(width, verdict, f"{claim.source}: {claim.says}", indent=MARGIN)
        lines += paragraph(width, " " * MARGIN, figure, measure, needs, indent=MARGIN)
    note = "± and +/− give 95 % intervals. A verdict needs the whole interval on one side."
    return [*lines, [], *paragraph(width, Span(note, palette.FAINT))]
