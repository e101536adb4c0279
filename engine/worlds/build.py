"""Build a world from its definition."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from qtui.engine.arrays import Bools
from qtui.engine.errors import InputError, located
from qtui.engine.options import field_name
from qtui.engine.worlds.definition import Definition, Grid
from qtui.engine.worlds.games import spelled_out
from qtui.engine.worlds.grid import floor_of, grid_table, layout_of
from qtui.engine.worlds.holes import hole_reward
from qtui.engine.worlds.validate import check_goals, validated
from qtui.engine.worlds.world import (
    Outcome,
    World,
    WorldChange,
    best_paid_ends,
    check_table_size,
    tabulate,
)


def build_world(name: str, definition: Definition) -> World:
    """The world that a definition describes. An InputError names the key or cell at fault."""
    definition = validated(definition)
    stages = definition.stages()
    # A cell that is floor at any time has its moves at all times, so one Q-table fits throughout.
    standing = np.any(
        [floor_of(each.grid) for each in (definition, *stages.values()) if each.grid], axis=0
    )
    world = _one_world(name, definition, standing)
    with located("changes"):
        states, actions, width = world.outcomes.shape
        check_table_size(states * (1 + len(stages)), actions, width)
    changes = []
    for after, stage in stages.items():
        with located(f"the change after step {after}"):
            changes.append(WorldChange(after, _one_world(name, stage, standing)))
    return dataclasses.replace(world, changes=tuple(changes)) if changes else world


def build_successor(before: World, definition: Definition) -> World:
    """An edited grid, for a run to go on in. An agent caught in a new wall can step out."""
    definition = validated(replace(definition, changes=()))
    grid = definition.grid
    if not (grid and before.layout and layout_of(grid).shape == before.layout.shape):
        raise InputError("a run can go on only in a grid of the same size")
    if grid.action_names != before.action_names:
        raise InputError("a run can go on only with the same actions")
    could_move = before.available[:, : len(grid.actions)].any(axis=1)
    return _one_world(before.name, definition, floor_of(grid) | could_move)


def _one_world(name: str, definition: Definition, standing: Bools) -> World:
    if definition.grid:
        world = _grid_world(name, definition, definition.grid, standing)
    else:
        world = dataclasses.replace(
            _named_world(name, spelled_out(definition)), definition=definition
        )
    if world.costs:
        world.outcomes["reward"] = world.convert(world.outcomes["reward"])
    if definition.grid or definition.goals is not None:
        check_goals(world)
    else:
        world.goals[:] = best_paid_ends(world.outcomes)
    return world


def _grid_world(name: str, definition: Definition, grid: Grid, standing: Bools) -> World:
    if grid.hole_reward == "auto":
        grid = replace(grid, hole_reward=hole_reward(grid, standing, definition.costs))
    # Without discounting, only the cost of a move makes a short way better than a long one.
    moves_cost = sum(grid.step_rewards) > 0 if definition.costs else sum(grid.step_rewards) < 0
    return World(
        name,
        *grid_table(grid, standing),
        action_names=grid.action_names,
        layout=layout_of(grid),
        costs=definition.costs,
        summary=definition.summary,
        defaults={"gamma": 1 if moves_cost else 0.99} | _settings(definition),
        definition=definition,
    )


def _named_world(name: str, definition: Definition) -> World:
    states = {state: number for number, state in enumerate(definition.states)}
    actions = {action: number for number, action in enumerate(definition.action_names)}
    lists = {
        (states[state], actions[action]): [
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
    )


def _settings(definition: Definition) -> dict[str, object]:
    return {field_name(key): value for key, value in definition.settings.items()}
