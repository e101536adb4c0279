"""What a picture of the world marks for the step on show."""

from bisect import bisect
from contextlib import suppress

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.speedup.events import Probe
from qtui.engine.worlds.layout import CLIFF, HOLE
from qtui.engine.worlds.moves import MOVES
from qtui.tui.drawing import contents, paints
from qtui.tui.drawing.contents import Mark, Move, Overlay
from qtui.tui.explain.move import mishaps
from qtui.tui.session.typed import cell_condition
from qtui.tui.session.view import RunView

LONGEST_ROUTE = 1200  # steps; a longer one is not followed at each frame
TRACE_STEPS = 0.05, 0.25, 0.6  # the strengths at which a trace takes the next shade


def overlay_of(view: RunView, with_route: bool) -> Overlay:
    shown, route = view.shown, _greedy_route(view.snapshot) if with_route else []
    frames = dict.fromkeys(shown.read_states, contents.BOOTSTRAPPED)
    singled = {shown.updated_state: contents.UPDATED, view.options.picked: contents.PICKED}
    for state, mark in singled.items():
        if state is not None:
            frames.pop(state, None)  # so that it is drawn last
            frames[state] = mark
    signs = {state: contents.WAITING for state, _, _ in view.snapshot.waiting} | _further(view)
    signs |= dict.fromkeys(_stops(view), contents.BREAKPOINT) | _trip(view)
    read = shown.bootstrapped if len(view.snapshot.tables) == 1 else ()  # pictures show the mean
    return Overlay(shown.agent, frames, signs, _move(view), route, shown.updated, read)


def _greedy_route(snapshot: Snapshot) -> list[int]:
    """From the start to a goal, if every move goes as it is meant to. Empty if there is none."""
    world, starts = snapshot.world, np.flatnonzero(snapshot.world.starts)
    if not world.layout or len(starts) != 1:
        return []
    state = int(starts[0])
    route = {state: None}  # an ordered set
    while not world.goals[state] and len(route) < LONGEST_ROUTE:
        values = (snapshot.actions(state) if snapshot.plan else snapshot.q[state]).tolist()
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
    step, event, grid = view.shown.step, view.snapshot.event, view.world.layout
    if view.shown.plans or not (made := step or (event if isinstance(event, Probe) else None)):
        return None
    paint = paints.EXPLORED if step and step.explored else paints.UPDATED
    if step and not view.shown.shows("observe"):
        return Move(made.state, made.action, paint)
    if not grid:
        return Move(made.state, made.action, paint, made.next_state)
    words = [mishap.split()[0] for mishap in mishaps(made, view.world)]
    slip = MOVES.get(made.slip, (0, 0)) if made.slip else None
    aimed = grid.neighbour(made.state, *(slip or view.world.moves[made.action] or (0, 0)))
    fell_at = aimed if "fell" in words and grid.symbol(aimed) == CLIFF else None
    words += ["fell"] * (not grid.exits and grid.symbol(made.next_state) == HOLE)
    return Move(made.state, made.action, paint, made.next_state, words, slip, fell_at)


def _trip(view: RunView) -> dict[int, Mark]:
    """Taxi's destination, and its passenger, who may be aboard."""
    grid = view.world.layout
    if not grid or not (trip := grid.trip((here := grid.place(view.centre))[2])):
        return {}
    cells = trip.destination, trip.passenger or here[:2]
    destination, passenger = (int(grid.states[*cell, here[2]]) for cell in cells)
    return {destination: contents.DESTINATION, passenger: contents.PASSENGER}


def _further(view: RunView) -> dict[int, Mark]:
    """The states that the step has also updated. A trace is shaded by its strength."""
    step, written = view.shown.step, view.shown.further_pairs
    updates = [update for update in step.updates[1:] if update.pair in written] if step else []
    if all(update.trace == 1 for update in updates):
        return {update.state: contents.FURTHER for update in updates}
    strongest_last = sorted(updates, key=lambda update: update.trace)
    return {u.state: contents.TRACES[bisect(TRACE_STEPS, u.trace)] for u in strongest_last}


def _stops(view: RunView) -> list[int]:
    """The states that have a breakpoint of their own."""
    states = []
    for condition, is_on in view.shown.breakpoints.items():
        with suppress(InputError):
            state = view.world.find_state(condition.partition(" == ")[2].strip("'\""))
            states += [state] * (is_on and cell_condition(view.world, state) == condition)
    return states
