"""What a picture of the world marks for the step on show."""

from contextlib import suppress

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.speedup.events import Probe
from qtui.engine.worlds.layout import HOLE
from qtui.tui.drawing import faces
from qtui.tui.drawing.faces import Mark, Move, Overlay
from qtui.tui.explain.move import mishaps
from qtui.tui.session.breakpoints import cell_condition
from qtui.tui.session.view import RunView

LONGEST_ROUTE = 1200  # steps; a longer one is not followed at each frame


def overlay_of(view: RunView, with_route: bool) -> Overlay:
    shown = view.shown
    route = greedy_route(view.snapshot) if with_route else []
    return Overlay(shown.agent, _marks(view), _move(view), route, shown.updated, shown.bootstrapped)


def greedy_route(snapshot: Snapshot) -> list[int]:
    """From the start to a goal, if every move goes as it is meant to. Empty if there is none."""
    world, starts = snapshot.world, np.flatnonzero(snapshot.world.starts)
    if not world.layout or len(starts) != 1:
        return []
    state = int(starts[0])
    route = {state: None}  # an ordered set
    while not world.goals[state] and len(route) < LONGEST_ROUTE:
        values = snapshot.q[state].tolist()
        best = max(values)
        if not world.acting[state] or values.count(best) in (0, max(2, len(values))):
            return []
        outcomes = world.outcomes[state, values.index(best)].tolist()
        meant = [each for each in outcomes if each[0] > 0 and not each[5]] or outcomes
        if (state := meant[len(meant) // 2][3]) in route:
            return []
        route[state] = None
    return list(route) if world.goals[state] else []


def _move(view: RunView) -> Move | None:
    step, event = view.shown.step, view.snapshot.event
    if step and not view.shown.shows("observe"):
        return Move(step.state, step.action, step.explored)
    if not (made := step or (event if isinstance(event, Probe) else None)):
        return None
    words = [mishap.split()[0] for mishap in mishaps(made, view.world)]
    grid = view.world.layout
    words += ["fell"] if grid and not grid.exits and grid.symbol(made.next_state) == HOLE else []
    explored = bool(step and step.explored)
    return Move(made.state, made.action, explored, made.next_state, made.slip, words)


def _marks(view: RunView) -> dict[int, Mark]:
    """Later ones win, and are drawn on top."""
    shown, picked = view.shown, view.options.picked
    stops = _stops(view)
    marked = [
        (faces.WAITING, [state for state, _, _ in view.snapshot.waiting]),
        (faces.FURTHER, [state for state, _ in shown.further_pairs]),
        (faces.BREAKPOINT, stops),
        (faces.BOOTSTRAPPED, [state for state, _ in shown.bootstrapped[:1]]),
        (faces.UPDATED, [shown.updated[0]] if shown.updated and shown.step else []),
        (faces.PICKED, [] if picked is None else [picked]),
    ]
    marks: dict[int, Mark] = {}
    for mark, states in marked:
        for state in states:
            marks.pop(state, None)
            marks[state] = mark
    return marks


def _stops(view: RunView) -> list[int]:
    """The states that have a breakpoint of their own."""
    states = []
    for condition, is_on in view.shown.breakpoints.items():
        with suppress(InputError):
            state = view.world.find_state(condition.partition(" == ")[2].strip("'\""))
            states += [state] * (is_on and cell_condition(view.world, state) == condition)
    return states
