"""The panes of `--open`: the user's source or log, worked out, and the seven checks."""

from collections import Counter

from qtui.engine.checking.evidence import Check, Result
from qtui.tui import palette
from qtui.tui.explain.script import JudgedStep, Listed
from qtui.tui.explain.stage import REASON, WORKING, laid_out
from qtui.tui.explain.verdict import CHECK_WIDTH, MARKS, check_line, check_name, where
from qtui.tui.numbers import counted
from qtui.tui.panes.pane import Pane
from qtui.tui.text import Line, Span, flowed, line, padded, paragraph, plain, width_of

FEWEST_LINES = 3  # of source, before the cause is spelled out too
GAP = 3  # columns between a line and its values


class SourcePane(Pane):
    NAME, TITLE = "source", "Source"

    def body(self, width: int, height: int) -> list[Line]:
        timeline, step = self.view.shown.checked, self.view.shown.step
        if not (timeline and step):
            self.about = []
            return [line("Nothing has happened yet. Press space for the first step.")]
        judged = JudgedStep(timeline, step)
        self.TITLE, self.about = judged.title, [judged.outcome]
        sums, advice = laid_out(judged.sums(width), width, WORKING), judged.advice()
        said = laid_out(advice, width)
        for rank in (REASON, WORKING):
            if len(sums) + len(said) + FEWEST_LINES > height:
                said = laid_out(advice, width, rank)
        gap: list[Line] = [[]] * (height - len(sums) - len(said) >= 2 * FEWEST_LINES + 1)
        foot = [*gap, *sums, *gap * bool(said), *said]
        room = max(1, height - len(foot))
        lines = self._listing(judged, width, room)
        return lines + [[]] * (room - len(lines)) + foot[max(0, len(foot) + room - height) :]

    def _listing(self, judged: JudgedStep, width: int, height: int) -> list[Line]:
        """The lines nearest to those that matter, as many as fit."""
        listing = judged.listing()
        near = sorted(listing, key=lambda it: (it.distance, abs(it.place.line - judged.focus.line)))
        near = near[:height]
        if not near:
            return []
        indent = min(len(text := plain(each.text)) - len(text.lstrip()) for each in near)
        digits = len(str(max(each.place.line for each in near)))
        texts = {each.place: self._numbered(each, judged, indent, digits) for each in near}
        noted = [each for each in near if each.note]
        widest = max((width_of(texts[each.place]) for each in noted), default=0)
        column = min([widest + GAP, *(width - width_of(each.note) for each in noted)])
        shown = {}
        for each in near:
            lines = _with_note(each, texts[each.place], column, width, digits + 2 * GAP)
            if each.distance < 0 and judged.mistake and self.options.colours >= 256:
                tint = palette.on(palette.BLAMED[not self.options.dark])
                rows = (padded(spans, width) for spans in lines)
                lines = [[Span(t, f"{tint} {style}".strip()) for t, style in row] for row in rows]
            shown[each.place], height = lines[:height], max(0, height - len(lines))
        return [spans for each in listing for spans in shown.get(each.place, ())]

    def _numbered(self, each: Listed, judged: JudgedStep, indent: int, digits: int) -> Line:
        mark = Span("▶" if each.distance < 0 else " ", palette.ALERT if judged.mistake else "")
        text = [each.text[0]._replace(text=each.text[0].text[indent:]), *each.text[1:]]
        if each.distance > 0:
            text = [Span(plain(text), palette.FAINT)]
        return line(mark, Span(f" {each.place.line:>{digits}}  ", palette.FAINT), text)


def _with_note(each: Listed, text: Line, column: int, width: int, indent: int) -> list[Line]:
    """A note goes beside its line if it fits. The lines that matter may take more rows."""
    note = each.note if each.distance <= 0 else [Span(plain(each.note), palette.FAINT)]
    column = max(column, width_of(text) + 2)
    if column + width_of(note) <= width:
        return [line(padded(text, column), note)]
    if each.distance > 0:
        return [padded(text, width)]
    lines = paragraph(width, text, indent=indent) + [[]] * bool(note)
    if note and len(lines) > 2 and width_of(lines[-2]) + GAP + width_of(note) <= width:
        del lines[-1]
    return [*lines[:-1], line(padded(lines[-1], max(indent, width - width_of(note))), note)]


class ChecksPane(Pane):
    NAME, TITLE = "checks", "Checks"
    _top = 0

    def body(self, width: int, height: int) -> list[Line]:
        """With too few rows, the marks share a line, and only the unchecked are explained."""
        assert self.view.shown.checked
        verdict, lines = self.view.shown.checked.verdict, []
        counts = Counter(verdict.checks.values())
        tally = [f"{counts[result]} {result}" for result in Result if counts[result]]
        tally += [counted(len(verdict.findings), "finding")] * bool(verdict.findings)
        self.about = [Span(text, palette.FAINT) for text in tally]
        explained = list(Check)
        if height < len(Check):
            marks = (line(MARKS[r], f" {check_name(c)}") for c, r in verdict.checks.items())
            lines = flowed(marks, width)
            explained = [c for c, result in verdict.checks.items() if result is Result.UNCHECKED]
        for check in explained:
            lines += paragraph(width, check_line(verdict, check), indent=CHECK_WIDTH)
        for finding in verdict.findings:
            label = Span("! finding".ljust(CHECK_WIDTH), palette.STRONG)
            at = f"{where(finding.place)}: " if finding.place else ""
            lines += paragraph(width, label, at, finding.message, indent=CHECK_WIDTH)
        self._top = max(0, min(self._top, len(lines) - height))
        return lines[self._top :]

    def scroll(self, lines: int) -> None:
        self._top += lines
        self.redraw()
