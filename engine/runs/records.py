"""A run's steps as plain records, in the units that users see: what `qtui trace` exports."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from qtui.engine.arrays import Records
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.conditions import PLANNING_NAMES, Condition
from qtui.engine.runs.run import Run
from qtui.engine.runs.search import met_in
from qtui.engine.runs.timeline import Timeline
from qtui.engine.speedup.probes import STRANDED, UNNUMBERED
from qtui.engine.worlds.world import World

Record = dict[str, Any]
Table = dict[str, list[Any]]  # by column

_STEP = "episode", "state", "action", "explored", "reward", "next_state", "next_action"
_UPDATE = "state", "action", "target", "td_error", "alpha", "trace", "q_before", "q_after"
_VALUES = {"reward", "next_value", "target", "td_error", "q_before", "q_after"}
_ON_TAPE = PLANNING_NAMES | {"bootstrap_action": "next_action", "expected_value": "next_value"}


def columns_of(settings: Settings) -> list[str]:
    further = not settings.planner and settings.rule.further
    return ["step", *chain(*_names(settings)), *(["update_count"] if further else [])]


def records(run: Timeline, last: int, condition: Condition | None) -> Iterator[list[Record]]:
    """Batches of the steps from the run's position to `last` that meet the condition."""
    of_step, of_update = _names(run.settings)
    for stretch in run.scan(run.position, last):
        rows = met_in(stretch, condition) - stretch.first
        table: Table = {"step": (rows + stretch.first).tolist()}
        table |= _lists(stretch.steps[rows], of_step, run.world)
        if stretch.paired:
            yield _transposed(table | _lists(stretch.updates[rows], of_update, run.world))
            continue
        bounds = np.searchsorted(stretch.updates["row"], [rows, rows + 1]).T.tolist()
        for record, (start, stop) in zip(batch := _transposed(table), bounds, strict=True):
            made = _transposed(_lists(stretch.updates[start:stop], _UPDATE, run.world))
            pair = record["state"], record["action"]
            own = next((each for each in made if (each["state"], each["action"]) == pair), {})
            record.update({name: own.get(name) for name in of_update})
            record.update(updates=made, update_count=len(made))
        yield batch


def start_records(run: Run, phase: str) -> list[Record]:
    """What came before learning: the "probes" in their order, "boundaries" or "values"."""
    world, prelude = run.world, run.prelude
    if phase == "values":
        values = world.convert(run.history.state_at(0)["q"][0])
        offered = np.argwhere(world.available).tolist()
        return [{"state": s, "action": a, "value": float(values[s, a])} for s, a in offered]
    if not prelude:
        return []
    if phase == "boundaries":
        numbers = enumerate(prelude.boundaries.tolist())
        numbered = ((state, number) for state, number in numbers if number != UNNUMBERED)
        return [{"state": state, "boundary": None if k == STRANDED else k} for state, k in numbered]
    probes = prelude.probes
    pairs, repeats = np.divmod(probes.order, probes.picks.shape[1])
    table = {
        "probe": np.arange(1, probes.count + 1),
        "state": probes.states[pairs],
        "action": probes.actions[pairs],
        "reward": world.convert(probes.rewards[pairs, repeats]),
        **{name: probes.met(name)[pairs, repeats] for name in ("next_state", "terminated")},
    }
    return _transposed({name: column.tolist() for name, column in table.items()})


def _names(settings: Settings) -> tuple[list[str], list[str]]:
    """The columns that come from a step, and those from its update."""
    if settings.planner:
        return ["sweep", "state", "action"], ["v_before", "v_after", "change", "policy_changed"]
    double = ["table", "bootstrap_action"] if settings.rule.tables > 1 else []
    mean = ["expected_value"] if settings.rule.averages else []
    return [*_STEP, "terminated", "truncated"], ["target", "q_before", "q_after", *double, *mean]


def _lists(rows: Records, names: Sequence[str], world: World) -> Table:
    table = {}
    for name in names:
        column = rows[field := _ON_TAPE.get(name, name)]
        table[name] = (world.convert(column) if field in _VALUES else column).tolist()
        if field == "next_action":
            table[name] = [None if action < 0 else action for action in table[name]]
    return table


def _transposed(table: Table) -> list[Record]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
