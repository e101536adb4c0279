"""Claims, each with what was measured and the verdict."""

from qtui.engine.experiments.reproductions.claims import Claim
from qtui.tui import palette
from qtui.tui.numbers import number
from qtui.tui.reports.estimates import interval
from qtui.tui.text import Line, Span, paragraph

MARGIN = 11
STYLES = {"held": palette.GOOD, "failed": palette.ALERT, "undecided": palette.STRONG}


def claim_lines(claims: list[Claim], width: int) -> list[Line]:
    lines: list[Line] = []
    for claim in claims:
        verdict = Span(claim.verdict.ljust(MARGIN), STYLES[claim.verdict])
        figure = Span(interval(claim.measured), palette.STRONG)
        needs = Span(f" (the claim needs more than {number(claim.bar)})" if claim.bar else "")
        measure = Span(f": {claim.measure}", palette.FAINT)
        for parts in (
            (verdict, f"{claim.source}: {claim.says}"),
            (" " * MARGIN, figure, measure, needs),
        ):
            lines += paragraph(width, *parts, indent=MARGIN)
    note = "± and +/− give 95 % intervals. A verdict needs the whole interval on one side."
    return [*lines, [], *paragraph(width, Span(note, palette.FAINT))]
