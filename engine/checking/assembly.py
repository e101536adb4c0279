"""From the columns that a file happens to have to a whole log: episodes, ends and gaps."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Ints
from qtui.engine.checking.columns import REQUIRED
from qtui.engine.checking.log import Log, Setup
from qtui.engine.errors import InputError
from qtui.engine.learning.agent import NONE

MOST_PAIRS = 4_000_000
_NUMBERS = "explored", "epsilon", "alpha", "target", "expected_value", "q_before", "q_after"

Arrays = dict[str, NDArray[Any]]


class Columns(NamedTuple):
    arrays: Arrays
    names: dict[str, tuple[str, ...]]  # what each column of labels indexes
    setup: Setup | None
    costs: bool
    prints_point: bool


def assemble(columns: Columns, source: str, remarks: list[str]) -> Log:
    arrays, names = _first_run(columns, remarks), columns.names
    count, states, actions = len(arrays["state"]), names["state"], names["action"]
    if len(states) * len(actions) > MOST_PAIRS:
        size = f"{len(states):,} states × {len(actions)} actions"
        raise InputError(f"{source}: {size} is past the limit of {MOST_PAIRS:,} values")
    if (nowhere := arrays["next_state"] == NONE).any():  # nothing follows a terminal step
        arrays["next_state"][nowhere], states = len(states), (*states, "(end)")
        flag = "done" if "done" in arrays and "terminated" not in arrays else "terminated"
        arrays[flag] = np.where(nowhere, 1, arrays.get(flag, 0))

    def column(name: str, absent: float) -> NDArray[Any]:
        return arrays.get(name, np.broadcast_to(absent, count))

    given: dict[str, Any] = {name: arrays[name] for name in (*REQUIRED, "seen", "written")}
    given |= {name: column(name, np.nan) for name in _NUMBERS}
    given |= {name: column(name, NONE) for name in ("next_action", "bootstrap_action")}
    given |= _episodes(arrays, len(states))
    log = Log(
        source,
        states,
        actions,
        **given,
        table=_tables(column("table", NONE), names["table"], source),
        setup=columns.setup,
        prints_point=columns.prints_point,
        gap=_gap(arrays),
        remarks=tuple(remarks),
    )
    (state_ranks, states), (action_ranks, actions) = _sorted(states), _sorted(actions)
    log = log.renumbered(state_ranks, action_ranks, states=states, actions=actions)
    return log.as_costs() if columns.costs else log


def _first_run(columns: Columns, remarks: list[str]) -> Arrays:
    """A file may hold several runs, each with a table of its own."""
    arrays = columns.arrays
    restarts = np.zeros(len(arrays["state"]) - 1, bool)
    if "episode" in arrays:  # labels are numbered as they are met
        restarts |= (np.diff(arrays["episode"]) < 0) & (arrays["episode"][1:] == 0)
    if "run" in arrays and "episode" in arrays:
        restarts |= (np.diff(arrays["run"]) != 0) & (arrays["episode"][1:] == 0)
    if not restarts.any():
        return arrays
    stop = int(restarts.argmax()) + 1
    remarks.append(f"Another run begins at row {stop + 1:,}. Only the first was checked.")
    return {n: a[a["row"] < stop] if a.dtype.names else a[:stop] for n, a in arrays.items()}


def _episodes(arrays: Arrays, states: int) -> Arrays:
    state, next_state = arrays["state"], arrays["next_state"]
    flags = {n: arrays[n] == 1 for n in ("terminated", "truncated", "done") if n in arrays}
    never = np.zeros(len(state), bool)
    flagged = np.logical_or.reduce([never, *flags.values()])
    joined = np.append(state[1:] == next_state[:-1], False)  # the next row goes on from this one

    if "episode" in arrays and arrays["episode"].max() > 0:
        numbers = np.maximum.accumulate(arrays["episode"])  # some give it on first rows only
        last = np.append(np.diff(numbers) != 0, True)
        overran = flagged & ~last & joined
    else:
        starts = np.append(True, ~joined[:-1])
        ordinary = _among(np.append(state[starts], next_state[~flagged]), states)
        overran = flagged & joined & ("episode" in arrays or ~ordinary[next_state])
        last = ~joined
    last |= flagged & ~overran
    episode = (np.cumsum(last) - last).astype(np.int32)
    finished = last.copy()
    finished[-1] = flagged[-1]

    unsure = never
    if "terminated" in flags:
        terminated = flags["terminated"]
    elif "done" in flags:
        terminated = flags["done"] & ~flags.get("truncated", never)
        if "truncated" not in flags:
            unsure = terminated & _at_the_limit(episode)
            # A true end is a state that episodes keep ending in, and never pass through.
            ends_in = np.bincount(next_state[terminated], minlength=states)
            usual = _among(next_state[terminated & ~unsure], states) | (
                ends_in == max(2, unsure.sum())
            )
            unsure &= (~usual | _among(next_state[~terminated], states))[next_state]
    else:
        unsure = last & ~flagged
        terminated = unsure & finished & ~_among(state, states)[next_state]
    truncated = (finished | flagged) & ~terminated
    ends = {"terminated": terminated, "truncated": truncated, "unsure_end": unsure}
    return {"episode": episode, "overran": overran, **ends}


def _among(chosen: Ints, states: int) -> Bools:
    return np.asarray(np.bincount(chosen, minlength=states) > 0)


def _at_the_limit(episode: Ints) -> Bools:
    """The rows of the longest episodes, if their length could be a step limit."""
    lengths = np.bincount(episode)
    longest = lengths == lengths.max()
    limited = lengths.max() >= 10 and (longest.sum() > 1 or lengths.max() % 5 == 0)
    return np.asarray(longest[episode] & limited)


def _tables(codes: Ints, names: tuple[str, ...], source: str) -> Ints:
    if len(names) > 2:
        raise InputError(f"{source}: 'table' must name Double Q's two tables, such as 1 and 2")
    second = [name == max(names) if len(names) == 2 else name == "2" for name in names]
    return np.array([*(1 + is_second for is_second in second), bool(names)], np.int8)[codes]


def _gap(arrays: Arrays) -> str:
    steps = arrays.get("step", np.zeros(1))
    if steps[0] > 1:
        return f"it starts at step {steps[0]:,.0f}"
    for row in np.flatnonzero(np.diff(steps) > 1)[:1]:
        return f"row {row + 2:,} jumps from step {steps[row]:,.0f} to {steps[row + 1]:,.0f}"
    return ""


def _sorted(names: tuple[str, ...]) -> tuple[Ints, tuple[str, ...]]:
    """Each name's place in natural order (2 before 10), and the names in that order."""

    def key(index: int) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), names[index])

    order = sorted(range(len(names)), key=key)
    return np.argsort(order), tuple(names[index] for index in order)
