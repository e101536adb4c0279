"""A fixed policy, as users type it: `random`, or rules such as `*20*=stick; *21*=stick; hit`."""

from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.errors import InputError, located
from qtui.engine.planning.evaluation import evaluate, random_policy
from qtui.engine.planning.model import model_of
from qtui.engine.worlds.world import World

ANY = "random"


class PolicyValues(NamedTuple):
    world: World
    gamma: float
    policy: Floats
    values: Floats
    q: Floats


@np.errstate(invalid="ignore")
def policy_values(text: str, world: World, gamma: float) -> PolicyValues:
    values = evaluate(world, policy := parse_policy(text, world), gamma)
    return PolicyValues(world, gamma, policy, values, model_of(world).backup(values, gamma))


@located("--policy")
def parse_policy(text: str, world: World) -> Floats:
    """A state follows the first rule that matches its name and that it can follow."""
    anything = random_policy(world)
    policy = np.where(anything == 1, 1.0, 0.0)  # a state with one action needs no rule
    for rule in filter(None, map(str.strip, text.split(";"))):
        pattern, _, name = map(str.strip, rule.rpartition("="))
        open_ = _matching(world, pattern) & ~policy.any(axis=1)
        if name.lower() == ANY and name not in world.action_names:
            policy[open_] = anything[open_]
        else:
            action = world.find_action(name)
            policy[open_ & world.available[:, action], action] = 1.0
    missing = world.acting & ~policy.any(axis=1)
    for state in np.flatnonzero(missing & world.live)[:1].tolist():
        raise InputError(
            f"no rule gives an action for state {world.state_name(state)}. "
            f"End with one for all other states, such as '; {ANY}'"
        )
    policy[missing] = anything[missing]
    return policy


def _matching(world: World, pattern: str) -> Bools:
    if not pattern:
        return np.ones(world.shape[0], bool)
    names = map(world.state_name, range(world.shape[0]))
    found = np.array([name == pattern or fnmatchcase(name, pattern) for name in names])
    if not found.any():
        if "*" in pattern or "?" in pattern:
            example = world.state_name(int(world.acting_states[0]))
            raise InputError(f"no state's name matches {pattern!r}. Names look like {example!r}")
        found[world.find_state(pattern)] = True
    return found
