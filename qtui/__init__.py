"""qtui, the debugger for tabular reinforcement learning. Its names are in docs/python.md."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qtui.engine.checking.check import check as check
    from qtui.engine.errors import InputError as InputError
    from qtui.engine.logs.recorder import record as record
    from qtui.engine.planning.solver import solve as solve
    from qtui.engine.runs.run import Run as Run
    from qtui.engine.runs.saved import load_run as load_run
    from qtui.engine.runs.saved import save_run as save_run
    from qtui.engine.worlds.load import load_world as load_world
    from qtui.tui.notebook.comparison import compare as compare
    from qtui.tui.notebook.debugging import debug as debug

# In a clone made without symbolic links, `engine` and `tui` here are text files.
if os.path.isfile(os.path.join(__path__[0], "engine")):  # noqa: PTH113, PTH118 (slow to import)
    __path__.append(os.path.dirname(__path__[0]))  # noqa: PTH120

__version__ = "0.3.0"
_HOMES = {
    "InputError": "engine.errors",
    "Run": "engine.runs.run",
    "check": "engine.checking.check",
    "compare": "tui.notebook.comparison",
    "debug": "tui.notebook.debugging",
    "load_run": "engine.runs.saved",
    "load_world": "engine.worlds.load",
    "record": "engine.logs.recorder",
    "save_run": "engine.runs.saved",
    "solve": "engine.planning.solver",
}
__all__ = list(_HOMES)
_HOMES["load_ipython_extension"] = "tui.notebook.debugging"  # for %load_ext qtui
# `Run` marks its own arguments.
_MAY_NAME_CODE = "check", "compare", "debug", "load_run", "load_world", "solve"


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    """Import each name on first use, so that nobody waits for what they do not use."""
    if name not in _HOMES:
        raise AttributeError(f"module 'qtui' has no attribute {name!r}")
    found = getattr(import_module(f"qtui.{_HOMES[name]}"), name)
    if name in _MAY_NAME_CODE:
        found = import_module("qtui.engine.trust").called_by_user(found)
    globals()[name] = found
    return found
