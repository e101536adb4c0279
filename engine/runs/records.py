"""A run's steps as plain records, in the units that users see: what `qtui trace` exports."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from qtui.engine.arrays import Ints, Records
from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.conditions import PLANNING_NAMES, Condition
from qtui.engine.runs.run import Run
from qtui.engine.runs.search import met_in
from qtui.engine.runs.timeline import Stretch, Timeline
from qtui.engine.speedup.boundaries import STRANDED, UNNUMBERED
from qtui.engine.worlds.world import World

Record = dict[str, Any]
Table = dict[str, list[Any]]  # by column

_STEP = "episode", "state", "action", "explored", "reward", "next_state", "next_action"
_STEP_END = "terminated", "truncated"
_OWN_UPDATE = "target", "q_before", "q_after"
_UPDATE = "state", "action", "target", "td_error", "alpha", "trace", "q_before", "q_after"
_BACKUP = "sweep", "state", "action"
_BACKUP_RESULT = "v_before", "v_after", "change", "policy_changed"
_VALUES = {"reward", "target", "td_error", "q_before", "q_after"}


def columns_of(settings: Settings) -> list[str]:
    if settings.planner:
        return ["step", *_BACKUP, *_BACKUP_RESULT]
    double = ["table", "bootstrap_action"] if settings.rule.tables > 1 else []
    further = ["update_count"] if settings.rule.further else []
    mean = ["expected_value"] if settings.rule.averages else []
    return ["step", *_STEP, *_STEP_END, *_OWN_UPDATE, *double, *further, *mean]


def records(run: Timeline, last: int, condition: Condition | None) -> Iterator[list[Record]]:
    """Batches of the steps from the run's position to `last` that meet the condition."""
    for stretch in run.scan(run.position, last):
        rows = met_in(stretch, condition) - stretch.first
        table: Table = {"step": (rows + stretch.first).tolist()}
        if run.plans:
            table |= _backups(stretch, rows, run.world)
        else:
            table |= _steps(stretch, rows, run.settings.rule, run.world)
        yield _transposed(table)


def _backups(stretch: Stretch, rows: Ints, world: World) -> Table:
    table: Table = {}
    for tape, names in (stretch.steps, _BACKUP), (stretch.updates, _BACKUP_RESULT):
        columns = _lists(tape[rows], [PLANNING_NAMES[name] for name in names], world)
        table |= zip(names, columns.values(), strict=True)
    return table


def _steps(stretch: Stretch, rows: Ints, rule: Rule, world: World) -> Table:
    table = _lists(stretch.steps[rows], (*_STEP, *_STEP_END), world)
    if rule.further:
        table |= _many_updates(stretch, rows.tolist(), table, world)
        table["update_count"] = list(map(len, table["updates"]))
    else:
        table |= _lists(stretch.updates[rows], _OWN_UPDATE, world)
    if rule.averages:
        table["expected_value"] = world.convert(stretch.updates["next_value"][rows]).tolist()
    if rule.tables > 1:
        picks = _lists(stretch.updates[rows], ("table", "next_action"), world)
        table |= {"table": picks["table"], "bootstrap_action": picks["next_action"]}
    return table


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
        return [
            {"state": state, "boundary": None if number == STRANDED else number}
            for state, number in numbers
            if number != UNNUMBERED
        ]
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


def _many_updates(stretch: Stretch, rows: list[int], steps: Table, world: World) -> Table:
    """Every update of each step, beside that of the step's own pair if it made one."""
    bounds = np.searchsorted(stretch.updates["row"], np.arange(len(stretch.steps) + 1))
    made = [
        _transposed(_lists(stretch.updates[bounds[r] : bounds[r + 1]], _UPDATE, world))
        for r in rows
    ]
    own = [
        next((u for u in updates if (u["state"], u["action"]) == (state, action)), {})
        for updates, state, action in zip(made, steps["state"], steps["action"], strict=True)
    ]
    return {name: [update.get(name) for update in own] for name in _OWN_UPDATE} | {"updates": made}


def _lists(rows: Records, names: Sequence[str], world: World) -> Table:
    table = {n: (world.convert(rows[n]) if n in _VALUES else rows[n]).tolist() for n in names}
    if "next_action" in table:
        table["next_action"] = [None if action < 0 else action for action in table["next_action"]]
    return table


def _transposed(table: Table) -> list[Record]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
