"""A run's steps as plain records, in the units that users see: what `qtui trace` exports."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from qtui.engine.arrays import Records
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.conditions import Condition
from qtui.engine.runs.run import Run
from qtui.engine.runs.timeline import Stretch
from qtui.engine.speedup.boundaries import STRANDED, UNNUMBERED
from qtui.engine.worlds.world import World

Record = dict[str, Any]

_STEP = "episode", "state", "action", "explored", "reward", "next_state", "next_action"
_STEP_END = "terminated", "truncated"
_OWN_UPDATE = "target", "q_before", "q_after"
_UPDATE = "state", "action", "target", "td_error", "alpha", "trace", "q_before", "q_after"
_VALUES = {"reward", "target", "td_error", "q_before", "q_after"}


def columns_of(settings: Settings) -> list[str]:
    double = ["table", "bootstrap_action"] if settings.rule.tables > 1 else []
    further = ["update_count"] if settings.rule.further else []
    mean = ["expected_value"] if settings.rule.averages else []
    return ["step", *_STEP, *_STEP_END, *_OWN_UPDATE, *double, *further, *mean]


def records(run: Run, last: int, condition: Condition | None) -> Iterator[list[Record]]:
    """Batches of the steps from the run's position to `last` that meet the condition."""
    for stretch in run.scan(run.steps, last):
        rows = (
            condition.hits(stretch) - stretch.first if condition else np.arange(len(stretch.steps))
        )
        table: dict[str, list[Any]] = {"step": (rows + stretch.first).tolist()}
        table |= _lists(stretch.steps[rows], (*_STEP, *_STEP_END), run.world)
        if run.settings.rule.further:
            table |= _many_updates(stretch, rows.tolist(), table, run.world)
            table["update_count"] = list(map(len, table["updates"]))
        else:
            table |= _lists(stretch.updates[rows], _OWN_UPDATE, run.world)
        if run.settings.rule.averages:
            means = stretch.updates["next_value"][rows]
            table["expected_value"] = run.world.convert(means).tolist()
        if run.settings.rule.tables > 1:
            picks = _lists(stretch.updates[rows], ("table", "next_action"), run.world)
            table |= {"table": picks["table"], "bootstrap_action": picks["next_action"]}
        yield _transposed(table)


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


def _many_updates(
    stretch: Stretch, rows: list[int], steps: dict[str, list[Any]], world: World
) -> dict[str, list[Any]]:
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


def _lists(rows: Records, names: tuple[str, ...], world: World) -> dict[str, list[Any]]:
    table = {n: (world.convert(rows[n]) if n in _VALUES else rows[n]).tolist() for n in names}
    if "next_action" in table:
        table["next_action"] = [None if action < 0 else action for action in table["next_action"]]
    return table


def _transposed(table: dict[str, list[Any]]) -> list[Record]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
