"""From the columns that a file happens to have to whole logs: runs, episodes, ends and gaps."""

import re
import unicodedata
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtui.engine.arrays import Bools, Ints
from qtui.engine.errors import InputError
from qtui.engine.headings import bare
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.columns import NOTES, REQUIRED, FileColumns
from qtui.engine.logs.log import END, Log, Numbering, Updates

MOST_PAIRS = 4_000_000
_STEP_COLUMNS = *REQUIRED, "next_action", "explored", "epsilon"
_UPDATE_COLUMNS = {"before": "q_before", "after": "q_after", "next_value": "expected_value"}
_UPDATE_COLUMNS |= {"next_action": "bootstrap_action"} | {
    n: n for n in ("alpha", "target", "table")
}

Arrays = dict[str, NDArray[Any]]


def assemble(columns: FileColumns, source: str, remarks: list[str]) -> list[Log]:
    """A file may hold several runs, each with a table of its own."""
    for action in range(columns.setups[0].actions if 0 in columns.setups else 0):
        columns.actions.number(action)  # a recording knows of actions that are never taken
    arrays, states, actions = columns.arrays(), [*columns.states.names], [*columns.actions.names]
    notes = {name: arrays.pop(name) for name in NOTES}
    for name in ("terminated", "truncated", "done"):
        if name in arrays and np.isnan(arrays[name]).all():  # an empty column says nothing
            del arrays[name]
    if state_values := "v_after" in arrays and "q_after" not in arrays:
        arrays = {name.replace("v_", "q_"): column for name, column in arrays.items()}
        arrays["action"], actions = np.zeros_like(arrays["state"]), ["V"]
        arrays.pop("next_action", None)
    if len(states) * len(actions) > MOST_PAIRS:
        size = f"{len(states):,} states × {len(actions)} actions"
        raise InputError(f"{source}: {size} is past the limit of {MOST_PAIRS:,} values")
    if (nowhere := arrays["next_state"] == NONE).any():  # nothing follows a terminal step
        arrays["next_state"][nowhere], states = len(states), [*states, END]
        flag = "done" if "done" in arrays and "terminated" not in arrays else "terminated"
        ends = arrays[flag] == 1 if flag in arrays else ~np.full(len(nowhere), nowhere.all())
        for row in np.flatnonzero(nowhere & ~ends)[:1]:
            raise InputError(
                f"{source}, row {row + 1:,}: next_state is empty, though the episode does not "
                "terminate there. Log the state that each step reached"
            )
        arrays[flag] = np.where(nowhere, 1, arrays.get(flag, 0))
    if tables := [*columns.tables.names]:
        if len(tables) > 2:
            raise InputError(f"{source}: 'table' must name Double Q's two tables, such as 1 and 2")
        numbers = [2 if name == "2" or name > min(tables) else 1 for name in tables]
        arrays["table"] = np.array([*numbers, 1], np.int8)[arrays["table"]]  # a blank is the last
    else:
        arrays.pop("table", None)
    legal = np.ones((len(states), len(actions)), bool)
    legal[notes["legal"]["state"], notes["legal"]["action"]] = notes["legal"]["value"]
    is_masked = len(notes["legal"]) and legal[arrays["state"], arrays["action"]].all()

    remarks = [*remarks, *_look_alikes(states)[:1], *_look_alikes(actions)[:1]]
    logs, ordered = [], (_natural_order(states), _natural_order(actions))
    for start, stop in pairwise(_run_bounds(arrays)):
        run = {name: column[start:stop] for name, column in arrays.items()}
        own = {name: _between(records, start, stop) for name, records in notes.items()}
        listed, seen, written = own["updates"], own["seen"], own["written"]
        setup = next((s for row, s in reversed(columns.setups.items()) if row < stop), None)
        steps: dict[str, Any] = {name: run[name] for name in _STEP_COLUMNS if name in run}
        steps |= _episodes(run, len(states))
        log = Log(
            **steps,
            source=source,
            states=tuple(states),
            actions=tuple(actions),
            updates=_updates(run, listed),
            seen=seen,
            written=written,
            legal=legal if is_masked else None,
            setup=setup,
            state_values=state_values,
            first_row=start + 1,
            hidden=(setup and setup.trouble) or _hidden(run, len(listed)),
            gap=_gap(run, start),
            remarks=tuple(remarks),
        ).renumbered(*ordered)
        logs.append(log.as_costs() if bare(columns.reward_heading) == "cost" else log)
    return logs


def _run_bounds(arrays: Arrays) -> list[int]:
    count = len(arrays["state"])
    restarts = np.zeros(count - 1, bool)
    if "episode" in arrays:  # labels are numbered as they are met
        restarts |= (np.diff(arrays["episode"]) < 0) & (arrays["episode"][1:] == 0)
    if "run" in arrays:
        restarts |= np.diff(np.maximum.accumulate(arrays["run"])) != 0
    if "seed" in arrays and "episode" in arrays:  # each episode may have a seed of its own
        restarts |= (np.diff(arrays["seed"]) != 0) & (arrays["episode"][1:] == 0)
    return [0, *(np.flatnonzero(restarts) + 1).tolist(), count]


def _between(records: NDArray[Any], start: int, stop: int) -> NDArray[Any]:
    """Those of a run's rows, counted from its start."""
    row = (records.dtype.names or "")[0]
    chosen = records[slice(*records[row].searchsorted([start, stop]))].copy()
    chosen[row] -= start
    return chosen


def _updates(run: Arrays, listed: NDArray[Any]) -> Updates:
    """Those that the rows list, or else one a row."""
    if len(listed):
        return Updates(**{name: listed[name].copy() for name in listed.dtype.names or ()})
    own = {name: run[column] for name, column in _UPDATE_COLUMNS.items() if column in run}
    return Updates(np.arange(len(run["state"]), dtype=np.int32), run["state"], run["action"], **own)


def _hidden(run: Arrays, listed: int) -> str:
    if "update_count" in run and max(1, run["update_count"].sum()) != listed:
        return "its steps make several updates, and it does not list them"
    return ""


def _gap(run: Arrays, start: int) -> str:
    steps = run.get("step", np.zeros(1))
    if steps[0] > 1 and not start:
        return f"it starts at step {steps[0]:,.0f}, and only a whole log can be checked"
    for row in np.flatnonzero(np.diff(steps) > 1)[:1]:
        jump = f"row {start + row + 2:,} jumps from step {steps[row]:,.0f} to {steps[row + 1]:,.0f}"
        return f"{jump}, and only a whole log can be checked"
    return ""


def _episodes(arrays: Arrays, states: int) -> Arrays:
    """Where episodes end, and how: from flags, from episode numbers, or from breaks in the path."""
    state, next_state = arrays["state"], arrays["next_state"]
    flags = {n: arrays[n] == 1 for n in ("terminated", "truncated", "done") if n in arrays}
    never = np.zeros(len(state), bool)
    flagged = np.logical_or.reduce([never, *flags.values()])
    joined = np.append(state[1:] == next_state[:-1], False)  # the next row goes on from this one

    if "episode" in arrays and np.ptp(arrays["episode"]) > 0:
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
            usual = _among(next_state[terminated & ~unsure], states)
            usual |= ends_in == max(2, unsure.sum())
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


def _look_alikes(names: list[str]) -> list[str]:
    """Such as `left` and `Left`, which may be one name typed twice, or may be two."""
    first: dict[str, str] = {}
    return [
        f"{other!r} and {name!r} look alike, and are read as different names."
        for name in names
        for plain in [unicodedata.normalize("NFKC", name).casefold().removesuffix(".")]
        if (other := first.setdefault(plain, name)) != name
    ]


def _natural_order(names: list[str]) -> Numbering:
    """2 comes before 10."""
    keys = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in names]
    order = sorted(range(len(names)), key=keys.__getitem__)
    return Numbering(np.argsort(order), tuple(names[index] for index in order))
