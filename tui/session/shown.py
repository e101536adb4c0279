"""What the panes draw: a snapshot, as far as its last step has been revealed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from qtui.engine.learning.update import AVERAGE
from qtui.engine.runs.events import Step, Update
from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.speedup.events import Probe
from qtui.tui.explain.policies import assumed_actions
from qtui.tui.explain.stage import Stage
from qtui.tui.explain.step import StepStory

if TYPE_CHECKING:
    from qtui.engine.checking.timeline import LogTimeline


@dataclass(frozen=True, eq=False)
class ShownStep:
    snapshot: Snapshot  # with the updates not yet revealed left out
    story: StepStory | None  # of the learning step that led here
    revealed: int | None  # how many of its stages show; None for all
    notes: list[Stage] = field(default_factory=list)  # to show under it
    phase_starts: list[int] = field(default_factory=lambda: [0])
    furthest: int = 0
    bookmarks: Mapping[str, int] = field(default_factory=dict)
    breakpoints: Mapping[str, bool] = field(default_factory=dict)
    checked: "LogTimeline | None" = None  # if it is a user's log or script, with a verdict

    @property
    def plans(self) -> bool:
        """Whether the steps are backups, ours or a script's, which have no agent."""
        return bool(self.snapshot.plan or (self.checked and self.checked.plans))

    @property
    def step(self) -> Step | None:
        return self.story.step if self.story else None

    def shows(self, label: str) -> bool:
        """Whether the stage with this label has been revealed."""
        stages = self.story.stages[: self.revealed] if self.story else []
        return any(stage.label == label for stage in stages)

    @property
    def agent(self) -> int | None:
        """Where the agent is drawn: at a step's end, even if a new episode starts next."""
        if self.plans:
            return None
        if self.step:
            return self.step.next_state if self.shows("observe") else self.step.state
        if isinstance(event := self.snapshot.event, Probe):
            return event.next_state
        return None if self.snapshot.before else self.snapshot.state

    @property
    def updated_state(self) -> int | None:
        """The state whose value the step wrote, or is about to write."""
        if plan := self.snapshot.plan:
            return plan.state if plan.made else None
        return self.updated[0] if self.updated and self.step else None

    @cached_property
    def read_states(self) -> list[int]:
        """The states whose values it read."""
        if plan := self.snapshot.plan:
            return plan.sweep.states_read(plan.state) if plan.made else []
        return [state for state, _ in self.bootstrapped[:1]]

    @property
    def update_index(self) -> int:
        """Which update is being worked out: the step's first, or the further one last revealed."""
        return max(0, self.story.updates_made(self.revealed or 0) - 1) if self.story else 0

    @cached_property
    def update(self) -> Update | None:
        return self.step.updates[self.update_index] if self.step and self.step.updates else None

    @cached_property
    def updated(self) -> tuple[int, int] | None:
        """The pair in question."""
        if self.update and self.shows("target"):
            return self.update.pair
        event = self.step or self.snapshot.event
        return (event.state, event.action) if isinstance(event, Step | Probe) else None

    @cached_property
    def bootstrapped(self) -> list[tuple[int, int]]:
        """The pairs whose values the target read."""
        step, update = self.step, self.update
        if not (step and update and self.shows("target")) or update.next_state < 0:
            return []
        if update.next_action == AVERAGE:
            actions = self.snapshot.world.offered(update.next_state)
        elif update.next_state == step.next_state:
            actions = assumed_actions(step, update)
        else:  # a planning update, far from the agent
            is_read = self.snapshot.q[update.next_state] == update.next_value
            actions = is_read.nonzero()[0].tolist()
        return [(update.next_state, action) for action in actions]

    @cached_property
    def further_pairs(self) -> set[tuple[int, int]]:
        """The pairs that the step's further updates have written so far."""
        if not self.story:
            return set()
        made = None if self.revealed is None else self.story.updates_made(self.revealed)
        return {update.pair for update in self.story.step.updates[1:made]}
