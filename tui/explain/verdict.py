"""What the check made of one row of a log, to go under the row's own working."""

import math

from qtui.engine.checking.terms import EVALUATION, RIGHT, WRONG
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.runs.events import Step
from qtui.tui import palette
from qtui.tui.explain.equations import Equations
from qtui.tui.explain.stage import Stage, Words, aside, reason, working
from qtui.tui.numbers import number
from qtui.tui.text import Line, Span, line


def explain_outcome(timeline: LogTimeline, step: Step) -> list[Stage]:
    outcome, words = timeline.outcome(step.step), Words(timeline.world)
    if timeline.verdict.replay:
        return [Stage("log", [reason("has no values; these are what a right loop would hold")])]
    if outcome.status == RIGHT:
        return [Stage("log", [working(Span("this update is right", palette.GOOD))])]
    if outcome.status == EVALUATION:
        return [Stage("log", [working("evaluation: nothing was written in this episode")])]
    if outcome.status != WRONG:
        found = words.value(outcome.found)
        return [Stage("log", [working(f"found {found}, unchecked: not every term is known")])]
    stages = [Stage("wrong", [working(found_and_expected(timeline, step))])]
    if outcome.mistake:
        formula = aside(words.formula(outcome.formula))
        stages.append(Stage("cause", [working(outcome.mistake.says), formula]))
        stages.append(Stage("fix", [reason(outcome.mistake.fix)]))
    return stages


def found_and_expected(timeline: LogTimeline, step: Step) -> Line:
    """With enough decimals to tell the two apart."""
    outcome, convert = timeline.outcome(step.step), timeline.world.convert
    equations = Equations(step.updates[0], timeline.world)

    def beside(found: float, expected: float) -> Line:
        places = range(equations.decimals, equations.decimals + 8)
        apart = (p for p in places if number(found, p) != number(expected, p))
        if (decimals := next(apart, None)) is None:
            return []
        shown = Span(number(found, decimals + 1), palette.ALERT)
        return line(shown, ", expected ", Span(number(expected, decimals), palette.GOOD))

    value = beside(convert(outcome.found), equations.after)
    logged = not math.isnan(outcome.found_target)
    target = beside(convert(outcome.found_target), equations.target) if logged else []
    if math.isnan(outcome.found):
        return line("found no value, expected ", number(equations.after, equations.decimals))
    if not value:
        return line("found the target ", target) if target else line("the value itself is right")
    return line("found ", value, *(("; target ", target) if target else ()))
