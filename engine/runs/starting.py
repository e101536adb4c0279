"""From a world and settings to the timeline that they describe."""

from typing import TYPE_CHECKING

from qtui.engine.learning.settings import Settings
from qtui.engine.runs.run import Run
from qtui.engine.worlds.world import World

if TYPE_CHECKING:
    from qtui.engine.runs.planning import Planning


def timeline_of(world: World, settings: Settings) -> "Run | Planning":
    if not settings.planner:
        return Run(world, settings)
    from qtui.engine.runs.planning import Planning  # a run's first frame does not wait for it

    return Planning(world, settings)
