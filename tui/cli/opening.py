"""From a command's arguments to a world or a run."""

from argparse import Namespace
from collections.abc import Callable, Collection
from typing import TypeVar

from qtui.engine.learning.rules import RULES
from qtui.engine.learning.settings import Settings, learning_options, settings_for
from qtui.engine.options import options_of
from qtui.engine.outputs import SUFFIX
from qtui.engine.runs.run import Run
from qtui.engine.trust import Named
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import World
from qtui.tui.cli.parser import Parser, given
from qtui.tui.console import complain

T = TypeVar("T")
ABOUT_WORLD = "a built-in world (see qtui worlds), a map or TOML file, or a Gymnasium id"


def add_run_arguments(parser: Parser, *, optional: bool = False, plans: bool = True) -> None:
    about = f"{ABOUT_WORLD}; or a saved run"
    parser.add("world", "WORLD", about, nargs="?" if optional else None, type=Named)
    add_settings(parser, options_of(Settings) if plans else learning_options())


def add_settings(parser: Parser, names: Collection[str], *, repeated: bool = False) -> None:
    """These options of learning, and those of the world."""
    parser.add_options(Settings, "learning (each world has its defaults)", names, repeated=repeated)
    parser.add_options(WorldOptions, "the world", repeated=repeated)
    if "sweep" not in names:  # it does not plan
        parser.reword("--algo", "NAME|FILE.py", f"the update rule: {', '.join(RULES)}")


def open_run(args: Namespace, make: Callable[[World, Settings], T], quiet: bool = False) -> Run | T:
    """A saved run, or else a new one from `make`: `Run`, or `timeline_of` to allow planning."""
    if is_saved_run(args.world):
        from qtui.engine.runs.saved import load_run

        return load_run(args.world, **given(args, Settings, WorldOptions))
    world = load_world(args.world or "maze", **given(args, WorldOptions))
    made = make(world, settings_for(world, given(args, Settings)))
    if isinstance(made, Run) and made.note and not quiet:
        complain(made.note)
    return made


def is_saved_run(name: object) -> bool:
    return str(name).lower().endswith(SUFFIX)
