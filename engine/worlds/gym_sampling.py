"""Confirm that an environment does what its table says, by running it with fixed seeds."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.errors import InputError
from qtui.engine.worlds.graph import UNREACHED, distances
from qtui.engine.worlds.world import World

RESETS, STEPS, LONGEST_EPISODE = 2_000, 10_000, 300
SURPRISE = 25  # a true chance gives so unlikely a count less than once in e^25 tries
_ADVICE = "Make them agree, or log your own loop with qtui.record and run qtui check"

Key = TypeVar("Key")
Result = tuple[int | None, float]  # the next state, or None at an end, and the reward


def sampled_starts(env: Any) -> Counter[int]:
    return Counter(int(env.reset(seed=seed)[0]) for seed in range(RESETS))


def compare_with_table(env: Any, world: World) -> None:
    """Refuse an environment whose `reset` or `step` disagrees with the world of its table."""
    try:
        starts, stated = sampled_starts(env), dict(enumerate(world.starts.tolist()))
        if (state := _odd_one(starts, stated)) is not None:
            found = f"reset starts in state {state} with chance {starts[state] / RESETS:.2g}"
            says = f"initial_state_distrib says {stated.get(state, 0):.2g}"
            raise InputError(f"its {found}, but {says}. {_ADVICE}")
        seen: dict[tuple[int, int], Counter[Result]] = {}
        for state, action, result in _walk(env, world):
            seen.setdefault((state, action), Counter())[result] += 1
            if result not in _results(world, state, action):
                break
    except NotImplementedError:  # only a table, for planning
        return
    except InputError:
        raise
    except Exception as error:  # the user's code, which may raise anything
        raise InputError(f"cannot compare it with its table, since it raises {error!r}") from error
    for (state, action), counts in seen.items():
        chances = _results(world, state, action)
        if odd := _odd_one(counts, chances):
            outcome = "an end" if odd[0] is None else f"state {odd[0]}"
            found = f"{outcome} and reward {odd[1]:g} in {counts[odd]} of {counts.total()} tries"
            says = f"P[{state}][{action}] gives that a chance of {chances.get(odd, 0):.2g}"
            raise InputError(f"its step gave {found}, but {says}. {_ADVICE}")


def _walk(env: Any, world: World) -> Iterator[tuple[int, int, Result]]:
    """Every other episode mostly heads for a goal, which chance alone may never reach."""
    rng, towards = np.random.default_rng(0), _towards_goals(world)
    episode, length, state = 0, 0, int(env.reset(seed=0)[0])
    for luck, pick in rng.random((STEPS, 2)).tolist():
        offered = world.offered(state)
        guided = episode % 2 and luck < 0.9
        action = int(towards[state]) if guided else offered[int(pick * len(offered))]
        to, reward, terminated, truncated, _ = env.step(action)
        ends = terminated or (0 <= to < world.shape[0] and not world.acting[to])
        yield state, action, (None if ends else int(to), _rounded(reward))
        state, length = int(to), length + 1
        if ends or truncated or length == LONGEST_EPISODE:
            episode, length, state = episode + 1, 0, int(env.reset()[0])


def _towards_goals(world: World) -> Ints:
    """In each state, the action that ends up nearest to a goal on average."""
    chances, nexts = world.outcomes["probability"], world.outcomes["next_state"].astype(np.intp)
    possible = chances > 0
    far = distances(world.goals, nexts[possible], np.nonzero(possible)[0])
    far[far == UNREACHED] = 2 * far.max() + 2
    expected: Floats = np.where(world.available, (chances * far[nexts]).sum(axis=2), np.inf)
    return np.asarray(expected.argmin(axis=1))


def _results(world: World, state: int, action: int) -> dict[Result, float]:
    chances: dict[Result, float] = {}
    for chance, reward, _, to, ends, _ in world.outcomes[state, action].tolist():
        if chance:
            result = None if ends else to, _rounded(reward)
            chances[result] = chances.get(result, 0) + chance
    return chances


def _rounded(reward: Any) -> float:
    """A reward may have passed through single precision."""
    return float(np.float32(reward))


def _odd_one(counts: Counter[Key], chances: dict[Key, float]) -> Key | None:
    """What was seen far more or less often than its chance allows, by Chernoff's bound."""
    total = counts.total()
    for key in sorted([*counts, *chances], key=lambda key: chances.get(key, 0) > 0):
        share, chance = counts[key] / total, chances.get(key, 0)
        sides = (share, chance), (1 - share, 1 - chance)
        if total * sum(p * math.log(p / max(q, 1e-300)) for p, q in sides if p) > SURPRISE:
            return key
    return None
