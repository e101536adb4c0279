"""Make a world from the table `P` of a Gymnasium environment. Gymnasium is imported on use."""

import ast
import inspect
import math
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import replace
from operator import index
from pathlib import Path
from typing import Any

import numpy as np

from qtui.engine.arrays import Floats, Records
from qtui.engine.errors import InputError, located, not_installed
from qtui.engine.formats import entries
from qtui.engine.trust import require_named
from qtui.engine.worlds.changes import with_options
from qtui.engine.worlds.gym_grids import with_grid
from qtui.engine.worlds.gym_sampling import compare_with_table, sampled_starts
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import (
    Outcome,
    World,
    best_paid_ends,
    check_chances,
    check_goals,
    check_table_size,
    ends_entered,
    leads_to,
    reached_from,
    tabulate,
)

# Gymnasium's own environments with a table. They may be typed in any case, or with no version.
TOY_TEXT = (
    "FrozenLake-v1",
    "FrozenLake8x8-v1",
    "CliffWalking-v1",
    "CliffWalkingSlippery-v1",
    "Taxi-v4",
)
# Gymnasium 0.29 has the same tables under these ids. Either id opens whichever is installed.
_EARLIER = {"CliffWalking-v1": "CliffWalking-v0", "Taxi-v4": "Taxi-v3"}
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None, "null": None}
# τ, σ and c are in units of value, so rewards of 0 to 1 need small ones.
SMALL_REWARDS = {"tau": 0.02, "tau_end": 0.002, "sigma": 0.02, "ucb_c": 0.1}


def gym_id(name: str) -> str | None:
    """The id that a name stands for, if it has the look of one."""
    for known in TOY_TEXT:
        spellings = known, known.rpartition("-")[0], _EARLIER.get(known, known)
        if name.lower() in map(str.lower, spellings):
            return known
    return name if re.fullmatch(r"([\w-]+/)?[\w-]+-v\d+|\w[\w.]+:[\w/-]+", name) else None


def gym_world(env_id: str, options: WorldOptions) -> World:
    arguments = env_arguments(options.env_arg)
    with _running_code(env_id), closing(_make(gym_id(env_id) or env_id, arguments)) as env:
        world = world_from_env(env)
    return with_options(world, replace(options, env_arg=()))


def env_arguments(pairs: Iterable[str]) -> dict[str, Any]:
    split = (pair.partition("=") for pair in pairs)
    return {key.strip(): _literal(value.strip()) for key, _, value in split}


def _literal(text: str) -> Any:
    """A Python literal, or what a shell leaves of one: [SF,FG] is a list of two strings."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if fraction := re.fullmatch(r"(\d{1,9})/([1-9]\d{0,8})", text):
        return int(fraction[1]) / int(fraction[2])
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        listed = "," in text or text.startswith("[")
        return [part.strip() for part in text.strip("[]").split(",")] if listed else text


@contextmanager
def _running_code(env_id: str) -> Iterator[None]:
    """Keep an environment's prints out of our results.

    Only `module:Id` may import from the current folder, and only if the user has named it.
    """
    searched = sys.path
    if ":" in env_id:
        require_named(env_id)
        sys.path = [*searched, str(Path.cwd())]
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
            yield
    finally:
        sys.path = searched


def _make(env_id: str, arguments: dict[str, Any]) -> Any:
    try:
        import gymnasium
    except ImportError:
        raise not_installed(env_id, "gymnasium") from None
    if env_id not in gymnasium.registry:
        env_id = _EARLIER.get(env_id, env_id)
    try:
        env = gymnasium.make(env_id, **arguments)
    except Exception as error:  # an environment's own code may raise anything
        said = " ".join(str(error).partition(" was raised from")[0].split())[:300]
        advice = f". Check --env-arg {', '.join(arguments)}" if arguments else ""
        problem = f"cannot make it ({type(error).__name__}: {said})"
        raise InputError(f"{env_id}: {problem}{advice}") from error
    for key, parameter in inspect.signature(type(env.unwrapped)).parameters.items():
        # Any word counts as true, so a misspelt False would pass unseen.
        if isinstance(parameter.default, bool) and not isinstance(arguments.get(key, 0), int):
            raise InputError(f"--env-arg {key} must be true or false, not {arguments[key]!r}")
    return env


def world_from_env(env: Any) -> World:
    """The world of an environment with a table, in its own numbering and with its step limit."""
    name = env.spec.id if env.spec else type(env.unwrapped).__name__
    with located(name):
        outcomes = _table(env.unwrapped, *_shape(env))
        starts = _starts(env, len(outcomes))
        _close_ends(outcomes, starts)
        rewards = outcomes["reward"][outcomes["probability"] > 0]
        defaults: dict[str, object] = {"gamma": 0.99}
        if rewards.min() >= 0 and rewards.max() <= 1:
            defaults |= SMALL_REWARDS
        if limit := step_limit(env):
            defaults["max_steps"] = limit
        actions, goals = tuple(map(str, range(outcomes.shape[1]))), best_paid_ends(outcomes)
        world = World(name, outcomes, starts, goals, actions, defaults=defaults)
        world = replace(world, summary=f"Gymnasium's {name}")
        if not _is_stock(env):
            compare_with_table(env, world)
        world = with_grid(world, env.unwrapped)
        if world.layout and hasattr(env.unwrapped, "desc"):
            check_goals(world)
        return world


def wrappers(env: Any) -> Iterator[Any]:
    """The wrappers around an environment, from the outside in."""
    while env is not env.unwrapped:
        yield env
        env = env.env


def step_limit(env: Any) -> int:
    """0 for none. Gymnasium 0.29 wraps a limit of −1, which later releases take as none."""
    limits = (vars(each).get("_max_episode_steps") or 0 for each in wrappers(env))
    return int(min((limit for limit in limits if limit > 0), default=0))


def _is_stock(env: Any) -> bool:
    """Whether it steps and resets only by Gymnasium's own code for tables."""
    plain = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker")
    parts = [*wrappers(env), env.unwrapped]
    modules = [getattr(each, "__module__", "") for p in parts for each in (p.step, p.reset)]
    is_theirs = all(str(module).startswith("gymnasium.") for module in modules)
    return is_theirs and all(type(layer).__name__ in plain for layer in wrappers(env))


def _shape(env: Any) -> tuple[int, int]:
    """States × actions, if the environment is one that its table describes."""
    from gymnasium import ActionWrapper, ObservationWrapper, RewardWrapper, spaces

    inner = env.unwrapped
    both = inner.observation_space, inner.action_space
    advice = "Log your own loop with qtui.record, and run qtui check on the log"
    if any(isinstance(s, spaces.Box) and s.dtype and s.dtype.kind == "f" for s in both):
        raise InputError(f"it is continuous, so cut its states into bins. {advice}")
    if getattr(inner, "P", None) is None:
        raise InputError(f"it has no transition table (env.unwrapped.P). {advice}")
    if not all(isinstance(space, spaces.Discrete) and space.start == 0 for space in both):
        raise InputError("its states and actions must each be a Discrete space, counted from 0")
    for layer in wrappers(env):
        if isinstance(layer, ActionWrapper | ObservationWrapper | RewardWrapper):
            raise InputError(f"its table leaves out what {type(layer).__name__} does. Unwrap it")
    if getattr(inner, "fickle_passenger", False):
        raise InputError("its table leaves out the fickle passenger. Drop fickle_passenger")
    states, actions = (int(space.n) for space in both)
    check_table_size(states, actions, 1)  # before reading anything
    return states, actions


def _table(env: Any, states: int, actions: int) -> Records:
    lists, where = {}, "P"
    try:
        for state, offered in entries(env.P):
            for action, listed in entries(offered):
                where = f"P[{state!r}][{action!r}]"
                if not (0 <= index(state) < states and 0 <= index(action) < actions):
                    raise InputError(f"outside its {states:,} states and {actions} actions")
                if outcomes := [_outcome(states, *entry) for entry in listed]:
                    check_chances(outcome.probability for outcome in outcomes)
                    lists[index(state), index(action)] = outcomes
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except (TypeError, ValueError, OverflowError):
        form = "a list of (probability, next state, reward, terminated)"
        raise InputError(f"{where}: each P[state][action] must be {form}") from None
    return tabulate(lists, states, actions)


def _outcome(states: int, probability: Any, next_state: Any, reward: Any, ends: Any) -> Outcome:
    if not 0 <= index(next_state) < states:
        raise InputError(f"next state {next_state} is outside its {states:,} states")
    if not (probability >= 0 and math.isfinite(reward)):
        raise InputError(f"probability {probability} with reward {reward} is not possible")
    return Outcome(float(probability), index(next_state), float(reward), bool(ends))


def _starts(env: Any, states: int) -> Floats:
    inner = env.unwrapped
    stated = getattr(inner, "initial_state_distrib", getattr(inner, "isd", None))
    try:
        if stated is None:
            stated = np.bincount(list(sampled_starts(env).elements()), minlength=states)
        starts = np.array(stated, float).ravel()
    except Exception as error:  # the user's code, which may raise anything
        raise InputError(f"cannot tell where it starts: {error!r}") from error
    if len(starts) != states or not ((starts >= 0).all() and 0 < starts.sum() < np.inf):
        raise InputError(f"it must start in one of its {states:,} states. Does its map have an S?")
    return np.asarray(starts / starts.sum())


def _close_ends(outcomes: Records, starts: Floats) -> None:
    """Take the actions from states that episodes only end in.

    Gymnasium lists moves from them all the same. States that no episode reaches, and that
    would go on into such an end, lose theirs too: Taxi's, with the passenger delivered.
    """
    acting = np.asarray((outcomes["probability"] > 0).any(axis=(1, 2)))
    if not acting[starts > 0].all():
        raise InputError(f"it starts in state {np.argmax((starts > 0) & ~acting)}, with no action")
    outcomes["terminated"] |= ~acting[outcomes["next_state"]]
    live = reached_from(outcomes, starts > 0)
    ends = ends_entered(outcomes, acting) & ~live
    going_on = outcomes.copy()
    going_on["probability"][outcomes["terminated"]] = 0
    outcomes["probability"][leads_to(going_on, ends)] = 0
