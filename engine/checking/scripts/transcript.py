"""Write a run of a script out as the log that the judge takes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from qtui.engine.arrays import Bools, Records
from qtui.engine.checking.scripts.layout import name_of
from qtui.engine.checking.scripts.reading import How
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import CELL, Log, Setup, Updates
from qtui.engine.watching import messages

if TYPE_CHECKING:
    from qtui.engine.checking.scripts.experience import Experience

END = "(end)"  # the state after a step whose script never looks at where it led


def as_log(experience: "Experience") -> Log:
    reading, layout = experience.reading, experience.layout
    steps = (
        _steps(experience)
        if experience.knows_steps or experience.placed.all()
        else _stand_ins(experience)
    )
    row = steps.pop("row")
    state, action = np.maximum(reading.state, 0), np.maximum(reading.action, 0)
    updates = Updates(
        row, state, action, experience.before, experience.after, np.maximum(reading.table, 0)
    )
    states = tuple(map(name_of, layout.states))
    if (steps["next_state"] < 0).any():
        steps["next_state"] = np.where(steps["next_state"] < 0, len(states), steps["next_state"])
        states += (END,)
    return Log(
        **steps,
        source=str(experience.run.watched.script),
        states=states,
        actions=tuple(map(name_of, layout.actions)),
        updates=updates,
        seen=_sights(experience),
        legal=_legal(experience, len(states)),
        setup=_setup(experience),
        costs=experience.sign < 0,
        state_values=layout.state_values,
    )


def _steps(experience: "Experience") -> dict[str, Any]:
    journey, kept = experience.journey, np.flatnonzero(experience.placed)
    goes_on = journey.goes_on & np.roll(experience.placed, -1)
    reward = np.array(journey.reward, float) * experience.sign
    if experience.alignment.span == 1 and (experience.reading.how != How.NOTHING).any():
        # What counts is the reward that was learned from, which a script may have shaped.
        reading, mine = experience.reading, journey.update
        as_named = np.isfinite(reading.reward) & ~(reading.reward_weight == reading.step)
        used = np.where(as_named, reading.reward, experience.rewards_used)[mine]
        shaped = (mine >= 0) & np.isfinite(used) & ~np.isclose(used, reward, 1e-5, 1e-9)
        reward = np.where(shaped & reading.readable[mine], used.round(12), reward)
    return {
        "row": np.maximum(experience.rows[experience.alignment.latest], 0),
        "episode": np.append(0, (~goes_on[kept][:-1]).cumsum()),
        "state": journey.state[kept],
        "action": journey.action[kept],
        "reward": np.nan_to_num(reward[kept]),
        "next_state": journey.next_state[kept],
        "terminated": journey.terminated[kept],
        "truncated": (~goes_on & ~journey.terminated)[kept],
        "unsure_end": (journey.unsure_end & journey.terminated)[kept],
        "overran": (journey.terminated & journey.goes_on)[kept],
    }


def _stand_ins(experience: "Experience") -> dict[str, Any]:
    reading, each = experience.reading, np.arange(len(experience.reading))
    return {
        "row": each,
        "episode": each,
        "state": np.maximum(reading.state, 0),
        "action": np.maximum(reading.action, 0),
        "reward": np.nan_to_num(experience.rewards_used),
        "next_state": np.maximum(reading.next_state, NONE),
        "terminated": reading.next_state < 0,
        "truncated": reading.next_state >= 0,
    }


def _sights(experience: "Experience") -> Records:
    """The cells that no update wrote. The others show their first value when one does."""
    watched, cells = experience.run.watched, experience.layout.cells
    _, cell, value = watched.rows(messages.SIGHTS, 3).T
    cell = cell.astype(int)
    chosen = (cells.action[cell] >= 0) & (cells.table[cell] == 0) & ~experience.run.written[cell]
    sights = np.zeros(chosen.sum(), CELL)
    sights["state"], sights["action"] = cells.state[cell[chosen]], cells.action[cell[chosen]]
    sights["value"] = experience.sign * value[chosen]
    return sights


def _legal(experience: "Experience", states: int) -> Bools | None:
    """A state allows what was taken there, and what a max over its values took in."""
    reading, cells, groups = (
        experience.reading,
        experience.layout.cells,
        experience.run.watched.groups,
    )
    legal = np.zeros((states, len(experience.layout.actions)), bool)
    for number in np.unique(reading.group[reading.next_state >= 0]).tolist():
        if number >= 0 and groups[number].trait == messages.PLAIN:
            members = list(groups[number].cells)
            legal[cells.state[members], cells.action[members]] = True
    held = np.flatnonzero(cells.action >= 0)
    in_table = np.zeros_like(legal)
    in_table[cells.state[held], cells.action[held]] = True
    if experience.run.is_keyed_by_pairs:
        in_table[:] = True
    in_table[~in_table.any(axis=1)] = True
    legal = np.where(legal.any(axis=1, keepdims=True), legal, in_table)
    legal[reading.state, reading.action] = True
    return None if legal.all() else legal


def _setup(experience: "Experience") -> Setup:
    _, name, arguments, max_steps = experience.world or ("", "", {}, 0)
    return Setup(len(experience.layout.actions), experience.run.dtype, name, arguments, max_steps)
