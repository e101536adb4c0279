"""What can be typed after the colon."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from qtui.engine.errors import InputError, unknown
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.conditions import NAMES
from qtui.engine.runs.interventions import CHANGEABLE
from qtui.engine.runs.saved import SUFFIX
from qtui.engine.worlds.load import BUILT_IN
from qtui.engine.worlds.options import WorldOptions
from qtui.tui.lessons import LESSONS
from qtui.tui.panes.layers import LAYERS
from qtui.tui.screens.debugger import doors, looking, marks, runs, what_if
from qtui.tui.session.setups import option_words

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

# Given the words typed after a command's name, what the next might be.
Offers = Callable[["Debugger", list[str]], Iterable[str]]


class Command(NamedTuple):
    arguments: str  # in brackets if they may be left out
    does: str
    run: Callable[["Debugger", str], object]
    offers: Offers = lambda debugger, words: ()


def _names(debugger: "Debugger", words: list[str]) -> Iterable[str]:
    world = debugger.view.world
    return [*NAMES, *world.action_names, *world.state_names[:200]]


def _places(debugger: "Debugger", words: list[str]) -> Iterable[str]:
    if words:
        return _names(debugger, words) if words[0] == "until" else ()
    return ["episode", "until", *debugger.sessions[0].named_places()]


def _entries(debugger: "Debugger", words: list[str]) -> Iterable[str]:
    world = debugger.view.world
    return world.action_names if words else world.state_names[:200]


def _settable(debugger: "Debugger", words: list[str]) -> Iterable[str]:
    if words:
        return _entries(debugger, words[1:]) if words[0] == "q" and len(words) < 3 else ()
    return [
        "q",
        *(name for name in CHANGEABLE if not debugger.view.snapshot.settings.why_ignored(name)),
    ]


def _options(debugger: "Debugger", words: list[str]) -> Iterable[str]:
    return option_words(Settings)


def _setups(debugger: "Debugger", words: list[str]) -> Iterable[str]:
    if words:
        return [*option_words(Settings), *option_words(WorldOptions)]
    return [*BUILT_IN, *_files(SUFFIX, ".toml", ".txt")]


def _lessons(debugger: "Debugger", words: list[str]) -> Iterable[str]:
    return [*LESSONS, *_files(".toml")]


def _files(*suffixes: str) -> list[str]:
    """Those in the working folder."""
    return sorted(path.name for suffix in suffixes for path in Path().glob(f"*{suffix}"))


COMMANDS = {
    "goto": Command(
        "PLACE",
        "1234, +10, episode 40, until reward < 0, a phase, a bookmark, end",
        lambda debugger, place: debugger.act(lambda session: session.goto_named(place)),
        _places,
    ),
    "mark": Command("[NAME]", "bookmark this step", marks.bookmark),
    "unmark": Command(
        "NAME", "remove a bookmark", marks.remove_bookmark, lambda d, _: d.view.shown.bookmarks
    ),
    "break": Command(
        "[CONDITION]",
        "stop when it holds: explored and state == (2,5)",
        lambda d, text: marks.add_breakpoint(d, text) if text else doors.breakpoints(d),
        _names,
    ),
    "why": Command("[STATE ACTION]", "the updates that made a value", doors.why, _entries),
    "pick": Command("STATE [ACTION]", "pick a cell or an entry", looking.pick, _entries),
    "force": Command(
        "ACTION", "make it the next action", what_if.force, lambda d, _: d.view.world.action_names
    ),
    "set": Command(
        "NAME VALUE",
        "in mid-run: alpha 0.2, gamma 0.9, epsilon 0, q (2,1) up -5",
        what_if.set_,
        _settable,
    ),
    "layer": Command("NAME", ", ".join(LAYERS), looking.show_layer, lambda d, _: LAYERS),
    "save": Command("[FILE]", "save the run, with its history and marks", runs.save),
    "export": Command("FILE", "write the Q-table as .npy or .csv", runs.export),
    "open": Command(
        "WORLD [OPTIONS]",
        "start another run: cliff algo=sarsa; or a saved one",
        runs.open_,
        _setups,
    ),
    "versus": Command(
        "OPTIONS", "run other settings side by side: algo=sarsa", runs.versus, _options
    ),
    "compare": Command(
        "OPTIONS",
        "over many seeds: algo=q,sarsa seeds=100 episodes=500",
        doors.comparison,
        _options,
    ),
    "learn": Command("[LESSON]", "take a lesson, built in or from a file", doors.lessons, _lessons),
    "help": Command("", "list the keys and commands", lambda debugger, _: doors.help_(debugger)),
    "quit": Command("", "leave", lambda debugger, _: debugger.app.leave()),
}


def obey(debugger: "Debugger", text: str) -> None:
    """A command may be shortened to any start that no other shares."""
    typed, _, rest = text.lstrip(":").partition(" ")
    if not typed:
        return
    if not (names := _meanings(typed)):
        raise unknown("command", typed, COMMANDS)
    if len(names) > 1:
        raise InputError(f":{typed} could be {' or '.join(names)}")
    command = COMMANDS[names[0]]
    if not rest.strip() and command.arguments[:1] not in ("", "["):
        raise InputError(f":{names[0]} {command.arguments}: {command.does}")
    command.run(debugger, rest.strip())


def offers(debugger: "Debugger", words: list[str]) -> Iterable[str]:
    if not words:
        return COMMANDS
    names = _meanings(words[0])
    return COMMANDS[names[0]].offers(debugger, words[1:]) if len(names) == 1 else ()


def _meanings(typed: str) -> list[str]:
    return [name for name in COMMANDS if name.startswith(typed.lower())]
