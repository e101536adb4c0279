"""From a command's arguments to a world or a run."""

from argparse import Namespace
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError
from qtui.engine.learning.rules import RULES
from qtui.engine.learning.settings import Settings, learning_options, settings_for
from qtui.engine.options import options_of
from qtui.engine.runs.run import Run, timeline_of
from qtui.engine.runs.saved import SUFFIX, load_run
from qtui.engine.trust import Named
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import World
from qtui.tui.cli.parser import Parser, given

if TYPE_CHECKING:
    from qtui.engine.runs.planning import Planning


def add_run_arguments(parser: Parser, *, optional: bool = False, plans: bool = True) -> None:
    parser.add_world(optional=optional, also="; or a saved run")
    only = None if plans else learning_options()
    parser.add_options(Settings, "learning (each world has its own defaults)", only)
    parser.add_options(WorldOptions, "the world")
    if not plans:
        parser.offer_algos("the update rule", RULES, "NAME|FILE.py")


def optional_world(args: Namespace) -> World | None:
    """The world in which a user's loop ran, if `--world` names one."""
    changes = given(args, WorldOptions)
    if changes and not args.world:
        flag = options_of(WorldOptions)[next(iter(changes))].flag
        raise InputError(f"{flag} needs a --world to change")
    return load_world(Named(args.world), **changes) if args.world else None


def open_world(args: Namespace) -> World:
    if is_saved_run(args.world):
        return open_run(args).world
    return load_world(args.world or "maze", **given(args, WorldOptions))


def open_timeline(args: Namespace) -> "Run | Planning":
    """A run, or planning if `--algo` names a planner."""
    if is_saved_run(args.world):
        return open_run(args)
    world = open_world(args)
    return timeline_of(world, settings_for(world, given(args, Settings)))


def open_run(args: Namespace) -> Run:
    if is_saved_run(args.world):
        return load_run(args.world, **given(args, Settings), **given(args, WorldOptions))
    world = open_world(args)
    return Run(world, settings_for(world, given(args, Settings)))


def is_saved_run(name: object) -> bool:
    return str(name).lower().endswith(SUFFIX)
