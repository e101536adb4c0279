"""A learning step as typed records, read from the tape. Values are rewards, never costs."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Records
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.tape import NEXT, SENTENCES, TAKEN, Sentence, Tape
from qtui.engine.learning.tape import Update as Update
from qtui.engine.worlds.world import SLIPS


class Note(NamedTuple):
    """Something that the rule said."""

    sentence: Sentence
    updates_made: int  # in its step, by then
    state: int
    action: int
    numbers: list[float]


@dataclass(frozen=True, eq=False)
class Decision:
    """How an action was chosen."""

    state: int
    action: int
    explored: bool
    draw: float
    level: float  # ε, τ, σ or c
    values: Floats
    scores: Floats  # probabilities or scores, where the exploration has them

    @property
    def greedy_actions(self) -> list[int]:
        return best_of(self.values)


@dataclass(frozen=True, eq=False)
class Step:
    step: int  # from 1
    episode: int  # from 1
    episode_step: int
    state: int
    action: int
    explored: bool
    reward: float
    next_state: int
    next_action: int | None  # where the rule commits to it
    terminated: bool
    truncated: bool
    slip: str  # which way the move went, if not as intended
    updates: tuple[Update, ...]
    next_values: Floats  # [table, action]: Q(s′,·) before the updates
    next_policy: Floats | None = None  # π(·|s′), for a target that averages over it
    decision: Decision | None = None  # None if the action was committed earlier, or forced
    next_decision: Decision | None = None
    forced: bool = False
    notes: tuple[Note, ...] = ()

    def __repr__(self) -> str:
        move = f"state {self.state}, action {self.action}, reward {self.reward:g}"
        own = self.own_update
        change = f"; Q {own.q_before:.4g} → {own.q_after:.4g}" if own else ""
        return f"<Step {self.step:,}: {move}, next state {self.next_state}{change}>"

    @property
    def own_update(self) -> Update | None:
        """The update of the pair just tried, if this step made one."""
        own = self.state, self.action
        return next((u for u in self.updates if u.pair == own), None)

    @property
    def target(self) -> float | None:
        return update.target if (update := self.own_update) else None

    @property
    def q_before(self) -> float | None:
        return update.q_before if (update := self.own_update) else None

    @property
    def q_after(self) -> float | None:
        return update.q_after if (update := self.own_update) else None

    def target_if(self, action: int) -> float:
        """The one-step target, had it bootstrapped from this next action: SARSA's, for a′."""
        return self.reward + self.updates[0].discount * float(self.next_values[0, action])


def best_of(values: Floats) -> list[int]:
    """The actions that share the highest value."""
    row = values.tolist()
    best = math.nan if any(map(math.isnan, row)) else max(row)
    return [action for action, value in enumerate(row) if value == best]


def updates_in(rows: Records) -> list[Update]:
    return list(map(Update._make, rows[list(Update._fields)].tolist()))


def facts_in(rows: Records) -> list[dict[str, Any]]:
    """The fields of a `Step` that each of a tape's step rows holds."""
    steps = [dict(zip(rows.dtype.names or (), row, strict=True)) for row in rows.tolist()]
    for facts in steps:
        facts["slip"] = SLIPS[facts["slip"]]
        facts["next_action"] = None if facts["next_action"] == NONE else facts["next_action"]
    return steps


def steps_on(tape: Tape, first: int, forced: set[int]) -> list[Step]:
    """The events of a detailed tape whose first row is step number `first`."""
    rows, update_rows = tape.filled()
    updates = updates_in(update_rows)
    bounds = np.searchsorted(update_rows["row"], np.arange(len(rows) + 1)).tolist()
    choices, values, scores = tape.choices.tolist(), tape.values.copy(), tape.scores.copy()
    next_values, steps = tape.next_values.copy(), []

    notes: list[list[Note]] = [[] for _ in rows]
    said = tape.notes[: tape.used[2]].tolist(), tape.noted[: tape.used[2]].tolist()
    for (row, made, sentence, state, action), numbers in zip(*said, strict=True):
        notes[row].append(Note(SENTENCES[sentence], made - bounds[row], state, action, numbers))

    def decision(row: int, slot: int, state: int) -> Decision | None:
        made, explored, action, draw, level = choices[row][slot]
        working = values[row, slot], scores[row, slot]
        return Decision(state, action, explored, draw, level, *working) if made else None

    for row, facts in enumerate(facts_in(rows)):
        steps.append(
            Step(
                step=first + row,
                **facts,
                updates=tuple(updates[bounds[row] : bounds[row + 1]]),
                next_values=next_values[row],
                next_policy=scores[row, NEXT],
                decision=decision(row, TAKEN, facts["state"]),
                next_decision=decision(row, NEXT, facts["next_state"]),
                forced=first + row in forced,
                notes=tuple(notes[row]),
            )
        )
    return steps
