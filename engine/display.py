"""What makes the engine's objects show themselves in a notebook.

`qtui.tui.notebook` draws them. It is imported by name, and only once something is shown, so the
engine works without it.
"""

from importlib import import_module
from typing import Any


class Displayed:
    def show(self, layer: str | None = None, *, light: bool = False) -> Any:
        """Its picture, with one of the grid's layers, on a dark or a light background."""
        return import_module("qtui.tui.notebook.displays").show(self, layer, light)

    def _repr_mimebundle_(self, **_: object) -> Any:
        return self.show().bundle


class Playable(Displayed):
    def play(self, steps: int = 50, layer: str | None = None, *, light: bool = False) -> Any:
        """A player for its next steps, with each update worked out. It stays where it is."""
        return import_module("qtui.tui.notebook.displays").play(self, steps, layer, light)
