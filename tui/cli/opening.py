"""From a command's arguments to a world or a run."""

from argparse import Namespace
from collections.abc import Collection

from qtui.engine.learning.rules import RULES
from qtui.engine.learning.settings import Settings, learning_options
from qtui.engine.options import options_of
from qtui.engine.runs.timeline import Timeline
from qtui.engine.trust import Named
from qtui.engine.worlds.options import WorldOptions
from qtui.tui.cli.parser import Parser, given
from qtui.tui.console import complain
from qtui.tui.session.run_options import run_named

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


def open_run(args: Namespace) -> Timeline:
    """The run that the arguments name. The user is told what was assumed in opening it."""
    opened = run_named(args.world, given(args, Settings, WorldOptions))
    if opened.note:
        complain(opened.note)
    return opened
