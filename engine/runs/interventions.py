"""What a user changes by hand in mid-run. Each takes effect after `step` steps."""

from operator import attrgetter

from msgspec import Struct

from qtui.engine.errors import InputError, require_known
from qtui.engine.learning.learner import FOREVER
from qtui.engine.learning.settings import Settings
from qtui.engine.options import Number, options_of
from qtui.engine.worlds.world import World

CHANGEABLE = ("alpha", "gamma", "epsilon", "tau", "sigma", "ucb_c")


class Force(Struct, frozen=True, tag="force"):
    """Take this action next. It replaces a committed one, whose update stands."""

    step: int
    action: int


class SetValue(Struct, frozen=True, tag="value"):
    """Overwrite Q(state, action), in both tables under Double Q."""

    step: int
    state: int
    action: int
    value: float


class Change(Struct, frozen=True, tag="setting"):
    step: int
    name: str
    value: float


class ChangeWorld(Struct, frozen=True):
    """Go on in another world. It brings its own later changes, in place of the old world's."""

    step: int
    world: World
    planned: bool = False  # by the world's file, not by hand


Intervention = Force | SetValue | Change | ChangeWorld


def with_planned(world: World, interventions: list[Intervention]) -> list[Intervention]:
    """The interventions, and among them the changes that the worlds themselves list."""
    edits = [ChangeWorld(0, world), *(i for i in interventions if isinstance(i, ChangeWorld))]
    ends = [*(edit.step for edit in edits[1:]), FOREVER]
    planned: list[Intervention] = [
        ChangeWorld(step, later, planned=True)
        for edit, end in zip(edits, ends, strict=True)
        for step, later in edit.world.changes
        if edit.step < step <= end
    ]
    return sorted(planned + interventions, key=attrgetter("step"))


def check(intervention: Intervention, world: World, state: int | None) -> None:
    """Refuse what cannot be done. `world` is the one in force; `state` is the agent's, if known."""
    if isinstance(intervention, ChangeWorld):
        require_successor(world, intervention.world)
        return
    if isinstance(intervention, Change):
        require_known("mid-run setting", [intervention.name], CHANGEABLE)
        options_of(Settings)[intervention.name].parse(intervention.value)
        return
    if isinstance(intervention, SetValue):
        state = intervention.state
        Number().parse(str(intervention.value))
    action, (states, actions) = intervention.action, world.shape
    if not (0 <= action < actions and 0 <= (state or 0) < states):
        raise InputError(
            f"{world.name} has states 0 to {states - 1} and actions 0 to {actions - 1}"
        )
    if state is not None:
        world.require_offered(state, action)


def check_all(world: World, interventions: list[Intervention]) -> None:
    for intervention in with_planned(world, interventions):
        check(intervention, world, None)
        if isinstance(intervention, ChangeWorld):
            world = intervention.world


def require_successor(before: World, world: World) -> None:
    """Refuse a later world that would not fit the Q-table, the rule's memory or the agent."""
    if world.shape != before.shape or world.action_names != before.action_names:
        raise InputError("in mid-run, a world must keep its size and its actions")
    if world.costs != before.costs:
        raise InputError("in mid-run, a world cannot switch between costs and rewards")
    if (before.available & ~world.available).any():
        raise InputError("in mid-run, a world cannot take an action away from a state")
