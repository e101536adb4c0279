"""Turn named states and their actions into a table. An error names the key at fault."""

import math
import re

import numpy as np

from qtui.engine.arrays import Floats, Records
from qtui.engine.errors import InputError, located, require_known, unknown
from qtui.engine.worlds.definition import Chain, Definition, NamedOutcome, NumberLine, Tables
from qtui.engine.worlds.schema import key_path
from qtui.engine.worlds.world import Outcome, World, check_chances, tabulate

Numbers = dict[str, int]  # of states or of actions, by name


def named_world(name: str, definition: Definition) -> World:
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
    def numbered(given: NamedOutcome) -> Outcome:
        if given.to not in states:
            end = f"[{key_path('states', given.to)}]"
            raise InputError(f"{unknown('state', given.to, states)} (or add an end: {end})")
        ends = given.ends or not definition.states[given.to]
        return Outcome(given.probability, states[given.to], given.reward, ends, given.noise)

    lists = {}
    for state, offered in definition.states.items():
        for action, given in offered.items():
            if action not in actions:
                raise InputError(f"actions: {action!r} is missing. List every action")
            with located(key_path("states", state, action)):
                listed = given if isinstance(given, tuple) else (given,)
                check_chances(outcome.probability for outcome in listed)
                lists[states[state], actions[action]] = list(map(numbered, listed))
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
