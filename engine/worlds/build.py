"""Build a world from its definition."""

import numpy as np

from qtui.engine.worlds.definition import Definition, Grid, Result
from qtui.engine.worlds.grid import grid_table
from qtui.engine.worlds.layout import Layout
from qtui.engine.worlds.world import Outcome, World, best_paid_ends, tabulate


def build_world(name: str, definition: Definition) -> World:
    if definition.grid:
        world = _grid_world(name, definition, definition.grid)
    else:
        world = _named_world(name, definition)
    world.outcomes["reward"] = world.convert(world.outcomes["reward"])
    return world


def _grid_world(name: str, definition: Definition, grid: Grid) -> World:
    return World(
        name,
        *grid_table(grid),
        action_names=grid.actions,
        layout=Layout(grid.rows, grid.wind),
        costs=definition.costs,
        summary=definition.summary,
        defaults=definition.settings,
        definition=definition,
    )


def _named_world(name: str, definition: Definition) -> World:
    states = list(definition.states)
    actions = list(dict.fromkeys(a for offered in definition.states.values() for a in offered))
    lists = {}
    for state, offered in definition.states.items():
        for action, results in offered.items():
            lists[states.index(state), actions.index(action)] = [
                Outcome(
                    r.probability,
                    states.index(r.to),
                    r.reward,
                    r.ends or not definition.states[r.to],
                    r.noise,
                )
                for r in ((results,) if isinstance(results, Result) else results)
            ]
    outcomes = tabulate(lists, len(states), len(actions))
    start = definition.start or states[0]
    chances = {start: 1.0} if isinstance(start, str) else start
    q = np.array([[definition.values.get(s, {}).get(a, 0.0) for a in actions] for s in states])
    return World(
        name,
        outcomes,
        np.array([chances.get(state, 0.0) for state in states]),
        best_paid_ends(outcomes) if definition.goals is None else np.isin(states, definition.goals),
        tuple(actions),
        tuple(states),
        costs=definition.costs,
        summary=definition.summary,
        defaults=({"init": "world"} if definition.values else {}) | definition.settings,
        initial_q=q if definition.values else None,
        definition=definition,
    )
