"""Build a world from its definition, with the worlds that its changes lead to."""

import dataclasses
import math
import re

import msgspec
import numpy as np
from msgspec.structs import replace

from qtui.engine.arrays import Bools, Floats, Records
from qtui.engine.errors import InputError, located, require_known
from qtui.engine.options import field_name
from qtui.engine.worlds.definition import Chain, Change, Definition, Grid, NumberLine, Tables
from qtui.engine.worlds.games import spelled_out
from qtui.engine.worlds.grid import check_grid, floor_of, grid_world
from qtui.engine.worlds.toml_files import key_path, typed_definition
from qtui.engine.worlds.world import (
    Outcome,
    World,
    WorldChange,
    best_paid_ends,
    check_chances,
    check_goals,
    check_table_size,
    tabulate,
)

_KINDS = ("grid", "states", "gambler", "blackjack")

Numbers = dict[str, int]  # of states or of actions, by name


def build_world(name: str, definition: Definition) -> World:
    """The world that a definition describes. An InputError names the key or cell at fault."""
    definition = _checked(definition)
    stages = {0: definition}  # by the last step before each
    for change in definition.changes:
        if change.after <= (last := max(stages)):
            raise InputError("changes: each must come after a later step than the one above it")
        with located(f"the change after step {change.after}"):
            stages[change.after] = _after(change, stages[last])
    # A cell that is floor at any time has its moves at all times, so one Q-table fits throughout.
    standing = np.any([floor_of(stage.grid) for stage in stages.values() if stage.grid], axis=0)
    world = _one_world(name, stages.pop(0), standing)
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
    definition = _checked(replace(definition, changes=()))
    grid = definition.grid
    if not (grid and before.layout and grid.shape == before.layout.shape):
        raise InputError("a run can go on only in a grid of the same size")
    if grid.action_names != before.action_names:
        raise InputError("a run can go on only with the same actions")
    could_move = before.available[:, : len(grid.actions)].any(axis=1)
    return _one_world(before.name, definition, floor_of(grid) | could_move)


def _checked(definition: Definition) -> Definition:
    definition = typed_definition(msgspec.to_builtins(definition))  # Python may have made it
    kinds = [f"[{kind}]" for kind in _KINDS if getattr(definition, kind)]
    if len(kinds) != 1:
        found = f"both {' and '.join(kinds[:2])}" if kinds else "neither"
        raise InputError(f"a world needs either [grid] or [states], and this has {found}")
    for key, value in definition.settings.items():
        is_finite = isinstance(value, float) and math.isfinite(value)
        if not (is_finite or isinstance(value, str | int)):
            raise InputError(f"{key_path('settings', key)}: expected a finite number or a name")
    if definition.grid:
        for key in ("actions", "start", "goals", "values", "picture"):
            if getattr(definition, key) not in (None, {}, ()):
                raise InputError(f"{key}: only for [states]. A grid has its own keys, under [grid]")
        check_grid(definition.grid)
    return definition


def _after(change: Change, before: Definition) -> Definition:
    """The whole world after a change. One Q-table must fit it and the world before."""
    if not (change.of_grid or change.states):
        raise InputError("it changes nothing. Give new rows, rewards or states")
    if not (old := before.grid):
        if change.of_grid:
            raise InputError(f"{next(iter(change.of_grid))}: only for a world of [grid]")
        require_known("state", change.states, before.states)
        states = dict(before.states)
        for state, offered in change.states.items():
            require_known("action", offered, states[state])
            states[state] = states[state] | offered
        return replace(before, states=states, changes=())
    if change.states:
        raise InputError("states: only for a world of [states]")
    new = replace(old, **change.of_grid)
    if new.rows and new.shape != old.shape:
        size = "{} rows and {} columns".format(*old.shape)
        raise InputError(f"rows: the grid must keep its size of {size}")
    check_grid(new)
    if (old.exits or old.act_in_goal) and _exits(old) != _exits(new):
        raise InputError("rows: exits must stay in their cells. Change what they pay instead")
    return replace(before, grid=new, changes=())


def _exits(grid: Grid) -> list[int]:
    return [end.start() for end in re.finditer("[GH]" if grid.exits else "G", "".join(grid.rows))]


def _one_world(name: str, definition: Definition, standing: Bools) -> World:
    if definition.grid:
        world = grid_world(name, definition.grid, standing, definition.costs)
    else:
        world = _named_world(name, spelled_out(definition))
    settings = {field_name(key): value for key, value in definition.settings.items()}
    world = dataclasses.replace(
        world,
        costs=definition.costs,
        summary=definition.summary,
        defaults={**world.defaults, **settings},
        definition=definition,
    )
    if world.costs:
        world.outcomes["reward"] = world.convert(world.outcomes["reward"])
    if definition.grid or definition.goals is not None:
        check_goals(world)
    else:
        world.goals[:] = best_paid_ends(world.outcomes)
    return world


def _named_world(name: str, definition: Definition) -> World:
    states = {state: number for number, state in enumerate(definition.states)}
    actions = {action: number for number, action in enumerate(definition.action_names)}
    if len(actions) < len(definition.actions):
        raise InputError("actions: list each only once")
    outcomes = _table(definition, states, actions)
    with located("goals"):
        require_known("state", goals := set(definition.goals or ()), states)
    with located("picture"):
        _check_picture(definition)
    return World(
        name,
        outcomes,
        _starts(definition),
        np.array([state in goals for state in states]),
        tuple(actions),
        tuple(states),
        defaults={"gamma": 1, "init": "world"} if definition.values else {"gamma": 1},
        initial_q=_initial_q(definition, states, actions) if definition.values else None,
    )


def _table(definition: Definition, states: Numbers, actions: Numbers) -> Records:
    lists, ends = {}, {state for state, offered in definition.states.items() if not offered}
    for state, offered in definition.states.items():
        for action, given in offered.items():
            if action not in actions:
                raise InputError(f"actions: {action!r} is missing. List every action")
            with located(key_path("states", state, action)):
                listed = given if isinstance(given, tuple) else (given,)
                check_chances(outcome.probability for outcome in listed)
                require_known("state", (outcome.to for outcome in listed), states)
            lists[states[state], actions[action]] = [
                Outcome(o.probability, states[o.to], o.reward, o.ends or o.to in ends, o.noise)
                for o in listed
            ]
    return tabulate(lists, len(states), len(actions))


@located("start")
def _starts(definition: Definition) -> Floats:
    start = next(iter(definition.states)) if definition.start is None else definition.start
    chances = {start: 1.0} if isinstance(start, str) else start
    require_known("state", chances, definition.states)
    check_chances(chances.values())
    for state, chance in chances.items():
        if chance > 0 and not definition.states[state]:
            raise InputError(f"{state!r} has no actions, so it is an end. Start elsewhere")
    starts = np.array([chances.get(state, 0.0) for state in definition.states])
    return np.asarray(starts / starts.sum())


def _initial_q(definition: Definition, states: Numbers, actions: Numbers) -> Floats:
    with located("values"):
        require_known("state", definition.values, states)
    q = np.zeros((len(states), len(actions)))
    for state, values in definition.values.items():
        with located(key_path("values", state)):
            require_known("action", values, definition.states[state])
        q[states[state], [actions[action] for action in values]] = list(values.values())
    return q


def _check_picture(definition: Definition) -> None:
    states = definition.states
    match definition.picture:
        case Chain(order):
            require_known("state", order, states)
            for state in states.keys() - set(order):
                raise InputError(f"order: {state!r} is missing. List every state")
        case NumberLine():
            for name in (*states, *definition.action_names):
                if not re.fullmatch(r"-?\d{1,15}(\.\d+)?", name):
                    raise InputError(f"a number line needs numbers as names, not {name!r}")
        case Tables() as tables if math.prod(tables.shape) > len(states):
            cells = math.prod(tables.shape)
            raise InputError(f"the tables have {cells:,} cells, but there are {len(states)} states")
