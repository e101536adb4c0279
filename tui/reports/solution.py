"""A world's exact values and actions: as its own picture if that fits, or else as a table."""

import math
from itertools import compress

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.learning.settings import POLICY_ITERATION
from qtui.engine.planning.evaluation import start_value
from qtui.engine.planning.grading import WorstValue, grade
from qtui.engine.planning.policies import PolicyValues
from qtui.engine.planning.solver import Solution
from qtui.engine.runs.sweeps import PlanMoment
from qtui.engine.worlds.q_files import LoadedTable
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.still import Given, still
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted, decimals_for, number
from qtui.tui.text import Line, Part, Span, columns, line, padded, paragraph, width_of

MOST_GRID_ROWS, MOST_TABLE_ROWS, MOST_NAMED = 100, 100, 8
DIGITS = 6


def answer_lines(
    answer: Solution | PolicyValues, table: LoadedTable | None, after: int, width: int
) -> list[Line]:
    """`after` is the step at which a world that changes becomes this one."""
    world, values, infinite = answer.world, answer.values, ~np.isfinite(answer.values)
    name = f"{world.name}, after step {after:,}" if after else world.name
    heading = f"{name} · {counted(world.state_count, 'state')} · γ {answer.gamma:.10g}"
    lines = _remarks(width, Span(heading, palette.STRONG))
    lines = [[], *lines] if after else lines
    where = "from the start" if np.count_nonzero(world.starts) == 1 else "over the starts"
    start = f"{Words(world).return_} {where}: {_precise(world, start_value(world, values))}"
    if isinstance(answer, PolicyValues):
        endless = _alert("it may never end from", world, infinite)
        lines += _remarks(width, f"this policy's {start}", endless)
        return lines + _pictured(world, values, answer.policy > 0, "policy's", "policy's", width)
    bound = f"every finite value is within {answer.error_bound:.1e} of the truth"
    if not math.isfinite(answer.error_bound):
        bound = "no error bound is known: rounding adds up over episodes this long"
    lines += _remarks(
        width,
        f"optimal {start}",
        Span(bound, palette.FAINT),
        _alert("no end can be reached from", world, answer.endless),
        _alert("no policy is sure to end from", world, infinite & ~answer.endless),
    )
    best = answer.optimal & ~infinite[:, None]  # where all are worth −∞, none is shown as better
    lines += _pictured(world, values, best, "optimal", "optimal", width)
    return [*lines, [], *_remarks(width, *_graded(table, answer))] if table else lines


def plan_lines(plan: PlanMoment, width: int) -> list[Line]:
    """Where planning has got to."""
    whose = "policy's" if plan.sweep.settings.planner is POLICY_ITERATION else "greedy"
    return _pictured(plan.sweep.world, plan.values, plan.actions, "estimated", whose, width)


def _graded(table: LoadedTable, solution: Solution) -> list[Part]:
    world, (greedy, worst) = solution.world, grade(table, solution)
    policy = "greedy policy" if worst else "policy"
    score = line(
        f"the {policy}'s exact {Words(world).return_}: {_precise(world, greedy.value)}, which is ",
        Span("optimal", palette.GOOD) if greedy.optimal else Span("not optimal", palette.ALERT),
        " from the start only" if greedy.optimal and not greedy.everywhere else "",
    )
    lacks = "values that are not numbers" if worst else "no action"
    return [
        table.note,
        _alert(f"the table has {lacks} in", world, greedy.undefined),
        f"its {policy} has no score" if math.isnan(greedy.value) else score,
        _alert("it may act worse than it could in", world, greedy.wrong, style=""),
        *(_value_remarks(world, worst) if worst else []),
    ]


def _value_remarks(world: World, worst: WorstValue) -> list[Part]:
    if math.isnan(worst.error):
        return []
    if worst.is_close:
        how = f"are within {worst.error:.2g} of" if worst.error else "equal"
        return [f"its values {how} the exact ones"]
    words, (state, *action) = Words(world), worst.entry
    entry = words.pair(state, *action) if action else world.state_name(state)
    wrong = Span(f"its values are wrong, by up to {number(worst.error)}", palette.ALERT)
    example = f"{entry} has {words.value(worst.found)}, and the truth is {words.value(worst.true)}"
    cause = "they fit Bellman's equation with γ = 1. Was γ left out of the update?"
    return [line(wrong, ": ", example), cause * worst.lacks_gamma]


def _remarks(width: int, *remarks: Part) -> list[Line]:
    return [row for each in remarks if each for row in paragraph(width, each, indent=2)]


def _precise(world: World, value: float) -> str:
    return number(world.convert(value), decimals_for([value]) + DIGITS - 3)


def _alert(text: str, world: World, states: Bools, style: str = palette.ALERT) -> Line:
    """If there are any such states: how many, and the first few."""
    found = np.flatnonzero(states).tolist()
    names = [world.state_name(state) for state in found[:MOST_NAMED]]
    listed = (", " if any(" " in name for name in names) else " ").join(names)
    more = " …" if len(found) > MOST_NAMED else ""
    return [Span(f"{text} {counted(len(found), 'state')}: {listed}{more}", style)] if found else []


def _pictured(
    world: World, returns: Floats, actions: Bools, kind: str, whose: str, width: int
) -> list[Line]:
    """As the Grid pane draws the world, if that fits, or else as a table.

    `kind` is what to call the values, and `whose` the actions.
    """
    values, symbol = world.convert(returns), "V*" if kind == "optimal" else "V"
    decimals = decimals_for(values.tolist()) + 1
    if np.allclose(values, values.round(), rtol=0, atol=1e-9 * 10.0**-decimals):
        decimals = 0
    shown = np.where(world.acting, values.round(decimals + 6), np.nan)  # less the solver's noise
    is_tall = world.layout and world.layout.shape[0] > MOST_GRID_ROWS
    numbers = not is_tall and still(world, Given(world.costs, shown, decimals=decimals), width)
    if not numbers:
        return _table(world, returns, actions, ["state", symbol, f"{whose} actions"], width)
    meaning = f", the {kind} {Words(world).return_} from each state"
    title = line(Span(symbol, palette.STRONG), meaning)
    arrows = still(world, Given(world.costs, actions=actions), width)
    return [[], title, *numbers, [], [Span(f"{whose} actions", palette.STRONG)], *arrows]


def _table(world: World, values: Floats, actions: Bools, head: list[str], width: int) -> list[Line]:
    """Where there are too many states to list, the starts come first."""
    states = world.acting_states
    if len(states) > MOST_TABLE_ROWS:
        starts_first = np.argsort(world.starts[states] == 0, kind="stable")
        states = states[starts_first[: MOST_TABLE_ROWS // 2]]
    rows: list[list[Part]] = [[Span(text, palette.FAINT) for text in head]]
    for state in states.tolist():
        chosen = ", ".join(compress(world.action_names, actions[state]))
        value = _precise(world, values[state])
        rows.append([world.state_name(state), value, Span(chosen or "–", palette.STRONG)])
    lines = [padded(row, min(width, width_of(row))) for row in columns(rows, "<><")]
    if more := len(world.acting_states) - len(states):
        lines += _remarks(width, Span(f"and {more:,} more: --json has them all", palette.FAINT))
    return [[], *lines]
