"""Why right updates may still learn nothing: what the agent did and met, not what it computed."""

from typing import NamedTuple
from warnings import catch_warnings

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.checking.diagnosis import episodes, exploration, rewards, states
from qtui.engine.checking.diagnosis.choices import Choices
from qtui.engine.checking.diagnosis.finding import Finding
from qtui.engine.checking.diagnosis.model import shown_model
from qtui.engine.checking.diagnosis.policy import PolicyScore, beside_the_model, score_policy
from qtui.engine.checking.judge import Loop
from qtui.engine.logs.log import Log
from qtui.engine.logs.world import as_met
from qtui.engine.worlds.world import World


class Diagnosis(NamedTuple):
    findings: list[Finding]
    notes: list[str]  # what may surprise, and is no fault
    policy: PolicyScore | None


@np.errstate(all="ignore")
def diagnose(
    log: Log,
    loop: Loop,
    world: World | None,
    *,
    training: Ints,
    epsilon: float | None,
    table_is_own: bool,
    updates_are_sound: bool,
) -> Diagnosis:
    """`training` lists the rows of the episodes that were learned from."""
    notes: list[str | None] = []
    met = as_met(log, world) if world and not log.state_values else None
    if isinstance(met, str):
        met, notes = None, [f"{met}, so the policy was not scored."]
    elif met is not world and met:
        notes.append(f"The rewards are not {met.name}'s own. The policy is scored with those paid.")
    found = [episodes.overrun(log), episodes.next_action_not_taken(log, loop)]
    with catch_warnings(action="ignore"):
        choices = Choices(log, loop.init, training if table_is_own else training[:0])
        q = np.where(choices.offered, log.tables_after(len(log), loop.init)[0], -np.inf)
        if updates_are_sound and log.has_values:
            found += [states.seldom_seen_twice(log), states.shared_by_situations(log)]
            found += [] if found[-2] else exploration.habits(choices, epsilon)
            found.append(
                episodes.goal_missed(
                    log, met or (world if log.setup and not log.state_values else None)
                )
            )
            if not log.state_values and (model := shown_model(log, met, loop.gamma)):
                finding, note = rewards.misdirected(model)
                found.append(finding)
                notes += [note, None if met or not table_is_own else beside_the_model(model, q)]
            notes.append(None if any(found) else states.slipping(log, met))
        policy = score_policy(met, log, q, loop.gamma) if met and log.has_values else None
    return Diagnosis(list(filter(None, found)), list(filter(None, notes)), policy)
