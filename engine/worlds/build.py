"""Build a world from its definition."""

import numpy as np

from qtui.engine.options import field_name
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.grid import grid_table
from qtui.engine.worlds.layout import Layout
from qtui.engine.worlds.validate import check_goals, validated
from qtui.engine.worlds.world import Outcome, World, best_paid_ends, tabulate


def build_world(name: str, definition: Definition) -> World:
    """The world that a definition describes. An InputError names the key or cell at fault."""
    definition = validated(definition)
    if definition.grid:
        world = _grid_world(name, definition, definition.grid)
    else:
        world = _named_world(name, definition)
    if world.costs:
        world.outcomes["reward"] = world.convert(world.outcomes["reward"])
    if definition.grid or definition.goals is not None:
        check_goals(world)
    else:
        world.goals[:] = best_paid_ends(world.outcomes)
    return world


def _grid_world(name: str, definition: Definition, grid: Grid) -> World:
    # Without discounting, only the cost of a move makes a short way better than a long one.
    moves_cost = sum(grid.step_rewards) > 0 if definition.costs else sum(grid.step_rewards) < 0
    return World(
        name,
        *grid_table(grid),
        action_names=grid.actions,
        layout=Layout(grid.rows, grid.wind),
        costs=definition.costs,
        summary=definition.summary,
        defaults={"gamma": 1 if moves_cost else 0.99} | _settings(definition),
        definition=definition,
    )


def _named_world(name: str, definition: Definition) -> World:
    states = {state: number for number, state in enumerate(definition.states)}
    actions: dict[str, int] = {}
    lists = {
        (states[state], actions.setdefault(action, len(actions))): [
            Outcome(
                r.probability,
                states[r.to],
                r.reward,
                r.ends or not definition.states[r.to],
                r.noise,
            )
            for r in results
        ]
        for state, action, results in definition.results()
    }
    outcomes = tabulate(lists, len(states), len(actions))
    starts, goals = np.zeros(len(states)), np.zeros(len(states), bool)
    for state, chance in definition.start_chances.items():
        starts[states[state]] = chance
    goals[[states[goal] for goal in definition.goals or ()]] = True
    q = np.zeros((len(states), len(actions)))
    for state, values in definition.values.items():
        q[states[state], [actions[action] for action in values]] = list(values.values())
    own_values = {"init": "world"} if definition.values else {}
    return World(
        name,
        outcomes,
        starts / starts.sum(),
        goals,
        tuple(actions),
        tuple(states),
        costs=definition.costs,
        summary=definition.summary,
        defaults={"gamma": 1} | own_values | _settings(definition),
        initial_q=q if definition.values else None,
        definition=definition,
    )


def _settings(definition: Definition) -> dict[str, object]:
    return {field_name(key): value for key, value in definition.settings.items()}
