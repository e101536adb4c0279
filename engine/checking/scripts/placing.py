"""Put a run in the world that it came from."""

from dataclasses import replace

import numpy as np

from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.verdict import Verdict
from qtui.engine.logs.log import Log
from qtui.engine.logs.world import with_world
from qtui.engine.worlds.world import World


def in_its_world(verdict: Verdict, experience: Experience, given: World | None) -> Verdict:
    if not experience.knows_steps:
        return verdict
    log, world = with_world(verdict.log, given)
    return replace(_renumbered(verdict, log), world=world) if world else verdict


def _renumbered(verdict: Verdict, log: Log) -> Verdict:
    old, working = verdict.log, verdict.working
    states, actions = np.zeros(len(old.states), int), np.zeros(len(old.actions), int)
    states[old.next_state], states[old.state] = log.next_state, log.state
    actions[old.action], actions[old.updates.action] = log.action, log.updates.action
    moved = {
        name: np.where(column < 0, column, numbers[column.clip(0)])
        for name, numbers in (("next_state", states), ("next_action", actions))
        for column in [getattr(working, name)]
    }
    return replace(verdict, log=log, working=replace(working, **moved))  # type: ignore[arg-type]
