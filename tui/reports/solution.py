"""A world's exact values and actions: as its own picture if that fits, or else as a table."""

import math
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.planning.evaluation import start_value
from qtui.engine.planning.grading import Grade, WorstValue
from qtui.engine.planning.planners import POLICY_ITERATION
from qtui.engine.planning.solver import Solution
from qtui.engine.runs.plan_moment import PlanMoment
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.still import Given, still
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted, decimals_for, number
from qtui.tui.text import Line, Part, Span, columns, line, padded, paragraph, width_of

MOST_GRID_ROWS, MOST_TABLE_ROWS, MOST_NAMED = 100, 100, 8
DIGITS = 6


class Answer(NamedTuple):
    """A value and some actions for each state, and what to call them."""

    world: World
    values: Floats
    actions: Bools
    symbol: str
    kind_of_values: str
    kind_of_actions: str


def heading_lines(world: World, gamma: float, width: int, after: int = 0) -> list[Line]:
    """`after` is the step at which a world that changes becomes this one."""
    name = f"{world.name}, after step {after:,}" if after else world.name
    heading = f"{name} · {counted(world.state_count, 'state')} · γ {gamma:.10g}"
    return _remarks(width, Span(heading, palette.STRONG))


def solution_lines(solution: Solution, width: int) -> list[Line]:
    world, infinite = solution.world, np.isinf(solution.values)
    bound = f"every finite value is within {solution.error_bound:.1e} of the truth"
    if not math.isfinite(solution.error_bound):
        bound = "no error bound is known: rounding adds up over episodes this long"
    remarks = _remarks(
        width,
        _from_start(world, "optimal", solution.start_value),
        Span(bound, palette.FAINT),
        _alert("no end can be reached from", world, solution.endless),
        _alert("no policy is sure to end from", world, infinite & ~solution.endless),
    )
    best = solution.optimal & ~infinite[:, None]  # where all are worth −∞, none is shown as better
    answer = Answer(world, solution.values, best, "V*", "optimal", "optimal")
    return remarks + _pictured(answer, width)


def policy_lines(world: World, policy: Floats, values: Floats, width: int) -> list[Line]:
    remarks = _remarks(
        width,
        _from_start(world, "this policy's", start_value(world, values)),
        _alert("it may never end from", world, ~np.isfinite(values)),
    )
    return remarks + _pictured(
        Answer(world, values, policy > 0, "V", "policy's", "policy's"), width
    )


def plan_lines(plan: PlanMoment, width: int) -> list[Line]:
    """Where planning has got to."""
    whose = "policy's" if plan.sweep.planner is POLICY_ITERATION else "greedy"
    answer = Answer(plan.sweep.world, plan.values, plan.actions, "V", "estimated", whose)
    return _pictured(answer, width)


def grade_lines(world: World, grade: Grade, note: str, width: int) -> list[Line]:
    """`note` says what had to be assumed to read the table."""
    greedy, policy = grade.greedy, "greedy policy" if grade.worst else "policy"
    score = line(
        f"the {policy}'s exact {Words(world).return_}: {precise(world, greedy.value)}, which is ",
        Span("optimal", palette.GOOD) if greedy.optimal else Span("not optimal", palette.ALERT),
        " from the start only" if greedy.optimal and not greedy.everywhere else "",
    )
    lacks = "values that are not numbers" if grade.worst else "no action"
    return _remarks(
        width,
        note,
        _alert(f"the table has {lacks} in", world, greedy.undefined),
        f"its {policy} has no score" if math.isnan(greedy.value) else score,
        f"it may act worse than it could in {named(world, greedy.wrong)}"
        * bool(greedy.wrong.any()),
        *(_value_remarks(world, grade.worst) if grade.worst else []),
    )


def _value_remarks(world: World, worst: WorstValue) -> list[Part]:
    if math.isnan(worst.error):
        return []
    if worst.is_close:
        return [f"its values are within {worst.error:.2g} of the exact ones"]
    words = Words(world)
    entry = " ".join([world.state_name(worst.entry[0]), *map(words.action, worst.entry[1:])])
    wrong = Span(f"its values are wrong, by up to {number(worst.error)}", palette.ALERT)
    example = (
        f": {entry} has {words.value(worst.found)}, and the truth is {words.value(worst.true)}"
    )
    cause = "they fit Bellman's equation with γ = 1. Was γ left out of the update?"
    return [line(wrong, example), cause * worst.lacks_gamma]


def _remarks(width: int, *remarks: Part) -> list[Line]:
    return [row for each in remarks if each for row in paragraph(width, each, indent=2)]


def precise(world: World, value: float) -> str:
    return number(world.convert(value), decimals_for([value]) + DIGITS - 3)


def named(world: World, states: Bools) -> str:
    """How many states there are, and the first few."""
    found = np.flatnonzero(states)
    names = [world.state_name(int(state)) for state in found[:MOST_NAMED]]
    listed = (", " if any(" " in name for name in names) else " ").join(names)
    return f"{counted(len(found), 'state')}: {listed}{' …' if len(found) > MOST_NAMED else ''}"


def _from_start(world: World, whose: str, value: float) -> str:
    where = "from the start" if np.count_nonzero(world.starts) == 1 else "over the starts"
    return f"{whose} {Words(world).return_} {where}: {precise(world, value)}"


def _alert(text: str, world: World, states: Bools) -> Line:
    return [Span(f"{text} {named(world, states)}", palette.ALERT)] if states.any() else []


def _pictured(answer: Answer, width: int) -> list[Line]:
    """As the Grid pane draws the world, if it is a grid or tables and fits; else as a list."""
    world, values = answer.world, answer.world.convert(answer.values)
    decimals = decimals_for(values.tolist()) + 1
    if np.allclose(values, values.round(), rtol=0, atol=1e-9 * 10.0**-decimals):
        decimals = 0
    shown = np.where(world.acting, values.round(decimals + 6), np.nan)  # less the solver's noise
    is_tall = world.layout and world.layout.shape[0] > MOST_GRID_ROWS
    numbers = not is_tall and still(world, Given(world.costs, shown, decimals=decimals), width)
    if not numbers:
        return _table(answer, width)
    actions = still(world, Given(world.costs, actions=answer.actions), width)
    meaning = f", the {answer.kind_of_values} {Words(world).return_} from each state"
    values_title = line(Span(answer.symbol, palette.STRONG), meaning)
    actions_title = [Span(f"{answer.kind_of_actions} actions", palette.STRONG)]
    return [[], values_title, *numbers, [], actions_title, *actions]


def _table(answer: Answer, width: int) -> list[Line]:
    """Where there are too many states to list, the starts come first."""
    world, states = answer.world, answer.world.acting_states
    if len(states) > MOST_TABLE_ROWS:
        states = states[
            np.argsort(world.starts[states] == 0, kind="stable")[: MOST_TABLE_ROWS // 2]
        ]
    titles = "state", answer.symbol, f"{answer.kind_of_actions} actions"
    rows: list[list[Part]] = [[Span(text, palette.FAINT) for text in titles]]
    for state in states.tolist():
        chosen = ", ".join(
            world.action_names[action] for action in np.flatnonzero(answer.actions[state])
        )
        value = precise(world, answer.values[state])
        rows.append([world.state_name(state), value, Span(chosen or "–", palette.STRONG)])
    lines = [
        padded(each, width) if width_of(each) > width else each for each in columns(rows, "<><")
    ]
    if more := len(world.acting_states) - len(states):
        lines += _remarks(width, Span(f"and {more:,} more: --json has them all", palette.FAINT))
    return [[], *lines]
