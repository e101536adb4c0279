"""What can be typed after the colon. A command runs the screen's action of the same name."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from qtui.engine.errors import InputError, unknown
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.conditions import NAMES
from qtui.engine.runs.interventions import CHANGEABLE
from qtui.engine.runs.saved import SUFFIX
from qtui.engine.worlds.load import BUILT_IN
from qtui.engine.worlds.options import WorldOptions
from qtui.tui.lessons import LESSONS
from qtui.tui.panes.catalogue import PANES
from qtui.tui.panes.layers import LAYERS
from qtui.tui.session.typed import files_here, option_words
from qtui.tui.session.workspace import Workspace
from qtui.tui.themes import THEMES


class Command(NamedTuple):
    arguments: str  # in brackets if they may be left out
    does: str
    # Given the words typed after the command's name, what the next might be.
    offers: Callable[[Workspace, list[str]], Iterable[str]] = lambda workspace, words: ()
    waits: bool = True  # for long work to end

    @property
    def needs_arguments(self) -> bool:
        return self.arguments[:1] not in ("", "[")


def _names(workspace: Workspace, words: list[str]) -> Iterable[str]:
    world = workspace.view.world
    return [*NAMES, *world.action_names, *world.state_names[:200]]


def _places(workspace: Workspace, words: list[str]) -> Iterable[str]:
    if words:
        return _names(workspace, words) if words[0] == "until" else ()
    return ["episode", "until", *workspace.sessions[0].named_places()]


def _entries(workspace: Workspace, words: list[str]) -> Iterable[str]:
    world = workspace.view.world
    return world.action_names if words else world.state_names[:200]


def _settable(workspace: Workspace, words: list[str]) -> Iterable[str]:
    if words:
        return _entries(workspace, words[1:]) if words[0] == "q" and len(words) < 3 else ()
    settings = workspace.view.snapshot.settings
    return ["q", *(name for name in CHANGEABLE if not settings.why_ignored(name))]


def _options(workspace: Workspace, words: list[str]) -> Iterable[str]:
    return option_words(Settings)


def _setups(workspace: Workspace, words: list[str]) -> Iterable[str]:
    if words:
        return [*option_words(Settings), *option_words(WorldOptions)]
    return [*BUILT_IN, *files_here(SUFFIX, ".toml", ".txt")]


COMMANDS = {
    "goto": Command(
        "PLACE", "1234, +10, episode 40, until reward < 0, a phase, a bookmark, end", _places
    ),
    "mark": Command("[NAME]", "bookmark this step"),
    "unmark": Command("NAME", "remove a bookmark", lambda w, _: w.view.shown.bookmarks),
    "break": Command("[CONDITION]", "stop when it holds: explored and state == (2,5)", _names),
    "why": Command("[STATE ACTION]", "the updates that made a value", _entries),
    "pick": Command("STATE [ACTION]", "pick a cell or an entry", _entries, waits=False),
    "force": Command("ACTION", "make it the next action", lambda w, _: w.view.world.action_names),
    "set": Command("NAME VALUE", "in mid-run: alpha 0.2, gamma 0.9, q (2,1) up -5", _settable),
    "layer": Command("NAME", ", ".join(LAYERS), lambda *_: LAYERS, waits=False),
    "save": Command("[FILE]", "save the run, with its history and marks"),
    "export": Command("FILE", "write the Q-table as .npy or .csv"),
    "snapshot": Command(
        "FILE [PANE]",
        "write the screen, or one pane, as .svg, .png or .txt",
        lambda _, words: [pane.NAME for pane in PANES if words and pane.TITLE and pane.TAKES_FOCUS],
    ),
    "open": Command(
        "WORLD [OPTIONS]", "start another run: cliff algo=sarsa; or a saved one", _setups
    ),
    "versus": Command("OPTIONS", "run other settings side by side: algo=sarsa", _options),
    "compare": Command("OPTIONS", "over many seeds: algo=q,sarsa seeds=100 episodes=500", _options),
    "learn": Command(
        "[LESSON]",
        "take a lesson, built in or from a file",
        lambda *_: [*LESSONS, *files_here(".toml")],
    ),
    "stop": Command(
        "LESSON", "add this view to a lesson's file, as a stop", lambda *_: files_here(".toml")
    ),
    "theme": Command(
        "NAME", "choose the colours; terminal keeps your own", lambda *_: THEMES, waits=False
    ),
    "help": Command("", "list the keys and commands"),
    "quit": Command("", "leave"),
}


def parsed(text: str) -> tuple[str, list[str]]:
    """The command's name and its arguments. It may be shortened to a start that no other shares."""
    typed, _, rest = text.partition(" ")
    if not (names := _meanings(typed)):
        raise unknown("command", typed, COMMANDS)
    if len(names) > 1:
        raise InputError(f":{typed} could be {' or '.join(names)}")
    command = COMMANDS[names[0]]
    if not rest.strip() and command.needs_arguments:
        raise InputError(f":{names[0]} {command.arguments}: {command.does}")
    return names[0], [rest.strip()] if command.arguments else []


def offers(workspace: Workspace, words: list[str]) -> Iterable[str]:
    if not words:
        return COMMANDS
    names = _meanings(words[0])
    return COMMANDS[names[0]].offers(workspace, words[1:]) if len(names) == 1 else ()


def _meanings(typed: str) -> list[str]:
    return [name for name in COMMANDS if name.startswith(typed.lower())]
