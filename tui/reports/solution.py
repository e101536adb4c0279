"""A world's exact values and actions: as its own picture if that fits, or else as a table."""

import math
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.planning.evaluation import start_value
from qtui.engine.planning.planners import POLICY_ITERATION
from qtui.engine.planning.solver import GreedyScore, Solution
from qtui.engine.runs.plan import Plan
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.still import Given, still
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted, decimals_for, number
from qtui.tui.text import Line, Part, Span, columns, line, padded, paragraph, width_of

MOST_GRID_ROWS, MOST_TABLE_ROWS, MOST_NAMED = 100, 100, 8
DIGITS = 6


class Page(NamedTuple):
    width: int

    def remarks(self, *remarks: Part) -> list[Line]:
        said = (paragraph(self.width, each, indent=2) for each in remarks if each)
        return [row for rows in said for row in rows]


class Answer(NamedTuple):
    """A value and some actions for each state, and what to call them."""

    world: World
    values: Floats
    actions: Bools
    symbol: str
    adjective: str
    values_adjective: str = ""  # if it differs

    def chosen(self, state: int) -> list[int]:
        return list(np.flatnonzero(self.actions[state]).tolist())

    @property
    def values_title(self) -> Line:
        whose = self.values_adjective or self.adjective
        meaning = f", the {whose} {Words(self.world).return_} from each state"
        return line(Span(self.symbol, palette.STRONG), meaning)

    @property
    def actions_title(self) -> Line:
        return [Span(f"{self.adjective} actions", palette.STRONG)]


def heading_lines(world: World, gamma: float, page: Page, after: int = 0) -> list[Line]:
    """`after` is the step at which a world that changes becomes this one."""
    name = f"{world.name}, after step {after:,}" if after else world.name
    heading = f"{name} · {counted(world.state_count, 'state')} · γ {gamma:.10g}"
    return page.remarks(Span(heading, palette.STRONG))


def solution_lines(world: World, solution: Solution, page: Page) -> list[Line]:
    bound = f"every finite value is within {solution.error_bound:.1e} of the truth"
    if not math.isfinite(solution.error_bound):
        bound = "no error bound is known: rounding adds up over episodes this long"
    endless, infinite = solution.endless & world.acting, np.isinf(solution.values)
    remarks = page.remarks(
        _from_start(world, "optimal", solution.start_value),
        Span(bound, palette.FAINT),
        _alert("no end can be reached from", world, endless),
        _alert("no policy is sure to end from", world, infinite & ~endless),
    )
    best = solution.optimal & ~infinite[:, None]  # where all are worth −∞, none is shown as better
    return remarks + _pictured(Answer(world, solution.values, best, "V*", "optimal"), page)


def policy_lines(world: World, policy: Floats, values: Floats, page: Page) -> list[Line]:
    remarks = page.remarks(
        _from_start(world, "this policy's", start_value(world, values)),
        _alert("it may never end from", world, ~np.isfinite(values)),
    )
    return remarks + _pictured(Answer(world, values, policy > 0, "V", "policy's"), page)


def plan_lines(plan: Plan, width: int) -> list[Line]:
    """Where planning has got to."""
    whose = "policy's" if plan.sweep.planner is POLICY_ITERATION else "greedy"
    return _pictured(
        Answer(plan.sweep.world, plan.values, plan.actions, "V", whose, "estimated"), Page(width)
    )


def greedy_lines(world: World, greedy: GreedyScore, note: str, page: Page) -> list[Line]:
    """`note` says what had to be assumed to read the table."""
    verdict = (
        Span("optimal", palette.GOOD) if greedy.optimal else Span("not optimal", palette.ALERT)
    )
    score = line(
        f"the greedy policy's exact {Words(world).return_}: {precise(world, greedy.value)}",
        ", which is ",
        verdict,
        " from the start only" if greedy.optimal and not greedy.everywhere else "",
    )
    return page.remarks(
        note,
        _alert("the table has values that are not numbers in", world, greedy.undefined),
        "its greedy policy has no score" if math.isnan(greedy.value) else score,
        f"it may act worse than it could in {named(world, greedy.wrong)}"
        * bool(greedy.wrong.any()),
    )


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


def _pictured(answer: Answer, page: Page) -> list[Line]:
    """As the Grid pane draws the world, if it is a grid or tables and fits; else as a list."""
    world, values = answer.world, answer.world.convert(answer.values)
    decimals = decimals_for(values.tolist()) + 1
    if np.allclose(values, values.round(), rtol=0, atol=1e-9 * 10.0**-decimals):
        decimals = 0
    shown = np.where(world.acting, values.round(decimals + 6), np.nan)  # less the solver's noise
    is_tall = world.layout and world.layout.shape[0] > MOST_GRID_ROWS
    numbers = not is_tall and still(world, Given(world.costs, shown, decimals=decimals), page.width)
    if not numbers:
        return _table(answer, page)
    actions = still(world, Given(world.costs, actions=answer.actions), page.width)
    return [[], answer.values_title, *numbers, [], answer.actions_title, *actions]


def _table(answer: Answer, page: Page) -> list[Line]:
    """Where there are too many states to list, the starts come first."""
    world, states = answer.world, answer.world.acting_states
    if len(states) > MOST_TABLE_ROWS:
        states = states[
            np.argsort(world.starts[states] == 0, kind="stable")[: MOST_TABLE_ROWS // 2]
        ]
    titles = "state", answer.symbol, f"{answer.adjective} actions"
    rows: list[list[Part]] = [[Span(text, palette.FAINT) for text in titles]]
    for state in states.tolist():
        chosen = ", ".join(world.action_names[action] for action in answer.chosen(state))
        value = precise(world, answer.values[state])
        rows.append([world.state_name(state), value, Span(chosen or "–", palette.STRONG)])
    lines = [
        padded(each, page.width) if width_of(each) > page.width else each
        for each in columns(rows, "<><")
    ]
    if more := len(world.acting_states) - len(states):
        lines += page.remarks(Span(f"and {more:,} more: --json has them all", palette.FAINT))
    return [[], *lines]
