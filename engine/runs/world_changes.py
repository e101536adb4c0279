"""Moving a learner into another world in mid-run."""

from qtui.engine.errors import InputError
from qtui.engine.learning.environment import environment_of
from qtui.engine.learning.learner import Learner
from qtui.engine.learning.settings import Settings
from qtui.engine.worlds.world import World


def enter(learner: Learner, before: World, world: World, settings: Settings) -> None:
    """All that was learned stays. A pair that has just opened starts at `--init`, or else at 0."""
    learner.environment = environment_of(world)
    start = 0.0 if isinstance(settings.init, str) else world.convert(float(settings.init))
    learner.agent.q[:, world.available & ~before.available] = start


def require_successor(before: World, world: World) -> None:
    """A rule's memory, and the agent itself, may be in any state that it could ever act in."""
    if world.shape != before.shape or world.action_names != before.action_names:
        raise InputError("in mid-run, a world must keep its size and its actions")
    if world.costs != before.costs:
        raise InputError("in mid-run, a world cannot switch between costs and rewards")
    if (before.available & ~world.available).any():
        raise InputError("in mid-run, a world cannot take an action away from a state")
