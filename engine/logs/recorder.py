"""`qtui.record`: log a user's own training loop from inside its environment."""

import copy
import weakref
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium
import msgspec
import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.logs.journal import Journal
from qtui.engine.logs.log import Setup
from qtui.engine.logs.tables import LiveTable
from qtui.engine.worlds.gym_worlds import step_limit, wrappers

LONGEST_ARGUMENTS = 100_000  # characters; CSV readers refuse much longer fields

Env = gymnasium.Env[Any, Any]


def record(
    env: Env,
    q: Any,
    path: str | PathLike[str] = "run.csv",
    *,
    state: Callable[[Any], Any] | None = None,
) -> "Recorder":
    """Wrap `env` so that each step, and what the loop then does to `q`, is logged to `path`.

    `q` is an array, a list or dict of rows, a dict keyed by (state, action), or a function that
    returns one of those. `state` turns an observation into the table's key, if the loop does.
    An earlier recording at `path` is kept as `path`.old; any other file is left alone.
    """
    space = getattr(env, "action_space", None)
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"qtui.record wraps one gymnasium.Env, not a {type(env).__name__}")
    if not isinstance(space, gymnasium.spaces.Discrete) or space.start != 0:
        raise InputError(f"qtui.record needs Discrete actions, counted from 0, not {space}")
    table, target = LiveTable(q, int(space.n)), Path(path)
    if isinstance(env, Recorder) and env.journal.path == target.absolute():  # a cell run again
        env.journal.close()
        env = env.env
    setup = _setup(env, int(space.n), own_states=state is not None)
    return Recorder(env, Journal(table, target, setup, state))


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Stands in for its environment in every way. A copy of it is a plain one."""

    journal: Journal
    _has_ended: bool

    def __init__(self, env: Env, journal: Journal) -> None:
        super().__init__(env)
        resets_itself = any(type(each).__name__ == "Autoreset" for each in wrappers(env))
        vars(self).update(_resets_itself=resets_itself, _has_ended=False, journal=journal)
        # Also runs as Python exits, after an exception or Ctrl+C too.
        weakref.finalize(self, journal.close)

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        result = self.env.reset(*args, **kwargs)
        with_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
        self.journal.note(self.journal.begin, *(result if with_info else (result, {})))
        self._has_ended = False
        return result

    def step(self, action: Any, *args: Any, **kwargs: Any) -> Any:
        result = self.env.step(action, *args, **kwargs)
        observation, reward, terminated, *rest = result  # the older API has no `truncated`
        journal, ends = self.journal, (terminated, len(rest) > 1 and rest[0])
        info = rest[-1] if rest and isinstance(rest[-1], dict) else {}
        if self._resets_itself and self._has_ended:  # this step was a reset
            journal.note(journal.begin, observation, info)
        elif "final_observation" in info:  # Gymnasium 0.29 resets within the last step
            journal.note(journal.step, action, reward, info["final_observation"], ends, {})
            journal.note(journal.begin, observation, info)
        else:
            journal.note(journal.step, action, reward, observation, ends, info)
        self._has_ended = any(ends)
        return result

    def close(self) -> None:
        self.journal.note(self.journal.pause)
        super().close()

    @property
    def spec(self) -> Any:  # type: ignore[override]
        return self.env.spec

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("env"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        is_own = "journal" not in vars(self) or name in vars(self)
        super().__setattr__(name, value) if is_own else setattr(self.env, name, value)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return copy.copy, (self.env,)


def _setup(env: Env, actions: int, own_states: bool) -> Setup:
    """With enough to make the world again, unless the loop sees other states than its own."""
    spec, limit = env.unwrapped.spec, step_limit(env)
    unnamed = Setup(actions, max_steps=limit)
    if spec is None or own_states:
        return unnamed
    arguments = {key: value for key, value in spec.kwargs.items() if key != "render_mode"}
    if isinstance(desc := getattr(env.unwrapped, "desc", None), np.ndarray) and "Lake" in spec.id:
        arguments["desc"] = [row.tobytes().decode(errors="replace") for row in desc]  # if random
    try:
        encoded = msgspec.json.encode(arguments, enc_hook=lambda value: value.tolist())
    except (TypeError, AttributeError):
        return unnamed
    if len(encoded) > LONGEST_ARGUMENTS:
        return unnamed
    return Setup(actions, "", spec.id, msgspec.json.decode(encoded), limit)
