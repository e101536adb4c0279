"""The user's own source, with the values that one update put into it."""

import os
import textwrap
from contextlib import suppress

from qtui.engine.checking.scripts import describing
from qtui.engine.checking.scripts.blaming import Place, statement_at
from qtui.engine.checking.scripts.debugging import ScriptVerdict
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.runs.events import Step
from qtui.tui import palette
from qtui.tui.explain.stage import Remark, Stage, evidence, working
from qtui.tui.explain.verdict import explain_outcome
from qtui.tui.numbers import number, operand
from qtui.tui.text import Line, Span, line

STYLES = {
    describing.OLD: palette.UPDATED,
    describing.NEXT: palette.BOOTSTRAP,
    describing.REWARD: palette.REWARD,
    describing.OTHER: "",
}
MOST_READS = 4


def explain_step(judged: ScriptVerdict, timeline: LogTimeline, step: Step) -> list[Stage]:
    """For the Update pane, under the textbook's working."""
    outcome = [
        stage._replace(label=stage.label.replace("log", "script"))
        for stage in explain_outcome(timeline, step)
    ]
    index = timeline.telling_update(step.step)
    return outcome if index is None else [*worked_out(judged, index), *outcome]


def worked_out(judged: ScriptVerdict, update: int) -> list[Stage]:
    """Each statement that went into an update, and under it the same with numbers for names."""
    roles, row = judged.worked(update)
    watched, store = judged.experience.run.watched, roles.formula.store
    shown: dict[tuple[str, int], list[Remark]] = {}

    def under(file: str, at: int) -> list[Remark]:
        first, text = statement_at(watched, Place(file, at))
        lines = textwrap.dedent(text.expandtabs(4)).splitlines()
        return shown.setdefault((file, first), [working(each) for each in lines])

    blamed = judged.mistake_at if update == judged.verdict.first_wrong else None
    if blamed:
        under(*blamed)
    for read in describing.reads(judged.experience, roles, row)[:MOST_READS]:
        if read.role == describing.NEXT:
            under(read.site.file, read.site.line).append(evidence(_read(read)))
    for each in describing.sums(roles, row):
        under(each.site.file, each.site.line).append(working(_sum(each)))
    under(store.file, store.line)
    marked = blamed and (blamed.file, statement_at(watched, blamed)[0])
    stages = []
    for (file, at), remarks in sorted(
        shown.items(), key=lambda it: (it[0][0] == store.file, it[0])
    ):
        if (file, at) == marked and len(shown) > 1:
            remarks[0] = working(remarks[0].spans, Span("  ← here", palette.ALERT))
        stages.append(Stage(f"line {at}", remarks))
    return stages


def _sum(worked: describing.Sum) -> Line:
    pieces = list(filter(None, worked.pieces))
    spans = [
        Span(piece.replace("-", "−").replace("*", "×"))
        if isinstance(piece, str)
        else Span((operand if index else number)(piece.number), STYLES[piece.role])
        for index, piece in enumerate(pieces)
    ]
    return line(
        Span("→ ", palette.FAINT), spans, " = ", Span(number(worked.result), palette.STRONG)
    )


def _read(read: describing.Read) -> Line:
    where = f"state {read.state}" if read.state else "over many states"
    where += f", action {read.action}" if read.action else ""
    value = Span(number(read.number), STYLES[read.role])
    return line(
        Span("→ ", palette.FAINT), f"{read.site.text} = ", value, Span(f"  {where}", palette.FAINT)
    )


def short_path(file: str) -> str:
    """From the working folder, if it lies below that."""
    with suppress(ValueError):  # on another drive
        if not (relative := os.path.relpath(file)).startswith(os.pardir):
            return relative
    return file
