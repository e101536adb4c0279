"""A world's exact values and optimal actions: on its grid if that fits, or else as a table."""

import math

import numpy as np

from qtui.engine.arrays import Bools, Ints
from qtui.engine.planning.solver import GreedyScore, Solution
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.grid import Face, arrows, margin_of, whole_grid
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import compact, counted, decimals_for, number
from qtui.tui.text import Line, Part, Span, columns, padded, paragraph, width_of

MOST_GRID_ROWS, MOST_TABLE_ROWS, MOST_NAMED = 100, 40, 8
NARROWEST_CELL, WIDEST_CELL = 4, 8
DIGITS = 6


def solution_lines(world: World, solution: Solution, width: int, ascii_only: bool) -> list[Line]:
    heading = f"{world.name} · {counted(world.state_count, 'state')} · γ {solution.gamma:.10g}"
    where = "from the start" if np.count_nonzero(world.starts) == 1 else "over the starts"
    best = f"optimal {Words(world).return_} {where}: {precise(world, solution.start_value)}"
    bound = f"every finite value is within {solution.error_bound:.1e} of the truth"
    if not math.isfinite(solution.error_bound):
        bound = "no error bound is known: rounding adds up over episodes this long"
    remarks: list[Part] = [Span(heading, palette.STRONG), best, Span(bound, palette.FAINT)]

    endless, infinite = solution.endless & world.acting, np.isinf(solution.values)
    if endless.any():
        remarks.append(Span(f"no end can be reached from {named(world, endless)}", palette.ALERT))
    if (risky := infinite & ~endless).any():
        remarks.append(Span(f"no policy is sure to end from {named(world, risky)}", palette.ALERT))
    shown = [each for part in remarks for each in paragraph(width, ascii_only, part, indent=2)]
    return shown + (_grids(world, solution, width) or _table(world, solution, width, ascii_only))


def greedy_lines(world: World, greedy: GreedyScore, width: int, ascii_only: bool) -> list[Line]:
    remarks: list[list[Part]] = []
    if greedy.undefined.any():
        where = named(world, greedy.undefined)
        remarks.append(
            [Span(f"the table has values that are not numbers in {where}", palette.ALERT)]
        )
    if math.isnan(greedy.value):
        remarks.append(["so its greedy policy has no score"])
    else:
        earned = f"the greedy policy's exact {Words(world).return_}: {precise(world, greedy.value)}"
        verdict = ("optimal", palette.GOOD) if greedy.optimal else ("not optimal", palette.ALERT)
        only = " from the start" if greedy.optimal and not greedy.everywhere else ""
        remarks.append([earned, ", which is ", Span(*verdict), only])
    if greedy.wrong.any():
        remarks.append([f"it may act worse than it could in {named(world, greedy.wrong)}"])
    return [
        [],
        *(row for parts in remarks for row in paragraph(width, ascii_only, *parts, indent=2)),
    ]


def precise(world: World, value: float) -> str:
    return number(world.convert(value), decimals_for([value]) + DIGITS - 3)


def named(world: World, states: Bools) -> str:
    """How many states there are, and the first few."""
    found = np.flatnonzero(states)
    names = " ".join(world.state_name(int(state)) for state in found[:MOST_NAMED])
    return f"{counted(len(found), 'state')}: {names}{' …' if len(found) > MOST_NAMED else ''}"


def _grids(world: World, solution: Solution, width: int) -> list[Line]:
    """Nothing, if there is no grid that shows every state and fits."""
    layout = world.layout
    if not layout or len(layout.plane_names) > 1 or layout.shape[0] > MOST_GRID_ROWS:
        return []
    room = min(WIDEST_CELL, (width - margin_of(layout)) // layout.shape[1])
    if room < NARROWEST_CELL:
        return []
    acting, values = world.acting, world.convert(solution.values)
    decimals = decimals_for(values.tolist()) + 1
    if np.allclose(values, values.round(), rtol=0, atol=1e-9 * 10.0**-decimals):
        decimals = 0
    moves = [arrows(world, _best(solution, state).tolist()) for state in range(len(values))]

    def value_face(state: int, most: int) -> Face:
        style = palette.ALERT if np.isinf(values[state]) else ""
        return Face(compact(values[state], most, decimals), style) if acting[state] else Face()

    def action_face(state: int, most: int) -> Face:
        return Face(moves[state] if len(moves[state]) <= most else "any", palette.TRAIL)

    return [
        [],
        [Span("V*", palette.STRONG), Span(f", the optimal {Words(world).return_} from each state")],
        *whole_grid(world, value_face, room),
        [],
        [Span("optimal actions", palette.STRONG)],
        *whole_grid(world, action_face, room),
    ]


def _table(world: World, solution: Solution, width: int, ascii_only: bool) -> list[Line]:
    """Where there are too many states to list, the starts come first."""
    states = world.acting_states
    if len(states) > MOST_TABLE_ROWS:
        states = states[np.argsort(world.starts[states] == 0, kind="stable")[:MOST_TABLE_ROWS]]
    rows: list[list[Part]] = [[Span(text, palette.FAINT) for text in ("state", "V*", "optimal")]]
    for state in states.tolist():
        best = ", ".join(world.action_names[action] for action in _best(solution, state))
        value = precise(world, solution.values[state])
        rows.append([world.state_name(state), value, Span(best or "–", palette.TRAIL)])
    lines = [
        padded(each, width) if width_of(each) > width else each
        for each in columns(rows, "<><", ascii_only)
    ]
    if more := len(world.acting_states) - len(states):
        note = f"and {more:,} more: --json and --export-q have them all"
        lines += paragraph(width, ascii_only, Span(note, palette.FAINT))
    return [[], *lines]


def _best(solution: Solution, state: int) -> Ints:
    """Where every action is worth −∞, none is shown as better."""
    return np.flatnonzero(solution.optimal[state] & np.isfinite(solution.values[state]))
