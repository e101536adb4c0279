"""What the check made of one row of a log, to go under the row's own working."""

import math

from qtui.engine.checking.judge import EVALUATION, RIGHT, WRONG
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.runs.events import Step, Update
from qtui.tui import palette
from qtui.tui.explain.equations import Equations
from qtui.tui.explain.stage import Stage, Words, aside, reason, working
from qtui.tui.numbers import number
from qtui.tui.text import Line, Span, line


def explain_outcome(timeline: LogTimeline, step: Step) -> list[Stage]:
    verdict, words = timeline.verdict, Words(timeline.world)
    if verdict.relearned:
        return [Stage("log", [reason("has no values; these are what a right loop would hold")])]
    if verdict.cannot_tell:
        return [Stage("log", [working(f"cannot tell: {verdict.cannot_tell}")])]
    if (index := timeline.telling_update(step.step)) is None:
        return [Stage("log", [working("nothing was written at this step")])]
    status = verdict.status[index]
    if status == RIGHT:
        return [Stage("log", [working(Span("this update is right", palette.GOOD))])]
    if status == EVALUATION:
        return [Stage("log", [working("evaluation: nothing was written in this episode")])]
    if status != WRONG:
        found = words.value(verdict.log.updates.after[index])
        return [Stage("log", [working(f"found {found}, unchecked: not every term is known")])]
    stages = [Stage("wrong", [working(found_and_expected(timeline, step, index))])]
    for mistake, formula, *_ in verdict.causes[:1]:
        label = "cause" if verdict.cause else "maybe"
        stages.append(Stage(label, [working(mistake.says), aside(words.formula(formula))]))
        stages.append(Stage("fix", [reason(mistake.fix)]))
    return stages


def update_of(timeline: LogTimeline, step: Step, index: int) -> Update:
    """One of the log's updates, among those of its step."""
    return step.updates[index - int(timeline.verdict.log.first_update(step.step - 1))]


def found_and_expected(timeline: LogTimeline, step: Step, index: int) -> Line:
    """With enough decimals to tell the two apart."""
    made, convert = timeline.verdict.log.updates, timeline.world.convert
    after, logged = float(made.after[index]), float(made.target[index])
    equations = Equations(update_of(timeline, step, index), timeline.world)

    def beside(found: float, expected: float) -> Line:
        places = range(equations.decimals, equations.decimals + 8)
        apart = (p for p in places if number(found, p) != number(expected, p))
        if (decimals := next(apart, None)) is None:
            return []
        shown = Span(number(found, decimals + 1), palette.ALERT)
        return line(shown, ", expected ", Span(number(expected, decimals), palette.GOOD))

    value = beside(convert(after), equations.after)
    target = [] if math.isnan(logged) else beside(convert(logged), equations.target)
    if math.isnan(after):
        return line("found no value, expected ", number(equations.after, equations.decimals))
    if not value:
        return line("found the target ", target) if target else line("the value itself is right")
    return line("found ", value, *(("; target ", target) if target else ()))
